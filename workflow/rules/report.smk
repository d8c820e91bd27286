"""Figures, tables and the page. They show the results, and decide nothing."""


rule figure:
    """Draw one figure, such as `rmse_by_features`, the first paper's Figure 3, or `precision_recall`, the second's."""
    input:
        lambda wildcards: results(figure_of(wildcards).inputs),
    output:
        png=report(
            result("{dataset}/figures/{figure}.png"),
            caption="../report/figure.rst",
            category=lambda wildcards: FIGURES[wildcards.figure].category,
            labels={"dataset": "{dataset}", "figure": "{figure}"},
        ),
        pdf=result("{dataset}/figures/{figure}.pdf"),
    log:
        result("{dataset}/logs/figure/{figure}.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=600,
        runtime=3,
    params:
        step=step_command,
        shows=as_json(lambda wildcards: figure_of(wildcards).shows),
        caption=lambda wildcards: FIGURES[wildcards.figure].caption,
        code=code_of("figure", libraries=["matplotlib", "pandas"]),
        drawing=lambda wildcards: code_digest(figure_of(wildcards).source),
    shell:
        "{params.step} figure --results {input:q} --shows {params.shows:q} --png {output.png:q} --pdf {output.pdf:q} --log {log:q}"


rule tables:
    """Write the report's tables as CSV, Markdown and LaTeX."""
    input:
        results([*exhibits.results(), *exhibits.per_user_sources()]),
    output:
        results(exhibits.table_files()),
    log:
        result("logs/tables.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step_command,
        studies=as_json(exhibits.tables),
        per_user=as_json(exhibits.per_user),
        code=code_of("tables", libraries=[]),
        references=files_digest("report/templates/*.bib"),
    shell:
        "{params.step} tables --results {input:q} --studies {params.studies:q} --per-user {params.per_user:q}"
        " --files {output:q} --log {log:q}"


if exhibits.across_tables:

    rule across:
        """Set one study's results on several datasets side by side, with ranks and tests."""
        input:
            results(exhibits.results()),
        output:
            results(exhibits.across_files()),
        log:
            result("logs/across.log"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            step=step_command,
            code=code_of("across", libraries=["matplotlib", "pandas"]),
        shell:
            "{params.step} across --results {input:q} --files {output:q} --log {log:q}"


rule report:
    """Write the page, and the short table of verdicts with which a run ends."""
    input:
        results([*exhibits.results(), *exhibits.pictures()]),
    output:
        page=report(result("report.html"), caption="../report/page.rst", category="Verdicts", labels={"page": "report"}),
        findings=result("findings.txt"),
    log:
        result("logs/report.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step_command,
        shows=as_json(exhibits.on_the_page()),
        titles=[checksum_of(path) for path, *_ in exhibits.titles.values()],
        code=code_of("report", libraries=[]),
        templates=files_digest("report/templates/*"),
    shell:
        "{params.step} report --results {input:q} --shows {params.shows:q}"
        " --page {output.page:q} --findings {output.findings:q} --log {log:q}"

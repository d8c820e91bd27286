"""Figures, tables to take away, and the page."""


rule figure:
    input:
        lambda w: plan.figure_inputs(w.dataset, w.figure),
    output:
        multiext(result("{dataset}/figures/{figure}"), ".png", ".pdf"),
    log:
        result("{dataset}/logs/{figure}.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=600,
        runtime=5,
    params:
        job=lambda w: plan.figure(w.dataset, w.figure),
    message:
        "Draw {wildcards.figure} for {wildcards.dataset}"
    shell:
        "python -m ratinglab.steps.figure {params.job:q} --input {input} --output {output} --log {log}"


rule tables:
    """The report's tables as CSV for spreadsheets, as Markdown and as LaTeX."""
    input:
        plan.table_inputs(),
    output:
        plan.table_files(),
    log:
        result("logs/tables.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=lambda w: plan.presentation("tables"),
    message:
        "Write the tables"
    shell:
        "python -m ratinglab.steps.tables {params.job:q} --input {input} --output {output} --log {log}"


rule page:
    input:
        plan.table_inputs(),
        plan.figure_files(),
    output:
        result("report.html"),
    log:
        result("logs/page.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=lambda w: plan.presentation("page"),
    message:
        "Write the report"
    shell:
        "python -m ratinglab.steps.page {params.job:q} --input {input} --output {output} --log {log}"

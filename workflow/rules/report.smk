"""Recipes, figures, tables to take away, and the page."""

if workflow.is_main_process and not workflow.output_settings.dryrun:
    wiring.follow(logger)


rule recipes:
    input:
        files=wiring.of("recipes", "inputs"),
        clock=wiring.clock("recipes", ancient),
    output:
        plan.jobs[("recipes",)].outputs,
    log:
        result("logs/recipes.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step="recipes",
        job=wiring.of("recipes", "argument"),
    message:
        "Write the recipes"
    shell:
        STEP


rule figure:
    input:
        files=wiring.of("figure", "inputs"),
        clock=wiring.clock("figure", ancient),
    output:
        multiext(result("{dataset}/figures/{figure}"), ".png", ".pdf"),
    log:
        result("{dataset}/logs/{figure}.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=wiring.of("figure", "resources.memory_mb"),
        runtime=wiring.of("figure", "resources.minutes"),
    params:
        step="figure",
        job=wiring.of("figure", "argument"),
    message:
        "Draw {wildcards.figure} for {wildcards.dataset}"
    shell:
        STEP


rule tables:
    """The report's tables as CSV for spreadsheets, as Markdown and as LaTeX."""
    input:
        files=wiring.of("tables", "inputs"),
        clock=wiring.clock("tables", ancient),
    output:
        plan.jobs[("tables",)].outputs,
    log:
        result("logs/tables.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step="tables",
        job=wiring.of("tables", "argument"),
    message:
        "Write the tables"
    shell:
        STEP


rule page:
    input:
        files=wiring.of("page", "inputs"),
        clock=wiring.clock("page", ancient),
    output:
        result("report.html"),
        result("findings.txt"),
    log:
        result("logs/page.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step="page",
        job=wiring.of("page", "argument"),
    message:
        "Write the report"
    shell:
        STEP

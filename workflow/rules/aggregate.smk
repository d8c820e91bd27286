"""From cells to tables of metrics, verdicts and claims."""


rule aggregate:
    """Every value of every cell, one a row."""
    input:
        files=wiring.of("aggregate", "inputs"),
        clock=wiring.clock("aggregate", ancient),
    output:
        result("{dataset}/metrics.csv"),
    log:
        result("{dataset}/logs/aggregate.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=wiring.of("aggregate", "resources.memory_mb"),
        runtime=wiring.of("aggregate", "resources.minutes"),
    params:
        step="aggregate",
        job=wiring.of("aggregate", "argument"),
    message:
        "Gather the metrics of {wildcards.dataset}"
    shell:
        STEP


rule judge:
    """The paired contrasts of each study, and the decisions."""
    input:
        files=wiring.of("judge", "inputs"),
        clock=wiring.clock("judge", ancient),
    output:
        result("{dataset}/verdicts.csv"),
        result("{dataset}/breakdown.csv"),
        result("{dataset}/tuning.csv"),
        result("{dataset}/trials.csv"),
        result("{dataset}/comparisons.json"),
        result("{dataset}/work/claims.json"),
    log:
        result("{dataset}/logs/judge.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=wiring.of("judge", "resources.memory_mb"),
        runtime=wiring.of("judge", "resources.minutes"),
    params:
        step="judge",
        job=wiring.of("judge", "argument"),
    message:
        "Judge the studies of {wildcards.dataset}"
    shell:
        STEP


rule collect:
    """The tables that span all datasets, and the record of how they were made."""
    input:
        files=wiring.of("collect", "inputs"),
        clock=wiring.clock("collect", ancient),
    output:
        result("claims.csv"),
        result("timings.tsv"),
        result("manifest.json"),
    log:
        result("logs/collect.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step="collect",
        job=wiring.of("collect", "argument"),
    message:
        "Collect the claims and write the manifest"
    shell:
        STEP

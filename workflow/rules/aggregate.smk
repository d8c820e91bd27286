"""From cells to tables of metrics, verdicts and claims."""


rule aggregate:
    """Every value of every cell, one a row."""
    input:
        lambda w: plan.cell_files(w.dataset),
    output:
        result("{dataset}/metrics.csv"),
    log:
        result("{dataset}/logs/aggregate.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda w: plan.needs(w.dataset).memory_mb,
        runtime=lambda w: plan.needs(w.dataset).minutes,
    params:
        job=lambda w: plan.job("aggregate"),
    message:
        "Gather the metrics of {wildcards.dataset}"
    shell:
        "python -m ratinglab.steps.aggregate {params.job:q} --input {input} --output {output} --log {log}"


rule judge:
    """The paired contrasts of each study."""
    input:
        result("{dataset}/summary.json"),
        lambda w: plan.studied_cell_files(w.dataset),
    output:
        result("{dataset}/verdicts.csv"),
        result("{dataset}/breakdown.csv"),
        result("{dataset}/tuning.csv"),
        result("{dataset}/work/claims.json"),
    log:
        result("{dataset}/logs/judge.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda w: plan.needs(w.dataset).memory_mb,
        runtime=lambda w: plan.needs(w.dataset).minutes,
    params:
        job=lambda w: plan.judge(w.dataset),
    message:
        "Judge the studies of {wildcards.dataset}"
    shell:
        "python -m ratinglab.steps.judge {params.job:q} --input {input} --output {output} --log {log}"


rule collect:
    """The tables that span all datasets, and the record of how they were made."""
    input:
        plan.collect_inputs(),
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
        job=lambda w: plan.collect(),
    message:
        "Collect the claims and write the manifest"
    shell:
        "python -m ratinglab.steps.collect {params.job:q} --input {input} --output {output} --log {log}"

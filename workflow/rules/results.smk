"""From the cells' scores to verdicts on the papers' claims."""


rule aggregate:
    """Gather every value of every cell in one table: RMSE at each feature size, precision and recall at each length."""
    input:
        cells=lambda wildcards: cell_files(experiment.cells[wildcards.dataset].values()),
    output:
        metrics=result("{dataset}/metrics.csv"),
    log:
        result("{dataset}/logs/aggregate.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: data_job(wildcards).mem_mb,
        runtime=lambda wildcards: data_job(wildcards).minutes,
    params:
        step=step_command,
        code=code_of("aggregate", libraries=[]),
    shell:
        "{params.step} aggregate --cells {input.cells:q} --metrics {output.metrics:q} --log {log:q}"


rule judge:
    """Set each transform against `none`, user by user, with a 95% interval, and test each claim.

    The first paper's main claim is supported if WCC has the lower RMSE at four feature sizes in five.
    """
    input:
        cells=lambda wildcards: cell_files(experiment.studied_cells(wildcards.dataset)),
        summary=result("{dataset}/summary.json"),
    output:
        verdicts=result("{dataset}/verdicts.csv"),
        breakdown=result("{dataset}/breakdown.csv"),
        tuning=result("{dataset}/tuning.csv"),
        trials=result("{dataset}/trials.csv"),
        comparisons=result("{dataset}/comparisons.json"),
        claims=result("{dataset}/work/claims.json"),
    log:
        result("{dataset}/logs/judge.log"),
    benchmark:
        result("{dataset}/benchmarks/judge.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: data_job(wildcards).mem_mb,
        runtime=lambda wildcards: data_job(wildcards).minutes,
    params:
        step=step_command,
        studies=as_json(lambda wildcards: experiment.judged(wildcards.dataset)),
        code=code_of("judge", libraries=["scipy"]),
    shell:
        "{params.step} judge --cells {input.cells:q} --summary {input.summary:q} --studies {params.studies:q}"
        " --verdicts {output.verdicts:q} --breakdown {output.breakdown:q} --tuning {output.tuning:q}"
        " --trials {output.trials:q} --comparisons {output.comparisons:q} --claims {output.claims:q} --log {log:q}"


rule collect:
    """Put all the datasets' claims in one table, and record the config, checksums and versions that made them."""
    input:
        judged=results(f"{dataset}/work/claims.json" for dataset in experiment.datasets),
        cells=cell_files(cell for cells in experiment.cells.values() for cell in cells.values()),
    output:
        claims=result("claims.csv"),
        timings=result("timings.tsv"),
        manifest=result("manifest.json"),
    log:
        result("logs/collect.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step_command,
        made_from=as_json(session.manifest),
    shell:
        "{params.step} collect --judged {input.judged:q} --cells {input.cells:q} --made-from {params.made_from:q}"
        " --claims {output.claims:q} --timings {output.timings:q} --manifest {output.manifest:q} --log {log:q}"


if exhibits.recipes:

    rule recipes:
        """Write the rule and the model that a comparison advises, for `ratinglab train` to apply to later data."""
        input:
            comparisons=results(f"{dataset}/comparisons.json" for dataset in exhibits.answered),
        output:
            results(exhibits.recipes),
        log:
            result("logs/recipes.log"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            step=step_command,
            subjects=as_json(list(exhibits.recipes.values())),
            code=code_of("recipes", libraries=[]),
        shell:
            "{params.step} recipes --comparisons {input.comparisons:q} --subjects {params.subjects:q}"
            " --files {output:q} --log {log:q}"

"""From a download or a file to a stored dataset, its description and its splits."""


rule download:
    """The archive goes to the user's cache. The output is its receipt."""
    output:
        result("{dataset}/work/download.json"),
    log:
        result("{dataset}/logs/download.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=lambda w: plan.download(w.dataset),
    message:
        "Download {wildcards.dataset}"
    shell:
        "python -m ratinglab.steps.download {params.job:q} --output {output} --log {log}"


rule read:
    """A user's file is no input: a digest of its content is in the params, which no clock can fool."""
    input:
        lambda w: plan.read_inputs(w.dataset),
    output:
        result("{dataset}/work/ratings.arrays"),
    log:
        result("{dataset}/logs/read.log"),
    wildcard_constraints:
        dataset=plan.dataset_pattern(derived=False),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda w: plan.needs(w.dataset).memory_mb,
        runtime=lambda w: plan.needs(w.dataset).minutes,
    params:
        job=lambda w: plan.read(w.dataset),
    message:
        "Read {wildcards.dataset}"
    shell:
        "python -m ratinglab.steps.read {params.job:q} --input {input} --output {output} --log {log}"


rule derive:
    """A k-core, a thinned copy or the audit's leak: a dataset with a name of its own."""
    input:
        lambda w: plan.derive_inputs(w.dataset),
    output:
        result("{dataset}/work/ratings.arrays"),
    log:
        result("{dataset}/logs/derive.log"),
    wildcard_constraints:
        dataset=plan.dataset_pattern(derived=True),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda w: plan.needs(w.dataset).memory_mb,
        runtime=lambda w: plan.needs(w.dataset).minutes,
    params:
        job=lambda w: plan.derive(w.dataset),
    message:
        "Derive {wildcards.dataset}"
    shell:
        "python -m ratinglab.steps.derive {params.job:q} --input {input} --output {output} --log {log}"


rule describe:
    """The range analysis, the vote distribution and the items' statistics."""
    input:
        rules.read.output,
    output:
        result("{dataset}/summary.json"),
        result("{dataset}/description.csv"),
    log:
        result("{dataset}/logs/describe.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda w: plan.needs(w.dataset).memory_mb,
        runtime=lambda w: plan.needs(w.dataset).minutes,
    params:
        job=lambda w: plan.job("describe"),
    message:
        "Describe {wildcards.dataset}"
    shell:
        "python -m ratinglab.steps.describe {params.job:q} --input {input} --output {output} --log {log}"


rule split:
    """Fit, validation and test parts for every repeat."""
    input:
        rules.read.output,
    output:
        result("{dataset}/work/split-{split}.arrays"),
    log:
        result("{dataset}/logs/split-{split}.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda w: plan.needs(w.dataset).memory_mb,
        runtime=lambda w: plan.needs(w.dataset).minutes,
    params:
        job=lambda w: plan.split(w.dataset, w.split),
    message:
        "Split {wildcards.dataset}: {wildcards.split}"
    shell:
        "python -m ratinglab.steps.split {params.job:q} --input {input} --output {output} --log {log}"

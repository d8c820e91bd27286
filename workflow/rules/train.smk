"""One job for each cell: a dataset, a split, a transform, a model and its settings."""


rule train:
    """Tunes, transforms, fits and scores every repeat, and keeps each user's results."""
    input:
        lambda w: plan.train_inputs(w.dataset, w.cell),
    output:
        result("{dataset}/cells/{cell}.npz"),
    log:
        result("{dataset}/logs/{cell}.log"),
    conda:
        ENVIRONMENT
    threads: lambda w: plan.needs(w.dataset).threads
    resources:
        mem_mb=lambda w: plan.needs(w.dataset).memory_mb,
        runtime=lambda w: plan.needs(w.dataset).minutes,
    params:
        job=lambda w: plan.train(w.dataset, w.cell),
    message:
        "Train on {wildcards.dataset}: {wildcards.cell}"
    shell:
        "python -m ratinglab.steps.train {params.job:q} --input {input} --output {output} --log {log} --threads {threads}"

"""One job for each cell: a dataset, a split, a transform, a model and its settings."""


rule train:
    """Searches, transforms, fits and scores every fold, and keeps each user's results."""
    input:
        files=wiring.of("train", "inputs"),
        clock=wiring.clock("train", ancient),
    output:
        result("{dataset}/cells/{cell}.npz"),
    log:
        result("{dataset}/logs/{cell}.log"),
    group:
        wiring.batch
    conda:
        ENVIRONMENT
    threads: wiring.of("train", "resources.threads")
    resources:
        mem_mb=wiring.of("train", "resources.memory_mb"),
        runtime=wiring.of("train", "resources.minutes"),
    params:
        step="train",
        job=wiring.of("train", "argument"),
    message:
        "Train on {wildcards.dataset}: {wildcards.cell}"
    shell:
        STEP

"""From a download or a file to a stored dataset, its description and its splits."""


rule download:
    """The archive goes to the user's cache. The output says which it is."""
    input:
        files=wiring.of("download", "inputs"),
        clock=wiring.clock("download", ancient),
    output:
        result("{dataset}/work/download.json"),
    log:
        result("{dataset}/logs/download.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step="download",
        job=wiring.of("download", "argument"),
    message:
        "Download {wildcards.dataset}"
    shell:
        STEP


rule read:
    input:
        files=wiring.of("read", "inputs"),
        clock=wiring.clock("read", ancient),
    output:
        result("{dataset}/work/ratings.arrays"),
    log:
        result("{dataset}/logs/read.log"),
    wildcard_constraints:
        dataset=plan.dataset_pattern(derived=False),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=wiring.of("read", "resources.memory_mb"),
        runtime=wiring.of("read", "resources.minutes"),
    params:
        step="read",
        job=wiring.of("read", "argument"),
    message:
        "Read {wildcards.dataset}"
    shell:
        STEP


rule derive:
    """A k-core, a thinned copy or the audit's leak: a dataset with a name of its own."""
    input:
        files=wiring.of("derive", "inputs"),
        clock=wiring.clock("derive", ancient),
    output:
        result("{dataset}/work/ratings.arrays"),
    log:
        result("{dataset}/logs/derive.log"),
    wildcard_constraints:
        dataset=plan.dataset_pattern(derived=True),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=wiring.of("derive", "resources.memory_mb"),
        runtime=wiring.of("derive", "resources.minutes"),
    params:
        step="derive",
        job=wiring.of("derive", "argument"),
    message:
        "Derive {wildcards.dataset}"
    shell:
        STEP


rule describe:
    """The range analysis, the vote distribution and the items' statistics."""
    input:
        files=wiring.of("describe", "inputs"),
        clock=wiring.clock("describe", ancient),
    output:
        result("{dataset}/summary.json"),
        result("{dataset}/description.csv"),
    log:
        result("{dataset}/logs/describe.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=wiring.of("describe", "resources.memory_mb"),
        runtime=wiring.of("describe", "resources.minutes"),
    params:
        step="describe",
        job=wiring.of("describe", "argument"),
    message:
        "Describe {wildcards.dataset}"
    shell:
        STEP


rule split:
    """Fit, validation and test parts for every fold."""
    input:
        files=wiring.of("split", "inputs"),
        clock=wiring.clock("split", ancient),
    output:
        result("{dataset}/work/split-{split}.arrays"),
    log:
        result("{dataset}/logs/split-{split}.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=wiring.of("split", "resources.memory_mb"),
        runtime=wiring.of("split", "resources.minutes"),
    params:
        step="split",
        job=wiring.of("split", "argument"),
    message:
        "Split {wildcards.dataset}: {wildcards.split}"
    shell:
        STEP

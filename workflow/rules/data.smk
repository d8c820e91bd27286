"""From a file of ratings to its range analysis and its splits."""


rule download:
    """Fetch a dataset into the user's cache, and check its checksum. The default run has no need: its data is included."""
    output:
        receipt=result("{dataset}/work/download.json"),
    log:
        result("{dataset}/logs/download.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        step=step_command,
        archive=as_json(lambda wildcards: origin_of(wildcards).download()),
    shell:
        "{params.step} download --archive {params.archive:q} --receipt {output.receipt:q} --log {log:q}"


rule read:
    """Read the ratings, in whatever format they come, into one file that later jobs map into memory."""
    input:
        files_to_read,
    output:
        ratings=result("{dataset}/work/ratings.arrays"),
    log:
        result("{dataset}/logs/read.log"),
    benchmark:
        result("{dataset}/benchmarks/read.tsv")
    wildcard_constraints:
        dataset=datasets(derived=False),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: data_job(wildcards).mem_mb,
        runtime=lambda wildcards: data_job(wildcards).minutes,
    params:
        step=step_command,
        source=as_json(lambda wildcards: origin_of(wildcards).paths | {"download": origin_of(wildcards).download()}),
        checksums=lambda wildcards: origin_of(wildcards).checksums,
        options=as_json(lambda wildcards: entry_of(wildcards).read_options()),
        code=code_of("read", libraries=["pyarrow", "pandas", "openpyxl"]),
    shell:
        "{params.step} read --source {params.source:q} --options {params.options:q}"
        " --ratings {output.ratings:q} --log {log:q}"


rule derive:
    """Make a dataset out of another: its k-core, a copy as sparse as the first paper's data, or the audit's leak."""
    input:
        source=lambda wildcards: result(f"{entry_of(wildcards).source}/work/ratings.arrays"),
    output:
        ratings=result("{dataset}/work/ratings.arrays"),
    log:
        result("{dataset}/logs/derive.log"),
    wildcard_constraints:
        dataset=datasets(derived=True),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: data_job(wildcards).mem_mb,
        runtime=lambda wildcards: data_job(wildcards).minutes,
    params:
        step=step_command,
        derivation=as_json(lambda wildcards: entry_of(wildcards).derive.model_dump()),
        seed=lambda wildcards: config["seed"] if entry_of(wildcards).derive.thin else 0,
        code=code_of("derive"),
    shell:
        "{params.step} derive --source {input.source:q} --derivation {params.derivation:q} --seed {params.seed}"
        " --ratings {output.ratings:q} --log {log:q}"


rule range_analysis:
    """Count the users by their lowest and highest rating.

    The first paper finds that about half never use the whole scale. So a 3 can be one user's worst rating and another's
    best, and no fixed cut-off tells everyone's likes. This also counts the votes, as the second paper does.
    """
    input:
        ratings=result("{dataset}/work/ratings.arrays"),
    output:
        summary=result("{dataset}/summary.json"),
        description=result("{dataset}/description.csv"),
    log:
        result("{dataset}/logs/range_analysis.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: data_job(wildcards).mem_mb,
        runtime=lambda wildcards: data_job(wildcards).minutes,
    params:
        step=step_command,
        code=code_of("range_analysis", libraries=[]),
    shell:
        "{params.step} range_analysis --ratings {input.ratings:q}"
        " --summary {output.summary:q} --description {output.description:q} --log {log:q}"


rule split:
    """Hold out test ratings, before any transform, in several folds.

    The first paper's study takes the split `random`: a fifth of each user's ratings, drawn five times. `folds` marks
    the same rows in `ratings`, which is quicker for a job to read.
    """
    input:
        ratings=result("{dataset}/work/ratings.arrays"),
        item_lists=lambda wildcards: users_files(entry_of(wildcards).item_files().values()),
    output:
        train=result("{dataset}/splits/{split}/train.parquet"),
        test=result("{dataset}/splits/{split}/test.parquet"),
        folds=result("{dataset}/splits/{split}/folds.arrays"),
    log:
        result("{dataset}/logs/split/{split}.log"),
    benchmark:
        result("{dataset}/benchmarks/split/{split}.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: data_job(wildcards).mem_mb,
        runtime=lambda wildcards: data_job(wildcards).minutes,
    params:
        step=step_command,
        splitter=as_json(lambda wildcards: asdict(splitter_of(wildcards).spec())),
        target=as_json(lambda wildcards: entry_of(wildcards).of_target()),
        checksums=lambda wildcards: [experiment.checksum(path) for path in entry_of(wildcards).item_files().values()],
        draws=as_json(lambda wildcards: {"seed": config["seed"], "repeats": experiment.repeats(wildcards.dataset)}),
        code=code_of("split", lambda wildcards: [splitter_of(wildcards)]),
    shell:
        "{params.step} split --ratings {input.ratings:q}"
        " --splitter {params.splitter:q} --target {params.target:q} --draws {params.draws:q}"
        " --train {output.train:q} --test {output.test:q} --folds {output.folds:q} --log {log:q}"

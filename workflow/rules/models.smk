"""The experiment: transform the training ratings, train a model on what is left, and test it on untouched ratings.

The first paper does this with the transforms `none` and `wcc`, and with matrix factorization at 2, 4, …, 20 features.
It claims that the error is lower with WCC. A cell is one transform and one model, at one size, on one split.
"""


ruleorder: search > evaluate


rule transform:
    """Decide what counts as a like, in each fold's training ratings. Test ratings are never transformed.

    none        keeps every rating
    wcc         keeps the ratings at or above their user's own mean: the first paper's Weighted Cut-off Criterion
    threshold   keeps the ratings of 4 or more, on five stars: the fixed cut-off that it argues against
    binarize    makes those 1 and the rest 0: the second paper's positive and non-positive votes
    """
    input:
        ratings=result("{dataset}/work/ratings.arrays"),
        folds=result("{dataset}/splits/{split}/folds.arrays"),
    output:
        training_set=result("{dataset}/splits/{split}/{transform}/train.parquet"),
    log:
        result("{dataset}/logs/transform/{split}/{transform}.log"),
    benchmark:
        result("{dataset}/benchmarks/transform/{split}/{transform}.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: data_job(wildcards).mem_mb,
        runtime=lambda wildcards: data_job(wildcards).minutes,
    params:
        step=step_command,
        rule=as_json(lambda wildcards: asdict(rule_of(wildcards).spec())),
        seed=config["seed"],
        code=code_of("transform", lambda wildcards: [rule_of(wildcards)]),
    shell:
        "{params.step} transform --ratings {input.ratings:q} --folds {input.folds:q} --rule {params.rule:q} --seed {params.seed}"
        " --training-set {output.training_set:q} --log {log:q}"


rule train:
    """Fit a model on each fold's training set, predict the test ratings, and make each test user's list.

    The first paper's model is `als-wr`. It gives every user and item a vector of {features} factors, by alternating
    least squares, and predicts a rating as their dot product. The second paper's is `user-knn`.
    """
    input:
        training_set=training_set_of,  # from `transform`
        ratings=result("{dataset}/work/ratings.arrays"),
        folds=result("{dataset}/splits/{split}/folds.arrays"),
        searched=search_of,  # only if the settings were searched
    output:
        factors=temp(
            result("{dataset}/splits/{split}/{transform}/{model}/features-{features}/{settings}/factors.parquet")
        ),
        predictions=kept_if_small(
            result("{dataset}/splits/{split}/{transform}/{model}/features-{features}/{settings}/predictions.parquet")
        ),
        lists=kept_if_small(
            result("{dataset}/splits/{split}/{transform}/{model}/features-{features}/{settings}/lists.parquet")
        ),
        seconds=result("{dataset}/splits/{split}/{transform}/{model}/features-{features}/{settings}/seconds.json"),
    log:
        result("{dataset}/logs/train/{split}/{transform}/{model}/features-{features}/{settings}.log"),
    benchmark:
        result("{dataset}/benchmarks/train/{split}/{transform}/{model}/features-{features}/{settings}.tsv")
    conda:
        ENVIRONMENT
    threads: lambda wildcards: cell_job(wildcards).threads
    resources:
        mem_mb=lambda wildcards: cell_job(wildcards).mem_mb,
        runtime=lambda wildcards: cell_job(wildcards).minutes,
    params:
        step=step_command,
        rule=as_json(lambda wildcards: asdict(cell_of(wildcards).arm.transform.spec())),
        model=as_json(lambda wildcards: asdict(cell_of(wildcards).arm.model.spec())),
        listing=as_json(lambda wildcards: fit_of(wildcards).listing()),
        seed=config["seed"],
        code=code_of("train", lambda wildcards: [cell_of(wildcards).arm.transform, cell_of(wildcards).arm.model]),
    shell:
        "{params.step} train --training-set {input.training_set:q} --ratings {input.ratings:q} --folds {input.folds:q}"
        " --searched {input.searched:q} --rule {params.rule:q} --model {params.model:q} --listing {params.listing:q}"
        " --seed {params.seed} --threads {threads} --factors {output.factors:q} --predictions {output.predictions:q}"
        " --lists {output.lists:q} --seconds {output.seconds:q} --log {log:q}"


rule evaluate:
    """Score the predictions by RMSE, and the lists by precision, recall and nDCG, for each user and fold.

    There are two protocols. `published` scores the test ratings that a model can predict, as the papers did. WCC makes
    a model forget some users and items, so `fair` scores every model on all the test ratings.
    """
    input:
        predictions=made_by_train("predictions.parquet"),
        lists=made_by_train("lists.parquet"),
        seconds=ancient(made_by_train("seconds.json")),
        training_set=training_set_of,
        ratings=result("{dataset}/work/ratings.arrays"),
        folds=folds_of,
        rivals=rivals_of,
    output:
        scores=result("{dataset}/cells/{cell}.npz"),
    log:
        result("{dataset}/logs/evaluate/{cell}.log"),
    benchmark:
        result("{dataset}/benchmarks/evaluate/{cell}.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards: data_job(wildcards).mem_mb,
        runtime=lambda wildcards: cell_job(wildcards).minutes,
    params:
        step=step_command,
        cell=as_json(lambda wildcards: cell_as_plain(cell_of(wildcards))),
        seed=config["seed"],
        code=code_of("evaluate", lambda wildcards: cell_of(wildcards).parts()),
    shell:
        "{params.step} evaluate --predictions {input.predictions:q} --lists {input.lists:q} --seconds {input.seconds:q}"
        " --training-set {input.training_set:q} --ratings {input.ratings:q} --folds {input.folds:q}"
        " --rivals {input.rivals:q} --cell {params.cell:q} --seed {params.seed} --scores {output.scores:q} --log {log:q}"


rule search:
    """For a tuned cell, in place of `train` and `evaluate`: choose its settings on validation rows, and then test them.

    The papers tune nothing. This is for the audit, and for the comparison of all rules, whose trials share their fits.
    """
    input:
        training_set=training_set_of,
        ratings=result("{dataset}/work/ratings.arrays"),
        folds=folds_of,
        rivals=rivals_of,
        lists=logged_lists_of,  # only for a cell that scores another system's
    output:
        scores=result("{dataset}/cells/{cell}.npz"),
    log:
        result("{dataset}/logs/search/{cell}.log"),
    benchmark:
        result("{dataset}/benchmarks/search/{cell}.tsv")
    wildcard_constraints:
        cell=searched_cells(),
    conda:
        ENVIRONMENT
    threads: lambda wildcards: cell_job(wildcards).threads
    resources:
        mem_mb=lambda wildcards: cell_job(wildcards).mem_mb,
        runtime=lambda wildcards: cell_job(wildcards).minutes,
    params:
        step=step_command,
        cell=as_json(lambda wildcards: cell_as_plain(cell_of(wildcards))),
        seed=config["seed"],
        code=code_of("search", lambda wildcards: cell_of(wildcards).parts()),
    shell:
        "{params.step} search --training-set {input.training_set:q} --ratings {input.ratings:q} --folds {input.folds:q}"
        " --rivals {input.rivals:q} --cell {params.cell:q} --seed {params.seed} --threads {threads}"
        " --scores {output.scores:q} --log {log:q}"

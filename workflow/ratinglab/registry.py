"""The built-in rules, models, splits and metrics. They are named and not imported, so that --help is quick."""

TRANSFORMS = {
    "none": "ratinglab.transforms.plain:Unchanged",
    "wcc": "ratinglab.transforms.own_mean:Wcc",
    "threshold": "ratinglab.transforms.fixed_cutoff:Threshold",
    "binarize": "ratinglab.transforms.fixed_cutoff:Binarize",
    "presence": "ratinglab.transforms.plain:Presence",
    "wcc-binarize": "ratinglab.transforms.own_mean:WccBinarize",
    "wcc-zero": "ratinglab.transforms.own_mean:WccZero",
    "wcc-shrunk": "ratinglab.transforms.own_mean:WccShrunk",
    "zscore": "ratinglab.transforms.rescaled:Zscore",
    "percentile": "ratinglab.transforms.rescaled:Percentile",
    "log": "ratinglab.transforms.plain:Log",
    "random-drop": "ratinglab.transforms.own_mean:RandomDrop",
    "best-threshold": "ratinglab.transforms.fixed_cutoff:BestThreshold",
    "decay": "ratinglab.transforms.decay:Decay",
    "learned": "ratinglab.transforms.learned:Learned",
}


MODELS = {
    "ease": "ratinglab.models.ease:Ease",
    "item-knn": "ratinglab.models.item_knn:ItemKnn",
    "implicit-als": "ratinglab.models.implicit_als:ImplicitAls",
    "bpr": "ratinglab.models.bpr:Bpr",
    "als-wr": "ratinglab.models.als_wr:AlsWr",
    "biased-als": "ratinglab.models.biased_als:BiasedAls",
    "svdpp": "ratinglab.models.svdpp:Svdpp",
    "user-knn": "ratinglab.models.user_knn:UserKnn",
    "bias": "ratinglab.models.means:Bias",
    "global-mean": "ratinglab.models.means:GlobalMean",
    "user-mean": "ratinglab.models.means:UserMean",
    "item-mean": "ratinglab.models.means:ItemMean",
    "trending": "ratinglab.models.simple_lists:Trending",
    "own-items": "ratinglab.models.simple_lists:OwnItems",
    "popularity": "ratinglab.models.simple_lists:Popularity",
    "random": "ratinglab.models.simple_lists:RandomOrder",
}


SPLITTERS = {
    "windows": "ratinglab.data.splitters.windows:Windows",
    "random": "ratinglab.data.splitters.at_random:Random",
    "kfold": "ratinglab.data.splitters.at_random:KFold",
    "sessions": "ratinglab.data.splitters.at_random:Sessions",
    "rolling": "ratinglab.data.splitters.by_time:Rolling",
    "latest": "ratinglab.data.splitters.by_time:Latest",
    "leave-one-out": "ratinglab.data.splitters.by_time:LeaveOneOut",
    "time": "ratinglab.data.splitters.by_time:Time",
    "users-items": "ratinglab.data.splitters.published:UsersItems",
    "given": "ratinglab.data.splitters.published:Given",
    "mahout": "ratinglab.data.splitters.published:Mahout",
}


METRICS = {
    "ndcg": "ratinglab.evaluation.metrics:Ndcg",
    "precision": "ratinglab.evaluation.metrics:Precision",
    "recall": "ratinglab.evaluation.metrics:Recall",
    "mrr": "ratinglab.evaluation.metrics:Mrr",
    "map": "ratinglab.evaluation.metrics:Map",
    "hit_rate": "ratinglab.evaluation.metrics:HitRate",
    "catalogue_coverage": "ratinglab.evaluation.metrics:CatalogueCoverage",
    "disliked": "ratinglab.evaluation.metrics:Disliked",
    "rmse": "ratinglab.evaluation.metrics:Rmse",
}

"""The built-in metrics. They are named and not imported, so that --help is quick."""

METRICS = {
    "ndcg": "ratinglab.evaluation.metrics.lists:Ndcg",
    "precision": "ratinglab.evaluation.metrics.lists:Precision",
    "recall": "ratinglab.evaluation.metrics.lists:Recall",
    "mrr": "ratinglab.evaluation.metrics.lists:Mrr",
    "map": "ratinglab.evaluation.metrics.lists:Map",
    "hit_rate": "ratinglab.evaluation.metrics.lists:HitRate",
    "catalogue_coverage": "ratinglab.evaluation.metrics.lists:CatalogueCoverage",
    "disliked": "ratinglab.evaluation.metrics.lists:Disliked",
    "rmse": "ratinglab.evaluation.metrics.base:Rmse",
}

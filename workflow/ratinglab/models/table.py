"""The built-in models. They are named and not imported, so that --help is quick."""

MODELS = {
    "ease": "ratinglab.models.ease:Ease",
    "item-knn": "ratinglab.models.item_knn:ItemKnn",
    "implicit-als": "ratinglab.models.implicit_als:ImplicitAls",
    "bpr": "ratinglab.models.bpr:Bpr",
    "als-wr": "ratinglab.models.als_wr:AlsWr",
    "biased-als": "ratinglab.models.biased_als:BiasedAls",
    "svdpp": "ratinglab.models.svdpp:Svdpp",
    "user-knn": "ratinglab.models.user_knn:UserKnn",
    "bias": "ratinglab.models.bias:Bias",
    "global-mean": "ratinglab.models.means:GlobalMean",
    "user-mean": "ratinglab.models.means:UserMean",
    "item-mean": "ratinglab.models.means:ItemMean",
    "trending": "ratinglab.models.simple_lists:Trending",
    "own-items": "ratinglab.models.simple_lists:OwnItems",
    "popularity": "ratinglab.models.popularity:Popularity",
    "random": "ratinglab.models.random_order:RandomOrder",
}

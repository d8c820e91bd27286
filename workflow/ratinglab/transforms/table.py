"""The built-in transforms. They are named and not imported, so that --help is quick."""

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

# What a config that changes `studies.comparison.grids` is merged into.
title: "What should count as a like"
figures: [intervals, threshold_sweep, who_gains]
protocols: [fair]
grids:
  ranking: { model: implicit-als, transforms: all, tuned: true, settings: { features: 20 } }
  rating: { model: biased-als, transforms: all, tuned: true }
  sweep:
    model: implicit-als
    transforms: [none, threshold]
    thresholds: [25%, 50%, like, 100%]
    tuned: true
    settings: { features: 20 }
  popularity: { model: popularity }

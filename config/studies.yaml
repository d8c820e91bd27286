# A study is a comparison of transforms and models, or a set of grids of cells. Within a grid, each transform is
# compared with `reference` at the same settings. Studies share the cells that they have in common.
studies:
  wcc:
    title: "The first paper: matrix factorization with and without WCC"
    claims: first-paper
    figures: [rmse_by_features, rmse_by_features_detail, ratings_kept]
    grids:
      paper:
        model: als-wr
        transforms: [none, wcc]
        settings: { features: all, init: mahout, pairing: [mahout, correct] }

  votes:
    title: "The second paper: numerical against positive and non-positive votes"
    claims: second-paper
    figures: [precision_recall, precision_recall_fair, precision_recall_detail, precision_recall_neighbors]
    split: users-items
    top: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
    metrics: [precision@10]
    grids:
      thresholded:
        model: user-knn
        settings: { neighbors: [100, 150, 200], thresholded: true }
      all-four:
        model: user-knn
        transforms: [none, binarize]
        settings: { neighbors: [100, 150, 200], aggregation: [deviation, count] }
      thresholded-overlap:
        model: user-knn
        settings: { min_overlap: 5, thresholded: true }
      all-four-overlap:
        model: user-knn
        transforms: [none, binarize]
        settings: { min_overlap: 5, aggregation: [deviation, count] }
      item-mean: { model: item-mean }
      random: { model: random }

  ranking:
    title: "Top-N lists at each feature size, untuned"
    figures: [ranking_by_features]
    metrics: [precision@10, recall@10]
    grids:
      untuned:
        model: implicit-als
        transforms: [presence, wcc, threshold, binarize]
        reference: presence
        settings: { features: all, alpha: 5, regularization: 0.01, iterations: 15 }

  audit:
    title: "What decides whether WCC wins"
    figures: [wcc_audit, wcc_audit_detail, wcc_audit_leak]
    grids:
      train-only: &audit
        model: als-wr
        transforms: [none, wcc]
        settings: { features: [2, 10, 20], init: mahout }
      # The one place where test ratings reach a transform, to show what that leak does.
      leak: { <<: *audit, transforms: [none], derived: [leaked] }
      user-mean: { model: user-mean, transforms: [none, wcc] }
      user-mean-leak: { model: user-mean, derived: [leaked] }
      tuned: { <<: *audit, tuned: true }
      mahout: { <<: *audit, settings: { features: [2, 10, 20], init: mahout, pairing: mahout } }
      thinned: { <<: *audit, derived: [thinned] }
      thinned-tuned: { <<: *audit, derived: [thinned], tuned: true }
      controls: { <<: *audit, transforms: [none, wcc, random-drop, wcc-zero] }

  comparison:
    title: "What should count as a like"
    figures: [intervals, threshold_sweep, who_gains]
    transforms: [default]
    models: [default]

# A grid's `derived: [NAME]` runs on a dataset of its own, <dataset>-NAME.
derivations:
  thinned: { thin: { per_user: 28, per_item: 18 } } # Yahoo R4's density
  leaked: { leak: wcc }

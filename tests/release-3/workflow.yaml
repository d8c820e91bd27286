# Every key, model, setting, transform, split, metric and figure of the third release. The ratings are synthetic.
datasets: [toy, toy-core, shop]
features: [2]
seed: 1
repeats: 2
delta: 0.02
candidates: catalogue
scored_users: 50
tuning: { als-wr: [{ regularization: 0.1 }, { regularization: 0.3 }] }
results: out
quick: false

catalog:
  toy:
    title: Synthetic
    credit: Drawn at random
    terms: None
    path: synthetic.csv
    columns: [user, item, rating, time]
    sep: ","
    decimal: "."
    encoding: utf-8
    scale: [1, 5]
    like: 4
    signal: ratings
    duplicates: latest
    max_bytes: 1GB
    max_rows: 5000
    max_field: 100
    header: true
    layout: long
    unrated: [99]
    rows: 1200
    users: 60
    items: 50
    domain: none
    family: synthetic
    studies: [models, transforms, answer]
    study_splits: { answer: kfold }
    same_arms: { all: { log: none } }
  toy-core:
    source: toy
    derive: { core: 5 }
    split: [random, users-items, latest, time, mahout, rolling, leave-one-out]
    split_time: 2020-09-13T12:42:40Z
    studies: [splits]
  shop:
    path: log.csv
    signal: counts
    cite: [mine]
    skip_empty: true
    if_no_effect: warn
    target: purchase
    exclude: none
    split: windows
    horizon: 3d
    windows: 2
    until: 2020-10-07T00:00:00Z
    serve: live
    studies: [events]
  not-selected:
    names: titles.csv
    find_amount: false
    paper: first-paper
    urls: [https://example.org/ratings.zip]
    checksum: md5:00000000000000000000000000000000
    embedded: false
    supply: Ask its makers.
    member: ratings.csv
    test: test.csv
    test_member: held-out.csv
    second_test_of: toy
    where: [country=DE]
    split: given
    date_format: "%d.%m.%Y"
    values: { up: 1, down: 0 }

studies:
  models:
    title: Every model
    claims: first-paper
    split: random
    top: [5, 10]
    protocols: [published, fair]
    metrics: [rmse, precision@5, recall_own_mean@10, ndcg_graded@10, disliked@10]
    figures:
      [rmse_by_features, rmse_by_features_detail, ratings_kept, precision_recall, precision_recall_fair,
       precision_recall_detail, precision_recall_neighbors, ranking_by_features, wcc_audit, wcc_audit_detail, wcc_audit_leak]
    grids:
      als-wr:
        model: als-wr
        transforms: [none, wcc]
        tuned: true
        settings: { features: all, iterations: 3, init: mahout, pairing: mahout }
      biased-als: { model: biased-als, settings: { features: 2, regularization: 0.1, iterations: 3 } }
      svdpp: { model: svdpp, settings: { features: 2, regularization: 0.1, iterations: 3, learning_rate: 0.01 } }
      implicit-als: { model: implicit-als, settings: { features: 2, regularization: 1, alpha: 2, iterations: 3 } }
      user-knn: { model: user-knn, settings: { neighbors: 9, aggregation: deviation, min_overlap: 2, thresholded: true } }
      bias: { model: bias }
      user-mean: { model: user-mean, derived: [by-counts, by-density, leaky] }
      item-mean: { model: item-mean }
      random: { model: random }
      global-mean: { model: global-mean }
      bpr: { model: bpr, settings: { features: 2, iterations: 3 } }
      ease: { model: ease, settings: { regularization: 50, max_items: 40 } }
      item-knn: { model: item-knn, settings: { neighbors: 9, shrinkage: 5 } }
  transforms:
    metrics: [ndcg@10, recall@10, mrr@10, map@10, hit_rate@10, catalogue_coverage@10]
    figures: [intervals, threshold_sweep, who_gains]
    grids:
      all:
        model: popularity
        reference: presence
        transforms:
          [none, wcc, binarize, presence, wcc-binarize, wcc-zero, wcc-shrunk, zscore, percentile, log, random-drop]
      sweep: { model: popularity, transforms: [none, threshold], thresholds: [3, 25%, like] }
  answer:
    transforms: [wcc-shrunk, zscore, best-threshold, learned]
    models: [ease]
    metric: recall@10
    relevant: own-mean
    budget: 2
    settings:
      wcc-shrunk: { overall_mean: 3.4 }
      zscore: { highest: 2 }
      learned: { bottom: -0.5, below: 0.1, step: 4, personal: 0.5, exponent: 1 }
  events:
    transforms: [decay, learned]
    models: [ease, trending, own-items]
    against: decay
    drop_behind: false
    budget: 2
    settings:
      ease: { form: sparse }
      own-items: { ties_to: cart }
      decay: { half_life: 7d }
      learned:
        { kinds: { view: 0.5, cart: 1, purchase: 2 }, amounts: 0.5, query_half_life: 3d, recency: 0.5, own: 1, trend: 1,
          trend_half_life: 1d, conversion: 0.5 }
  splits:
    grids: { baseline: { model: item-mean }, left-out: null }

derivations:
  by-counts: { thin: { per_user: 15, per_item: 15 } }
  by-density: { thin: { density: 0.3 } }
  leaky: { leak: wcc }

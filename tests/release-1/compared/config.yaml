# Written by `ratinglab compare`. To repeat the run, in this folder: ratinglab run --configfile config.yaml
datasets:
- synthetic
results: .
seed: 0
quick: true
catalog:
  synthetic:
    title: synthetic.csv
    path: ../synthetic.csv
    split: latest
    studies:
    - comparison
scored_users: null
tuning:
  biased-als:
  - regularization: 0.08
  - regularization: 0.16
  implicit-als:
  - alpha: 3
    regularization: 10
  - alpha: 6
    regularization: 30
studies:
  comparison:
    grids:
      ranking:
        transforms:
        - none
        - wcc
        - threshold
        - binarize
        - presence
        settings:
          features: 10
          iterations: 8
      rating:
        transforms:
        - none
        - wcc
        settings:
          features: 10
          iterations: 8
      sweep: null
      popularity:
        transforms:
        - none

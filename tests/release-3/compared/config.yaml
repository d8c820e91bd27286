# Written by `ratinglab compare`. To repeat the run, in this folder: ratinglab run --configfile config.yaml
# As written: be0a9c1d71b2
datasets:
- synthetic
results: .
seed: 0
repeats: 5
scored_users: null
quick: true
catalog:
  synthetic:
    title: synthetic.csv
    path: ../synthetic.csv
    rows: 1200
    users: 60
    items: 50
    split: windows
    studies:
    - comparison
studies:
  comparison:
    models:
    - ease
    budget: 4

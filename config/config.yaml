# The default run. Every key is described in README.md beside this file.
datasets: [ml-latest-small]
features: [2, 4, 6, 8, 10, 12, 14, 16, 18, 20]
seed: 0
repeats: 5
delta: 0.01
candidates: catalogue
scored_users: null
tuning:
  als-wr: [{ regularization: 0.06 }, { regularization: 0.15 }, { regularization: 0.35 }, { regularization: 0.8 }]
  biased-als: [{ regularization: 0.04 }, { regularization: 0.08 }, { regularization: 0.16 }, { regularization: 0.32 }]
  implicit-als:
    - { alpha: 1.5, regularization: 3 }
    - { alpha: 3, regularization: 10 }
    - { alpha: 6, regularization: 30 }
    - { alpha: 12, regularization: 90 }
results: results

# The default run. Every key is described in README.md beside this file.
datasets: [ml-latest-small]
features: [2, 4, 6, 8, 10, 12, 14, 16, 18, 20]
seed: 0
repeats: 5
delta: 0.01
candidates: catalogue
scored_users: null
tuning: {}
results: results

"""The second paper's experiment, K = 150, by us or by Surprise's KNNWithMeans. Each runs in a process of its own.

Surprise's definition differs. It centres Pearson on the co-rated items' means, picks K neighbours for each item,
weighs by ρ, and drops ρ ≤ 0. So its predictions are not ours.
"""

import json
import sys
from time import perf_counter

import numpy as np

from benchmarks.common import peak_memory_mb
from benchmarks.experiment import Experiment
from ratinglab.data.ratings import Floats, Ints
from ratinglab.models.base import Fitted

_TOP = list(range(2, 21))


def by_surprise(experiment: Experiment) -> tuple[float, Fitted]:
    from surprise import Dataset, KNNWithMeans, Reader

    train, test = experiment.train, experiment.test
    rows = zip(train.users().tolist(), train.items.tolist(), train.values.tolist(), strict=True)
    trainset = Dataset(Reader(rating_scale=(1, 5))).construct_trainset([(*row, None) for row in rows])
    start = perf_counter()
    model = KNNWithMeans(k=150, sim_options={"name": "pearson"}, verbose=False).fit(trainset)
    pairs = zip(test.users().tolist(), test.items.tolist(), strict=True)
    predictions = np.array([model.predict(user, item).est for user, item in pairs])
    seconds = perf_counter() - start

    def scores(users: Ints) -> Floats:
        block = np.full((len(users), test.n_items), np.nan, dtype=np.float32)
        for row, user in zip(block, users, strict=True):
            own = slice(test.offsets[user], test.offsets[user + 1])
            row[test.items[own]] = predictions[own]
        return block

    return seconds, Fitted(scores)


def main(who: str) -> None:
    """Our time includes ranking the whole catalogue and all metrics. Surprise's ends with its predictions."""
    experiment = Experiment.of("users-items")
    if who == "ours":
        experiment.score(experiment.fit("user-knn", 1), 1, _TOP)  # loads the kernels
        start = perf_counter()
        scores = experiment.score(experiment.fit("user-knn", 1), 1, _TOP)
        seconds = perf_counter() - start
    else:
        seconds, fitted = by_surprise(experiment)
        scores = experiment.score(fitted, 1, _TOP)
    found = {name: round(scores["published"].overall[name], 3) for name in ("rmse", "precision@10", "recall@10")}
    print(json.dumps({"seconds": round(seconds, 3), "megabytes": round(peak_memory_mb())} | found))


if __name__ == "__main__":
    main(sys.argv[1])

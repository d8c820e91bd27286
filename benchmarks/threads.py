"""Both kernels on two threads, beside one."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.common import fastest
from benchmarks.experiment import FEATURES, Experiment
from ratinglab.data.ratings import Floats
from ratinglab.evaluation.ranking import sweep


def report(name: str, work: Callable[[int], list[Floats]]) -> None:
    times: dict[int, list[float]] = {1: [], 2: []}
    results = {}
    for threads in (1, 2) * 7:  # in turns, so that a slow spell of the machine hits both
        seconds, results[threads] = fastest(partial(work, threads), runs=1)
        times[threads].append(seconds)
    same = all(np.array_equal(one, two, equal_nan=True) for one, two in zip(results[1], results[2], strict=True))
    one, two = min(times[1]), min(times[2])
    print(f"{name} on two threads: {one / two:.2f} times as fast ({one:.3f} s, {two:.3f} s); identical: {same}.")


def main() -> None:
    random, grid = Experiment.of("random"), Experiment.of("users-items")
    users = np.flatnonzero(grid.test.user_counts())

    def neighbours(threads: int) -> list[Floats]:
        ties = np.arange(grid.train.n_items)
        lists, predictions = sweep(
            grid.fit("user-knn", threads), users, grid.train, grid.train.item_counts() > 0, grid.test, 20, ties, threads
        )
        return [lists.items, predictions]

    report("als-wr", lambda threads: [random.fit("als-wr", threads, features=k).scores(users[:20]) for k in FEATURES])
    report("user-knn", neighbours)


if __name__ == "__main__":
    main()

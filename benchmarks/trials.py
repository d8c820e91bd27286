"""One trial of a search, which is a fit and then nDCG@10 over all users, beside irspack and implicit.

Each side has one thread and starts from the same sparse matrix. Times are the least CPU time of a few runs.
"""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from time import process_time
from typing import Any

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from irspack import DenseSLIMRecommender, Evaluator, IALSRecommender
from threadpoolctl import threadpool_limits

from benchmarks.common import movielens_1m
from benchmarks.published_split import published_split
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.readers.read import read_dataset
from ratinglab.evaluation.ranking import rows_of, sweep
from ratinglab.files import EMBEDDED_RATINGS
from ratinglab.models.base import Fitted
from ratinglab.models.solvers.ease import EaseSolver
from ratinglab.models.solvers.implicit_cg import ImplicitSolver
from ratinglab.models.solvers.panels import USERS_AT_ONCE
from ratinglab.transforms.weights import as_matrix

TOP = 10
EASE_REGULARIZATION = 238.56
FEATURES, REGULARIZATION, ALPHA, ITERATIONS = 64, 40.0, 3.0, 15


@dataclass(frozen=True)
class Timing:
    fit: float
    scoring: float
    ndcg: float

    def __str__(self) -> str:
        return f"fit {self.fit:.2f} s, scoring {self.scoring:.2f} s, nDCG@{TOP} {self.ndcg:.4f}"


def timed(fit: Callable[[], Any], score: Callable[[Any], float], runs: int) -> Timing:
    timings = []
    for _ in range(runs):
        start = process_time()
        with redirect_stdout(io.StringIO()):  # irspack's progress bar
            model = fit()
        fitted = process_time()
        ndcg = score(model)
        timings.append(Timing(fitted - start, process_time() - fitted, ndcg))
    return min(timings, key=lambda timing: timing.fit + timing.scoring)


def report(work: str, ours: Timing, peers: dict[str, Timing]) -> None:
    print(f"{work}, 1 thread: {ours}")
    for name, peer in peers.items():
        ratio = (peer.fit + peer.scoring) / (ours.fit + ours.scoring)
        print(f"  {ratio:.1f} times as fast as {name}, the fit alone {peer.fit / ours.fit:.1f}: {peer}", flush=True)


def our_ndcg(scorer: Callable[[Ints], Floats], train: Ratings, test: Ratings) -> float:
    users = np.flatnonzero(test.user_counts())
    lists, _ = sweep(
        Fitted(scorer, users_at_once=USERS_AT_ONCE),
        users,
        train,
        train.item_counts() > 0,
        test,
        TOP,
        np.arange(train.n_items),
        1,
    )
    discounts = 1 / np.log2(np.arange(TOP) + 2)
    ideal = discounts.cumsum()[np.minimum(test.user_counts()[users], TOP) - 1]
    return float(np.mean((rows_of(lists, users, test) >= 0) @ discounts / ideal))


def irspack_ndcg(model: Any, test: Ratings) -> float:
    return Evaluator(as_matrix(test), cutoff=TOP, n_threads=1).get_score(model)["ndcg"]


def embedded_split() -> tuple[Ratings, Ratings]:
    """Every rating as a one, and a random fifth held out."""
    ratings = read_dataset(EMBEDDED_RATINGS, ReadOptions()).ratings()
    ones = Ratings(ratings.offsets, ratings.items, np.ones(len(ratings), dtype=np.float32), ratings.n_items)
    is_test = np.random.default_rng(0).random(len(ones)) < 0.2
    return ones.select(~is_test), ones.select(is_test)


def ease(name: str, train: Ratings, test: Ratings, peer_runs: int) -> None:
    matrix = as_matrix(train)
    ours = timed(
        lambda: EaseSolver(train, train.item_counts() > 0).fit(EASE_REGULARIZATION).scores,
        lambda scorer: our_ndcg(scorer, train, test),
        runs=4,
    )
    irspack = timed(
        lambda: DenseSLIMRecommender(matrix, reg=EASE_REGULARIZATION).learn(),
        lambda model: irspack_ndcg(model, test),
        peer_runs,
    )
    report(f"EASE on {name}", ours, {"irspack": irspack})


def implicit_als(train: Ratings, test: Ratings) -> None:
    matrix = as_matrix(train)

    def score(factors: tuple[Floats, Floats]) -> float:
        return our_ndcg(lambda users: factors[0][users] @ factors[1].T, train, test)

    def fit_implicit() -> tuple[Floats, Floats]:
        model = AlternatingLeastSquares(
            FEATURES, REGULARIZATION, ALPHA, iterations=ITERATIONS, num_threads=1, random_state=0
        )
        model.fit(matrix, show_progress=False)
        return model.user_factors, model.item_factors

    def fit_irspack() -> Any:
        """The same loss, from another random start. irspack adds alpha0 to every confidence."""
        loss = {"alpha0": 1, "reg": REGULARIZATION, "nu": 0, "loss_type": "ORIGINAL"}
        return IALSRecommender(matrix * (ALPHA - 1), FEATURES, train_epochs=ITERATIONS, n_threads=1, **loss).learn()

    ours = timed(lambda: ImplicitSolver(train, 1).factors(FEATURES, REGULARIZATION, ALPHA, ITERATIONS, 0), score, 4)
    peers = {
        "irspack": timed(fit_irspack, lambda model: irspack_ndcg(model, test), runs=2),
        "implicit, scored by us": timed(fit_implicit, score, runs=2),
    }
    report(f"implicit-als at {FEATURES} features on the published split", ours, peers)


def main() -> None:
    with threadpool_limits(1):
        folder = movielens_1m().parent
        if (folder / "anelli-fold0-test.tsv.gz").exists():
            train, test = published_split(folder)
            ease("the published split", train, test, peer_runs=2)
            implicit_als(train, test)
        else:
            print("The published split is left out: it needs ml-1m/anelli-fold0-test.tsv.gz in RATINGLAB_TEST_DATA.")
        ease("the embedded data", *embedded_split(), peer_runs=1)


if __name__ == "__main__":
    main()

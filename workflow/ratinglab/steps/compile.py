"""Fills the cache of compiled kernels, by running every model on a few synthetic ratings."""

import sys
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from ratinglab.code_digest import files_digest
from ratinglab.files import can_write_in
from ratinglab.kernels import kernel_folder, start_numba


def mark() -> Path:
    """The file that says that this code's kernels are in the cache."""
    return kernel_folder() / f"compiled-{files_digest('models/**/*.py')}-{sys.implementation.cache_tag}"


def main() -> None:
    done = mark()
    if can_write_in(done.parent) and not done.exists():
        print("Compiling the kernels, once.", file=sys.stderr)
        _run_every_model()
        _score_queries()
        done.touch()


@cache
def import_models() -> None:
    """For the warm process, so that no job has to."""
    from ratinglab.registry import MODELS, TRANSFORMS

    start_numba()
    for name in (*MODELS.values(), *TRANSFORMS.values()):
        resolve_name(name)()
    for library in ("implicit", "pandas"):  # Arrow imports pandas at its first use
        import_module(library)


def _run_every_model() -> None:
    import numpy as np

    from ratinglab.data.dataset import Dataset
    from ratinglab.data.ratings import Ratings
    from ratinglab.data.scale import DeclaredScale
    from ratinglab.evaluation.arm import Search
    from ratinglab.evaluation.backtest import Backtest, Scoring
    from ratinglab.evaluation.lookup import find_splitter
    from ratinglab.registry import MODELS
    from ratinglab.tasks import make_arm

    variants: list[tuple[str, dict[str, str | int]]] = [
        ("ease", {"form": "sparse"}),
        ("item-knn", {"neighbors": 1}),
        ("als-wr", {"pairing": "mahout"}),
        ("user-knn", {"aggregation": "count"}),
    ]
    for users, items in ((10, 20), (20, 10)):  # EASE takes one way for few users, and another for few items
        ids, rows = [str(k) for k in range(20)], np.arange(200, dtype=np.int32)
        events = Ratings(np.arange(0, 201, items), rows % items, rows % 7 + 1.0, items)
        dataset = Dataset(events=events, user_ids=ids[:users], item_ids=ids[:items], declared=DeclaredScale())
        trials = Backtest(dataset, find_splitter("random").split(dataset, 0, 1).folds)
        for model, settings in [*((model, {}) for model in MODELS), *variants]:
            trials.run(replace(make_arm(model, "none", settings, dataset.declared), search=Search(1)), Scoring([2]))


def _score_queries() -> None:
    """The kernels that only a query of its own, or a large catalogue, calls for."""
    import numpy as np

    from ratinglab.data.ratings import Ratings
    from ratinglab.evaluation.ranking import sweep
    from ratinglab.models.base import Fitted
    from ratinglab.models.new_users import Solving
    from ratinglab.models.scorers.reached import LARGE_CATALOGUE
    from ratinglab.models.solvers.ease import EaseSolver
    from ratinglab.models.solvers.sparse_ease import SparseEaseSolver

    rows, users, count = np.arange(200, dtype=np.int32), np.arange(10), LARGE_CATALOGUE + 1
    weights = Ratings(np.arange(0, 201, 20), rows % 20, (rows % 7 + 1).astype(np.float32), count)
    known = weights.item_counts() > 0
    fits = [EaseSolver(weights, known).fit(penalty) for penalty in (0.1, 1000)]  # in both precisions
    for scores in (
        *(fit.for_query(query) for fit in fits for query in (weights, weights.select(rows < 0))),
        SparseEaseSolver(weights, known).fit(1).for_query(weights),
        Solving(np.ones((count, 2)), weights, 1, 1).for_query(weights),
    ):
        sweep(Fitted(scores), users, weights, known, weights, 2, np.arange(count), 1)


if __name__ == "__main__":
    main()

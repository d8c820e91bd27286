"""Fills the cache of compiled kernels, by running every model on a few synthetic ratings."""

import sys
from importlib.metadata import version

from ratinglab.code_digest import package_stamp
from ratinglab.files import cache_folder


def main() -> None:
    done = cache_folder() / "kernels" / f"compiled-{package_stamp()}-{version('numba')}-{sys.implementation.cache_tag}"
    if not done.exists():
        print("Compiling the kernels, once.", file=sys.stderr)
        _run_every_model()
        done.parent.mkdir(parents=True, exist_ok=True)
        done.touch()


def _run_every_model() -> None:
    import numpy as np

    from ratinglab.data.dataset import Dataset
    from ratinglab.data.ratings import Ratings
    from ratinglab.data.scale import DeclaredScale
    from ratinglab.data.splits import Draw, split
    from ratinglab.evaluation.make_arm import make_arm
    from ratinglab.evaluation.trial import Scoring, run_trial
    from ratinglab.models.base import Context
    from ratinglab.models.table import MODELS

    ids = [str(k) for k in range(10)]
    events = Ratings(np.arange(0, 101, 10), np.arange(100, dtype=np.int32) % 10, np.arange(100) % 7 + 1.0, 10)
    dataset = Dataset(events, ids, ids, DeclaredScale(), None, None, "", None, [])
    labels = split(dataset, "random", Draw(0, 0))
    variants: list[tuple[str, dict[str, str]]] = [
        ("als-wr", {"pairing": "mahout"}),
        ("user-knn", {"aggregation": "count"}),
    ]
    for model, settings in [*((model, {}) for model in MODELS), *variants]:
        run_trial(dataset, labels, make_arm(model, "none", settings, counts=False), Scoring([2]), Context(ids))


if __name__ == "__main__":
    main()

"""Fills the cache of compiled kernels, by running every model on a few synthetic ratings."""

import sys
from dataclasses import replace
from importlib.metadata import version

from ratinglab.code_digest import package_stamp
from ratinglab.files import cache_folder, can_write_in


def main() -> None:
    done = cache_folder() / "kernels" / f"compiled-{package_stamp()}-{version('numba')}-{sys.implementation.cache_tag}"
    if can_write_in(done.parent) and not done.exists():
        print("Compiling the kernels, once.", file=sys.stderr)
        _run_every_model()
        done.touch()


def _run_every_model() -> None:
    import numpy as np

    from ratinglab.data.dataset import Dataset
    from ratinglab.data.ratings import Ratings
    from ratinglab.data.scale import DeclaredScale
    from ratinglab.evaluation.arm import Search
    from ratinglab.evaluation.lookup import find_splitter
    from ratinglab.evaluation.trial import Scoring, Trials
    from ratinglab.models.table import MODELS
    from ratinglab.tasks import make_arm

    variants: list[tuple[str, dict[str, str]]] = [
        ("ease", {"form": "sparse"}),
        ("als-wr", {"pairing": "mahout"}),
        ("user-knn", {"aggregation": "count"}),
    ]
    for users, items in ((10, 20), (20, 10)):  # EASE takes one way for few users, and another for few items
        ids, rows = [str(k) for k in range(20)], np.arange(200, dtype=np.int32)
        events = Ratings(np.arange(0, 201, items), rows % items, rows % 7 + 1.0, items)
        dataset = Dataset(events=events, user_ids=ids[:users], item_ids=ids[:items], declared=DeclaredScale())
        trials = Trials(dataset, find_splitter("random").split(dataset, 0, 1).folds)
        for model, settings in [*((model, {}) for model in MODELS), *variants]:
            trials.run(replace(make_arm(model, "none", settings, dataset.declared), search=Search(1)), Scoring([2]))


if __name__ == "__main__":
    main()

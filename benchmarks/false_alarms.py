"""A/A studies on real ratings: how often `compare` finds a difference between arms that are equal but for their draws.

    python -m benchmarks.false_alarms [STUDIES [BUDGET]]

Each study has its own sample of the embedded data's users, its own folds and its own search. Its three arms each drop a
random third of the training ratings. Any interval that leaves out 0 is a false alarm, however small the difference.
A small BUDGET makes the search's own luck large.
"""

import sys
from functools import partial
from typing import Any

import numpy as np

import ratinglab
from ratinglab.pipeline.bundle import EMBEDDED_RATINGS
from ratinglab.study.statistics import share_interval

_USERS, _ITEMS = 200, 400


def drop_a_third(rng: np.random.Generator, ratings: Any) -> Any:
    return ratings[rng.random(len(ratings)) >= 1 / 3]


def finds_a_difference(ratings: Any, split: str, study: int, budget: int | None) -> bool:
    rng = np.random.default_rng(study)
    sample = ratings[ratings["user"].isin(rng.choice(ratings["user"].unique(), _USERS, replace=False))]
    arms = [partial(drop_a_third, own) for own in rng.spawn(3)]
    fixed: dict[str, Any] = {
        "models": "ease",
        "budget": budget,
        "scale": (0.5, 5),
        "like": 4,
        "cores": 1,
        "progress": False,
    }
    table = ratinglab.compare(sample, transforms=arms, reference=arms[0], split=split, seed=study, **fixed).table
    assert table["low"].notna().all()
    return bool(((table["low"] > 0) | (table["high"] < 0)).any())


def main(studies: int = 200, budget: int | None = None) -> None:
    ratings = ratinglab.read(EMBEDDED_RATINGS).astype({"user": int, "item": int})
    ratings = ratings[ratings["item"].isin(ratings["item"].value_counts().index[:_ITEMS])]
    for split in ("rolling", "kfold"):
        alarms = sum(finds_a_difference(ratings, split, study, budget) for study in range(studies))
        share = share_interval(alarms, studies)
        print(
            f"{split}: {alarms} of {studies} studies find a difference (95% interval {share.low:.1%} to "
            f"{share.high:.1%}).",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

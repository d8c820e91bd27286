"""A/A studies on real data: how often `compare` finds a difference between arms that are equal but for their draws.

    python -m benchmarks.false_alarms [STUDIES [SPLIT...]]

Each study has its own sample of users, its own folds and its own search. Its three arms each drop a random third of the
training rows. Any interval that leaves out 0 is a false alarm, however small the difference. `windows` runs on the
Online Retail log, and the other splits on the embedded ratings.
"""

import sys
import warnings
from functools import partial
from typing import Any

import numpy as np

import ratinglab
from benchmarks.common import shared_data
from ratinglab.files import EMBEDDED_RATINGS
from ratinglab.study.statistics import share_interval


def drop_a_third(rng: np.random.Generator, ratings: Any) -> Any:
    return ratings[rng.random(len(ratings)) >= 1 / 3]


def alarms_of(rows: Any, users: int, study: int, options: dict[str, Any]) -> tuple[bool, bool]:
    """Whether any interval leaves out 0, and whether the answer calls a rule's gain shown."""
    rng = np.random.default_rng(study)
    sample = rows[rows["user"].isin(rng.choice(rows["user"].unique(), users, replace=False))]
    arms = [partial(drop_a_third, own) for own in rng.spawn(3)]
    decision = ratinglab.compare(
        sample, transforms=arms, reference=arms[0], models="ease", seed=study, cores=1, progress=False, **options
    ).decision
    bounds = np.array([(arm.change.low, arm.change.high) for arm in decision.arms], dtype=float)
    assert not np.isnan(bounds).any()
    return bool((bounds[:, 0] > 0).any() or (bounds[:, 1] < 0).any()), decision.shown and decision.outcome == "change"


def data_for(split: str) -> tuple[Any, int, dict[str, Any]]:
    """The rows of the most popular items, the users in a study, and its options."""
    if split == "windows":
        columns = "user=CustomerID,item=StockCode,time=InvoiceDate"
        rows = ratinglab.read_events(
            shared_data("online-retail/online_retail.csv.gz"), columns=columns, skip_empty=True
        )
        rows, users, options = rows[["user", "item", "time"]], 500, dict[str, Any](horizon="28d", serve="batch")
    else:
        rows, users, options = ratinglab.read(EMBEDDED_RATINGS), 200, {"scale": (0.5, 5), "like": 4}
    return rows[rows["item"].isin(rows["item"].value_counts().index[:400])], users, options | {"split": split}


def main(studies: int, splits: list[str]) -> None:
    warnings.simplefilter("ignore")
    for split in splits:
        rows, users, options = data_for(split)
        alarms, shown = np.sum([alarms_of(rows, users, study, options) for study in range(studies)], axis=0).tolist()
        share = share_interval(alarms, studies)
        print(
            f"{split}: {alarms} of {studies} studies find a difference (95% interval {share.low:.1%} to "
            f"{share.high:.1%}), and {shown} call a rule's gain shown.",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or ["windows", "rolling", "kfold"])

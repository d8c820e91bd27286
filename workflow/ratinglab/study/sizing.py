"""What `compare` decides from a dataset's size and times, where the user has not."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.lookup import find_splitter
from ratinglab.machine import memory_budget
from ratinglab.models.base import Size
from ratinglab.models.ease import most_items
from ratinglab.study.spec import DEFAULT, Study

_SAMPLE, _QUICK_SAMPLE = 20_000, 5_000  # users that are scored
_QUICK_MODEL, _QUICK_BUDGET = "ease", 4
_EASE_ITEMS = (5000, 12_000)  # its time grows with their cube
_EASE_COVERS = 0.95  # of the ratings, between those bounds


@dataclass(frozen=True)
class Sizing:
    study: dict[str, Any]  # the keys of a `Study`, but for its split
    split: Any
    repeats: int
    scored_users: int | None


def sized(dataset: Dataset, asked: Study, quick: bool) -> Sizing:
    study, size = (
        {key: getattr(asked, key) for key in Study.model_fields if key in asked.model_fields_set},
        Size.of(dataset.events),
    )
    split = study.pop("split", None) or _usual_split(dataset)
    if dataset.held_out is not None and not (isinstance(split, str) and split == "given"):
        raise RatinglabError("A test file is the split. Leave out --split, or the test file.")
    if find_splitter(split).needs_times and dataset.times is None:
        raise RatinglabError(f"The split {split!r} needs times. {dataset.why_no_times} Or choose --split kfold.")
    if quick:
        study = {"models": ["biased-als" if asked.metric == "rmse" else _QUICK_MODEL], "budget": _QUICK_BUDGET} | study
    models = [one for one in study.get("models", [DEFAULT]) if isinstance(one, str)]
    if {DEFAULT, "ease"} & set(models) and asked.metric != "rmse" and (limit := _ease_limit(dataset, size, quick)):
        study["settings"] = asked.settings | {"ease": {"max_items": limit} | asked.settings.get("ease", {})}
    sample = _QUICK_SAMPLE if quick else _SAMPLE
    return Sizing(study, split, folds_for(split, size.rows, quick), sample if size.users > sample else None)


def folds_for(split: Any, rows: int, quick: bool = False) -> int:
    """Small data needs more test rows for a narrow interval, and large data has enough in fewer folds."""
    if split == "rolling":
        return 10 if rows < 200_000 and not quick else 5 if rows < 5_000_000 else 3
    return 3 if split == "kfold" and (quick or rows >= 500_000) else 5


def _usual_split(dataset: Dataset) -> str:
    if dataset.held_out is not None:
        return "given"
    return "rolling" if "time" in dataset.readings[0]["columns"] else "kfold"


def _ease_limit(dataset: Dataset, size: Size, quick: bool) -> int | None:
    """From the items' numbers of rows alone. No value is looked at."""
    least, most = (2000, 2000) if quick else _EASE_ITEMS
    if min(size.users, size.items) <= least:
        return None
    covered = np.cumsum(np.sort(dataset.without_test_file().events.item_counts())[::-1])
    wanted = -(-int(np.searchsorted(covered, _EASE_COVERS * covered[-1])) // 1000) * 1000
    return min(max(wanted, least), most, most_items(size, memory_budget() // 2))

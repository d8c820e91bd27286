"""The Python API.

A DataFrame's columns are recognised as a file's are. `options` are the reading options of docs/data.md, such as
`scale=(1, 5)`, `like=4` or `signal="counts"`. Results have the columns user, item and rating (or count), and ids
keep the type that they came with.
"""

import warnings
from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ratinglab import tasks
from ratinglab.data import splits
from ratinglab.data.dataset import Dataset
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Ratings
from ratinglab.data.readers.read import read_dataset
from ratinglab.data.readers.typed import column_as_text
from ratinglab.evaluation.make_arm import make_arm


def read(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """A file's ratings, one row for each user and item. Ids are text, and `time` is in seconds since 1970."""
    dataset = _dataset(path, options)
    return _part(dataset, np.ones(len(dataset.events), dtype=np.bool_), None)


def transform(
    ratings: pd.DataFrame, name: str = "wcc", *, threshold: float | None = None, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """Training ratings after a transform. With `wcc`, those at or above their user's mean."""
    dataset = _dataset(ratings, options)
    return _frame(dataset, tasks.transformed(dataset, dataset.ratings(), name, threshold, seed), ratings)


def split(
    ratings: pd.DataFrame, method: str = "random", *, seed: int = 0, repeat: int = 0, **options: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the test ratings, exactly as the workflow cuts them."""
    dataset = _dataset(ratings, options)
    is_test = splits.split(dataset, method, splits.Draw(seed, repeat)) == splits.TEST
    return _part(dataset, ~is_test, ratings), _part(dataset, is_test, ratings)


def evaluate(
    train: pd.DataFrame,
    test: pd.DataFrame,
    model: str,
    transform: str = "none",
    *,
    settings: dict[str, Any] | None = None,
    protocol: str = "fair",
    top: Sequence[int] = (10,),
    threshold: float | None = None,
    candidates: str = "catalogue",
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Transform `train`, fit, and score on `test`. The result has a `value` for each `metric`, its index."""
    dataset = _dataset(train, options, test)
    arm = make_arm(model, transform, settings or {}, counts=dataset.declared.counts, threshold=threshold)
    overall = tasks.evaluate_on_test_file(dataset, arm, protocol, top, candidates, seed)
    return pd.Series(overall, name="value").rename_axis("metric").to_frame()


def _dataset(source: Any, options: dict[str, Any], test: Any = None) -> Dataset:
    dataset = read_dataset(source, ReadOptions.checked(options, "Reading options"), test)
    for reading in dataset.readings:
        for warning in reading["warnings"]:
            warnings.warn(warning, stacklevel=3)
    return dataset


def _part(dataset: Dataset, keep: Bools, source: Any) -> pd.DataFrame:
    frame = _frame(dataset, dataset.ratings(keep), source)
    if dataset.times is not None:
        frame["time"] = pd.Series(dataset.times[keep]).groupby(dataset.events.pairs()[keep]).max().to_numpy()
    return frame


def _frame(dataset: Dataset, ratings: Ratings, source: Any) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for role, ids, codes in (("user", dataset.user_ids, ratings.users()), ("item", dataset.item_ids, ratings.items)):
        columns[role] = _as_given(ids, source, dataset.readings[0]["columns"][role]).take(codes).array
    return pd.DataFrame(columns | {"count" if dataset.declared.counts else "rating": ratings.values})


def _as_given(ids: list[str], source: Any, column: str) -> pd.Series:
    if not isinstance(source, pd.DataFrame):
        return pd.Series(ids)
    given = source.iloc[:, [str(name).strip() for name in source.columns].index(column)].drop_duplicates()
    place = {text.strip(): k for k, text in enumerate(column_as_text(given).to_pylist())}
    return given.take([place[text] for text in ids])

"""Single steps: read, transform, split and evaluate."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from ratinglab import tasks
from ratinglab.api.frames import Ids, dataset_and_ids, events_frame, ratings_frame
from ratinglab.api.wording import in_api_words, warn
from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Bools
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.lookup import find_transform
from ratinglab.schema import Schema
from ratinglab.study.spec import HoldoutOptions


class _Arguments(Schema):
    """Those of the four functions, which a caller may give with any type."""

    protocol: str = ""
    candidates: str = ""
    settings: dict[str, Any] | None = None
    top: list[PositiveInt] = Field(default=[10], min_length=1)
    threshold: float | None = None
    seed: NonNegativeInt = 0
    repeat: NonNegativeInt = 0

    @field_validator("top", mode="before")
    @classmethod
    def _one_or_several(cls, top: Any) -> Any:
        return list(top) if isinstance(top, Iterable) and not isinstance(top, str) else [top]


def _checked(**arguments: Any) -> _Arguments:
    return _Arguments.checked(arguments, "Arguments")


@in_api_words
def read(path: Any, **options: Any) -> pd.DataFrame:
    """One row for each user and item. A file's ids are text, and `time` is in seconds since 1970."""
    dataset, ids = dataset_and_ids(path, options)
    frame = _part(dataset, _outside_test_file(dataset), ids)
    events = len(dataset.without_test_file().events)
    if dataset.declared.counts and (len(dataset.kinds) > 1 or events > len(frame)):
        warn(
            f"`read` merged this log's {events:,} events into {len(frame):,} pairs, with no kinds and only their last "
            "times, so a study of them is not that of the log. `read_events` keeps every event."
        )
    return frame


@in_api_words
def read_events(path: Any, **options: Any) -> pd.DataFrame:
    """One row for each event: user and item, with event, amount, rating and time where they apply.

    A file's ids are text, `time` is in seconds since 1970, and a reversal has a negative amount.
    """
    dataset, ids = dataset_and_ids(path, options)
    if dataset.kind_values:
        warn("The events keep their kinds, not their weights. Give --values again wherever you use them.")
    return events_frame(dataset.without_test_file(), ids)


@in_api_words
def transform(
    ratings: Any, name: Any = "wcc", *, threshold: float | None = None, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """Training ratings after a transform. With `wcc`, those at or above their user's mean."""
    given = _checked(threshold=threshold, seed=seed)
    dataset, ids = dataset_and_ids(ratings, options)
    kept = tasks.transformed(dataset, find_transform(name, given.threshold), given.seed, warn).ratings
    return ratings_frame(kept, ids, _value_name(dataset))


@in_api_words
def split(
    ratings: Any, method: Any = "random", *, seed: int = 0, repeat: int = 0, **options: Any
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the test ratings, exactly as the workflow cuts them.

    `options` may hold those of `compare` that shape a split: target, exclude, horizon, windows, until and serve.
    """
    holdout = HoldoutOptions.given({key: options.pop(key, None) for key in HoldoutOptions.model_fields})
    given = _checked(seed=seed, repeat=repeat)
    dataset, ids = dataset_and_ids(ratings, options)
    fold = tasks.fold_of(dataset, method, holdout, given.seed, given.repeat)[0]
    return _part(dataset, fold.train, ids), _part(dataset, fold.test, ids)


@in_api_words
def evaluate(
    train: Any,
    test: Any,
    model: Any,
    transform: Any = "none",
    *,
    settings: dict[str, Any] | None = None,
    protocol: str = "fair",
    top: int | Sequence[int] = (10,),
    threshold: float | None = None,
    candidates: str = "catalogue",
    target: str | Sequence[str] | None = None,
    exclude: str | None = None,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Transform `train`, fit, and score on `test`. The result has a `value` for each `metric`, its index."""
    _checked(protocol=protocol, candidates=candidates)
    given = _checked(settings=settings, top=top, threshold=threshold, seed=seed)
    dataset, _ = dataset_and_ids(train, options, test)
    if dataset.held_out is None:
        raise RatinglabError("`test` must hold the test ratings, not None. `split` makes them.")
    arm = tasks.make_arm(model, transform, given.settings or {}, dataset.declared, given.threshold)
    wanted = HoldoutOptions.given({"target": target, "exclude": exclude}).wanted()
    overall = tasks.evaluate_on_test_file(dataset, arm, protocol, given.top, candidates, wanted, given.seed, warn)
    return pd.Series(overall, name="value").rename_axis("metric").to_frame()


def _outside_test_file(dataset: Dataset) -> Bools:
    return np.ones(len(dataset.events), dtype=np.bool_) if dataset.held_out is None else ~dataset.held_out


def _value_name(dataset: Dataset) -> str:
    return "count" if dataset.declared.counts else "rating"


def _part(dataset: Dataset, keep: Bools, ids: Ids) -> pd.DataFrame:
    frame = ratings_frame(dataset.ratings(keep), ids, _value_name(dataset))
    if dataset.times is not None:
        frame["time"] = dataset.latest_times(keep)
    return frame

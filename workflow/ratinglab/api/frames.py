"""From whatever a caller holds to a dataset, and from ratings back to a DataFrame."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ratinglab.api.wording import warn
from ratinglab.data.dataset import Dataset
from ratinglab.data.log import AMOUNT, KIND, REVERSAL
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Ratings
from ratinglab.data.readers.format import Format
from ratinglab.data.readers.later import read_as_before
from ratinglab.data.readers.read import ids_as_given, read_dataset, rereadable

Ids = tuple[pd.Index, pd.Index]


def reading_options(options: dict[str, Any] | ReadOptions) -> ReadOptions:
    return options if isinstance(options, ReadOptions) else ReadOptions.checked(options, "Reading options")


def read_source(
    source: Any,
    options: dict[str, Any] | ReadOptions,
    test: Any = None,
    earlier: Format | None = None,
    items: Any = None,
) -> Dataset:
    """The dataset of a path or a table. What the readers noticed becomes Python warnings."""
    dataset = read_dataset(source, reading_options(options), test, earlier, items)
    for reading in dataset.readings:
        for warning in reading["warnings"]:
            warn(warning)
    return dataset


def dataset_and_ids(
    source: Any,
    options: dict[str, Any] | ReadOptions,
    test: Any = None,
    earlier: Format | None = None,
    items: Any = None,
) -> tuple[Dataset, Ids]:
    """A user's own component sees the ids with the types that they came with, as every result has them."""
    checked = reading_options(options)
    source = rereadable(source, checked)
    dataset = read_source(source, checked, test, earlier, items)
    ids = ids_as_given(dataset, source, checked)
    return replace(dataset, given_ids=ids), ids


def later_dataset(
    source: Any, before: dict[str, Any], earlier: Format, counts: bool, given: dict[str, Any], items: Any = None
) -> tuple[Dataset, Ids, dict[str, Any]]:
    """Read as a recipe's data was `before`. The options that it took come last."""
    source = rereadable(source, reading_options(given))

    def read(options: dict[str, Any]) -> Dataset:
        return dataset_and_ids(source, options, earlier=earlier, items=items)[0]

    dataset, used = read_as_before(read, before, counts, given, warn)
    assert dataset.given_ids
    return dataset, dataset.given_ids, used


def ratings_frame(ratings: Ratings, ids: Ids, value_name: str) -> pd.DataFrame:
    """`ids` has the id for each user code and each item code."""
    users, items = ids[0].take(ratings.users()), ids[1].take(ratings.items)
    return pd.DataFrame({"user": users, "item": items, value_name: ratings.values})


def events_frame(dataset: Dataset, ids: Ids) -> pd.DataFrame:
    """A row for each event, which reads back to the same events."""
    frame, columns = ratings_frame(dataset.events, ids, "rating"), dataset.format.columns
    if dataset.declared.counts:
        del frame["rating"]
        names = pd.Index(dataset.kind_names()).take(dataset.kind_codes())
        if "event" in columns:
            frame[KIND] = names
        if "amount" in columns or "rating" in columns:
            frame[AMOUNT] = np.where(names == REVERSAL, -1, 1) * dataset.amounts()
    if dataset.times is not None:
        frame["time"] = dataset.times
    return frame.assign(**dataset.further_columns())

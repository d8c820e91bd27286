"""From whatever a caller holds to a dataset, and from ratings back to a DataFrame."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ratinglab.api.wording import warn
from ratinglab.data.dataset import Dataset
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Ratings
from ratinglab.data.readers.given import ids_as_given, rereadable
from ratinglab.data.readers.read import read_dataset

Ids = tuple[pd.Index, pd.Index]


def reading_options(options: dict[str, Any] | ReadOptions) -> ReadOptions:
    return options if isinstance(options, ReadOptions) else ReadOptions.checked(options, "Reading options")


def read_source(source: Any, options: dict[str, Any] | ReadOptions, test: Any = None) -> Dataset:
    """The dataset of a path or a table. What the readers noticed becomes Python warnings."""
    dataset = read_dataset(source, reading_options(options), test)
    for reading in dataset.readings:
        for warning in reading["warnings"]:
            warn(warning)
    return dataset


def dataset_and_ids(source: Any, options: dict[str, Any] | ReadOptions, test: Any = None) -> tuple[Dataset, Ids]:
    """A user's own component sees the ids with the types that they came with, as every result has them."""
    checked = reading_options(options)
    source = rereadable(source, checked)
    dataset = read_source(source, checked, test)
    ids = ids_as_given(dataset, source, checked)
    return replace(dataset, given_ids=ids), ids


def ratings_frame(ratings: Ratings, ids: Ids, value_name: str) -> pd.DataFrame:
    """`ids` has the id for each user code and each item code."""
    users, items = ids[0].take(ratings.users()), ids[1].take(ratings.items)
    return pd.DataFrame({"user": users, "item": items, value_name: ratings.values})

"""From whatever a caller holds to a dataset, and from ratings back to a DataFrame."""

from typing import Any

import pandas as pd

from ratinglab.api.wording import warn
from ratinglab.data.dataset import Dataset
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Ratings
from ratinglab.data.readers.read import read_dataset


def reading_options(options: dict[str, Any] | ReadOptions) -> ReadOptions:
    return options if isinstance(options, ReadOptions) else ReadOptions.checked(options, "Reading options")


def read_source(source: Any, options: dict[str, Any] | ReadOptions, test: Any = None) -> Dataset:
    """The dataset of a path or a table. What the readers noticed becomes Python warnings."""
    dataset = read_dataset(source, reading_options(options), test)
    for reading in dataset.readings:
        for warning in reading["warnings"]:
            warn(warning)
    return dataset


def ratings_frame(ratings: Ratings, ids: tuple[pd.Index, pd.Index], value_name: str) -> pd.DataFrame:
    """`ids` has the id for each user code and each item code."""
    users, items = ids[0].take(ratings.users()), ids[1].take(ratings.items)
    return pd.DataFrame({"user": users, "item": items, value_name: ratings.values})

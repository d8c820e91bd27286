"""Back from a dataset to its source: ids with the types that they came with, and rows in the order given."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.dataset import Dataset
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Ints
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.read import is_path, read_rows
from ratinglab.data.readers.typed import as_table, column_as_text, flat_table, table_names


def rereadable(source: Any, options: ReadOptions) -> Any:
    """The source in a form that can be read again. An Arrow stream gives its rows only once."""
    return source if is_path(source) else as_table(source, options)


def ids_as_given(dataset: Dataset, source: Any, options: ReadOptions) -> tuple[pd.Index, pd.Index]:
    """The id for each user code and each item code. A file's ids are text, as is one that only a test file has."""
    if is_path(source):
        return pd.Index(dataset.user_ids), pd.Index(dataset.item_ids)
    table, columns = flat_table(source, options)[0], dataset.readings[0]["columns"]
    return _typed(dataset.user_ids, table, columns["user"]), _typed(dataset.item_ids, table, columns["item"])


def codes_in_given_order(dataset: Dataset, source: Any, options: ReadOptions) -> tuple[Ints, Ints]:
    """The user code and the item code of each row of the dataset's source, which is read again.

    A pair that is repeated comes as often. Rows that reading leaves out, such as unrated ones, do not come.
    """
    rows = read_rows(source, options, Reading(dataset.readings[0]["file"]))
    users, items = (
        np.array(pc.index_in(coded.spellings, pa.array(ids, pa.string())))[coded.codes]
        for coded, ids in ((rows.users, dataset.user_ids), (rows.items, dataset.item_ids))
    )
    return users, items


def _typed(ids: list[str], table: Any, column: str) -> pd.Index:
    names = [name.strip() for name in table_names(table)]
    if column in names and isinstance(table, pa.Table):
        given = table.column(names.index(column))
        try:
            typed = given.unique()  # all of its rows may be more text than one array holds
        except pa.ArrowNotImplementedError:
            typed = given.combine_chunks()
        texts = column_as_text(typed, column)
    elif column in names:
        typed = table.iloc[:, names.index(column)].drop_duplicates()
        texts = column_as_text(typed, column)
    else:  # a matrix's header
        typed, texts = pd.Series(list(table.column_names if isinstance(table, pa.Table) else table.columns)), names
    places = pc.index_in(pa.array(ids, pa.string()), pc.utf8_trim_whitespace(texts))
    if isinstance(typed, pa.Array):
        is_plain = pa.types.is_primitive(typed.type) and not typed.null_count
        typed = typed.to_pandas() if is_plain else pd.Series(typed.to_pylist(), dtype=object)
    if places.null_count:
        return pd.Index(
            [text if at is None else typed.iloc[at] for text, at in zip(ids, places.to_pylist(), strict=True)]
        )
    return pd.Index(typed.iloc[np.array(places)].infer_objects(), tupleize_cols=False).rename(None)

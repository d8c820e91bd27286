"""Items' titles, from a file, a table or a mapping. Only the report uses them."""

from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ratinglab.data.dataset import Dataset
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers import containers, delimited, names
from ratinglab.data.readers.read import DAMAGE, is_path
from ratinglab.errors import RatinglabError

_TITLES = "title name itemname productname producttitle itemtitle movietitle description itemdescription label"
_ITEMS = " ".join([*names.NAMES["item"][:-1], names.LESS_USUAL_NAMES["item"], "id"])
_TWO_COLUMNS = "Give --names a table with the columns item and title."


def read_titles(source: Any, readings: list[dict[str, Any]], encoding: str) -> dict[str, str]:
    """By item. A file is UTF-8 or in the `encoding` of the events, and may name the item as their `readings` do."""
    if isinstance(source, Mapping | pd.Series):
        return _titles(source.items())
    if not is_path(source) and not hasattr(source, "columns"):
        raise RatinglabError(f"--names is a path, a table or a dict, not {type(source).__name__}.")
    try:
        rows = _rows_of_file(Path(source), encoding) if is_path(source) else _rows_of_table(source)
    except DAMAGE as error:
        raise RatinglabError(f"{source} is cut off or damaged: {error}") from None
    item_column = readings[0]["columns"].get("item", "") if readings else ""
    item, title = _columns([str(cell) for cell in rows[0]] if rows else [], item_column)
    return _titles((row[item], row[title]) for row in rows if len(row) > max(item, title))


def titles_for(dataset: Dataset, source: Any, encoding: str) -> dict[str, str]:
    """Titles that fit no item are a mistake."""
    titles = read_titles(source, dataset.readings, encoding)
    if not any(item in titles for item in dataset.item_ids):
        theirs, ours = (", ".join(map(repr, some)) for some in (list(titles)[-3:], dataset.item_ids[:3]))
        raise RatinglabError(f"--names has no title for any item. It names {theirs or 'none'}, and the data {ours}.")
    return titles


def _titles(pairs: Iterable[tuple[Any, Any]]) -> dict[str, str]:
    """An item's first title counts, so a file of order lines will do."""
    titles: dict[str, str] = {}
    for item, title in pairs:
        if not pd.isna(title) and (text := " ".join(str(title).split())):
            titles.setdefault(str(int(item) if isinstance(item, float) and item.is_integer() else item).strip(), text)
    return titles


def _columns(first_row: list[str], item_column: str) -> tuple[int, int]:
    """By their names or, without a header, the first two."""
    plain = [names.plain(cell) for cell in first_row]

    def named(choices: str, taken: int | None = None) -> int | None:
        return next((plain.index(one) for one in choices.split() if one in plain and plain.index(one) != taken), None)

    item = named(f"{names.plain(item_column)} {_ITEMS}")
    title = named(_TITLES, item)
    if len(plain) < 2:
        raise RatinglabError(f"The titles' table has {'one column' if plain else 'no rows'}. {_TWO_COLUMNS}")
    if item is not None and title is None and len(plain) > 2:
        raise RatinglabError(f"Which of {', '.join(map(repr, first_row[:12]))} holds the titles? {_TWO_COLUMNS}")
    item = int(title == 0) if item is None else item
    return item, int(item == 0) if title is None else title


def _rows_of_table(table: Any) -> list[list[Any]]:
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame({key: table[key] for key in _names_of(table)})
    frame = frame.reset_index() if frame.index.name or len(frame.columns) == 1 else frame
    return [list(map(repr, frame.columns)), *frame.astype(object).to_numpy().tolist()]


def _names_of(table: Any) -> list[str]:
    return list(getattr(table, "column_names", table.columns))


def _rows_of_file(path: Path, encoding: str) -> list[list[Any]]:
    if not path.is_file():
        raise RatinglabError(f"--names needs {path}, which does not exist or is no file.")
    with closing(containers.streams(path, ReadOptions())) as streams:  # type: ignore[type-var]
        stream: IO[bytes] = next(streams)[1]
        if (start := containers.peek(stream)).startswith(b"PAR1"):
            return _rows_of_table(pd.read_parquet(stream))
        if start.startswith(b"PK\x03\x04"):
            return pd.read_excel(stream, header=None, dtype=object, na_filter=False).to_numpy().tolist()
        content = stream.read()
    for attempt in ("utf-8-sig", encoding):
        with suppress(UnicodeError):
            return delimited.rows_of(path.name, content.decode(attempt))
    raise RatinglabError(f"{path} is not UTF-8 text. Save it as that: Excel calls it CSV UTF-8.")

"""Tables about items: their titles, and lists of their ids. They come through the same door as events do."""

from collections.abc import Callable, Container, Iterable, Mapping
from pathlib import Path
from typing import Any

from ratinglab.data.dataset import Dataset
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.columns import COLUMNS, plain
from ratinglab.data.readers.containers import is_path, naming_damage, tables_in
from ratinglab.data.readers.format import NUMBER, as_text, plain_id
from ratinglab.data.readers.tables import Request
from ratinglab.data.readers.text import NO_SEPARATOR, NotText
from ratinglab.errors import RatinglabError

_TITLES = "title name itemname productname producttitle itemtitle movietitle description itemdescription label"
_MOST_TITLES = 10  # lines above a header
_TWO_COLUMNS = "Give --names a table with the columns item and title."


def read_titles(source: Any, readings: list[dict[str, Any]], encoding: str) -> dict[str, str]:
    """By item. A file is UTF-8 or in the `encoding` of the events, and may name the item as their `readings` do."""
    if isinstance(source, Mapping) or (hasattr(source, "items") and not hasattr(source, "columns")):
        return _titles((as_text(item), as_text(title)) for item, title in source.items())
    if not is_path(source) and not hasattr(source, "columns"):
        raise RatinglabError(f"--names is a path, a table or a dict, not {type(source).__name__}.")
    if hasattr(source, "reset_index") and (source.index.name or len(source.columns) == 1):
        source = source.reset_index()
    item_name = readings[0]["columns"].get("item", "") if readings else ""
    try:
        header, rows = _table(source, ReadOptions(), item_name)
    except NotText:  # in this order, since nearly any bytes pass for cp1252
        header, rows = _table(source, ReadOptions(encoding=encoding), item_name)
    first = header or next(iter(rows), [])
    if len(first) < 2:
        raise RatinglabError(f"The titles' table has {'one column' if first else 'no rows'}. {_TWO_COLUMNS}")
    item = item_column(header, item_name)
    title = _named(header, _TITLES.split(), but=item)
    if title is None and len(header) > 2:
        raise RatinglabError(f"Which of {', '.join(map(repr, first[:12]))} holds the titles? {_TWO_COLUMNS}")
    item = int(title == 0) if item is None else item
    if title is None:
        title = int(item == 0)
        if rows and all(NUMBER.fullmatch(row[title]) for row in rows if len(row) > title):
            raise RatinglabError(f"Column {title + 1} of the titles' table holds only numbers. {_TWO_COLUMNS}")
    return _titles((row[item], row[title]) for row in rows if len(row) > max(item, title))


def titles_for(dataset: Dataset, source: Any, encoding: str) -> dict[str, str]:
    """Titles that fit no item are a mistake."""
    titles = read_titles(source, dataset.readings, encoding)
    if not any(item in titles for item in dataset.item_ids):
        theirs, ours = (", ".join(map(repr, some)) for some in (list(titles)[:3], dataset.item_ids[:3]))
        raise RatinglabError(f"--names has no title for any item. It names {theirs or 'none'}, and the data {ours}.")
    return titles


def read_ids(path: Path, item_name: str, known: Container[str]) -> list[str]:
    """An id on each line, or a table with a column of items. One that names none of the `known` is a mistake."""
    try:
        header, rows = _table(path, ReadOptions(), item_name)
        if (item := item_column(header, item_name)) is None or header[item] in known:
            header, rows = _table(path, ReadOptions(sep=NO_SEPARATOR), None)
            if any(len(list(filter(None, row))) > 1 for row in rows):
                raise RatinglabError(f"{path} has several columns, and none is named item. Name it so.")
            ids = ["".join(row) for row in rows]
        else:
            ids = [row[item] for row in rows if item < len(row) and row[item]]
    except NotText:
        raise RatinglabError(f"{path} is no text in UTF-8. Save it so, with an item id on each line.") from None
    ids = [one if one in known else plain_id(one) for one in ids]
    if ids and not any(one in known for one in ids):
        raise RatinglabError(
            f"{path} names no item that the data has. It starts with {ids[0][:60]!r}. "
            "Give an item id on each line, or a table with a column named item."
        )
    return ids


def _table(source: Any, options: ReadOptions, item_name: str | None) -> tuple[list[str], list[list[str]]]:
    """Its header, if any, and its filled rows below that. Without an `item_name`, no text is taken for a header."""

    def is_header(row: list[str]) -> bool:
        names_items = item_name is not None and item_column(row, item_name) is not None
        return names_items or (item_name is not None and len(row) > 1 and _named(row, ["title"]) is not None)

    header: list[str] = []
    rows: list[list[str]] = []
    with naming_damage(source):
        for _, table in tables_in(source, Request(options, is_header, head_rows=None)):
            own = [[cell.strip() for cell in row] for row in table.head if "".join(row).strip()]
            top = 0 if table.names else _header_row(own, is_header)
            if header and top >= 0 and own[top] != header:
                raise RatinglabError(f"The files of {source} have different columns.")
            header, rows = own[top] if top >= 0 else header, rows + own[top + 1 :]
    return header, rows


def _header_row(rows: list[list[str]], is_header: Callable[[list[str]], bool]) -> int:
    """-1 if there is none. A title line, such as Items, fills fewer cells than the header below it."""
    filled = [sum(map(bool, row)) for row in rows[:_MOST_TITLES]]
    found = [k for k, row in enumerate(rows[:_MOST_TITLES]) if is_header(row) and not any(map(NUMBER.fullmatch, row))]
    return max(found, key=filled.__getitem__, default=-1)


def item_column(names: list[str], item_name: str) -> int | None:
    usual = " ".join(COLUMNS["item"].names).split()
    choices = [plain(item_name), *usual, *COLUMNS["item"].less_usual.split(), "id"]
    return _named(names, [name for name in choices if name and (name != "title" or name == plain(item_name))])


def _named(names: list[str], choices: list[str], but: int | None = None) -> int | None:
    places = {plain(name): at for at, name in reversed(list(enumerate(names))) if at != but}
    return next((places[choice] for choice in choices if choice in places), None)


def _titles(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """An item's first title counts, so a file of order lines will do."""
    titles: dict[str, str] = {}
    for item, title in pairs:
        if item not in titles and (text := " ".join(title.split())):
            titles[item] = text
    return {plain_id(item.strip()): title for item, title in titles.items()} | titles

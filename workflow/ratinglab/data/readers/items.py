"""Tables about items: what they are, their titles alone, and lists of their ids. They are opened as events are."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unicodedata import normalize
from zlib import crc32

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.items import Items
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Floats
from ratinglab.data.readers.columns import COLUMNS, is_id, plain
from ratinglab.data.readers.containers import is_path, naming_damage, tables_in
from ratinglab.data.readers.format import (
    NUMBER,
    Format,
    TimeFormat,
    as_number,
    as_text,
    is_word,
    look_like_times,
    looks_missing,
    plain_id,
)
from ratinglab.data.readers.tables import Request
from ratinglab.data.readers.text import NO_SEPARATOR, NotText
from ratinglab.errors import RatinglabError

_TITLES = "title name itemname productname producttitle itemtitle movietitle description itemdescription label"
_PRICES = "price unitprice listprice saleprice itemprice productprice"
_OFFERED = (
    "offered offeredat offeredfrom onoffer onofferfrom available availablefrom availableat availablesince from since "
    "published publishedat publishdate publishtime added addedat dateadded listed listedat launched launchdate "
    "released releasedat releasedate created createdat start startdate time timestamp date"
)
_MOST_TITLES = 10  # lines above a header
_MOST_WORDS = 100  # of an item
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W_]{2,}")  # Chinese and Japanese have no spaces
_YEAR = re.compile(r"(19|20)\d\d")
_TWO_COLUMNS = "Give --names a table with the columns item and title."


@dataclass(frozen=True)
class ItemTable:
    """A user's table of items, row by row."""

    ids: list[str]
    items: Items
    titles: dict[str, str]
    columns: dict[str, list[str]]  # by their plain names
    warnings: list[str]

    def numbers(self, name: str) -> Floats | None:
        """Of the column of that name. `price` is the prices, whatever the table calls them."""
        if plain(name) in self.columns:
            return _amounts(self.columns[plain(name)], name, self.ids)
        return self.items.prices if plain(name) == "price" and not np.isnan(self.items.prices).all() else None


def read_item_table(source: Any, form: Format, encoding: str) -> ItemTable:
    """`form` and `encoding` are those of the events. Every column of words counts toward an item's content."""
    if not is_path(source) and not hasattr(source, "columns"):
        raise RatinglabError(f"--items is a path or a table, not {type(source).__name__}.")
    item_name = form.columns.get("item", "")
    header, rows = _in_either_encoding(source, item_name, encoding)
    if not header and not rows:
        raise RatinglabError("The table of items has no rows.")
    names = header or [f"column {at + 1}" for at in range(max(map(len, rows)))]
    item = item_column(header, item_name) or 0
    rows = [row for row in rows if item < len(row) and row[item]]
    cells = [[row[at] if at < len(row) else "" for row in rows] for at in range(len(names))]
    ids = _distinct_ids(cells[item])
    price, offered = (_named(header, choices.split(), but=item) for choices in (_PRICES, _OFFERED))
    if offered is not None and not look_like_times([cell for cell in cells[offered] if cell][:100]):
        offered = offered if plain(names[offered]).endswith(("from", "at", "date", "since", "time")) else None
    others = {at: [cell for cell in cells[at] if cell][:100] for at in range(len(names))}
    others = {at: sample for at, sample in others.items() if at not in (item, price, offered)}
    dated = [at for at, sample in others.items() if look_like_times(sample, surely=True) and not is_id(names[at])]
    worded = [at for at, sample in others.items() if at not in dated and any(map(is_word, sample))]
    title = _named(header, _TITLES.split(), but=item)
    if title is None:
        title = next((at for at in worded if not header or plain(names[at]).endswith(("name", "title"))), None)
    texts = [cells[at] for at in dict.fromkeys([title, *worded]) if at is not None]
    words = [_hashed_words(" ".join(row)) for row in zip(*texts, strict=True)] or [[]] * len(ids)
    unknown = np.full(len(ids), np.nan)
    items = Items(
        np.ones(len(ids), dtype=np.bool_),
        np.cumsum([0, *map(len, words)]),
        np.array([word for row in words for word in row], dtype=np.uint32),
        unknown if price is None else _amounts(cells[price], names[price], ids),
        unknown if offered is None else _times(cells[offered], names[offered], form.time),
    )
    warnings = [
        f"Ignored the dates in {names[at]!r} of the table of items. If they say from when an item is on offer, name "
        "that column available_from."
        for at in dated[: offered is None]
    ]
    titles = {} if title is None else _titles(zip(ids, cells[title], strict=True))
    return ItemTable(ids, items, titles, dict(zip(map(plain, header), cells, strict=False)), warnings)


def table_for_update(
    source: Any, form: Format, reading: dict[str, Any], warn: Callable[[str], None]
) -> tuple[list[str], Items] | None:
    """Its ids and rows, or None if there is no table or it has no rows."""
    if source is None or (hasattr(source, "columns") and not len(source)):
        return None
    table = read_item_table(source, form, reading.get("encoding") or ReadOptions().encoding)
    for warning in table.warnings:
        warn(warning)
    return table.ids, table.items


def with_items(dataset: Dataset, table: ItemTable) -> Dataset:
    """The items that have no event get the codes after the others."""
    codes = {item: code for code, item in enumerate(dataset.item_ids)}
    if codes.keys().isdisjoint(table.ids):
        theirs, ours = (", ".join(map(repr, some[:3])) for some in (table.ids, dataset.item_ids))
        raise RatinglabError(f"No id of --items is in the data. It has {theirs or 'none'}, and the data {ours}.")
    places = np.array([codes.setdefault(item, len(codes)) for item in table.ids])
    items = Items.blank(0).overlaid(table.items, places, len(codes))
    return replace(dataset, events=replace(dataset.events, n_items=len(codes)), item_ids=list(codes), item_table=items)


def _distinct_ids(cells: list[str]) -> list[str]:
    ids, met = list(map(plain_id, cells)), set[str]()
    for item in ids:
        if item in met:
            raise RatinglabError(f"The table of items has the id {item!r:.80} twice. Keep one row for each item.")
        met.add(item)
    return ids


def _hashed_words(text: str) -> list[int]:
    words = _WORD.findall(normalize("NFKC", text).casefold())
    return [crc32(word.encode()) for word in dict.fromkeys(words)][:_MOST_WORDS]


def _amounts(cells: list[str], name: str, ids: list[str]) -> Floats:
    """With the decimal mark that suits the whole column."""
    bare = [None if not cell or looks_missing(cell) else cell.strip("$£€¥ \xa0") for cell in cells]
    readings = [[np.nan if cell is None else as_number(cell, mark) for cell in bare] for mark in ".,"]
    numbers = min(readings, key=lambda one: one.count(None))
    for item, cell, number in zip(ids, cells, numbers, strict=True):
        if number is None or number < 0:
            raise RatinglabError(
                f"In the table of items, the {name!r} of {item!r:.80} is {cell!r:.80}. Give a number of 0 or more, or "
                "leave the cell empty."
            )
    return np.array(numbers, dtype=np.float64)


def _times(cells: list[str], name: str, of_events: TimeFormat) -> Floats:
    """Whether the day comes first is settled by the whole column, or else as in the events."""
    if of_events.numbers != "since a start":  # as seconds, a year or a spreadsheet day would mean 1970
        of_events = replace(of_events, numbers="spreadsheet days")
        cells = [f"{cell}-12-31" if _YEAR.fullmatch(cell) else cell for cell in cells]
    distinct = [cell for cell in dict.fromkeys(cells) if cell and not looks_missing(cell)]

    def seconds(form: TimeFormat) -> Floats:
        found = {cell: form.seconds(cell) for cell in distinct}
        return np.array([found.get(cell, np.nan) for cell in cells])

    readings = []
    for day_first in (True, False):
        with suppress(RatinglabError):
            readings.append(seconds(replace(of_events, day_first=day_first)))
    if readings and np.array_equal(readings[0], readings[-1], equal_nan=True):
        return readings[0]
    try:
        return seconds(of_events)
    except RatinglabError as error:
        raise RatinglabError(f"In the column {name!r} of the table of items, {error}") from None


def read_titles(source: Any, readings: list[dict[str, Any]], encoding: str) -> dict[str, str]:
    """By item. A file is UTF-8 or in the `encoding` of the events, and may name the item as their `readings` do."""
    if isinstance(source, Mapping) or (hasattr(source, "items") and not hasattr(source, "columns")):
        return _titles((as_text(item), as_text(title)) for item, title in source.items())
    if not is_path(source) and not hasattr(source, "columns"):
        raise RatinglabError(f"--names is a path, a table or a dict, not {type(source).__name__}.")
    if hasattr(source, "reset_index") and len(source.columns) == 1 and not source.index.name:
        source = source.reset_index()
    item_name = readings[0]["columns"].get("item", "") if readings else ""
    header, rows = _in_either_encoding(source, item_name, encoding)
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


def titles_for(dataset: Dataset, source: Any, encoding: str, items: Any = None) -> dict[str, str]:
    """From `source`, or else from the table of `items`. Titles that fit no item are a mistake."""
    if source is None:
        return {} if items is None else read_item_table(items, dataset.format, encoding).titles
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


def _in_either_encoding(source: Any, item_name: str, encoding: str) -> tuple[list[str], list[list[str]]]:
    if hasattr(source, "reset_index") and source.index.name:
        source = source.reset_index()
    try:
        return _table(source, ReadOptions(), item_name)
    except NotText:  # in this order, since nearly any bytes pass for cp1252
        return _table(source, ReadOptions(encoding=encoding), item_name)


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

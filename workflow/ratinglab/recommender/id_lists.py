"""The items that a caller names for `only` or `without`."""

import codecs
import csv
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from ratinglab.data.readers.names import role_of
from ratinglab.errors import RatinglabError
from ratinglab.recommender.ids import ItemIds
from ratinglab.recommender.ranking import Filter


def item_filter(
    only: Any, without: Any, ids: ItemIds, roles: dict[str, str], warn: Callable[[str], None]
) -> Filter | None:
    """`roles` has the role of each column of the training data."""
    if only is None and without is None:
        return None
    chosen = []
    for option, given in (("only", only), ("without", without)):
        named = _named_items(given, option, ids, roles)
        chosen.append(codes := None if named is None else ids.codes_of(named))
        if isinstance(given, Path) and codes is not None and len(codes) and codes.min() == len(ids):
            warn(f"{given} names none of the model's items, which have ids such as {ids.texts[0]!r}.")
    return Filter(*chosen)


def _named_items(given: Any, option: str, ids: ItemIds, roles: dict[str, str]) -> Iterable[Any] | None:
    """From ids, one id, a table, or the `Path` of a file."""
    if given is None or type(given) in (list, set):
        return given
    if isinstance(given, PathLike):
        return _in_file(Path(given).expanduser(), ids, roles)
    if hasattr(given, "columns"):
        names = list(getattr(given, "column_names", given.columns))
        column = given[names[_item_column(list(map(str, names)), f"The table for {option}", roles)]]
        return list(column.to_pylist() if hasattr(column, "to_pylist") else column)
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return given
    if ids.code(given) is None:
        raise RatinglabError(f"{option} takes a list of item ids, or the Path of a file of them, not {given!r:.80}.")
    return [given]


def _in_file(path: Path, ids: ItemIds, roles: dict[str, str]) -> list[str]:
    """An id on each line, or a table with a column of items. A header is an id that matches nothing."""
    try:
        content = path.read_bytes()
        text = content.decode(
            "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        )
    except OSError as error:
        raise RatinglabError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise RatinglabError(f"{path} is no text in UTF-8. Save it so, with an item id on each line.") from None
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines or lines[0].strip() in ids.codes:
        return [line if line.strip() in ids.codes else next(csv.reader([line], delimiter="\n"))[0] for line in lines]
    rows = list(csv.reader(lines, delimiter=max(",;\t", key=lines[0].count)))
    at = _item_column(rows[0], str(path), roles)
    return [row[at] for row in rows if at < len(row)] if len(rows[0]) > 1 else [",".join(row) for row in rows]


def _item_column(names: list[str], what: str, known: dict[str, str]) -> int:
    roles = [known.get(name.strip()) or role_of(name) for name in names]
    if "item" not in roles and len(names) != 1:
        raise RatinglabError(f"{what} has several columns, and none is named item. Name it so, or give it alone.")
    return roles.index("item") if "item" in roles else 0

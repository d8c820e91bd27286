"""Deciding which row is the header, and which columns hold the user, the item, the rating and the time."""

import re
from collections import Counter
from dataclasses import dataclass

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import Reading
from ratinglab.data.readers.times import look_like_times
from ratinglab.errors import RatinglabError

HEAD_ROWS = 100
ROLES = ("user", "item", "rating", "time")

# Names without case or punctuation. An earlier string wins; two columns from one string are ambiguous.
_COUNTS = "count counts plays playcount playcounts listens clicks views seconds duration playtime quantity"
_NAMES = {
    "user": (
        "userid uid reviewerid customerid custid visitorid memberid",
        "user users customer reviewer",
        "username",
    ),
    "item": (
        "parentasin",
        "itemid iid movieid filmid productid artistid bookid songid trackid animeid gameid businessid asin",
        "item items movie film product artist book song track game isbn",
        "title",
    ),
    "rating": ("rating ratings bookrating userrating overall", "stars score vote thumbs", "weight value label"),
    "time": ("timestamp unixreviewtime", "time ts datetime date ratedat", "reviewtime createdat"),
}
_ROLE_OF = dict.fromkeys(_COUNTS.split(), "rating") | {
    name: role for role, tiers in _NAMES.items() for name in " ".join(tiers).split()
}
_NUMBER = re.compile(r"[-+−]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_HOW = "Name them with --columns, as in `--columns user=NAME,item=NAME,rating=NAME` or `--columns user,item,-,rating`."


@dataclass(frozen=True)
class Layout:
    first: int  # the first row of data
    width: int
    positions: dict[str, int]


def find_layout(head: list[list[str]], options: ReadOptions, reading: Reading, named: bool = False) -> Layout:
    """The layout of a table that opens with the rows `head`. With `named`, the first row is surely a header."""
    head = [[cell.strip() for cell in row] for row in head]
    filled = [k for k, row in enumerate(head) if any(row)]
    if not filled:
        raise RatinglabError(f"{reading.file} is empty.")
    header = 0 if named else find_header(head, options)
    top = header if header is not None else next((k for k in filled if _count(head[k]) > 1), filled[0])
    below = [head[k] for k in filled if k > top]
    if header is None and _has_words_above_numbers(head[top], below):
        header = top
    names = head[top] if header is not None else []
    data = below if names else [head[top], *below]
    width = len(names) or Counter(map(len, data)).most_common(1)[0][0]
    if options.columns:
        positions = _as_asked(options.columns, names, width, options.signal)
    elif names:
        positions = _by_name(names, options.signal)
    else:
        positions = _by_order(data, reading)
    if not {"user", "item"} <= positions.keys():
        raise RatinglabError(f"{reading.file}: found no user and item columns in {head[top][:12]}. {_HOW}")
    if len(set(positions.values())) < len(positions):
        raise RatinglabError(f"{reading.file}: --columns gives one column two roles.")
    _check_titles([head[k] for k in filled if k < top], positions, reading)
    reading.header = bool(names)
    reading.columns = {
        role: names[positions[role]] if names else f"column {positions[role] + 1}"
        for role in ROLES
        if role in positions
    }
    reading.signal = _signal(names, positions, options, reading)
    return Layout(top + bool(names), width, positions)


def find_header(head: list[list[str]], options: ReadOptions) -> int | None:
    """The row that names a user and an item column."""
    asked = {plain(entry.rpartition("=")[2]) for entry in options.columns or ()}
    asked = {name for name in asked if name and not name.isdigit()}

    def names_both(row: list[str]) -> bool:
        roles = {_role(cell) for cell in row}
        return {"user", "item"} <= roles or (len(asked) > 1 and asked <= set(map(plain, row)))

    found = [k for k, row in enumerate(head) if names_both(row)]
    as_wide_as_data = [k for k in found if len(head[k]) == len(head[-1])]  # a title may use the same words
    return next(iter(as_wide_as_data or found), None)


def plain(name: str) -> str:
    """A column name without case, punctuation or RecBole's type."""
    return re.sub(r":(token|float)$|[\W_]", "", name.strip().casefold())


def _role(name: str) -> str | None:
    return _ROLE_OF.get(plain(name))


def _count(row: list[str]) -> int:
    return sum(map(bool, row))


def _has_words_above_numbers(top: list[str], below: list[list[str]]) -> bool:
    """A header of unknown names holds no number, and a column of numbers runs below it."""
    return not any(map(_NUMBER.fullmatch, top)) and any(
        name and any(column) and all(_NUMBER.fullmatch(cell) for cell in column if cell)
        for name, *column in zip(top, *below, strict=False)
    )


def _by_name(names: list[str], signal: str | None, taken: dict[str, int] | None = None) -> dict[str, int]:
    values = (_COUNTS, *_NAMES["rating"]) if signal == "counts" else (*_NAMES["rating"], _COUNTS)
    positions = dict(taken or {})
    for role, tiers in (_NAMES | {"rating": values}).items():
        for tier in tiers:
            found = [k for k, name in enumerate(names) if plain(name) in tier.split()]
            found = [k for k in found if k not in positions.values()]
            if role in positions or not found:
                continue
            if len(found) > 1:
                rivals = " and ".join(repr(names[k]) for k in found)
                raise RatinglabError(f"The columns {rivals} could each be the {role}. Say `--columns {role}=NAME`.")
            positions[role] = found[0]
    return positions


def _by_order(data: list[list[str]], reading: Reading) -> dict[str, int]:
    width = max(k + 1 for row in data for k, cell in enumerate(row) if cell)
    if width > 4:
        raise RatinglabError(f"{reading.file} has {width} columns and no header that names them. {_HOW}")
    if width == 4 and not look_like_times([row[3] for row in data if len(row) > 3 and row[3]]):
        raise RatinglabError(f"{reading.file} has no header, and its fourth column holds no times. {_HOW}")
    reading.warnings.append(
        f"No header: assumed the order {', '.join(ROLES[:width])}. If that is wrong, give --columns."
    )
    return {role: k for k, role in enumerate(ROLES[:width])}


def _as_asked(entries: list[str], names: list[str], width: int, signal: str | None) -> dict[str, int]:
    """`role=column` entries, the role of each column in turn, or the names of user, item, rating and time."""
    if all("=" in entry for entry in entries):
        asked = {}
        for role, _, column in (entry.partition("=") for entry in entries):
            if _role(role) is None:
                raise RatinglabError(f"--columns: {role!r} is none of {', '.join(ROLES)}.")
            asked[str(_role(role))] = _position(column.strip(), names, width)
        return _by_name(names, signal, asked)
    roles = [_role(entry) for entry in entries]
    are_names = all(plain(entry) in map(plain, names) for entry in entries)
    if not {"user", "item"} <= set(roles):
        return {role: _position(entry.strip(), names, width) for role, entry in zip(ROLES, entries, strict=False)}
    if len(set(filter(None, roles))) < sum(map(bool, roles)):
        raise RatinglabError(f"--columns names a role twice. {_HOW}")
    if are_names:
        if "rating" not in roles and len(entries) > 2 and roles[2] is None:
            roles[2] = "rating"
        return {role: _position(entry, names, width) for role, entry in zip(roles, entries, strict=True) if role}
    if len(entries) > width:
        raise RatinglabError(f"--columns lists {len(entries)} columns, but the file has {width}.")
    for given, name in zip(roles, names, strict=False):
        if given and _role(name) not in (given, None):
            raise RatinglabError(f"--columns makes the column {name!r} the {given}. If so, say `{given}={name}`.")
    return {role: k for k, role in enumerate(roles) if role}


def _position(column: str, names: list[str], width: int) -> int:
    if column in names:
        return names.index(column)
    if plain(column) in map(plain, names):
        return [plain(name) for name in names].index(plain(column))
    if column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    raise RatinglabError(f"--columns: there is no column {column!r} among {names or f'1 to {width}'}.")


def _check_titles(titles: list[list[str]], positions: dict[str, int], reading: Reading) -> None:
    for row in titles:
        fields = {role: row[at] for role, at in positions.items() if at < len(row) and row[at]}
        if len(fields) == len(positions) and _NUMBER.fullmatch(fields.get("rating", "")):
            raise RatinglabError(f"{reading.file}: the row {row} looks like data, but stands above the header.")
    if titles:
        reading.warnings.append(f"Skipped {len(titles)} title line(s), starting with {titles[0][0][:60]!r}.")


def _signal(names: list[str], positions: dict[str, int], options: ReadOptions, reading: Reading) -> str:
    if "rating" in positions:
        named_as_counts = plain(reading.columns["rating"]) in _COUNTS.split()
        return options.signal or ("counts" if named_as_counts else "ratings")
    others = [name for k, name in enumerate(names) if name and k not in positions.values()]
    if options.signal == "ratings" or options.scale or (others and options.signal is None):
        raise RatinglabError(
            f"{reading.file}: found no rating column among {names or 'its columns'}. {_HOW} "
            "For a log of events, give --signal counts."
        )
    reading.warnings.append("No rating or count column: each row counts as one event.")
    return "counts"

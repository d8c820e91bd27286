"""Deciding which row is the header, and from it the layout of a table."""

from collections import Counter

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers import columns, value_column, wide
from ratinglab.data.readers.layout import Layout, Reading
from ratinglab.data.readers.names import (
    LESS_USUAL_NAMES,
    NUMBER,
    ROLES,
    are_numbered,
    is_named,
    is_word,
    plain,
    role_of,
    unknown_ids,
)
from ratinglab.data.readers.roles import Preview
from ratinglab.errors import RatinglabError


def find_layout(
    head: list[list[str]], options: ReadOptions, reading: Reading, named: bool = False, nested: int = 0
) -> Layout:
    """The layout of a table that opens with the rows `head`. With `named`, the first row is surely a header.

    The last `nested` columns are fields within others.
    """
    head = [[cell.strip() for cell in row] for row in head]
    filled = [k for k, row in enumerate(head) if any(row)]
    if not filled:
        raise RatinglabError(f"{reading.file} is empty.")
    if options.layout == "wide":
        return wide.find_layout(head, options, reading, named)
    header = 0 if named else find_header(head, options)
    top = header if header is not None else next((k for k in filled if sum(map(bool, head[k])) > 1), filled[0])
    below = [head[k] for k in filled if k > top]
    has_header = header is not None or _is_header(head[top], below, options, reading)
    data = below if has_header else [head[top], *below]
    width = len(head[top]) if has_header else Counter(map(len, data)).most_common(1)[0][0]
    names = head[top] if has_header else []
    if not has_header and len(reading.names) == width:  # only the first of several parts has the header
        names = reading.names
    table = Preview(names, [row + [""] * (width - len(row)) for row in data], width, nested)
    wanted = columns.wanted_values(table, options)
    if names and names == reading.names:  # a later part's cells must not lead to other columns
        positions, signal = reading.clues.positions, reading.signal
    else:
        roles = columns.find_roles(table, options, reading)
        signal, positions = value_column.settle(roles, wanted, options, reading), roles.positions
        reading.clues.positions = positions
        if "rating" in positions:
            reading.clues.amount_advice = roles.advice(amount=positions["rating"], rating=None)
    _check_titles([head[k] for k in filled if k < top], positions, reading)
    _record(table, positions, signal, reading)
    repeated = {role: names[at] for role, at in positions.items()} if any(map(is_word, names)) and not named else {}
    return Layout(top + has_header, width, positions, wanted, repeated)


def find_header(head: list[list[str]], options: ReadOptions) -> int | None:
    """The row that names a user and an item column."""
    if options.header is False:
        return None
    asked = {plain(entry.rpartition("=")[2]) for entry in options.columns or ()}
    asked = {name for name in asked if name and not name.isdigit()}

    def names_both(row: list[str]) -> bool:
        roles = {role_of(cell) for cell in row}
        if "user" in roles and ("item" in roles or (unknown_ids(row) and not any(map(NUMBER.fullmatch, row)))):
            return True
        return len(asked) > 1 and asked <= set(map(plain, row))

    found = [k for k, row in enumerate(head) if names_both(row)]
    as_wide_as_data = [k for k in found if len(head[k]) == len(head[-1])]  # a title may use the same words
    less_usual = (k for k, row in enumerate(head) if _names_both_less_usually(row))
    return next(iter(as_wide_as_data or found or less_usual), None)


def _names_both_less_usually(row: list[str]) -> bool:
    last_names = [cell.rpartition(".")[2] for cell in row]
    return all(
        any(role_of(name) == role or is_named(name, LESS_USUAL_NAMES[role]) for name in last_names)
        for role in ("user", "item")
    )


def _is_header(top: list[str], below: list[list[str]], options: ReadOptions, reading: Reading) -> bool:
    """For a first row that holds no known names."""
    if options.header is not None:
        return options.header
    if are_numbered(top[1:] if top[0] == "" else top):
        return top[0] != "0" or _is_numbered_header(top, below, reading)
    return not any(map(NUMBER.fullmatch, top)) and any(
        name and any(column) and any(map(NUMBER.fullmatch, column)) and not any(map(is_word, column))
        for name, *column in zip(top, *below, strict=False)
    )


def _is_numbered_header(top: list[str], below: list[list[str]], reading: Reading) -> bool:
    """0,1,2 is what pandas calls unnamed columns, but it may also be user 0's rating of item 1."""
    row = ",".join(top[:6])
    recurs = [any(other[at : at + 1] == [top[at]] for other in below) for at in range(len(top))]
    if not below or (recurs[0] and all(recurs[2:]) and not any(other[:2] == top[:2] for other in below)):
        reading.warn(f"Took the first row, {row}, as data. If it numbers the columns, give `--header yes`.")
        return False
    reading.warn(f"Took the first row, {row}, as a header that numbers the columns. If it is data, give `--header no`.")
    return True


def _check_titles(titles: list[list[str]], positions: dict[str, int], reading: Reading) -> None:
    for row in titles:
        fields = {role: row[at] for role, at in positions.items() if at < len(row) and row[at]}
        if len(fields) == len(positions) and NUMBER.fullmatch(fields.get("rating", "")):
            raise RatinglabError(f"{reading.file}: the row {row} looks like data, but stands above the header.")
    if titles:
        reading.warn(f"Skipped {len(titles)} title line(s), starting with {titles[0][0][:60]!r}.")


def _record(table: Preview, positions: dict[str, int], signal: str, reading: Reading) -> None:
    found = {role: table.label(positions[role]) for role in ROLES if role in positions}
    before = {role: plain(name) for role, name in reading.columns.items()}
    if before and before != {role: plain(name) for role, name in found.items()}:
        raise RatinglabError(
            f"The files of {reading.file} are not parts of one table: {reading.members[0]} has the columns "
            f"{list(reading.columns.values())}, and {reading.members[-1]} has {list(found.values())}. "
            "Name those to read with --member."
        )
    reading.header, reading.names, reading.columns, reading.signal = bool(table.names), table.names, found, signal
    reading.ignored = [name for at, name in enumerate(table.names) if name and at not in positions.values()]

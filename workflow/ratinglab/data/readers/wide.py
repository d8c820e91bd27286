"""The layout of a matrix of users by items, with or without ids."""

from collections import Counter

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.columns import wanted_values
from ratinglab.data.readers.layout import Layout, Matrix, Reading
from ratinglab.data.readers.names import are_numbered, is_id, is_word, looks_missing, plain, role_of
from ratinglab.data.readers.numbers import among, as_number
from ratinglab.data.readers.roles import Preview
from ratinglab.errors import RatinglabError

BY_POSITION = "the numbers of the"
_TOO_MANY_TO_DIFFER = 50  # so many whole ratings, even of 0 to 100, would hold a repeat
_ID_NAMES = ("", "name", "index", "respondent", "participant", "person", "unnamed0")


def find_layout(head: list[list[str]], options: ReadOptions, reading: Reading, named: bool) -> Layout:
    """An empty row keeps its number, so that a training and a test matrix line up."""
    top = 0 if named else _below_titles(head, options)
    if titles := [row for row in head[:top] if any(row)]:
        reading.warn(f"Skipped {len(titles)} title line(s), starting with {titles[0][0][:60]!r}.")
    width = max(map(len, head[top:]))
    if width < 2:
        raise RatinglabError(f"{reading.file} has one column, so it is no matrix. Name its separator with --sep.")
    if {"user", "item", "rating"} <= set(map(role_of, head[top])):
        raise RatinglabError(f"{reading.file} has a row for each rating, so it is no matrix. Give `--layout long`.")
    rows = [row + [""] * (width - len(row)) for row in head[top:]]
    has_header = named or _has_header(rows, options)
    names = rows[0] if has_header else []
    is_short = len(head[top]) == width - 1 and all(len(row) == width for row in head[top + 1 :] if row)
    if has_header and is_short and any(row[-1] for row in rows):
        names = ["", *head[top]]  # R gives the column of row names no name
    table = Preview(names, [row for row in rows[has_header:] if any(row)], width)
    role, ids_at, start = _as_asked(table, options) if options.columns else _leading_columns(table, options, reading)
    if ids_at is None and len(reading.members) > 1:
        raise RatinglabError(f"The matrices in {reading.file} have no ids, so they cannot be joined. Give --member.")
    wanted = wanted_values(table, options)
    ids = {at: names[at] if names else str(at - start + 1) for at in range(start, width) if at not in wanted}
    if not ids:
        raise RatinglabError(f"{reading.file} has no columns of ratings after its ids.")
    sides = {
        role: f"{BY_POSITION} rows" if ids_at is None else table.label(ids_at),
        "item" if role == "user" else "user": "the header" if names else f"{BY_POSITION} {len(ids):,} columns",
    }
    reading.header, reading.signal = has_header, options.signal or "ratings"
    reading.columns = {"user": sides["user"], "item": sides["item"], "rating": "the cells"}
    reading.ignored = [table.label(at) for at in range(start) if at != ids_at]
    return Layout(top + has_header, width, {} if ids_at is None else {role: ids_at}, wanted, matrix=Matrix(ids, role))


def names_ids(name: str) -> bool:
    return role_of(name) in ("user", "item") or is_id(name) or plain(name) in _ID_NAMES


def _below_titles(head: list[list[str]], options: ReadOptions) -> int:
    """A title is one cell of words. Empty rows go with a title or a header; without either, they are users."""
    first = next((k for k, row in enumerate(head) if any(row[1:])), 0)
    width = max(map(len, head[first:]))
    rows = [row + [""] * (width - len(row)) for row in head[first:]]
    if _has_header(rows, options):
        return first
    if any(is_word(row[0]) for row in head[:first] if row):
        return next((k for k in range(first) if head[k] and as_number(head[k][0], None) is not None), first)
    return next(k for k, row in enumerate(head) if len(row) > 1 or k == first)


def _is_word(cell: str, options: ReadOptions) -> bool:
    return is_word(cell) and cell.casefold() not in options.values and not among([cell], options.unrated, None)[0]


def _are_ids(cells: list[str], body: list[list[str]], options: ReadOptions) -> bool:
    """Ids are words, or whole numbers that all differ and that the ratings beside them do not explain."""
    ratings = {cell for row in body for cell in row}
    others = [cell for cell in cells if cell in ratings or not _is_word(cell, options)]
    if len(others) < len(cells) / 2:
        return True
    if len(set(others)) < len(others) or not all(cell.isdecimal() for cell in others):
        return False
    if len(others) < len(cells):
        return True
    ids, highest = list(map(int, cells)), _highest(ratings, options)
    if len(ids) >= _TOO_MANY_TO_DIFFER or (len(ids) > 5 and ids == sorted(ids)):
        return True
    in_sequence = len(ids) > 2 and ids[0] <= 1 and ids == list(range(ids[0], ids[0] + len(ids)))
    return in_sequence or sum(one > max(highest, 9) for one in ids) > max(len(ids) / 2, 1)


def _highest(cells: set[str], options: ReadOptions) -> float:
    spellings = list(cells)
    unrated = among(spellings, options.unrated, options.decimal)
    numbers = [as_number(cell, options.decimal) for cell, gone in zip(spellings, unrated, strict=True) if not gone]
    return max((number for number in numbers if number is not None), default=0)


def _has_header(rows: list[list[str]], options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    top, *below = rows
    if not any(top[1:]):
        return False
    if role_of(top[0]) in ("user", "item") or are_numbered(top):
        return True
    if _is_word(top[0], options) and below and not any(_is_word(row[0], options) for row in below):
        return True
    body = [row[1:] for row in below]
    if top[-1]:
        return _are_ids(top[1:], body, options)
    # A separator ends each line, or the header is one short, as R writes it.
    return _are_ids(top[1:-1], body, options) or (top[0].isdecimal() and _are_ids(top[:-1], body, options))


def _leading_columns(table: Preview, options: ReadOptions, reading: Reading) -> tuple[str, int | None, int]:
    """What the rows are, the column of their ids, and the first column of ratings."""
    name = table.names[0] if table.names else None
    if name is not None and names_ids(name) and (name or table.cells(0)):
        return ("item" if role_of(name) == "item" else "user"), 0, 1
    if _counts_ratings(table, options):
        return "user", None, 1
    if _are_ids([row[0] for row in table.rows], [row[1:] for row in table.rows], options):
        return "user", 0, 1
    if _is_apart(table, options):
        raise RatinglabError(
            f"{reading.file}: the first column is unlike the others. Give `--columns user` if it holds the users, "
            "`--columns -` to skip it, or `--columns rating` if it holds ratings."
        )
    return "user", None, 0


def _counts_ratings(table: Preview, options: ReadOptions) -> bool:
    """In Jester's layout, the first column says how many items the row rates."""
    commonest = [cell for cell, _ in Counter(cell for row in table.rows for cell in row[1:]).most_common(1)]
    for codes in (options.unrated, commonest):
        spellings = sorted({cell for row in table.rows for cell in row[1:] if cell and not looks_missing(cell)})
        rated = {cell for cell, gone in zip(spellings, among(spellings, codes, None), strict=True) if not gone}
        agree = [as_number(row[0], None) == sum(cell in rated for cell in row[1:]) for row in table.rows]
        if len(agree) > 2 and sum(agree) >= 0.9 * len(agree):
            return True
    return False


def _is_apart(table: Preview, options: ReadOptions) -> bool:
    """Most of the first column is higher than any other cell."""
    highest = _highest({cell for row in table.rows for cell in row[1:]}, options)
    unrated = among([row[0] for row in table.rows], options.unrated, options.decimal)
    firsts = [as_number(row[0], options.decimal) for row, gone in zip(table.rows, unrated, strict=True) if not gone]
    higher = [number > highest for number in firsts if number is not None]
    return options.signal != "counts" and sum(higher) > max(len(higher) / 2, 2)


def _as_asked(table: Preview, options: ReadOptions) -> tuple[str, int | None, int]:
    """`user=NAME`, after which the ratings start; or the roles of the leading columns, as in `-,user`."""
    entries = options.columns or []
    role, equals, column = entries[0].partition("=")
    if equals and len(entries) == 1 and role in ("user", "item"):
        at = table.position(column.strip())
        return role, at, at + 1
    leading = entries[:-1] if entries[-1] == "rating" else entries
    ids = [entry for entry in leading if entry != "-"]
    if ids in ([], ["user"], ["item"]) and len(leading) < table.width:
        return (ids[0], leading.index(ids[0]), len(leading)) if ids else ("user", None, len(leading))
    raise RatinglabError(
        "For a matrix, --columns names the column of ids, as in `--columns user=NAME`, "
        "or the role of each column before the ratings, as in `--columns -,user`."
    )

"""Where a table's fields are: its titles, its header and the roles of its columns, or the cells of a matrix."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.columns import COLUMNS, are_numbered, may_be, names_ids, plain, role_of, unknown_ids
from ratinglab.data.readers.format import NUMBER, among, as_number, is_word, looks_missing
from ratinglab.data.readers.roles import Preview, Reading, find_roles
from ratinglab.data.readers.tables import Span, Table
from ratinglab.errors import RatinglabError

BY_POSITION = "the numbers of the"
_TOO_MANY_TO_DIFFER = 50  # so many whole ratings, even of 0 to 100, would hold a repeat


@dataclass(frozen=True)
class Filter:
    """What --where says of one column."""

    kept: list[str] = field(default_factory=list)  # none stands for all
    dropped: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Matrix:
    """The cells of a wide table."""

    ids: dict[int, str]  # the id that each column of cells stands for
    row_role: str  # "user", or "item" if it lies on its side


@dataclass(frozen=True)
class Layout:
    first: int  # the first row of data
    width: int
    positions: dict[str, int]  # each role's column
    filters: dict[int, Filter] = field(default_factory=dict)  # by column
    header: dict[str, str] = field(default_factory=dict)  # each role's name, which joined files repeat
    matrix: Matrix | None = None

    @cached_property
    def span(self) -> Span:
        used = {*self.positions.values(), *self.filters, *(self.matrix.ids if self.matrix else ())}
        return Span(self.first, self.width, sorted(used), self.matrix is not None)


def find_layout(source: Table, options: ReadOptions, reading: Reading) -> Layout:
    """Of a table, or of one of its parts."""
    named, earlier = source.names is not None, reading.clues.roles
    if earlier and source.names and source.names == reading.names:
        return Layout(1, earlier.table.width, earlier.positions, _filters(earlier.table, options))
    head = [[cell.strip() for cell in row] for row in source.head]
    filled = [k for k, row in enumerate(head) if any(row)]
    if not filled:
        raise RatinglabError(f"{reading.file} is empty.")
    if options.layout == "wide":
        return _of_matrix(head, options, reading, named)
    header = 0 if named else find_header(head, options)
    top = header if header is not None else next((k for k in filled if sum(map(bool, head[k])) > 1), filled[0])
    below = [head[k] for k in filled if k > top]
    has_header = header is not None or _is_header(head[top], below, options, reading)
    data = below if has_header else [head[top], *below]
    width = len(head[top]) if has_header else Counter(map(len, data)).most_common(1)[0][0]
    names = head[top] if has_header else []
    if not has_header and len(reading.names) == width:  # only the first of several parts has the header
        names = reading.names
    table = Preview(names, [row + [""] * (width - len(row)) for row in data], width, source.nested, source.folder_names)
    filters = _filters(table, options)
    if not (earlier and names and names == reading.names):  # a later part's cells must not lead to other columns
        _refuse_lost_columns(table, reading)
        earlier = reading.clues.roles = find_roles(table, filters, options, reading)
    positions = earlier.positions
    _check_titles([head[k] for k in filled if k < top], positions, reading)
    _record(table, positions, reading)
    repeated = {role: names[at] for role, at in positions.items()} if any(map(is_word, names)) and not named else {}
    return Layout(top + has_header, width, positions, filters, repeated)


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
    return all(any(may_be(role, name) for name in last_names) for role in ("user", "item"))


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


def _filters(table: Preview, options: ReadOptions) -> dict[int, Filter]:
    listed = options.columns or []  # without a header, `--columns user,item,kind,rating` names the third
    filters: dict[int, Filter] = {}
    for column, is_negated, value in options.conditions():
        is_listed = not table.names and not column.isdecimal() and column in listed[: table.width]
        own = filters.setdefault(listed.index(column) if is_listed else table.position(column, "where"), Filter())
        (own.dropped if is_negated else own.kept).append(value)
    return filters


def _refuse_lost_columns(table: Preview, reading: Reading) -> None:
    """In a later part."""
    if reading.names and table.names:
        present = set(map(plain, table.names))
        for name in reading.columns.values():
            if name in reading.names and plain(name) not in present:
                raise _unlike_parts(name, reading.members[0], reading.members[-1], reading)


def _record(table: Preview, positions: dict[str, int], reading: Reading) -> None:
    found = {role: table.label(positions[role]) for role in COLUMNS if role in positions}
    for role in COLUMNS if reading.columns else ():
        if plain(found.get(role, "")) != plain(reading.columns.get(role, "")):
            first, last = reading.members[0], reading.members[-1]
            if role in found:
                raise _unlike_parts(found[role], last, first, reading)
            raise _unlike_parts(reading.columns[role], first, last, reading)
    reading.header, reading.names, reading.columns = bool(table.names), table.names, found
    reading.ignored = [name for at, name in enumerate(table.names) if name and at not in positions.values()]


def _unlike_parts(column: str, having: str, lacking: str, reading: Reading) -> RatinglabError:
    return RatinglabError(
        f"The files of {reading.file} are not parts of one table: {having} has the column {column!r}, "
        f"which {lacking} lacks. Mend that part, or name those to read with --member."
    )


def _of_matrix(head: list[list[str]], options: ReadOptions, reading: Reading, named: bool) -> Layout:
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
    has_header = named or _matrix_has_header(rows, options)
    names = rows[0] if has_header else []
    is_short = len(head[top]) == width - 1 and all(len(row) == width for row in head[top + 1 :] if row)
    if has_header and is_short and any(row[-1] for row in rows):
        names = ["", *head[top]]  # R gives the column of row names no name
    table = Preview(names, [row for row in rows[has_header:] if any(row)], width)
    role, ids_at, start = _as_asked(table, options) if options.columns else _leading_columns(table, options, reading)
    if ids_at is None and len(reading.members) > 1:
        raise RatinglabError(f"The matrices in {reading.file} have no ids, so they cannot be joined. Give --member.")
    filters = _filters(table, options)
    ids = {at: names[at] if names else str(at - start + 1) for at in range(start, width) if at not in filters}
    if not ids:
        raise RatinglabError(f"{reading.file} has no columns of ratings after its ids.")
    sides = {
        role: f"{BY_POSITION} rows" if ids_at is None else table.label(ids_at),
        "item" if role == "user" else "user": "the header" if names else f"{BY_POSITION} {len(ids):,} columns",
    }
    reading.header, reading.signal = has_header, options.signal or "ratings"
    reading.columns = {"user": sides["user"], "item": sides["item"], "rating": "the cells"}
    reading.ignored = [table.label(at) for at in range(start) if at != ids_at]
    return Layout(top + has_header, width, {} if ids_at is None else {role: ids_at}, filters, matrix=Matrix(ids, role))


def _below_titles(head: list[list[str]], options: ReadOptions) -> int:
    """A title is one cell of words. Empty rows go with a title or a header; without either, they are users."""
    first = next((k for k, row in enumerate(head) if any(row[1:])), 0)
    width = max(map(len, head[first:]))
    rows = [row + [""] * (width - len(row)) for row in head[first:]]
    if _matrix_has_header(rows, options):
        return first
    if any(is_word(row[0]) for row in head[:first] if row):
        return next((k for k in range(first) if head[k] and as_number(head[k][0], None) is not None), first)
    return next(k for k, row in enumerate(head) if len(row) > 1 or k == first)


def _is_label(cell: str, options: ReadOptions) -> bool:
    return is_word(cell) and cell.casefold() not in options.values and not among([cell], options.unrated, None)[0]


def _are_ids(cells: list[str], body: list[list[str]], options: ReadOptions) -> bool:
    """Ids are words, or whole numbers that all differ and that the ratings beside them do not explain."""
    ratings = {cell for row in body for cell in row}
    others = [cell for cell in cells if cell in ratings or not _is_label(cell, options)]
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


def _matrix_has_header(rows: list[list[str]], options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    top, *below = rows
    if not any(top[1:]):
        return False
    if role_of(top[0]) in ("user", "item") or are_numbered(top):
        return True
    if _is_label(top[0], options) and below and not any(_is_label(row[0], options) for row in below):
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

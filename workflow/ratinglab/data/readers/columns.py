"""Deciding which columns hold the user, the item, the rating and the time."""

from dataclasses import dataclass

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import (
    COUNTS,
    MORE_COUNTS,
    NAMES,
    NUMBER,
    ROLES,
    YES_OR_NO,
    are_numbered,
    is_word,
    plain,
    role_of,
    unknown_ids,
)
from ratinglab.data.readers.times import look_like_times
from ratinglab.errors import RatinglabError, advice

HOW = "Name them, as in `--columns user=NAME,item=NAME,rating=NAME`. A NAME may be a column's number."
_WIDE = "If each row is a user and each column an item, give `--layout wide`."


@dataclass(frozen=True)
class Preview:
    """The opening of a table."""

    names: list[str]  # empty without a header
    rows: list[list[str]]
    width: int

    def cells(self, at: int) -> list[str]:
        return [row[at] for row in self.rows if row[at]]

    def label(self, at: int) -> str:
        return self.names[at] if self.names and self.names[at] else f"column {at + 1}"

    def handle(self, at: int) -> str:
        """What an option calls the column."""
        name = self.names[at] if self.names else ""
        return name if name and self.names.count(name) == 1 and not set(name) & set(',="') else str(at + 1)

    def position(self, column: str, option: str = "--columns") -> int:
        if column in self.names:
            return self.names.index(column)
        if plain(column) in map(plain, self.names):
            return [plain(name) for name in self.names].index(plain(column))
        if column.isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        known = self.names[:30] or f"1 to {self.width}"
        raise RatinglabError(f"{option}: there is no column {column!r} among {known}.")


def find_positions(table: Preview, options: ReadOptions, reading: Reading) -> dict[str, int]:
    has_index = table.names[:1] == [""]  # pandas and R write one
    if options.columns:
        positions = _as_asked(options.columns, table, options.signal)
    elif table.names and not are_numbered(table.names[has_index:]):
        positions = _by_name(table.names, options.signal)
    else:
        positions = _by_order(table, int(has_index), reading)
    if not {"user", "item"} <= positions.keys():
        raise RatinglabError(f"{reading.file}: {_why_no_ids(table, positions)}")
    if len(set(positions.values())) < len(positions):
        raise RatinglabError(f"{reading.file}: --columns gives one column two roles.")
    return positions


def wanted_values(table: Preview, options: ReadOptions) -> dict[int, list[str]]:
    """For each column in `where`, the values whose rows are kept."""
    listed = options.columns or []  # without a header, `--columns user,item,kind,rating` names the third
    wanted: dict[int, list[str]] = {}
    for column, _, value in (condition.partition("=") for condition in options.where):
        is_listed = not table.names and not column.isdecimal() and column in listed[: table.width]
        at = listed.index(column) if is_listed else table.position(column.strip(), "--where")
        wanted.setdefault(at, []).append(value.strip())
    return wanted


def _why_no_ids(table: Preview, positions: dict[str, int]) -> str:
    shown = (table.names or table.rows[0])[:12]
    if _may_be_matrix(table) and "rating" not in positions:
        return f"found no user and item columns in {shown}. {_WIDE} Otherwise: {HOW}"
    if "user" not in positions and "item" not in positions:
        return f"found no user and item columns in {shown}. {HOW}"
    missing = "item" if "user" in positions else "user"
    likely = [at for at in unknown_ids(table.names) if at not in positions.values()]
    choices = " or ".join(advice("--columns", f"{missing}={table.handle(at)}") for at in likely[:4])
    remedy = f"name the {missing} column, as in {choices or f'`--columns {missing}=NAME`'}."
    if missing == "user":
        return (
            f"found no user column in {shown}. One person's ratings cannot train a recommender, which learns from "
            f"many people. If the file holds several people's, {remedy}"
        )
    return f"found no item column in {shown}. Please {remedy}"


def _may_be_matrix(table: Preview) -> bool:
    """After the first column there are only small numbers."""
    cells = {cell for row in table.rows[1:] or table.rows for cell in row[1:]}
    is_large = (NUMBER.fullmatch(cell) and len(cell.split(".")[0].split(",")[0]) > 4 for cell in cells)
    return table.width > 3 and bool(cells) and not any(map(is_word, cells)) and not any(is_large)


def _by_name(names: list[str], signal: str | None, taken: dict[str, int] | None = None) -> dict[str, int]:
    values = (COUNTS, *NAMES["rating"]) if signal == "counts" else (*NAMES["rating"], COUNTS)
    positions = dict(taken or {})
    for role, tiers in (NAMES | {"rating": (*values, MORE_COUNTS, YES_OR_NO)}).items():
        for tier in tiers:
            found = [k for k, name in enumerate(names) if plain(name) in tier.split()]
            found = [k for k in found if k not in positions.values()]
            if role in positions or not found:
                continue
            if len(found) > 1:
                table, rivals = Preview(names, [], len(names)), " and ".join(repr(names[k]) for k in found)
                given = [f"{other}={table.handle(at)}" for other, at in (taken or {}).items()]
                choices = [advice("--columns", ",".join([*given, f"{role}={table.handle(k)}"])) for k in found]
                raise RatinglabError(f"The columns {rivals} could each be the {role}. Give {' or '.join(choices)}.")
            positions[role] = found[0]
    other_ids = [k for k in unknown_ids(names) if k not in positions.values()]
    if "user" in positions and "item" not in positions and len(other_ids) == 1:
        positions["item"] = other_ids[0]
    return positions


def _by_order(table: Preview, start: int, reading: Reading) -> dict[str, int]:
    width = max((at + 1 for at in range(table.width) if table.cells(at)), default=table.width) - start
    remedy = f"{_WIDE} Otherwise: {HOW}" if _may_be_matrix(table) else HOW
    if width > 4:
        raise RatinglabError(f"{reading.file} has {width} columns and no header that names them. {remedy}")
    if width == 4 and table.rows and not look_like_times(table.cells(start + 3)):
        raise RatinglabError(f"{reading.file} has no header, and its fourth column holds no times. {remedy}")
    reading.order_assumed = True
    reading.warn(f"No column names: assumed the order {', '.join(ROLES[:width])}. If that is wrong, give --columns.")
    return {role: k for k, role in enumerate(ROLES[:width], start)}


def _as_asked(entries: list[str], table: Preview, signal: str | None) -> dict[str, int]:
    """`role=column` entries, the role of each column in turn, or the names of user, item, rating and time."""
    names, width = table.names, table.width
    if all("=" in entry for entry in entries):
        asked = {}
        for role, _, column in (entry.partition("=") for entry in entries):
            if role_of(role) is None:
                raise RatinglabError(f"--columns: {role!r} is none of {', '.join(ROLES)}.")
            asked[str(role_of(role))] = table.position(column.strip())
        return _by_name(names, signal, asked)
    roles = [role_of(entry) for entry in entries]
    are_names = all(plain(entry) in map(plain, names) for entry in entries)
    if not {"user", "item"} <= set(roles):
        return {role: table.position(entry.strip()) for role, entry in zip(ROLES, entries, strict=False)}
    if len(set(filter(None, roles))) < sum(map(bool, roles)):
        raise RatinglabError(f"--columns names a role twice. {HOW}")
    if are_names:
        if "rating" not in roles and len(entries) > 2 and roles[2] is None:
            roles[2] = "rating"
        return {role: table.position(entry) for role, entry in zip(roles, entries, strict=True) if role}
    if len(entries) > width:
        raise RatinglabError(f"--columns lists {len(entries)} columns, but the file has {width}.")
    for given, name in zip(roles, names, strict=False):
        if given and role_of(name) not in (given, None):
            explicit = ",".join(f"{role}={k + 1}" for k, role in enumerate(roles) if role)
            raise RatinglabError(
                f"--columns makes the column {name!r} the {given}. If so, give {advice('--columns', explicit)}."
            )
    return {role: k for k, role in enumerate(roles) if role}

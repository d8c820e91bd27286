"""Which column holds the user, the item and each other role, and whether the rows are ratings or events."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ratinglab.data.options import NO_COLUMN, ReadOptions
from ratinglab.data.ratings import Bools
from ratinglab.data.readers.columns import (
    AMOUNTS,
    COLUMNS,
    COUNTS,
    EVENT_KINDS,
    GAIN,
    LIKELY_KINDS,
    MORE_COUNTS,
    MOST_KINDS,
    QUANTITIES,
    USUAL_ORDER,
    are_numbered,
    further_columns,
    is_id,
    is_named,
    plain,
    role_of,
    unknown_ids,
    without_gain,
)
from ratinglab.data.readers.format import NUMBER, Format, TimeFormat, as_number, is_word, look_like_times
from ratinglab.errors import RatinglabError, advice

HOW = "Name them, as in `--columns user=NAME,item=NAME,rating=NAME`. A NAME may be a column's number."
_WIDE = "If each row is a user and each column an item, give `--layout wide`."
_FEWEST_TO_REPEAT = 20  # rows, among which some user or item should come twice
_MOST_NAMED = 4
_BAD_SHARE = 0.01  # of the rows of later data, which may be unreadable


class MissingColumn(RatinglabError):
    """The `option`, columns or where, does not suit the table's columns."""

    def __init__(self, message: str, option: str = "columns") -> None:
        super().__init__(message)
        self.option = option


@dataclass
class Clues:
    """What one step of reading finds out for a later one. It is no part of the account."""

    earlier: Format = field(default_factory=Format)  # of the data that a recipe was made from
    is_later: bool = False  # there was such data
    roles: "Roles | None" = None  # of the first part, which later parts follow. A matrix has none
    time: TimeFormat = field(default_factory=TimeFormat)
    decimal: Literal[".", ","] = "."
    kinds_may_be_weights: bool = False  # a number among the kinds weighs itself
    fuller_ids: dict[str, str] = field(default_factory=dict)  # by role, advice that names columns with no empty cell
    time_advice: str = ""  # names the unused columns of times
    amount_is_named: bool = False
    item_is_guessed: bool = False
    values_met: set[str] = field(default_factory=set)  # the spellings that `values` could name


@dataclass
class Reading:
    """The account of how a file was read."""

    file: str
    format: str = ""
    separator: str | None = None
    header: bool = True
    columns: dict[str, str] = field(default_factory=dict)  # each role's column
    signal: str = "ratings"
    warnings: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)  # the files that were read, within any folder or archive
    names: list[str] = field(default_factory=list)  # the header, unless the table is wide
    ignored: list[str] = field(default_factory=list)  # the header's other columns
    order_assumed: bool = False
    unrated: int = 0  # the rows that `unrated` left out
    skipped: int = 0  # the rows that `skip_empty` left out
    timeless: int = 0  # the rows that were left out for lack of a time
    bad_rows: int = 0  # those that were set aside, as outliers or as unreadable
    scale_doubt: str = ""  # why the lowest and highest rating cannot be trusted as the scale
    sample: list[dict[str, Any]] = field(default_factory=list)  # the first rows: user, item, value and time
    clues: Clues = field(default_factory=Clues)

    def account(self, options: ReadOptions) -> dict[str, Any]:
        """As plain data."""
        facts = {name: value for name, value in vars(self).items() if name != "clues"}
        return facts | {"fields": asdict(self.found_format(options))}

    def found_format(self, options: ReadOptions) -> Format:
        # In another table, a column such as `amount` may hold the role that it lacks here.
        filled = {*self.columns, *(("rating", "amount") if self.columns.keys() & {"rating", "amount"} else ())}
        unused = dict.fromkeys([*self.ignored, *self.clues.earlier.ignored])
        ignored = [name for name in unused if not filled & {plain(name), role_of(name)}]
        return Format(self.columns, ignored, self.clues.time, self.clues.decimal, options.values, options.unrated)

    def warn(self, warning: str) -> None:
        """Once, however many parts a table has."""
        if warning not in self.warnings:
            self.warnings.append(warning)

    def set_aside(self, rows: Bools, which: str) -> None:
        self.bad_rows += int(np.count_nonzero(rows))
        self.warn(f"Set aside {np.count_nonzero(rows):,} row(s) {which}")

    def may_set_aside(self, unreadable: Bools) -> bool:
        """In the data of a study, the user mends or names such rows. Later, a few must not stop a night's job."""
        rows = len(unreadable)
        return self.clues.is_later and rows > 2 and int(np.count_nonzero(unreadable)) <= max(_BAD_SHARE * rows, 1)


@dataclass(frozen=True)
class Preview:
    """The opening of a table."""

    names: list[str]  # empty without a header
    rows: list[list[str]]
    width: int
    nested: int = 0  # how many of the last columns are fields within others, with dotted names
    folder_names: tuple[str, ...] = ()  # of the columns that come from folders such as year=2024

    @property
    def flat_width(self) -> int:
        return self.width - self.nested

    def last_name(self, at: int) -> str:
        """product_id, of properties.product_id."""
        label = self.label(at)
        return label if is_named(label, EVENT_KINDS) else label.rpartition(".")[2]  # event.type says more than type

    def differs_in_every_row(self, at: int) -> bool:
        cells = self.cells(at)
        return len(set(cells)) == len(cells) >= _FEWEST_TO_REPEAT

    def cells(self, at: int) -> list[str]:
        return [row[at] for row in self.rows if row[at]]

    def label(self, at: int) -> str:
        return self.names[at] if self.names and self.names[at] else f"column {at + 1}"

    def handle(self, at: int) -> str:
        """What an option calls the column."""
        name = self.names[at] if self.names else ""
        return name if name and self.names.count(name) == 1 and not set(name) & set(',="') else str(at + 1)

    def position(self, column: str, option: str = "columns") -> int:
        if column in self.names:
            return self.names.index(column)
        if plain(column) in map(plain, self.names):
            return [plain(name) for name in self.names].index(plain(column))
        if column.isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        known = self.names[:30] or f"1 to {self.width}"
        raise MissingColumn(f"--{option}: there is no column {column!r} among {known}.", option)


@dataclass
class Roles:
    """Each role's column, and how it came to have it."""

    table: Preview
    entries: list[str]  # of --columns
    given: dict[str, int] = field(default_factory=dict)  # by --columns, or by their order
    positions: dict[str, int] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)  # the roles that --columns says no column has
    passed_over: Collection[str] = ()  # the columns that have no role unless --columns gives them one
    guessed: set[str] = field(default_factory=set)  # the roles found by a less usual name
    hinted_kinds: int | None = None  # `event` in a list that has a rating too: it counts only beside counts

    @property
    def is_complete(self) -> bool:
        """--columns is a list, so no other column is taken for its name alone."""
        return not all("=" in entry for entry in self.entries)

    def spare(self) -> list[int]:
        names = self.table.names
        free = [at for at in range(self.table.width) if at not in self.positions.values()]
        return [at for at in free if not names or (names[at] and plain(names[at]) not in self.passed_over)]

    def without(self, role: str) -> str:
        """Advice that gives the role no column."""
        given = {other: at for other, at in self.given.items() if other != role}
        return replace(self, given=given, absent=self.absent | {role}).advice()

    def advice(self, *more: str, **changes: int | None) -> str:
        """--columns with those changes. It repeats what was given, since a second --columns replaces the first."""
        kept = {role: at for role, at in self.given.items() if at not in changes.values()} | changes
        entries = [f"{role}={self.table.handle(at)}" for role, at in kept.items() if at is not None]
        entries += [f"{role}={NO_COLUMN}" for role in sorted(self.absent - changes.keys())]
        return advice("--columns", ",".join(entries), *more)


def find_roles(table: Preview, filtered: Collection[int], options: ReadOptions, reading: Reading) -> Roles:
    """Also settles `reading.signal`. `filtered` are the columns in --where."""
    others = without_gain(entries := options.columns or [])
    gain = [table.position(entry.partition("=")[2].strip()) for entry in entries if entry not in others]
    roles = _by_options_and_names(table, options.model_copy(update={"columns": others}), reading)
    reading.signal = _settle_values(roles, [*filtered, *gain], options, reading)
    roles.positions |= {GAIN: gain[-1]} if gain else {}
    return roles


def _by_options_and_names(table: Preview, options: ReadOptions, reading: Reading) -> Roles:
    has_index = table.names[:1] == [""]  # pandas and R write one
    roles = Roles(table, options.columns or [], passed_over=set(map(plain, reading.clues.earlier.ignored)))
    has_names = bool(table.names) and not are_numbered(table.names[has_index:])
    if roles.is_complete:
        roles.given = _as_listed(roles, options)
    elif options.columns:
        named = _as_named(options.columns, table)
        roles.given = {role: at for role, at in named.items() if at is not None}
        roles.absent = named.keys() - roles.given.keys()
    if not has_names and not roles.given:
        in_order = _by_order(table, int(has_index), reading)
        roles.given = {role: at for role, at in in_order.items() if role not in roles.absent}
    roles.positions = dict(roles.given)
    if has_names and not roles.is_complete:
        _by_usual_names(roles, options.signal)
        _by_other_names(roles, reading)
    if not {"user", "item"} <= roles.positions.keys():
        raise RatinglabError(f"{reading.file}: {_why_no_ids(roles)}")
    if len(set(roles.positions.values())) < len(roles.positions):
        raise RatinglabError(f"{reading.file}: --columns gives one column two roles.")
    for role in ("user", "item"):
        full = [at for at in _named_like(roles, role) if len(table.cells(at)) == len(table.rows)]
        full = [at for at in full if not table.differs_in_every_row(at)]
        reading.clues.fuller_ids[role] = " or ".join(roles.advice(**{role: at}) for at in full[:3])
    return roles


def _as_named(entries: list[str], table: Preview) -> dict[str, int | None]:
    """`role=column` entries."""
    asked = {}
    for name, _, column in (entry.partition("=") for entry in entries):
        role = plain(name) if plain(name) in COLUMNS else role_of(name)
        if role is None:
            raise RatinglabError(f"--columns: {name!r} is none of {', '.join(COLUMNS)}.")
        asked[role] = None if column.strip() == NO_COLUMN else table.position(column.strip())
    return asked


def _as_listed(found: Roles, options: ReadOptions) -> dict[str, int]:
    """The role of each column in turn, or the names of user, item, rating and time."""
    entries, table = found.entries, found.table
    names, width = table.names, table.width
    roles = [role_of(entry) for entry in entries]
    are_names = all(plain(entry) in map(plain, names) for entry in entries)
    if not {"user", "item"} <= set(roles):
        return {role: table.position(entry.strip()) for role, entry in zip(USUAL_ORDER, entries, strict=False)}
    for k, entry in enumerate(map(plain, entries)):
        if "rating" in roles:
            if entry == "event" and k < width:
                found.hinted_kinds = table.position(entries[k]) if are_names else k
        elif options.signal != "ratings" and (entry == "event" or (entry == "amount" and not (are_names and k == 2))):
            roles[k] = entry
    if len(set(filter(None, roles))) < sum(map(bool, roles)):
        raise RatinglabError(f"--columns names a role twice. {HOW}")
    if are_names:
        if not {"rating", "amount"} & set(roles) and len(entries) > 2 and roles[2] is None:
            roles[2] = "rating"
        return {role: table.position(entry) for role, entry in zip(roles, entries, strict=True) if role}
    if len(entries) > width:
        raise MissingColumn(f"--columns lists {len(entries)} columns, but the file has {width}.")
    for given, name in zip(roles, names, strict=False):
        if given and role_of(name) not in (given, None):
            explicit = ",".join(f"{role}={k + 1}" for k, role in enumerate(roles) if role)
            raise MissingColumn(
                f"--columns makes the column {name!r} the {given}. If so, give {advice('--columns', explicit)}."
            )
    return {role: k for k, role in enumerate(roles) if role}


def _by_order(table: Preview, start: int, reading: Reading) -> dict[str, int]:
    width = max((at + 1 for at in range(table.width) if table.cells(at)), default=table.width) - start
    remedy = f"{_WIDE} Otherwise: {HOW}" if _may_be_matrix(table) else HOW
    if width > 4:
        raise RatinglabError(f"{reading.file} has {width} columns and no header that names them. {remedy}")
    if width == 4 and table.rows and not look_like_times(table.cells(start + 3)):
        raise RatinglabError(f"{reading.file} has no header, and its fourth column holds no times. {remedy}")
    reading.order_assumed = True
    reading.warn(
        f"No column names: assumed the order {', '.join(USUAL_ORDER[:width])}. If that is wrong, give --columns."
    )
    return {role: k for k, role in enumerate(USUAL_ORDER[:width], start)}


def _by_usual_names(roles: Roles, signal: str | None) -> None:
    table, positions = roles.table, roles.positions
    tiers_of = {role: column.names for role, column in COLUMNS.items()}
    if "amount" in positions:
        del tiers_of["rating"]
    elif signal == "counts":
        tiers_of["rating"] = (COUNTS, *tiers_of["rating"])
    for role, tiers in tiers_of.items():
        for tier in tiers:
            found = [at for at in roles.spare() if at < table.flat_width and is_named(table.names[at], tier)]
            if role in positions or role in roles.absent or not found:
                continue
            if len(found) > 1:
                rivals = " and ".join(repr(table.names[at]) for at in found)
                choices = " or ".join(roles.advice(**{role: at}) for at in found)
                raise RatinglabError(f"The columns {rivals} could each be the {role}. Give {choices}.")
            positions[role] = found[0]


def _by_other_names(roles: Roles, reading: Reading) -> None:
    table, positions = roles.table, roles.positions

    def guess(role: str) -> None:
        found = [at for at in _named_like(roles, role) if role != "time" or look_like_times(table.cells(at))]
        if role not in positions and role not in roles.absent and found:
            positions[role] = found[0]
            roles.guessed.add(role)

    guess("user")
    other_ids = [at for at in unknown_ids(table.names[: table.flat_width]) if at in roles.spare()]
    if "user" in positions and "item" not in positions and len(other_ids) == 1:
        is_doubtful = table.differs_in_every_row(other_ids[0]) or other_ids[0] in _named_like(roles, "user")
        if not (is_doubtful or roles.guessed) or not _named_like(roles, "item"):
            positions["item"], reading.clues.item_is_guessed = other_ids[0], True
    guess("item")
    for role in ("time", *(column.role for column in further_columns())):
        guess(role)
    for at in roles.spare() if "user" in positions and not {"time", "order"} & {*positions, *roles.absent} else ():
        is_as_before = table.label(at) == reading.clues.earlier.columns.get("order")
        if is_as_before or (is_named(table.label(at), "order") and _only_rises(roles, at, times=0)):
            positions["order"] = at
    has_kinds = any(is_named(table.last_name(at), EVENT_KINDS) for at in roles.spare())
    if table.nested and not has_kinds and not positions.keys() & {"rating", "event", "amount"}:
        guess("rating")


def _named_like(roles: Roles, role: str) -> list[int]:
    """The spare columns whose name, or its last part, suits the role. The likeliest comes first."""
    table = roles.table
    usual = COLUMNS[role].names[: 1 if role == "rating" else None]
    ranks = {name: k for k, name in enumerate(" ".join([*usual, COLUMNS[role].less_usual]).split())}
    ranks.pop("title", None)  # within an object, it is as often a page's
    ranked = {
        at: min(ranks.get(plain(name), len(ranks)) for name in (table.label(at), table.last_name(at)))
        for at in roles.spare()
    }
    return sorted((at for at, rank in ranked.items() if rank < len(ranks)), key=ranked.__getitem__)


def _why_no_ids(roles: Roles) -> str:
    table, positions = roles.table, roles.positions
    shown = (table.names or table.rows[0])[:30]
    if _may_be_matrix(table) and "rating" not in positions:
        return f"found no user and item columns in {shown[:12]}. {_WIDE} Otherwise: {HOW}"
    if "user" not in positions and "item" not in positions:
        return f"found no user and item columns in {shown}. {HOW}"
    missing = "item" if "user" in positions else "user"
    others = _named_like(roles, "user" if missing == "item" else "item")
    likely = [at for at in unknown_ids(table.names) if at in roles.spare() and at not in others]
    likely = [at for at in likely if not table.differs_in_every_row(at)]
    choices = " or ".join(roles.advice(**{missing: at}) for at in likely[:4])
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


def _settle_values(roles: Roles, filtered: Collection[int], options: ReadOptions, reading: Reading) -> str:
    """Completes `roles`, and says whether the values are ratings or counts."""
    table, positions = roles.table, roles.positions
    reading.clues.amount_is_named = "amount" in positions
    is_log = "event" in positions or "amount" in positions
    if is_log and options.signal == "ratings":
        raise RatinglabError("--columns names an event or an amount, which ratings do not have. Leave out --signal.")
    if not is_log and "rating" not in positions:
        weighed = [at for at in roles.spare() if at not in filtered and _is_weighed(table, at, options)]
        if len(weighed) == 1 and (options.signal == "ratings" or not _is_log_by_name(roles, weighed[0], options)):
            positions["rating"] = weighed[0]
    if options.signal != "ratings":
        _find_log_columns(roles, options, reading)
    _point_out_unused(roles, filtered, options, reading)
    return "counts" if "rating" not in positions or _holds_counts(roles, options) else "ratings"


def _is_log_by_name(roles: Roles, kinds: int, options: ReadOptions) -> bool:
    by_name = is_named(roles.table.label(kinds), EVENT_KINDS)
    return by_name or options.signal == "counts" or _amount_column(roles) is not None


def _holds_counts(roles: Roles, options: ReadOptions) -> bool:
    name = roles.table.label(roles.positions["rating"])
    return options.signal == "counts" or (not options.signal and is_named(name, COUNTS, MORE_COUNTS, EVENT_KINDS))


def _find_log_columns(roles: Roles, options: ReadOptions, reading: Reading) -> None:
    table, positions = roles.table, roles.positions
    value, is_log = positions.get("rating"), "event" in positions or "amount" in positions
    if value is not None and not is_log and _holds_counts(roles, options) and _holds_kinds(table, value, options):
        positions["event"], reading.clues.kinds_may_be_weights = positions.pop("rating"), True
        return
    if value is not None and "rating" in roles.given:
        if "amount" in positions or (is_log and not _holds_counts(roles, options)):
            raise RatinglabError(
                "--columns names a rating, and also an event or an amount. A row is one or the other: "
                f"for a log, give {roles.advice(amount=positions.get('amount', value), rating=None)}."
            )
    elif value is not None and not is_named(table.label(value), COUNTS, MORE_COUNTS):
        weighed = [at for at in roles.spare() if _is_weighed(table, at, options)]
        if is_log or (
            not _is_weighed(table, value, options) and any(is_named(table.label(at), EVENT_KINDS) for at in weighed)
        ):
            del positions["rating"]
    if "rating" in positions and not _holds_counts(roles, options):
        return
    if "event" not in {*positions, *roles.absent} and (kinds := _kind_column(roles, options, reading)) is not None:
        positions["event"] = kinds
        reading.clues.kinds_may_be_weights = any(map(is_word, table.cells(kinds)))
    if "amount" in roles.absent:
        if "rating" not in roles.given:
            positions.pop("rating", None)
    elif "rating" in positions:
        is_quantity = "rating" not in roles.given and is_named(table.label(positions["rating"]), QUANTITIES)
        if is_quantity or "event" in positions:
            positions["amount"] = positions.pop("rating")
    elif "amount" not in positions and not roles.is_complete and (amount := _amount_column(roles)) is not None:
        positions["amount"] = amount
        if is_named(table.label(amount), "amount") and options.if_no_effect != "pass":
            _warn_of_prices(roles, amount, reading)


def _warn_of_prices(roles: Roles, at: int, reading: Reading) -> None:
    if any(re.search(r"[.,]\d?[1-9]0?$", cell) for cell in roles.table.cells(at)):
        without = roles.without("amount")
        name = roles.table.label(at)
        reading.warn(f"Each event counts as much as its {name!r}. If that is a price and should not, give {without}.")


def _is_weighed(table: Preview, at: int, options: ReadOptions) -> bool:
    """`values` names some of the column's words."""
    return any(is_word(cell) and cell.casefold() in options.values for cell in table.cells(at))


def _holds_kinds(table: Preview, at: int, options: ReadOptions) -> bool:
    """For a column that was taken as the counts."""
    cells = table.cells(at)
    if sum(is_word(cell) or cell.casefold() in options.values for cell in cells) <= len(cells) / 2:
        return False
    if is_named(table.label(at), COUNTS, MORE_COUNTS):
        return False
    return bool(options.values) or is_named(table.label(at), EVENT_KINDS) or len(set(cells)) <= MOST_KINDS


def _kind_column(roles: Roles, options: ReadOptions, reading: Reading) -> int | None:
    table, has_value = roles.table, "rating" in roles.positions
    if has_value and (roles.is_complete or _is_weighed(table, roles.positions["rating"], options)):
        return roles.hinted_kinds
    spare = roles.spare()
    words = [at for at in spare if any(map(is_word, table.cells(at)))]
    few = [at for at in spare if len(set(table.cells(at))) <= 2 * MOST_KINDS]
    weighed = [at for at in words if _is_weighed(table, at, options)]
    named = [at for at in spare if is_named(table.last_name(at), EVENT_KINDS) and (at in words or at in few)]
    likely = [at for at in words if at in few and is_named(table.label(at), LIKELY_KINDS) and not has_value]
    for found in ([at for at in named if at in weighed], weighed, named, likely):
        varied = [at for at in found if len(set(table.cells(at))) > 1] or found
        if len(varied) == 1:
            return varied[0]
        if varied:
            rivals = " and ".join(repr(table.label(at)) for at in varied)
            choices = " or ".join(roles.advice(event=at) for at in varied)
            doubt = f"The columns {rivals} could each be the kind of event. Give {choices}."
            if options.values or not options.signal:
                raise RatinglabError(doubt)
            reading.warn(doubt)
            break
    return None


def _amount_column(roles: Roles) -> int | None:
    table = roles.table
    numeric = [at for at in roles.spare() if not any(map(is_word, table.cells(at)))]
    for names in (COUNTS, MORE_COUNTS, AMOUNTS):
        # Nested fields are many, and a `duration` or an `amount` among them is seldom how much of the item.
        found = [at for at in numeric if at < table.flat_width and is_named(table.label(at), names)]
        if found:
            return found[0]
    return next((at for at in numeric if is_named(table.last_name(at), QUANTITIES)), None)


def _point_out_unused(roles: Roles, filtered: Collection[int], options: ReadOptions, reading: Reading) -> None:
    """Names the columns that are ignored although they may matter."""
    table, positions = roles.table, roles.positions
    spare = [at for at in roles.spare() if at not in filtered and table.label(at) not in table.folder_names]
    if "time" not in {*positions, *roles.absent}:
        _name_times(roles, spare, reading)
    if not {*positions, *roles.absent} & {"rating", "event", "amount"}:
        _without_values(roles, spare, options, reading)
    elif "event" not in {*positions, *roles.absent}:
        for at in spare:
            _warn_of_mixed_rows(roles, at, options, reading)
        is_likely = "rating" in positions and is_named(table.label(positions["rating"]), LIKELY_KINDS)
        if is_likely and not options.signal and "rating" not in roles.given:
            reading.warn(
                f"Read {table.label(positions['rating'])!r} as ratings, of which a pair keeps one. If it holds kinds "
                f"of event, give {roles.advice(event=positions['rating'])}."
            )


def _name_times(roles: Roles, spare: list[int], reading: Reading) -> None:
    table = roles.table
    likely = [at for at in spare if not is_id(table.label(at)) and look_like_times(table.cells(at), surely=True)]
    if likely := likely[:_MOST_NAMED]:
        reading.clues.time_advice = " or ".join(roles.advice(time=at) for at in likely)
        names = " and ".join(repr(table.label(at)) for at in likely)
        reading.warn(
            f"Ignored the times in {names}. If they say when a row happened, give {reading.clues.time_advice}."
        )


def _only_rises(roles: Roles, at: int, times: int = 5) -> bool:
    """Within each user, as the number of an order does, and at least so many `times`."""
    latest: dict[str, float] = {}
    steps = []
    for row in roles.table.rows:
        user, number = row[roles.positions["user"]], as_number(row[at], None)
        if number is not None:
            steps.append(number - latest.get(user, number))
            latest[user] = number
    return sum(step > 0 for step in steps) >= times and min(steps, default=-1) >= 0


def _may_hold_values(table: Preview, at: int) -> bool:
    cells, name = table.cells(at), table.label(at)
    if not cells or is_id(name) or role_of(name) in ("user", "item") or look_like_times(cells):
        return False
    words = set(filter(is_word, cells))
    return not words or 1 < len(words) <= min(MOST_KINDS, len(cells) // 2)


def _without_values(roles: Roles, spare: list[int], options: ReadOptions, reading: Reading) -> None:
    table = roles.table
    rising = [
        at
        for at in spare
        if _may_hold_values(table, at) and (_only_rises(roles, at) or is_named(table.label(at), "order"))
    ]
    likely = [at for at in spare if _may_hold_values(table, at) and at not in rising][:_MOST_NAMED]

    def are_kinds_by_name(at: int) -> bool:
        return is_named(table.last_name(at), EVENT_KINDS, LIKELY_KINDS) and len(set(table.cells(at))) <= MOST_KINDS

    def as_log(at: int) -> tuple[str, str]:
        if any(map(is_word, table.cells(at))) or are_kinds_by_name(at):
            return "kinds of event", roles.advice(*["--signal", "counts"] * (options.signal == "ratings"), event=at)
        return "counts", roles.advice("--signal", "counts", rating=at)

    if options.signal == "ratings" or options.scale or (spare and table.names and options.signal is None):
        remedies = [
            f"If {table.label(at)!r} holds {', give '.join(as_log(at))}."
            if are_kinds_by_name(at)
            else f"If {table.label(at)!r} holds ratings, give {roles.advice(rating=at)}; if {', '.join(as_log(at))}."
            for at in likely
        ]
        if not likely:
            remedies = ["If there is one, give `--columns rating=NAME`. For a log of events, give `--signal counts`."]
        else:
            remedies.append("If it is a log in which each row is one event, set --signal to counts and name no column.")
        for at in rising[:1] if "order" not in roles.positions else ():
            as_order = roles.advice(*["--signal", "counts"] * (len(spare) > 1 or bool(options.signal)), order=at)
            remedies.insert(0, f"If {table.label(at)!r} numbers each user's orders or steps, give {as_order}.")
        raise RatinglabError(
            f"{reading.file}: found no rating column among {table.names[:30] or 'its columns'}. {' '.join(remedies)}"
        )
    reading.warn("No rating or count column: each row counts as one event.")
    for at in likely:
        reading.warn(f"Ignored {table.label(at)!r}. If it holds {', give '.join(as_log(at))}.")


def _warn_of_mixed_rows(roles: Roles, at: int, options: ReadOptions, reading: Reading) -> None:
    """A pair has one row for its purchase and another for its hours: such values must not be merged unasked."""
    table, positions = roles.table, roles.positions
    kinds = list(dict.fromkeys(table.cells(at)))
    if not 1 < len(kinds) <= MOST_KINDS or not all(map(is_word, kinds)) or look_like_times(kinds):
        return
    by_pair = defaultdict(set)
    for row in table.rows:
        by_pair[row[positions["user"]], row[positions["item"]]].add(row[at])
    name, as_log = table.label(at), roles.advice(event=at, rating=None)
    # A cell that is often empty describes something else, such as an order on its first line.
    if len(table.cells(at)) == len(table.rows) and any(len(own) > 1 for own in by_pair.values()):
        choices = " or ".join(advice("--where", f"{table.handle(at)}={kind}") for kind in kinds)
        every = f" To read every row as an event of its kind, give {as_log}." if options.signal != "ratings" else ""
        reading.warn(
            f"A user and item have rows of several kinds in {name!r}, and their values are merged. "
            f"To keep one kind, give {choices}.{every}"
        )
    elif is_named(name, EVENT_KINDS) and options.signal != "ratings" and "rating" not in roles.given:
        reading.warn(f"Ignored the kinds of event in {name!r}. To read the rows as a log of them, give {as_log}.")

"""The opening of a table, and the roles that its columns have been given so far."""

from dataclasses import dataclass, field

from ratinglab.data.options import NO_COLUMN
from ratinglab.data.readers.names import EVENT_KINDS, is_named, plain
from ratinglab.errors import RatinglabError, advice

_FEWEST_TO_REPEAT = 20  # rows, among which some user or item should come twice


@dataclass(frozen=True)
class Preview:
    """The opening of a table."""

    names: list[str]  # empty without a header
    rows: list[list[str]]
    width: int
    nested: int = 0  # how many of the last columns are fields within others, with dotted names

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

    def position(self, column: str, option: str = "--columns") -> int:
        if column in self.names:
            return self.names.index(column)
        if plain(column) in map(plain, self.names):
            return [plain(name) for name in self.names].index(plain(column))
        if column.isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        known = self.names[:30] or f"1 to {self.width}"
        raise RatinglabError(f"{option}: there is no column {column!r} among {known}.")


@dataclass
class Roles:
    """Each role's column, and how it came to have it."""

    table: Preview
    entries: list[str]  # of --columns
    given: dict[str, int] = field(default_factory=dict)  # by --columns, or by their order
    positions: dict[str, int] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)  # the roles that --columns says no column has
    guessed: set[str] = field(default_factory=set)  # the roles found by a less usual name
    hinted_kinds: int | None = None  # `event` in a list that has a rating too: it counts only beside counts

    @property
    def is_complete(self) -> bool:
        """--columns is a list, so no other column is taken for its name alone."""
        return not all("=" in entry for entry in self.entries)

    def named_with_equals(self) -> set[str]:
        return set() if self.is_complete else set(self.given)

    def spare(self) -> list[int]:
        names = self.table.names
        return [at for at in range(self.table.width) if at not in self.positions.values() and (not names or names[at])]

    def advice(self, *more: str, **changes: int | None) -> str:
        """--columns with those changes. It repeats what was given, since a second --columns replaces the first."""
        kept = {role: at for role, at in self.given.items() if at not in changes.values()} | changes
        entries = [f"{role}={self.table.handle(at)}" for role, at in kept.items() if at is not None]
        entries += [f"{role}={NO_COLUMN}" for role in sorted(self.absent - changes.keys())]
        return advice("--columns", ",".join(entries), *more)

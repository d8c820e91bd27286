"""Where a table's fields are, and the account of how a file was read."""

from dataclasses import asdict, dataclass, field
from typing import Any

HEAD_ROWS = 100  # the layout is decided from this many


@dataclass
class Clues:
    """What one step of reading finds out for a later one. It is no part of the account."""

    positions: dict[str, int] = field(default_factory=dict)  # of the first part, which later parts follow
    asks_for_target: bool = False  # should the log turn out to have several kinds
    kinds_may_be_weights: bool = False  # a number among the kinds weighs itself
    fuller_ids: dict[str, str] = field(default_factory=dict)  # by role, advice that names columns with no empty cell
    time_advice: str = ""  # names the unused columns of times
    amount_advice: str = ""  # names the column of counts as the amount
    amount_is_named: bool = False
    item_is_guessed: bool = False
    has_typed_numbers: bool = False  # so no mark in them is in doubt
    values_met: set[str] = field(default_factory=set)  # the spellings that `values` could name


@dataclass
class Reading:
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
    scale_doubt: str = ""  # why the lowest and highest rating cannot be trusted as the scale
    sample: list[dict[str, Any]] = field(default_factory=list)  # the first rows: user, item, value and time
    clues: Clues = field(default_factory=Clues)

    def account(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "clues"}

    def warn(self, warning: str) -> None:
        """Once, however many parts a table has."""
        if warning not in self.warnings:
            self.warnings.append(warning)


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
    wanted: dict[int, list[str]] = field(default_factory=dict)  # the values that `where` keeps, by column
    header: dict[str, str] = field(default_factory=dict)  # each role's name, which joined files repeat
    matrix: Matrix | None = None

    @property
    def values_at(self) -> list[int]:
        """The columns of ratings, counts or amounts."""
        return (
            list(self.matrix.ids)
            if self.matrix
            else [at for role, at in self.positions.items() if role in ("rating", "amount")]
        )

    @property
    def used(self) -> list[int]:
        return sorted({*self.positions.values(), *self.wanted, *(self.matrix.ids if self.matrix else ())})

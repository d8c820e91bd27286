"""Where a table's fields are, and the account of how a file was read."""

from dataclasses import dataclass, field
from typing import Any

HEAD_ROWS = 100  # the layout is decided from this many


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
    scale_doubt: str = ""  # why the lowest and highest rating cannot be trusted as the scale
    sample: list[dict[str, Any]] = field(default_factory=list)  # the first rows: user, item, value and time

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
    def used(self) -> list[int]:
        return sorted({*self.positions.values(), *self.wanted, *(self.matrix.ids if self.matrix else ())})

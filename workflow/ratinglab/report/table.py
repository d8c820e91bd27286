"""A table that is written once, and then read on the page, in a spreadsheet or in a paper."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

Plain = float | str | bool | None
NOT_DEFINED = "n/a"


class Tone(StrEnum):
    """How the page tints an entry. Its text must say the same."""

    PLAIN = ""
    GOOD = "good"
    BAD = "bad"


@dataclass(frozen=True)
class TableCell:
    """People read `text`. A CSV holds `value` in its place, and each of `more` in a column of its own."""

    text: str
    value: Plain = None
    more: dict[str, Plain] = field(default_factory=dict)  # `low` in the column `Change` becomes `Change: low`
    bold: bool = False
    mark: str = ""  # such as * or †, which the table's note explains
    tone: Tone = Tone.PLAIN

    @classmethod
    def of(cls, given: "TableCell | str") -> "TableCell":
        return given if isinstance(given, TableCell) else cls(given, given)


Row = dict[str, TableCell | str]


@dataclass(frozen=True)
class Table:
    caption: str
    rows: list[Row]
    note: str = ""  # how to read it
    names: int = 1  # how many of the first columns say which row it is
    footer: int = 0  # how many of the last rows sum up the others
    protocol: str = ""  # how its numbers were made, for a reader who has only the table
    label: str = ""  # for LaTeX

    def labelled(self, name: str) -> "Table":
        return replace(self, label=f"tab:{name}")

    @property
    def notes(self) -> str:
        return f"{self.note} {self.protocol}".strip()

    @cached_property
    def columns(self) -> list[str]:
        """Those in which anything is shown."""
        shown = {key for row in self.rows for key, given in row.items() if TableCell.of(given).text}
        return [key for key in self.every_column if key in shown]

    @property
    def every_column(self) -> list[str]:
        """With those that only the CSV has, whose entries have a value and no text."""
        return list(dict.fromkeys(key for row in self.rows for key in row))

    @cached_property
    def grid(self) -> list[list[TableCell]]:
        return [[TableCell.of(row.get(column, "")) for column in self.columns] for row in self.rows]

    def is_numeric(self, column: str) -> bool:
        entries = (TableCell.of(row.get(column, "")) for row in self.rows)
        shown = (entry for entry in entries if entry.text not in ("", NOT_DEFINED))
        return all(entry.text[0] in "+−0123456789" and not isinstance(entry.value, str) for entry in shown)


def spelled(value: float | None, spec: str) -> str:
    """With a real minus sign. A value that does not exist is left empty."""
    return "" if value is None or not math.isfinite(value) else format(value, spec).replace("-", "−")


def number(value: float | None, spec: str, bold: bool = False, mark: str = "") -> TableCell:
    return TableCell(spelled(value, spec), value, bold=bold, mark=mark)


def with_interval(
    estimate: float | None, low: float | None, high: float | None, spec: str, tone: Tone = Tone.PLAIN
) -> TableCell:
    """As in +0.046 [+0.036, +0.055]."""
    text = spelled(estimate, spec)
    if text and spelled(low, spec):
        text += f" [{spelled(low, spec)}, {spelled(high, spec)}]"
    return TableCell(text, estimate, {"low": low, "high": high}, tone=tone)

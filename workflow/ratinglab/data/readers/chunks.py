"""What every format hands on: chunks of raw fields, and an account of how the file was read."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.errors import RatinglabError

Record = tuple[int, Sequence[Any]]  # a line number, and that line's fields


@dataclass
class Reading:
    file: str
    format: str = ""
    separator: str | None = None
    header: bool = True
    columns: dict[str, str] = field(default_factory=dict)  # each role's column
    signal: str = "ratings"
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Chunk:
    fields: dict[str, pa.Array]  # by role, as coded text; times that are all whole numbers, as numbers
    place_of: Callable[[int], str]  # names a row's line, as in "ratings.csv, line 7"

    def __len__(self) -> int:
        return len(self.fields["user"])


@dataclass(frozen=True)
class Chunker:
    """Makes the chunks of one file."""

    positions: dict[str, int]  # each role's column
    place: str  # such as "ratings.csv, line"
    options: ReadOptions

    def of_columns(self, columns: Sequence[pa.Array], lines: Sequence[int]) -> Chunk:
        """From all of a table's columns, as text."""
        limit = self.options.max_field
        for lengths in map(pc.binary_length, columns):
            if (pc.max(lengths).as_py() or 0) > limit:
                line = lines[pc.index(pc.greater(lengths, limit), True).as_py()]
                raise past_limit(f"{self.place} {line}: the length of a field", "max-field", limit)
        fields = {role: self._compact(role, columns[at]) for role, at in self.positions.items()}
        return Chunk(fields, lambda row: f"{self.place} {lines[row]}")

    def of_records(self, records: Iterable[Record]) -> Iterator[Chunk]:
        """From a format that is read one record at a time."""
        packed = replace(self, positions={role: k for k, role in enumerate(self.positions)})
        remaining = iter(records)
        while batch := list(islice(remaining, 50_000)):
            columns = [
                [as_text(row[at]) if at < len(row) else "" for _, row in batch] for at in self.positions.values()
            ]
            longest = [max((cell for cell in row if isinstance(cell, str)), key=len, default="") for _, row in batch]
            lines = array("q", (line for line, _ in batch))
            yield packed.of_columns([pa.array(column, pa.string()) for column in (*columns, longest)], lines)

    def _compact(self, role: str, text: pa.Array) -> pa.Array:
        if role == "time" and not self.options.date_format:  # nearly all timestamps differ, so codes would not help
            with suppress(pa.ArrowInvalid):
                text[:1].cast(pa.int64())  # a cast that fails is slow, so one row is tried first
                return text.cast(pa.int64())
        return text.dictionary_encode()


def past_limit(what: str, option: str, limit: int) -> RatinglabError:
    return RatinglabError(f"{what} is over the limit of {limit:,}. If that is intended, raise --{option}.")


def as_text(value: Any) -> str:
    """A typed cell as a text file would spell it, so that 7, 7.0 and "7" are one id in any format."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how pandas writes an empty cell
        return ""
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)

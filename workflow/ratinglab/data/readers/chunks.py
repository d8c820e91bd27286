"""What every format hands on: chunks of raw fields."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.layout import Layout, Matrix
from ratinglab.data.readers.numbers import among
from ratinglab.errors import RatinglabError

Record = tuple[int, Sequence[Any]]  # a line number, and that line's fields
Columns = Mapping[int, pa.Array]  # text, by position
Lines = Any  # each row's line number, as a range or an array

_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Chunk:
    fields: dict[str, pa.Array]  # by role, as coded text; times that are all whole numbers, as numbers
    place_of: Callable[[int], str]  # names a row's line, as in "ratings.csv, line 7"
    left_out_as_empty: int = 0  # the rows that `where` left out only because a cell was empty

    def __len__(self) -> int:
        return len(self.fields["user"])


@dataclass(frozen=True)
class Chunker:
    """Makes the chunks of one file."""

    layout: Layout
    place: str  # such as "ratings.csv, line"
    options: ReadOptions
    first_line: int = 1  # of the data, from which a matrix without ids numbers its rows
    blank_lines: list[int] = field(default_factory=list)  # which it does not count

    def of_columns(self, columns: Columns, lines: Lines) -> Chunk:
        """From at least the columns that the layout uses."""
        limit = self.options.max_field
        for lengths in map(pc.binary_length, columns.values()):
            if (pc.max(lengths).as_py() or 0) > limit:
                line = lines[pc.index(pc.greater(lengths, limit), True).as_py()]
                raise past_limit(f"{self.place} {line}: the length of a field", "max-field", limit)
        if not self.layout.wanted:
            return self._of_rows(columns, lines)
        keep, keep_or_empty = np.ones((2, len(lines)), dtype=np.bool_)
        for at, values in self.layout.wanted.items():
            coded = pc.utf8_trim_whitespace(columns[at]).dictionary_encode()
            spellings, codes = coded.dictionary.to_pylist(), np.array(coded.indices)
            keep &= among(spellings, values, self.options.decimal)[codes]
            keep_or_empty &= among(spellings, [*values, ""], self.options.decimal)[codes]
        is_filled = np.logical_or.reduce([np.array(pc.binary_length(columns[at])) > 0 for at in self.layout.used])
        as_empty = int(np.count_nonzero(keep_or_empty & ~keep & is_filled))
        return replace(self._of_rows(*self._only(keep, columns, lines)), left_out_as_empty=as_empty)

    def _of_rows(self, columns: Columns, lines: Lines) -> Chunk:
        if self.layout.matrix:
            return self._of_cells(self.layout.matrix, columns, lines)
        fields = self._fields(columns)
        if (repeated := self._repeated_header(fields, columns)) is not None:
            columns, lines = self._only(~repeated, columns, lines)
            fields = self._fields(columns)
        return Chunk(fields, lambda row: f"{self.place} {lines[row]}")

    def of_records(self, records: Iterable[Record]) -> Iterator[Chunk]:
        """From a format that is read one record at a time."""
        remaining, used = iter(records), self.layout.used
        while batch := list(islice(remaining, max(_CELLS_AT_ONCE // len(used), 500))):
            cells = {at: [as_text(row[at]) if at < len(row) else "" for _, row in batch] for at in used}
            # Each row's longest cell stands in for the unused columns, whose length is limited too.
            cells[-1] = [max((cell for cell in row if isinstance(cell, str)), key=len, default="") for _, row in batch]
            lines = array("q", (line for line, _ in batch))
            yield self.of_columns({at: pa.array(column, pa.string()) for at, column in cells.items()}, lines)

    def _only(self, keep: Any, columns: Columns, lines: Lines) -> tuple[Columns, Lines]:
        mask = pa.array(keep)
        return {at: columns[at].filter(mask) for at in self.layout.used}, np.asarray(lines)[keep]

    def _fields(self, columns: Columns) -> dict[str, pa.Array]:
        return {role: self._compact(role, columns[at]) for role, at in self.layout.positions.items()}

    def _compact(self, role: str, text: pa.Array) -> pa.Array:
        if role == "time" and not self.options.date_format:  # nearly all timestamps differ, so codes would not help
            with suppress(pa.ArrowInvalid):
                text[:1].cast(pa.int64())  # a cast that fails is slow, so one row is tried first
                return text.cast(pa.int64())
        return text.dictionary_encode()

    def _repeated_header(self, fields: dict[str, pa.Array], columns: Columns) -> Any:
        """Marks the headers of files that were joined end to end, or is None if there is none."""
        header = self.layout.header
        if not header or not pc.any(pc.match_substring(fields["item"].dictionary, header["item"])).as_py():
            return None
        cells = {role: pc.utf8_trim(columns[at], '\ufeff "') for role, at in self.layout.positions.items()}
        return np.logical_and.reduce([np.array(pc.equal(cells[role], name)) for role, name in header.items()])

    def _of_cells(self, matrix: Matrix, columns: Columns, lines: Lines) -> Chunk:
        """A row for each filled cell of a wide table, line by line."""
        lines, positions = np.asarray(lines), list(matrix.ids)
        cells = pa.concat_arrays([columns[at] for at in positions]).dictionary_encode()
        spellings = pc.utf8_trim_whitespace(cells.dictionary).to_pylist()
        codes = np.array(cells.indices).reshape(len(positions), len(lines)).T
        rows, across = np.nonzero(~among(spellings, ["", *self.options.unrated], self.options.decimal)[codes])
        rows, across = rows.astype(np.int32), across.astype(np.int32)
        if self.layout.positions:
            row_ids = columns[self.layout.positions[matrix.row_role]]
        else:
            numbers = lines - self.first_line + 1 - np.searchsorted(self.blank_lines[:], lines)
            row_ids = pa.array(numbers).cast(pa.string())
        fields = {
            matrix.row_role: row_ids.take(rows),
            "item" if matrix.row_role == "user" else "user": pa.array(matrix.ids.values(), pa.string()).take(across),
            "rating": cells.dictionary.take(codes[rows, across]),
        }
        return Chunk(
            {role: text.dictionary_encode() for role, text in fields.items()},
            lambda row: f"{self.place} {lines[rows[row]]}, column {positions[across[row]] + 1}",
        )


def past_limit(what: str, option: str, limit: int) -> RatinglabError:
    return RatinglabError(f"{what} is over the limit of {limit:,}. If that is intended, raise --{option}.")


def as_text(value: Any) -> str:
    """A typed cell as a text file would spell it, so that 7, 7.0 and "7" are one id in any format."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        return text if text.isprintable() and "\ufffd" not in text else value.hex()
    if isinstance(value, Decimal) and value.is_finite():
        digits = f"{value:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if value is None or value != value:  # NaN is how pandas writes an empty cell
        return ""
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)

"""From a table's batches to one column for each role, with the line that each row came from.

A column is kept as codes, so that a large file fits in memory and each distinct value is parsed once.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Ints
from ratinglab.data.readers.columns import COLUMNS, Column
from ratinglab.data.readers.containers import naming_damage, tables_in
from ratinglab.data.readers.format import Cell, among, as_text
from ratinglab.data.readers.layout import Layout, Matrix, find_header, find_layout
from ratinglab.data.readers.roles import Reading
from ratinglab.data.readers.tables import (
    Batch,
    Request,
    Table,
    as_lists,
    is_list,
    is_numeric,
    is_text,
    past_limit,
    texts,
    whole,
)
from ratinglab.errors import RatinglabError

_ROWS_MERGED_AT_ONCE = 4_000_000
_MOMENTS = pa.timestamp("us")


class BadSpelling(Exception):
    """One of a column's distinct values cannot be used. The caller knows where it first occurs."""

    def __init__(self, index: int, reason: str) -> None:
        self.index, self.reason = index, reason


@dataclass(frozen=True)
class Coded:
    codes: Ints  # each row's place in `spellings`
    spellings: pa.Array  # text, or floats where the source had numbers. An empty one is "" or NaN

    def cells(self) -> list[Cell]:
        return [cell if cell == cell else "" for cell in self.spellings.to_pylist()]

    def is_empty(self) -> Bools:
        empty = np.array(pc.equal(self.spellings, "") if is_text(self.spellings) else pc.is_nan(self.spellings))
        return empty.take(self.codes) if empty.any() else np.zeros(len(self.codes), dtype=np.bool_)

    def tally(self) -> Ints:
        """How many rows have each spelling. In pieces, since `bincount` copies its input to 64 bits."""
        pieces = np.array_split(self.codes, 1 + len(self.codes) // _ROWS_MERGED_AT_ONCE)
        return np.sum([np.bincount(piece, minlength=len(self.spellings)) for piece in pieces], axis=0)

    def blanked(self, rows: Bools) -> "Coded":
        """With those rows empty, and without the spellings that only they had."""
        codes = np.where(rows, np.int32(len(self.spellings)), self.codes)
        empty = pa.array(["" if is_text(self.spellings) else np.nan])
        return Coded(codes, pa.concat_arrays([self.spellings, empty])).select(np.ones_like(rows))

    def select(self, keep: Bools) -> "Coded":
        """Those rows, and only the spellings that they use."""
        codes, used = self.codes[keep], np.zeros(len(self.spellings), dtype=np.bool_)
        used[codes] = True
        return Coded((np.cumsum(used, dtype=np.int32) - 1).take(codes), self.spellings.filter(used))


@dataclass(frozen=True)
class _Chunk:
    fields: dict[str, pa.Array]  # by role, as codes. Times that are numbers or moments nearly all differ, and stay
    place_of: Callable[[int], str]  # names a row's line, as in "ratings.csv, line 7"
    filtered: Counter[str] = field(default_factory=Counter)  # the rows that --where left out, by cause

    def __len__(self) -> int:
        return len(self.fields["user"])


class Places:
    """The line that each row came from."""

    def __init__(self) -> None:
        self.rows = 0
        self._starts: list[int] = []
        self._namers: list[Callable[[int], str]] = []

    def add(self, chunk: _Chunk) -> None:
        self._starts.append(self.rows)
        self._namers.append(chunk.place_of)
        self.rows += len(chunk)

    def of_first(self, marked: Bools) -> str:
        row = int(marked.argmax())
        k = bisect_right(self._starts, row) - 1
        return self._namers[k](row - self._starts[k])

    def explain(self, bad: BadSpelling, column: Coded, what: str) -> str:
        spelling = as_text(column.spellings[bad.index].as_py())[:60]
        return f"{self.of_first(column.codes == bad.index)}: the {what} {spelling!r} {bad.reason}."


def read_columns(source: Any, options: ReadOptions, reading: Reading) -> tuple[dict[str, Any], Places]:
    """Each role's column as `Coded`. A column of times may be floats or NumPy's datetimes instead."""
    columns, places, filtered = defaultdict[str, _Pieces](_Pieces), Places(), Counter[str]()
    with naming_damage(source):
        for chunk in _chunks(source, options, reading):
            filtered += chunk.filtered
            if not len(chunk):
                continue
            places.add(chunk)
            if places.rows > options.max_rows:
                raise past_limit(f"The number of rows in {reading.file}", "max-rows", options.max_rows)
            for role, piece in chunk.fields.items():
                columns[role].add(piece)
        _point_out_filters(filtered, options, reading)
        if not places.rows:
            which = f"in which {' and '.join(options.where)}" if options.where else "of data"
            raise RatinglabError(f"{reading.file} has no rows {which}.")
        with ThreadPoolExecutor(2) as pool:
            return dict(zip(columns, pool.map(_Pieces.take, columns.values()), strict=True)), places


def request_for(options: ReadOptions, warn: Callable[[str], object] = lambda _: None) -> Request:
    return Request(options, lambda row: find_header([row], options) is not None, warn)


def _chunks(source: Any, options: ReadOptions, reading: Reading) -> Iterator[_Chunk]:
    for name, table in tables_in(source, request_for(options, reading.warn)):
        reading.members += [name] if name else []
        reading.format, reading.separator = table.kind, table.separator
        layout = find_layout(table, options, reading)
        yield from table.map(_Chunker(table, layout, options).chunk, layout.span)
    if not reading.format:
        raise RatinglabError(f"{reading.file} is empty.")


def _point_out_filters(filtered: Counter[str], options: ReadOptions, reading: Reading) -> None:
    if filtered["empty"]:
        reading.warn(
            f"--where left out {filtered['empty']:,} row(s) whose cell is empty. If a value is written only on the "
            "first of the lines that share it, fill it down before you choose by it."
        )
    for column, is_negated, value in options.conditions():
        if is_negated and not filtered[f"={value}"] and options.if_no_effect != "pass":
            reading.warn(f"--where left out nothing for {column!r}, which is never {value!r}.")


@dataclass(frozen=True)
class _Chunker:
    table: Table
    layout: Layout
    options: ReadOptions

    def chunk(self, batch: Batch) -> _Chunk:
        self._check_lengths(batch)
        batch = self._exploded(Batch({at: batch.columns[at] for at in self.layout.span.used}, batch.lines))
        batch, filtered = self._filtered(batch) if self.layout.filters else (batch, Counter())
        if self.layout.matrix:
            return _Chunk(*self._of_cells(self.layout.matrix, batch), filtered)
        fields = self._fields(batch)
        if (repeated := self._repeated_header(fields, batch)) is not None:
            batch = batch.take(np.flatnonzero(~repeated))
            fields = self._fields(batch)
        place, lines = self.table.place, batch.lines
        return _Chunk(fields, lambda row: f"{place} {lines[row]}", filtered)

    def _check_lengths(self, batch: Batch) -> None:
        limit = self.options.max_field
        for lengths in map(pc.binary_length, filter(is_text, batch.columns.values())):
            if (pc.max(lengths).as_py() or 0) > limit:
                line = batch.lines[pc.index(pc.greater(lengths, limit), True).as_py()]
                raise past_limit(f"{self.table.place} {line}: the length of a field", "max-field", limit)

    def _exploded(self, batch: Batch) -> Batch:
        """A row for each item of a list. The other lists of that row must be as long."""
        columns, item, sep = dict(batch.columns), self.layout.positions.get("item", -1), self.options.item_sep
        if sep not in (None, "none") and item in columns and not is_list(columns[item]):
            cells = pc.utf8_trim(texts(columns[item]), f"[] {sep}")
            columns[item] = pc.split_pattern_regex(cells, rf"""['"]?\s*(?:\Q{sep}\E\s*)+['"]?""")
            columns[item] = as_lists(columns[item], pc.utf8_trim(columns[item].flatten(), "'\""))
        lists = {at: pc.list_value_length(one).fill_null(0) for at, one in columns.items() if is_list(one)}
        if not lists:
            return batch
        for at, lengths in lists.items():
            unlike = np.array(lengths) != (np.array(lists[item]) if item in lists else -1)
            if unlike.any() or pa.types.is_nested(columns[at].type.value_type):
                raise RatinglabError(
                    f"{self.table.place} {batch.lines[int(unlike.argmax())]}: column {at + 1} holds a list, "
                    "not single values, and its elements are not one for each item."
                )
        singles = Batch({at: one for at, one in columns.items() if at not in lists}, batch.lines)
        repeated = singles.take(np.repeat(np.arange(len(batch)), np.array(lists[item])))
        return Batch({**repeated.columns, **{at: columns[at].flatten() for at in lists}}, repeated.lines)

    def _filtered(self, batch: Batch) -> tuple[Batch, Counter[str]]:
        keep, keep_or_empty = np.ones((2, len(batch)), dtype=np.bool_)
        filtered, decimal = Counter[str](), self.options.decimal
        for at, wanted in self.layout.filters.items():
            coded = _coded(batch.columns[at])
            spellings, codes = pc.utf8_trim_whitespace(coded.dictionary).to_pylist(), np.array(coded.indices)
            if wanted.kept:
                keep &= among(spellings, wanted.kept, decimal)[codes]
                keep_or_empty &= among(spellings, [*wanted.kept, ""], decimal)[codes]
            for value in wanted.dropped:
                dropped = among(spellings, [value], decimal)[codes]
                filtered[f"={value}"] += int(np.count_nonzero(dropped))
                keep, keep_or_empty = keep & ~dropped, keep_or_empty & ~dropped
        as_empty = batch.take(np.flatnonzero(keep_or_empty & ~keep)).columns.values()
        is_filled = np.logical_or.reduce([np.array(pc.not_equal(texts(column), "")) for column in as_empty])
        filtered["empty"] = int(np.count_nonzero(is_filled))
        return batch.take(np.flatnonzero(keep)), filtered

    def _fields(self, batch: Batch) -> dict[str, pa.Array]:
        return {role: self._compact(COLUMNS[role], batch.columns[at]) for role, at in self.layout.positions.items()}

    def _compact(self, column: Column, cells: Any) -> pa.Array:
        if column.holds == "times" and not column.parse:
            cells = whole(cells)
            if pa.types.is_temporal(cells.type):
                return cells.cast(_MOMENTS, safe=False)
            if not self.options.date_format and is_numeric(cells):
                return cells.cast(pa.float64(), safe=False)
            if not self.options.date_format and is_text(cells) and (typed := _as_typed_times(cells)) is not None:
                return typed
        return _coded(cells, keep_numbers=column.holds == "numbers")

    def _repeated_header(self, fields: dict[str, pa.Array], batch: Batch) -> Any:
        """Marks the headers of files that were joined end to end, or is None if there is none."""
        header = self.layout.header
        if not header or not pc.any(pc.match_substring(fields["item"].dictionary, header["item"])).as_py():
            return None
        cells = {role: pc.utf8_trim(texts(batch.columns[at]), '\ufeff "') for role, at in self.layout.positions.items()}
        return np.logical_and.reduce([np.array(pc.equal(cells[role], name)) for role, name in header.items()])

    def _of_cells(self, matrix: Matrix, batch: Batch) -> tuple[dict[str, pa.Array], Callable[[int], str]]:
        """A row for each filled cell of a wide table, line by line."""
        lines, positions, place = batch.line_numbers(), list(matrix.ids), self.table.place
        columns = [batch.columns[at] for at in positions]
        as_one_type = _floats if all(is_numeric(one) or one.null_count == len(one) for one in columns) else texts
        cells = _coded(pa.concat_arrays(list(map(as_one_type, columns))), keep_numbers=True)
        codes = np.array(cells.indices).reshape(len(positions), len(lines)).T
        unrated = among(_trimmed(cells).cells(), ["", *self.options.unrated], self.options.decimal)
        rows, across = (places.astype(np.int32) for places in np.nonzero(~unrated[codes]))
        if self.layout.positions:
            row_ids = whole(batch.columns[self.layout.positions[matrix.row_role]])
        else:
            row_ids = pa.array(self.table.row_numbers(lines, self.layout.span))
        column_ids = pa.array(matrix.ids.values(), pa.string())
        fields = {
            matrix.row_role: _coded(row_ids.take(rows)),
            "item" if matrix.row_role == "user" else "user": _coded(pa.DictionaryArray.from_arrays(across, column_ids)),
            "rating": _coded(pa.DictionaryArray.from_arrays(codes[rows, across], cells.dictionary), keep_numbers=True),
        }
        return fields, lambda row: f"{place} {lines[rows[row]]}, column {positions[across[row]] + 1}"


class _Pieces:
    """Gathers one field of the chunks. Taking the result empties it."""

    def __init__(self) -> None:
        self._merged: list[pa.Array] = []
        self._pieces: list[pa.Array] = []
        self._rows = 0

    def add(self, piece: pa.Array) -> None:
        self._pieces.append(piece)
        self._rows += len(piece)
        if self._rows >= _ROWS_MERGED_AT_ONCE and _is_coded(piece):  # each piece has a copy of the spellings
            self._merged.append(_joined(self._pieces))
            self._pieces, self._rows = [], 0

    def take(self) -> Any:
        pieces, self._merged, self._pieces = self._merged + self._pieces, [], []
        if all(map(is_numeric, pieces)):
            return np.concatenate([piece.to_numpy(zero_copy_only=False) for piece in pieces], dtype=np.float64)
        if all(piece.type == _MOMENTS for piece in pieces):
            return pa.chunked_array(pieces).to_numpy()
        return _trimmed(_joined(pieces))


def _coded(column: Any, keep_numbers: bool = False) -> pa.Array:
    """With only the values that occur, as text unless they are numbers to keep."""
    if _is_coded(column):
        column = whole(column)
        coded = column.indices.dictionary_encode()
        distinct = column.dictionary.take(coded.dictionary)
    else:
        coded = whole(column.dictionary_encode())
        distinct = coded.dictionary
    codes = coded.indices
    if codes.null_count:
        codes, distinct = codes.fill_null(len(distinct)), pa.concat_arrays([distinct, pa.nulls(1, distinct.type)])
    distinct = _floats(distinct) if keep_numbers and is_numeric(distinct) else texts(distinct)
    return pa.DictionaryArray.from_arrays(codes, distinct, safe=False)


def _as_typed_times(cells: pa.Array) -> pa.Array | None:
    """Arrow is quick to parse whole numbers, and ISO times that all have a zone or all lack one."""
    has_clock = len(cells) and ":" in (cells[0].as_py() or "")
    for kind in (_MOMENTS, pa.timestamp("us", "UTC")) if has_clock else (pa.int64(),):
        with suppress(pa.ArrowInvalid):
            cells[:1].cast(kind)  # a cast that fails is slow, so one row is tried first
            if not has_clock:
                return cells.cast(kind)
            has_gaps = pc.min(pc.binary_length(cells)).as_py() == 0
            return (pc.if_else(pc.equal(cells, ""), None, cells) if has_gaps else cells).cast(kind).cast(_MOMENTS)
    return None


def _joined(pieces: list[pa.Array]) -> pa.Array:
    """Parts that differ in type meet as text, so that "007" stays apart from 7."""
    if len({piece.type for piece in pieces}) > 1 or not _is_coded(pieces[0]):
        pieces = list(map(_coded, pieces))
    return pa.concat_arrays(pa.chunked_array(pieces).unify_dictionaries().chunks)


def _trimmed(coded: pa.Array) -> Coded:
    distinct = coded.dictionary
    return Coded(np.from_dlpack(coded.indices), pc.utf8_trim_whitespace(distinct) if is_text(distinct) else distinct)


def _floats(column: Any) -> pa.Array:
    return whole(column).cast(pa.float64(), safe=False).fill_null(np.nan)


def _is_coded(column: Any) -> bool:
    return bool(pa.types.is_dictionary(column.type))

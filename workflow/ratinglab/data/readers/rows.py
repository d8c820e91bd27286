"""From chunks of raw text to columns of ids and numbers, with errors that name the line."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.data.readers.chunks import Chunk, Reading, past_limit
from ratinglab.data.readers.numbers import BadSpelling, parse_values
from ratinglab.data.readers.times import in_seconds, parse_times
from ratinglab.errors import RatinglabError

_ROWS_ENCODED_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Coded:
    """A column as its distinct spellings, and each row's place among them."""

    codes: Ints
    spellings: list[str]

    def is_empty(self) -> Bools:
        empty = np.array([not spelling for spelling in self.spellings])
        return empty[self.codes] if empty.any() else np.zeros(len(self.codes), dtype=np.bool_)

    def select(self, keep: Bools) -> "Coded":
        codes = self.codes[keep]
        used = np.bincount(codes, minlength=len(self.spellings)) > 0
        spellings = [spelling for spelling, is_used in zip(self.spellings, used, strict=True) if is_used]
        return Coded((np.cumsum(used, dtype=np.int32) - 1)[codes], spellings)


@dataclass(frozen=True)
class Rows:
    """One file's rows, in the file's order."""

    users: Coded
    items: Coded
    values: Floats
    times: Floats | None
    why_no_times: str
    reading: Reading


class _Column:
    """Gathers a column's text, and keeps only codes of it, so that a large file fits in memory."""

    def __init__(self) -> None:
        self._encoded: list[pa.DictionaryArray] = []
        self._waiting: list[pa.Array] = []
        self._rows_waiting = 0

    def add(self, text: pa.Array | pa.ChunkedArray) -> None:
        self._waiting += text.chunks if isinstance(text, pa.ChunkedArray) else [text]
        self._rows_waiting += len(text)
        if self._rows_waiting >= _ROWS_ENCODED_AT_ONCE:
            self.encode()

    def encode(self) -> None:
        if self._rows_waiting:
            self._encoded.append(self._text().dictionary_encode().combine_chunks())
        self._waiting, self._rows_waiting = [], 0

    def _text(self) -> pa.ChunkedArray:
        return pa.chunked_array(self._waiting, pa.string())

    def finish(self) -> Coded:
        whole = pa.chunked_array(self._encoded).combine_chunks()
        self._encoded = []
        return Coded(np.from_dlpack(whole.indices), [text.strip() for text in whole.dictionary.to_pylist()])


class _TimeColumn(_Column):
    """Nearly all timestamps are distinct, so whole numbers are parsed at once and only the rest is coded."""

    def __init__(self, may_be_numbers: bool) -> None:
        super().__init__()
        self._may_be_numbers = may_be_numbers
        self._numbers: list[Floats] = []

    def encode(self) -> None:
        if self._may_be_numbers and self._rows_waiting and not self._encoded:
            try:
                self._numbers += map(np.from_dlpack, self._text().cast(pa.int64()).chunks)
                self._waiting, self._rows_waiting = [], 0
            except pa.ArrowInvalid:
                pass
        super().encode()

    def seconds(self) -> tuple[Floats, Coded | None]:
        """The leading rows that were plain numbers, and the rest."""
        dates = self.finish() if self._encoded else None
        numbers, self._numbers = np.concatenate([np.empty(0), *self._numbers]), []
        return in_seconds(numbers), dates


class _Places:
    """The line that each row came from."""

    def __init__(self) -> None:
        self.rows = 0
        self._starts: list[int] = []
        self._sources: list[tuple[str, Sequence[int]]] = []

    def add(self, chunk: Chunk) -> None:
        self._starts.append(self.rows)
        self._sources.append((chunk.place, chunk.lines))
        self.rows += len(chunk.lines)

    def of(self, row: int) -> str:
        k = bisect_right(self._starts, row) - 1
        place, lines = self._sources[k]
        return f"{place} {lines[row - self._starts[k]]}"

    def of_first(self, marked: Bools) -> str:
        return self.of(int(marked.argmax()))

    def explain(self, bad: BadSpelling, column: Coded, what: str, rows_before: int = 0) -> str:
        place = self.of(rows_before + int((column.codes == bad.index).argmax()))
        return f"{place}: the {what} {column.spellings[bad.index][:60]!r} {bad.reason}."


def collect(chunks: Iterable[Chunk], options: ReadOptions, reading: Reading) -> Rows:
    clock = _TimeColumn(may_be_numbers=options.date_format is None)
    columns = {"user": _Column(), "item": _Column(), "rating": _Column(), "time": clock}
    places = _Places()
    for chunk in chunks:
        places.add(chunk)
        _check_limits(chunk, places.rows, options)
        for role, text in chunk.fields.items():
            columns[role].add(text)
    if not places.rows:
        raise RatinglabError(f"{reading.file} has no rows of data.")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda column: column.encode(), columns.values()))
    users, items = columns["user"].finish(), columns["item"].finish()
    no_user, no_item = users.is_empty(), items.is_empty()
    if "rating" in reading.columns:
        values = _values(columns["rating"].finish(), places, options, reading)
    else:
        values = np.where(no_user & no_item, np.nan, 1.0)
    keep = ~np.isnan(values)
    for role, missing in (("user", no_user & keep), ("item", no_item & keep)):
        if missing.any():
            raise RatinglabError(f"{places.of_first(missing)}: the {role} is empty.")
    if (unrated := ~keep & ~(no_user & no_item)).any():
        reading.warnings.append(
            f"Left out {np.count_nonzero(unrated):,} row(s) with an empty rating, first {places.of_first(unrated)}."
        )
    if not keep.any():
        raise RatinglabError(f"{reading.file} has no rows left: every rating is empty.")
    times, why_no_times = _times(clock, keep, places, options, reading)
    if not keep.all():
        users, items, values = users.select(keep), items.select(keep), values[keep]
        times = None if times is None else times[keep]
    _check_plausible(values, options, reading)
    return Rows(users, items, values, times, why_no_times, reading)


def _check_limits(chunk: Chunk, rows: int, options: ReadOptions) -> None:
    if rows > options.max_rows:
        raise past_limit("The number of rows", "max-rows", options.max_rows)
    for text in chunk.every_field or chunk.fields.values():
        if (pc.max(pc.binary_length(text)).as_py() or 0) > options.max_field:
            line = chunk.lines[pc.index(pc.greater(pc.binary_length(text), options.max_field), True).as_py()]
            raise past_limit(f"{chunk.place} {line}: the length of a field", "max-field", options.max_field)


def _values(column: Coded, places: _Places, options: ReadOptions, reading: Reading) -> Floats:
    try:
        return parse_values(column.spellings, options, reading.signal == "counts")[column.codes]
    except BadSpelling as bad:
        what = "count" if reading.signal == "counts" else "rating"
        raise RatinglabError(places.explain(bad, column, what)) from None


def _times(
    clock: _TimeColumn, keep: Bools, places: _Places, options: ReadOptions, reading: Reading
) -> tuple[Floats | None, str]:
    """The times, or why there are none. Only a split by time or a repeated pair makes that an error."""
    if "time" not in reading.columns:
        return None, f"{reading.file} has no time column."
    times, dates = clock.seconds()
    try:
        if dates:
            times = np.concatenate([times, parse_times(dates.spellings, options.date_format)[dates.codes]])
        missing = ~np.isfinite(times) & keep
        if not missing.any():
            return times, ""
        problem = f"{places.of_first(missing)}: the time is empty."
    except BadSpelling as bad:
        assert dates is not None
        problem = places.explain(bad, dates, "time", rows_before=len(times))
    reading.warnings.append(f"Times cannot be used. {problem}")
    return None, problem


def _check_plausible(values: Floats, options: ReadOptions, reading: Reading) -> None:
    """A wrong column must not pass as ratings. A declared scale says that the column is meant."""
    if options.scale or "rating" not in reading.columns:
        return
    column, highest = reading.columns["rating"], values.max()
    if highest > 1e8 and np.median(values) > 1e8:
        kind, remedy = "times", ""
    elif reading.signal == "ratings" and highest > 100 and (highest > 1e4 or (values == values.round()).all()):
        kind, remedy = "ids or counts", "give --signal counts for plays or clicks, "
    else:
        return
    raise RatinglabError(
        f"{reading.file}: the values of {column!r} run up to {highest:.0f} and look like {kind}, not ratings. "
        f"Choose another column with --columns, {remedy}or declare --scale MIN MAX."
    )

"""From chunks to columns of ids and numbers, with errors that name the line."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats
from ratinglab.data.readers.chunks import Chunk, Reading, past_limit
from ratinglab.data.readers.coded import Coded, Column
from ratinglab.data.readers.columns import ROLES
from ratinglab.data.readers.numbers import BadSpelling, parse_values
from ratinglab.data.readers.times import in_seconds, parse_times
from ratinglab.errors import RatinglabError


@dataclass(frozen=True)
class Rows:
    """One file's rows, in the file's order."""

    users: Coded
    items: Coded
    values: Floats
    times: Floats | None
    why_no_times: str
    reading: Reading


class _Places:
    """The line that each row came from."""

    def __init__(self) -> None:
        self.rows = 0
        self._starts: list[int] = []
        self._namers: list[Callable[[int], str]] = []

    def add(self, chunk: Chunk) -> None:
        self._starts.append(self.rows)
        self._namers.append(chunk.place_of)
        self.rows += len(chunk)

    def of_first(self, marked: Bools) -> str:
        row = int(marked.argmax())
        k = bisect_right(self._starts, row) - 1
        return self._namers[k](row - self._starts[k])

    def explain(self, bad: BadSpelling, column: Coded, what: str) -> str:
        spelling = column.spellings[bad.index].as_py()[:60]
        return f"{self.of_first(column.codes == bad.index)}: the {what} {spelling!r} {bad.reason}."


def collect(chunks: Iterable[Chunk], options: ReadOptions, reading: Reading) -> Rows:
    columns, places = {role: Column() for role in ROLES}, _Places()
    for chunk in filter(len, chunks):
        places.add(chunk)
        if places.rows > options.max_rows:
            raise past_limit(f"The number of rows in {reading.file}", "max-rows", options.max_rows)
        for role, piece in chunk.fields.items():
            columns[role].add(piece)
    if not places.rows:
        raise RatinglabError(f"{reading.file} has no rows of data.")
    with ThreadPoolExecutor(2) as pool:
        users, items, ratings, clock = pool.map(Column.take, columns.values())
    values = _values(ratings, places, options, reading)
    keep = _filled_rows(users, items, values, places, reading)
    times, why_no_times = _times(clock, keep, places, options, reading)
    if not keep.all():
        users, items, values = users.select(keep), items.select(keep), values[keep]
        times = None if times is None else times[keep]
    _check_plausible(values, options, reading)
    return Rows(users, items, values, times, why_no_times, reading)


def _values(coded: Coded | None, places: _Places, options: ReadOptions, reading: Reading) -> Floats:
    if coded is None:
        return np.ones(places.rows)
    try:
        return parse_values(coded.spellings.to_pylist(), options, reading.signal == "counts").take(coded.codes)
    except BadSpelling as bad:
        raise RatinglabError(places.explain(bad, coded, "count" if reading.signal == "counts" else "rating")) from None


def _filled_rows(users: Coded, items: Coded, values: Floats, places: _Places, reading: Reading) -> Bools:
    """Blank rows are passed over, and rows without a rating are counted."""
    no_user, no_item, no_value = users.is_empty(), items.is_empty(), np.isnan(values)
    blank = no_user & no_item
    keep = ~no_value if "rating" in reading.columns else ~blank
    for role, missing in (("user", no_user & keep), ("item", no_item & keep)):
        if missing.any():
            raise RatinglabError(f"{places.of_first(missing)}: the {role} is empty.")
    if not keep.any():
        raise RatinglabError(f"{reading.file} has no rows left: every rating is empty.")
    if left_out := np.count_nonzero(unrated := no_value & ~blank):
        reading.warnings.append(f"Left out {left_out:,} row(s) with an empty rating, first {places.of_first(unrated)}.")
    return keep


def _times(
    coded: Coded | Floats | None, keep: Bools, places: _Places, options: ReadOptions, reading: Reading
) -> tuple[Floats | None, str]:
    """The times, or why there are none. Only a split by time or a repeated pair makes that an error."""
    if coded is None:
        return None, f"{reading.file} has no time column."
    if not isinstance(coded, Coded):
        return in_seconds(coded), ""
    try:
        times = parse_times(coded.spellings.to_pylist(), options.date_format)[coded.codes]
        if not (missing := np.isnan(times) & keep).any():
            return times, ""
        problem = f"{places.of_first(missing)}: the time is empty."
    except BadSpelling as bad:
        problem = places.explain(bad, coded, "time")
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

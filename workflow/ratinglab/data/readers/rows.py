"""From chunks to columns of ids and numbers, with errors that name the line."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats
from ratinglab.data.readers import plausible
from ratinglab.data.readers.chunks import Chunk, past_limit
from ratinglab.data.readers.coded import Coded, Column
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import ROLES, SPREADSHEET_ERRORS, TOTALS
from ratinglab.data.readers.numbers import BadSpelling, among, leave_out, parse_values
from ratinglab.data.readers.times import in_seconds, mixes_units, parse_times
from ratinglab.errors import RatinglabError

_SAMPLE_ROWS = 5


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
        which = f"in which {' and '.join(options.where)}" if options.where else "of data"
        raise RatinglabError(f"{reading.file} has no rows {which}.")
    with ThreadPoolExecutor(2) as pool:
        users, items, ratings, clock = pool.map(Column.take, columns.values())
    sides = {"user": users, "item": items}
    for no_data in [_rows_without_id(role, ids, ratings, places, options, reading) for role, ids in sides.items()]:
        if no_data is not None:
            users, items = users.blanked(no_data), items.blanked(no_data)
            ratings = None if ratings is None else ratings.blanked(no_data)
    if ratings is None:
        values = np.ones(places.rows)
        keep = ~(users.is_empty() & items.is_empty())
    else:
        if reading.order_assumed:
            plausible.check_order(users, items, ratings, options, reading)
        values = _values(ratings, places, options, reading)
        keep = _rated_rows(users, items, ratings, values, places, options, reading)
    for role, ids in (("user", users), ("item", items)):
        if (empty := ids.is_empty() & keep).any():
            raise RatinglabError(f"{places.of_first(empty)}: the {role} is empty.")
    if not keep.any():
        raise RatinglabError(f"{reading.file} has no rows left: every rating is empty or unrated.")
    times, why_no_times = _times(clock, keep, places, options, reading)
    if not keep.all():
        users, items, values = users.select(keep), items.select(keep), values[keep]
        times = None if times is None else times[keep]
    reading.sample = [_sample_row(users, items, values, times, row) for row in range(min(len(values), _SAMPLE_ROWS))]
    return Rows(users, items, values, times, why_no_times, reading)


def _values(coded: Coded, places: _Places, options: ReadOptions, reading: Reading) -> Floats:
    """NaN where a row has none."""
    counts = reading.signal == "counts"
    try:
        numbers = parse_values(coded.spellings.to_pylist(), options, counts, coded.tally)
    except BadSpelling as bad:
        raise RatinglabError(places.explain(bad, coded, "count" if counts else "rating")) from None
    values = numbers.take(coded.codes)
    plausible.check_values(numbers, coded.tally(), lambda value: places.of_first(values == value), options, reading)
    return values


def _rated_rows(
    users: Coded, items: Coded, ratings: Coded, values: Floats, places: _Places, options: ReadOptions, reading: Reading
) -> Bools:
    """Blank rows are passed over, and others without a rating are counted."""
    keep = ~np.isnan(values)
    if not keep.all():
        empty = ratings.is_empty()
        reading.unrated = int(np.count_nonzero(~keep & ~empty))
        empty &= ~(users.is_empty() & items.is_empty())
        if empty.any() and "" not in options.unrated:
            reading.warn(f"Left out {empty.sum():,} row(s) with an empty rating, first {places.of_first(empty)}.")
    return keep


def _rows_without_id(
    role: str, ids: Coded, ratings: Coded | None, places: _Places, options: ReadOptions, reading: Reading
) -> Bools | None:
    """Marks the rows of a spreadsheet's errors and totals that are called unrated. Others are pointed out."""
    marked = None
    suspects = pc.is_in(ids.spellings, pa.array([*SPREADSHEET_ERRORS, *TOTALS]))
    for index in pc.indices_nonzero(suspects).to_pylist():
        name, rows = ids.spellings[index].as_py(), ids.codes == index
        if among([name], options.unrated, None)[0]:
            marked = rows if marked is None else marked | rows
        elif name in TOTALS:
            if rows[-1]:
                reading.warn(f"The last {role} is {name!r}. If it sums up the others, give {leave_out([name])}.")
        elif (rated := rows if ratings is None else rows & ~ratings.is_empty()).any():
            raise RatinglabError(
                f"{places.of_first(rated)}: the {role} is {name!r}, a spreadsheet's error and no id. "
                f"Mend the {rated.sum():,} such row(s), or leave them out with {leave_out([name])}."
            )
    return marked


def _times(
    coded: Coded | Floats | None, keep: Bools, places: _Places, options: ReadOptions, reading: Reading
) -> tuple[Floats | None, str]:
    """The times, or why there are none. Only a split by time or a repeated pair makes that an error."""
    if coded is None:
        return None, f"{reading.file} has no time column."
    try:
        times = _seconds(coded, keep, options)
        if (missing := np.isnan(times) & keep).any():
            problem = f"{places.of_first(missing)}: the time is empty."
        elif mixes_units(times):
            problem = f"{places.of_first(times < 4e6)}: the time has fewer digits than others. Are units mixed?"
        else:
            return times, ""
    except BadSpelling as bad:
        assert isinstance(coded, Coded)
        problem = places.explain(bad, coded, "time")
    reading.warn(f"Times cannot be used. {problem}")
    return None, problem


def _seconds(coded: Coded | Floats, keep: Bools, options: ReadOptions) -> Floats:
    """Rows that are left out have no say: they often hold NA or 0."""
    if not isinstance(coded, Coded):
        return in_seconds(coded if keep.all() else np.where(keep, coded, np.nan))
    spellings = coded.spellings
    if not keep.all():
        spellings = pc.if_else(Coded(coded.codes[keep], spellings).tally() > 0, spellings, "")
    return parse_times(spellings.to_pylist(), options.date_format)[coded.codes]


def _sample_row(users: Coded, items: Coded, values: Floats, times: Floats | None, row: int) -> dict[str, Any]:
    time = None if times is None else str(np.datetime64(int(times[row]), "s")).replace("T", " ")
    user, item = (ids.spellings[ids.codes[row]].as_py() for ids in (users, items))
    return {"user": user, "item": item, "value": float(values[row]), "time": time}

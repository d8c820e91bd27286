"""A column of times: the one format that suits all of it, and the rows that have no time."""

import re
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats
from ratinglab.data.readers.columns import plain
from ratinglab.data.readers.format import (
    SPREADSHEET_DAYS,
    YEAR_LAST,
    ZONES,
    TimeFormat,
    date_seconds,
    digits_seconds,
    of_spreadsheet_days,
    units_per_second,
    with_offset,
)
from ratinglab.data.readers.roles import Reading
from ratinglab.data.readers.rows import BadSpelling, Coded, Places
from ratinglab.errors import RatinglabError, advice

_YEAR = 365.25 * 86_400
_EARLIEST, _LATEST = (1700 - 1970) * _YEAR, (9000 - 1970) * _YEAR
_ZEROS = ("1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01")  # of databases and spreadsheets
_NUMBER_OR_EMPTY = re.compile(r"(-?\d{1,20}([.,]\d+)?(e\+?[01]?\d)?)?", re.IGNORECASE)
_NO_TIME = {
    "",
    "NaT",
    "0000-00-00",
    "0000-00-00 00:00:00",
    "NA",
    "N/A",
    "NaN",
    "nan",
    "NULL",
    "null",
    "None",
    "\\N",
    "#N/A",
}
_ADVICE = "Give its format with --date-format, in which %d is the day, %m the month and %Y the year"


class NoTimes(Exception):
    """Says why a file has no times that can be used. Only a split by time or a repeated pair makes that an error."""


def read_times(
    column: Any, keep: Bools, places: Places, options: ReadOptions, reading: Reading
) -> tuple[Floats, Bools]:
    """Seconds since 1970, and those of `keep` that have a time."""
    if column is None:
        unused = reading.clues.time_advice
        raise NoTimes(f"{reading.file} has no time column." + (unused and f" To name one, give {unused}."))
    try:
        times = _seconds(column, keep, places, options, reading)
        timed = _rows_with_times(times, keep, places, reading)
    except NoTimes as reason:
        reading.warn(f"Times cannot be used. {reason}")
        raise
    _point_out_zeros(times, places, reading)
    return times, timed


def spelled(seconds: float) -> str:
    return str(np.datetime64(int(seconds), "s")).replace("T", " ")


def _seconds(column: Any, keep: Bools, places: Places, options: ReadOptions, reading: Reading) -> Floats:
    """Rows that are left out have no say: they often hold NA or 0."""
    if not isinstance(column, Coded):
        if column.dtype.kind == "M":
            seconds: Floats = column.view(np.int64) / 1e6
            seconds[~keep | np.isnat(column)] = np.nan
            return seconds
        return _of_numbers(column if keep.all() else np.where(keep, column, np.nan), reading)
    distinct = column.spellings
    if not keep.all():
        distinct = pc.if_else(Coded(column.codes[keep], distinct).tally() > 0, distinct, "")
    spellings = pc.if_else(pc.is_in(distinct, pa.array(_NO_TIME)), "", distinct).to_pylist()
    try:
        if pattern := options.date_format:
            # Later data need not keep to the earlier data's pattern.
            with suppress(BadSpelling) if pattern == reading.clues.earlier.time.pattern else nullcontext():
                return _by_pattern(spellings, pattern)[column.codes]
        if all(map(_NUMBER_OR_EMPTY.fullmatch, spellings)):
            numbers = np.array([float(spelling.replace(",", ".") or "nan") for spelling in spellings])
            return _of_numbers(numbers, reading)[column.codes]
        return _of_dates(spellings, reading)[column.codes]
    except BadSpelling as bad:
        if reading.clues.is_later:  # the earlier data's format may read all but a few
            seconds = np.array([_seconds_or_nan(reading.clues.time, spelling) for spelling in spellings])
            if reading.may_set_aside((np.isnan(seconds) & np.array(list(map(bool, spellings))))[column.codes]):
                return seconds[column.codes]
        raise NoTimes(places.explain(bad, column, "time")) from None


def _seconds_or_nan(form: TimeFormat, spelling: str) -> float:
    try:
        return form.seconds(spelling)
    except RatinglabError:
        return np.nan


def _of_numbers(numbers: Floats, reading: Reading) -> Floats:
    """One unit for the whole column, in which a few numbers for the year 9999 have no say."""
    sample = numbers[:: 1 + len(numbers) // 10_000]
    if len(sample := sample[sample > 1e7]) >= 100 and np.fmax.reduce(numbers) > (most := 4 * np.quantile(sample, 0.98)):
        numbers = np.where(numbers > most, np.nan, numbers)
    lowest, highest, clues = np.fmin.reduce(numbers), np.fmax.reduce(numbers), reading.clues
    may_be_dates = any(1900 * 10**digits < lowest <= highest < 2100 * 10**digits for digits in (4, 8, 10))
    if may_be_dates and clues.time.numbers != "since a start":
        distinct, codes = np.unique(numbers, return_inverse=True)
        dates = np.array(list(map(digits_seconds, distinct.tolist())))
        if np.array_equal(np.isnan(dates), np.isnan(distinct)):
            return dates[codes]
    # A date that lost its format is a number such as 45352.5. Whole ones may as well number the rows.
    if SPREADSHEET_DAYS[0] < lowest <= highest < SPREADSHEET_DAYS[1] and (
        clues.time.numbers == "spreadsheet days" or "date" in plain(reading.columns["time"]) or (numbers % 1 > 0).any()
    ):
        clues.time, first = replace(clues.time, numbers="spreadsheet days"), spelled(of_spreadsheet_days(lowest))
        reading.warn(f"Read the times as a spreadsheet's days, so that {lowest:.10g} is {first}.")
        return np.asarray(of_spreadsheet_days(numbers))
    if lowest < 21_000_000 and highest < 400_000_000:  # some would pass for dates such as 20240213, or for years
        clues.time = replace(clues.time, numbers="since a start")
    unit = units_per_second(max(highest, -lowest))
    return numbers if unit == 1 else numbers / unit


def _by_pattern(spellings: list[str], pattern: str) -> Floats:
    import pandas as pd  # slow to import, but several times as fast as `strptime`

    # To pandas, these two words are times in any format.
    cleaned = ["" if text in ("now", "today") else with_offset(text, pattern) for text in spellings]
    try:
        dates = pd.to_datetime(cleaned, format=pattern.replace("%Z", "%z"), utc=True, errors="coerce")
    except (ValueError, re.error):
        raise BadSpelling(0, f"cannot be read with {pattern!r}. {_ADVICE}") from None
    # Pandas 2 parses to nanoseconds, which have more digits than a float holds.
    return _complete([np.where(dates.isna(), np.nan, dates.as_unit("us").asi8 / 1e6)], spellings)[0]


def _of_dates(spellings: list[str], reading: Reading) -> Floats:
    example, clues = next(filter(None, spellings)), reading.clues
    if not YEAR_LAST.match(example):
        return _complete([np.array(list(map(date_seconds, spellings)))], spellings)[0]
    # Other spellings among these are the mark of a spreadsheet that swapped some days and months.
    found = list(map(YEAR_LAST.match, spellings))
    days, codes = np.unique([one[0] if one else "" for one in found], return_inverse=True)
    clocks = np.array([date_seconds(f"1970-01-01{one.string[one.end() :]}") if one else np.nan for one in found])
    attempts = {
        order: np.array([date_seconds(day, order) for day in days.tolist()])[codes] + clocks for order in (True, False)
    }
    orders = [order for order, seconds in attempts.items() if np.array_equal(np.isnan(seconds), np.isnan(clocks))]
    orders = [clues.time.day_first] if clues.time.day_first in orders else orders or [True, False]
    first, *others = _complete([attempts[order] for order in orders], spellings)
    for other in others:
        if (differs := np.abs(other - first) > 0).any():
            choices = " or ".join(advice("--date-format", pattern) for pattern in _patterns(example))
            raise BadSpelling(int(differs.argmax()), f"is ambiguous: day or month first? Give {choices}")
    clues.time = replace(clues.time, day_first=None if others else orders[0])
    return first


def _complete(attempts: list[Floats], spellings: list[str]) -> list[Floats]:
    """The attempts that read every spelling."""
    filled = np.array(list(map(bool, spellings)))
    failures = [np.isnan(seconds) & filled for seconds in attempts]
    if complete := [seconds for seconds, failed in zip(attempts, failures, strict=True) if not failed.any()]:
        return complete
    index = int(min(failures, key=np.count_nonzero).argmax())
    zone = re.search(r":\d\d(?: [AP]M)? ([A-Z]{3,5}|\w+/\w+)\b", spellings[index])
    if zone and zone[1] not in ZONES:
        raise BadSpelling(index, f"has the zone {zone[1]}, whose offset is not known. Write offsets, such as +01:00")
    raise BadSpelling(index, f"is no known date. {_ADVICE}")


def _patterns(example: str) -> list[str]:
    """For --date-format, with the day first and with the month first."""
    day = YEAR_LAST.match(example)
    assert day
    clock, hour = example[day.end() :], "%I" if re.search("(?i)[ap]m", example) else "%H"
    for found, code in (
        (r"(?<=\d)( ?)([-+][\d:]+|Z)$", r"\1%z"),
        (r"[A-Z]{3,5}$", "%Z"),
        (r"\d+:\d\d:\d\d", f"{hour}:%M:%S"),
        (r"\d+:\d\d", f"{hour}:%M"),
        (r"\.\d+", ".%f"),
        (r"(?i)(?<!%)[ap]m", "%p"),
    ):
        clock = re.sub(found, code, clock)
    year = "%Y" if len(day[2]) == 4 else "%y"
    return [day[1].join(order) + clock for order in (("%d", "%m", year), ("%m", "%d", year))]


def _rows_with_times(times: Floats, keep: Bools, places: Places, reading: Reading) -> Bools:
    """Programs write the year 1 or 9999 for a time that was never set. Such times are made empty."""
    if not _EARLIEST < times.min() <= times.max() < _LATEST:
        times[(times <= _EARLIEST) | (times >= _LATEST)] = np.nan
    if (coarser := _in_a_coarser_unit(times)) is not None:
        raise NoTimes(f"{places.of_first(coarser & keep)}: the time has fewer digits than others. Are units mixed?")
    if not (count := int(np.count_nonzero(lacking := np.isnan(times) & keep))):
        return keep
    if count > np.count_nonzero(keep) / 2:
        raise NoTimes(f"{places.of_first(lacking)}: the time is empty or was never set, as in {count:,} rows.")
    reading.timeless, roles = count, reading.clues.roles
    reading.warn(
        f"Left out {count:,} row(s) whose time is empty or was never set, first {places.of_first(lacking)}."
        + (f" To keep them and use no times, give {roles.without('time')}." if roles else "")
    )
    return keep & ~lacking


def _in_a_coarser_unit(seconds: Floats) -> Bools | None:
    """Marks the times that a wrong unit put early in 1970, if all others are from after 1982."""
    if not np.fmin.reduce(seconds) < 4e6 < 4e8 < np.fmax.reduce(seconds) or ((seconds >= 4e6) & (seconds <= 4e8)).any():
        return None
    # A whole number that small is rather a placeholder: a division would have left a fraction.
    coarser = (seconds < 4e6) & ((seconds > 4e5) | ((seconds > 0.01) & (seconds % 1 > 0)))
    return coarser if coarser.any() else None


def _point_out_zeros(times: Floats, places: Places, reading: Reading) -> None:
    first, last = np.fmin.reduce(times), np.fmax.reduce(times)
    is_zero = spelled(first + 43_200)[:10] in _ZEROS  # in any zone
    if is_zero and np.fmin.reduce(times, where=times > first, initial=last) > first + 15 * _YEAR:
        reading.warn(
            f"{places.of_first(times == first)}: the time is {spelled(first)}, long before all others. If it was "
            f"never set, mend the {np.count_nonzero(times == first):,} such row(s): they count as the oldest."
        )

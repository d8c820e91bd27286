"""Times, from seconds, milliseconds or dates."""

import re
import warnings
from typing import Any

import numpy as np

from ratinglab.data.ratings import Bools, Floats
from ratinglab.data.readers.numbers import BadSpelling
from ratinglab.errors import advice

_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d{8}$|\d.*[a-z]{3}.*\d\d|[a-z]{3}.*\d.*\d\d", re.IGNORECASE)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SURELY_A_TIME = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d)([ T,].*)?"
    rf"|([a-z]+,? )?(\d\d?[ -]{_MONTH}|{_MONTH}\.? \d\d?)[ ,-]+\d\d.*"
    r"|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d|1\d{9}(\d{3}){0,3}(\.\d+)?|1\.\d+e\+0?9",
    re.IGNORECASE,
)
_NUMBER_OR_EMPTY = re.compile(r"(-?\d{1,20}([.,]\d+)?(e\+?[01]?\d)?)?", re.IGNORECASE)
_DATE_WORD = re.compile(
    rf"{_MONTH}|(mon|tue|wed|thu|fri|sat|sun)[a-z]*|[ap]m?|m|st|nd|rd|th|at|of|on|t|z|utc|gmt", re.IGNORECASE
)
_HAS_YEAR = re.compile(
    rf"(?<![\d:.+])(?<!:\d\d-)(?<! -)\d{{4}}(?!\d)|\d[ /-]?{_MONTH}[ /-]?\d\d(?![\d:])|\d,? \d\d(?![\d:])",
    re.IGNORECASE,
)
_NAME_AFTER_OFFSET = re.compile(r"(?<=[-+]\d{4}) \([^()]*\)$")  # as in JavaScript's GMT+0900 (JST)
_ZONE_BEFORE_OFFSET = re.compile(r"(GMT|UTC|Z)\s*(?=[-+]\d)", re.IGNORECASE)
_YEAR_LAST = re.compile(
    r"\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?P<year>\d\d|\d{4})"
    r"((?P<gap>,? )\d\d?:\d\d(?P<seconds>:\d\d)?(?P<half>\s?[ap]m)?)?",
    re.IGNORECASE,
)
_WEB_SERVER = re.compile(r"\d\d/[A-Z][a-z]{2}/\d{4}:[\d:]{8} [-+]\d{4}")
_DATES_AS_NUMBERS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by their digits
_ADVICE = "Give its format with --date-format, in which %d is the day, %m the month and %Y the year"


def look_like_times(cells: list[str], surely: bool = False) -> bool:
    """Most cells are dates, or numbers that would be seconds after 1973. With `surely`, ids and titles seldom pass."""

    def plausible(cell: str) -> bool:
        if surely:
            return bool(_SURELY_A_TIME.fullmatch(cell))
        return bool(_DATE.match(cell) or re.fullmatch(r"\d{9,19}([.,]\d+)?|\d\.\d+e\+?(0?[89]|1\d)", cell.lower()))

    return sum(map(plausible, cells)) > len(cells) / 2


def in_seconds(numbers: Floats) -> Floats:
    """One unit for the whole column. No rating is from after the year 5000, so larger numbers are finer units."""
    lowest, highest = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    for digits, pattern in _DATES_AS_NUMBERS.items():
        year = 10 ** (digits - 4)
        if 1900 * year < lowest <= highest < 2100 * year and (dates := _as_dates(numbers, pattern)) is not None:
            return dates
    unit = next((unit for unit in (1, 1e3, 1e6) if max(highest, -lowest) <= 1e11 * unit), 1e9)
    return numbers if unit == 1 else numbers / unit


def in_a_coarser_unit(seconds: Floats) -> Bools | None:
    """Marks the times that a wrong unit put early in 1970, if all others are from after 1982."""
    if not np.fmin.reduce(seconds) < 4e6 < 4e8 < np.fmax.reduce(seconds) or ((seconds >= 4e6) & (seconds <= 4e8)).any():
        return None
    # A whole number that small is rather a placeholder: a division would have left a fraction.
    coarser = (seconds < 4e6) & ((seconds > 4e5) | ((seconds > 0.01) & (seconds % 1 > 0)))
    return coarser if coarser.any() else None


def _as_dates(numbers: Floats, pattern: str) -> Floats | None:
    """None unless every number is a date such as 20240213."""
    import pandas as pd

    distinct, codes = np.unique(numbers, return_inverse=True)
    filled = ~np.isnan(distinct)
    if (distinct[filled] % 1).any():
        return None
    dates = pd.to_datetime(distinct[filled].astype(np.int64).astype(str), format=pattern, errors="coerce")
    distinct[filled] = (dates - pd.Timestamp(0)).total_seconds()
    return None if dates.hasnans else distinct[codes]


def parse_times(spellings: list[str], date_format: str | None) -> Floats:
    """Seconds since 1970 for each spelling, or NaN for an empty one. A date with no zone counts as UTC."""
    if not date_format:
        if all(map(_NUMBER_OR_EMPTY.fullmatch, spellings)):
            return in_seconds(np.array([float(spelling.replace(",", ".") or "nan") for spelling in spellings]))
        spellings = [spelling.removesuffix(" UTC") for spelling in spellings]
    if any(spelling.endswith(")") for spelling in spellings) and ")" not in (date_format or ""):
        spellings = [_NAME_AFTER_OFFSET.sub("", spelling) for spelling in spellings]
    import pandas as pd  # slow to import, and numeric times do not need it

    def attempt(pattern: str) -> Any:
        safe = [_if_safe(spelling) for spelling in spellings] if pattern == "mixed" else spellings
        try:
            dates = pd.to_datetime(safe, format=pattern, utc=True, errors="coerce")
        except (ValueError, re.error):
            raise BadSpelling(0, f"cannot be read with {pattern!r}. {_ADVICE}") from None
        # Pandas 2 parses to nanoseconds, which have more digits than a float holds.
        return np.where(dates.isna() | is_the_present, np.nan, dates.as_unit("us").asi8 / 1e6)

    filled = np.array(list(map(bool, spellings)))
    is_the_present = np.array([spelling in ("now", "today") for spelling in spellings])  # to pandas, in any format
    patterns = [date_format or "ISO8601"]
    attempts = [attempt(patterns[0])]
    if not date_format and np.isnan(attempts[0][filled]).any():
        patterns += _likely_formats(spellings[int(filled.argmax())])
        attempts += map(attempt, patterns[1:])
    failures = [np.isnan(seconds) & filled for seconds in attempts]
    complete = [seconds for seconds, failed in zip(attempts, failures, strict=True) if not failed.any()]
    if not complete:
        raise BadSpelling(int(min(failures, key=np.count_nonzero).argmax()), f"is no known date. {_ADVICE}")
    for other in complete[1:]:
        if (differs := (other != complete[0]) & filled).any():
            choices = " or ".join(advice("--date-format", pattern) for pattern in patterns[1:])
            raise BadSpelling(int(differs.argmax()), f"is ambiguous: day or month first? Give {choices}")
    return complete[0]


def _if_safe(spelling: str) -> str:
    """The free parser turns GMT+9 into GMT-9, passes over EST, and makes up a year or an order of day and month."""
    spelling = _ZONE_BEFORE_OFFSET.sub(" ", spelling)  # a bare offset is read rightly
    is_whole = re.search(_MONTH, spelling, re.IGNORECASE) and _HAS_YEAR.search(spelling)
    return spelling if is_whole and all(map(_DATE_WORD.fullmatch, re.findall(r"[^\W\d]+", spelling))) else ""


def _likely_formats(example: str) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    if _WEB_SERVER.fullmatch(example):
        return ["%d/%b/%Y:%H:%M:%S %z"]
    if re.search("[a-z]{3}", example, re.IGNORECASE) and not re.match(r"\d+[-/.]\d+[-/.]", example):
        return ["mixed"]  # a named month leaves no doubt
    if found := _YEAR_LAST.fullmatch(example):  # pandas guesses neither a short year nor most hours with AM or PM
        year, hour = "%Y" if len(found["year"]) == 4 else "%y", "%I" if found["half"] else "%H"
        clock = f"{found['gap']}{hour}:%M{':%S' if found['seconds'] else ''}" if found["gap"] else ""
        half = re.sub("(?i)[ap]m", "%p", found["half"] or "")
        return [found["mark"].join(order) + clock + half for order in (("%d", "%m", year), ("%m", "%d", year))]
    with warnings.catch_warnings(action="ignore"):
        guesses = {guess_datetime_format(example, dayfirst=day_first) for day_first in (False, True)}
    return sorted(guess for guess in guesses if guess and not re.match(r"%Y.%d", guess))

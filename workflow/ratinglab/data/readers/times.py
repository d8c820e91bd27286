"""Times, from seconds, milliseconds or dates."""

import re
import warnings
from typing import Any

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.data.readers.numbers import BadSpelling

_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d{8}$|\d.*[a-z]{3}.*\d\d|[a-z]{3}.*\d.*\d\d", re.IGNORECASE)
_ADVICE = "Give its format with --date-format, such as %d/%m/%Y"


def look_like_times(cells: list[str]) -> bool:
    """Most cells are dates, or numbers that would be seconds after 1973."""

    def plausible(cell: str) -> bool:
        return bool(_DATE.match(cell) or re.fullmatch(r"\d{9,19}([.,]\d+)?|\d\.\d+e\+?(0?[89]|1\d)", cell.lower()))

    return sum(map(plausible, cells)) > len(cells) / 2


def in_seconds(numbers: Floats) -> Floats:
    """No rating is from after the year 5000, so larger numbers are milli-, micro- or nanoseconds."""
    for _ in range(3):
        if (numbers > 1e11).any():
            numbers = np.where(numbers > 1e11, numbers / 1000, numbers)
    return numbers


def parse_times(spellings: list[str], date_format: str | None) -> Floats:
    """Seconds since 1970 for each spelling, or NaN for an empty one. A date with no zone counts as UTC."""
    if not date_format and all(re.fullmatch(r"(\d+([.,]\d+)?)?", spelling) for spelling in spellings):
        return in_seconds(np.array([float(spelling.replace(",", ".") or "nan") for spelling in spellings]))
    import pandas as pd  # slow to import, and numeric times do not need it

    def attempt(pattern: str) -> Any:
        try:
            dates = pd.to_datetime(spellings, format=pattern, utc=True, errors="coerce")
        except (ValueError, re.error):
            raise BadSpelling(0, f"cannot be read with {pattern!r}. {_ADVICE}") from None
        return np.array((dates - pd.Timestamp(0, tz="UTC")).total_seconds())

    filled = np.array(list(map(bool, spellings)))
    attempts = [attempt(date_format or "ISO8601")]
    if not date_format and np.isnan(attempts[0][filled]).any():
        attempts += map(attempt, _likely_formats(spellings[int(filled.argmax())]))
    failures = [np.isnan(seconds) & filled for seconds in attempts]
    complete = [seconds for seconds, failed in zip(attempts, failures, strict=True) if not failed.any()]
    if not complete:
        raise BadSpelling(int(min(failures, key=np.count_nonzero).argmax()), f"is no known date. {_ADVICE}")
    for other in complete[1:]:
        if (differs := (other != complete[0]) & filled).any():
            raise BadSpelling(int(differs.argmax()), f"is ambiguous: day or month first? {_ADVICE}")
    return complete[0]


def _likely_formats(example: str) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    if re.search("[a-z]{3}", example, re.IGNORECASE) and not re.match(r"\d+[-/.]\d+[-/.]", example):
        return ["mixed"]  # a named month leaves no doubt
    short_year = re.fullmatch(r"\d\d?([-/.])\d\d?\1\d\d( \d\d?:\d\d)?", example)
    if short_year:
        clock = " %H:%M" if short_year[2] else ""
        return [short_year[1].join(order) + clock for order in (("%d", "%m", "%y"), ("%m", "%d", "%y"))]
    with warnings.catch_warnings(action="ignore"):
        guesses = {guess_datetime_format(example, dayfirst=day_first) for day_first in (False, True)}
    return sorted(guess for guess in guesses if guess and not re.match(r"%Y.%d", guess))

"""A time as a caller gives it, in seconds since 1970."""

from contextlib import suppress
from datetime import date, datetime
from math import isfinite
from typing import Any

import numpy as np

from ratinglab.data.durations import seconds_of
from ratinglab.errors import RatinglabError

LATEST = 1e11  # a larger number is in milliseconds, or a finer unit, as it is in a file


def is_empty(value: Any) -> bool:
    """None, "", NaN, NaT or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value or value == "")


def seconds(given: Any, date_format: str | None = None) -> float:
    """From a number, a datetime, a date or ISO text. A time with no zone is UTC."""
    moment = given.astype("datetime64[us]").item() if isinstance(given, np.datetime64) else given
    if isinstance(moment, str):
        moment = _parsed(moment.strip(), date_format)
    if isinstance(moment, date):
        return seconds_of(moment if isinstance(moment, datetime) else datetime(moment.year, moment.month, moment.day))
    with suppress(TypeError, ValueError, OverflowError):
        if isfinite(number := float(moment)):
            return number / next((unit for unit in (1, 1e3, 1e6) if abs(number) <= LATEST * unit), 1e9)
    raise RatinglabError(
        f"{given!r:.80} is no time. Give seconds since 1970, a datetime, or ISO text such as 2024-02-13T09:30:00."
    )


def _parsed(text: str, date_format: str | None) -> datetime | str:
    if date_format:
        with suppress(ValueError):
            return datetime.strptime(text, date_format)
    if len(text) == 8 or not text.replace(".", "").isdecimal():  # 20240213 is a date
        with suppress(ValueError):
            return datetime.fromisoformat(text.removesuffix(" UTC"))
    return text

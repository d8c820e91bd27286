"""Lengths of time, which are kept in days, and moments, which are kept in seconds since 1970."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

DAY = 86_400.0  # seconds
_UNITS = {"s": 1 / DAY, "min": 60 / DAY, "h": 1 / 24, "d": 1.0, "w": 7.0}
_SPELLED_OUT = {"sec": "s", "second": "s", "minute": "min", "hour": "h", "day": "d", "week": "w", "": "d"}


def _days(given: Any) -> Any:
    if isinstance(given, timedelta):
        return given.total_seconds() / DAY
    if not isinstance(given, str):
        return given
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*", given.lower())
    unit = found and (found[2] if found[2] in _UNITS else _SPELLED_OUT.get(found[2].removesuffix("s")))
    if not found or not unit:
        raise ValueError(f"{given!r} is no length of time. Give one such as 30min, 12h, 28d or 2w")
    return float(found[1]) * _UNITS[unit]


Days = Annotated[float, BeforeValidator(_days), Field(gt=0)]


def seconds_of(moment: datetime) -> float:
    """A time with no zone is UTC."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def in_words(days: float) -> str:
    size, unit = next(
        ((days * each, unit) for each, unit in ((1, "day"), (24, "hour"), (1440, "minute")) if days * each >= 1),
        (days * DAY, "second"),
    )
    number = f"{size:,.0f}" if size >= 10 else f"{size:.2g}"
    return f"{number} {unit}{'' if number == '1' else 's'}"


def as_option(days: float) -> str:
    """Rounded down to a whole unit, as a message suggests it."""
    unit = next((unit for unit in ("d", "h", "min") if days >= _UNITS[unit]), "s")
    return f"{max(int(days / _UNITS[unit]), 1)}{unit}"


def spell_moment(seconds: float, with_clock: bool = False) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return moment.isoformat(timespec="seconds") if with_clock else moment.date().isoformat()

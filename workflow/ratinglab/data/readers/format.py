"""The format that the reader finds, and how one field is parsed with it.

Serving parses events with this module, so it imports neither pandas nor Arrow.
"""

import math
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from ratinglab.data.durations import DAY, seconds_of
from ratinglab.data.ratings import Bools
from ratinglab.errors import RatinglabError

Cell = str | float  # a typed column's numbers stay numbers. An empty cell is ""

NUMBER = re.compile(r"[-+−]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#NV")
_MISSING = {"na", "n/a", "nan", "<na>", "null", "none", "nil", "\\n", "-", "--", "?", ".", "unrated", "not rated"}
MOST_SECONDS = 1e11  # the year 5000. A larger number is in milliseconds, or a finer unit
LARGEST_VALUE = 1e15  # of an amount or a rating. Squares of larger ones overflow a model's floats
SPREADSHEET_DAYS = (30_000, 55_000)  # from 1982 to 2050
WHOLE_ID = r"^(0|-?[1-9]\d*)\.0+$"
YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)(?!\d)")

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d+)?") for mark in ".,"}
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([ \xa0\u202f'’]\d{3})+([.,]\d+)?")
_ACCOUNTS_NEGATIVE = re.compile(r"\((\d[\d.,\s]*)\)|(\d[\d.,\s]*)-")
_TRUTHS: dict[str, float] = {"true": 1, "false": 0}

_EPOCH = datetime(1970, 1, 1)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*"
_FILLERS = re.compile(r"(?<![a-z])((mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|at|of|on|t)(?![a-z])")
_CLOCK = re.compile(
    r"(?<!\d)(\d\d?)(?::(\d\d)(?::(\d\d(?:[.,]\d+)?))?|(?= ?[ap]m\b))\s*(?:([ap])\.?m\b\.?)?"
    r"\s*([a-z]{1,5}(?![a-z]))?\s*(?:([-+])(\d\d?):?(\d\d)?(?!\d))?(?: \([^()]*\)$)?"
)
# Hours ahead of UTC. Names that stand for several zones, such as CST, IST and BST, are left out.
ZONES = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_ZONE = re.compile(rf"\b({'|'.join(ZONES)})\b")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d{8}$|\d.*[a-z]{3}.*\d\d|[a-z]{3}.*\d.*\d\d", re.IGNORECASE)
_SURELY_A_TIME = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d)([ T,].*)?"
    rf"|([a-z]+,? )?(\d\d?[ -]{_MONTH}|{_MONTH}\.? \d\d?)[ ,-]+\d\d.*"
    r"|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d|1\d{9}(\d{3}){0,3}(\.\d+)?|1\.\d+e\+0?9",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TimeFormat:
    """What a time cannot say by itself. One with no zone is UTC."""

    pattern: str | None = None  # as --date-format gave it
    day_first: bool | None = None  # in dates such as 01/02/2024
    numbers: Literal["since 1970", "since a start", "spreadsheet days"] = "since 1970"

    def seconds(self, given: Any) -> float:
        """Since 1970, from a number, a date or text."""
        if type(given) is datetime:
            return seconds_of(given)
        moment = given.astype("datetime64[us]").item() if isinstance(given, np.datetime64) else given
        if type(moment) in (int, float) and abs(moment) < 1e20 and not self._has_pattern_of_digits():
            return self._of_number(moment)
        if isinstance(moment, date):
            return seconds_of(moment if isinstance(moment, datetime) else datetime(*moment.timetuple()[:3]))
        text = as_text(moment).strip()
        if self.pattern:
            with suppress(ValueError, re.error):
                parsed = datetime.strptime(with_offset(text, self.pattern), self.pattern.replace("%Z", "%z"))
                if 1900 < parsed.year < 2100 or not text.isdecimal():
                    return seconds_of(parsed)
        if ":" not in text and _PLAIN_NUMBER.fullmatch(text) and math.isfinite(float(text)):
            return self._of_number(float(text))
        if not math.isnan(seconds := date_seconds(text, self.day_first)):
            return seconds
        orders = (True, False) if self.day_first is None else ()
        found = {seconds for order in orders if not math.isnan(seconds := date_seconds(text, order))}
        if len(found) == 1:
            return found.pop()
        problem = "is ambiguous: day or month first?" if found else "is no time."
        raise RatinglabError(
            f"{given!r:.80} {problem} Give seconds since 1970, a datetime, ISO text such as 2024-02-13T09:30:00, "
            "or a time as the training data spelled it."
        )

    def unlike_seconds(self) -> tuple[float, float]:
        """Any other number up to `MOST_SECONDS` is seconds as it stands."""
        if self._has_pattern_of_digits():
            return -math.inf, math.inf
        return SPREADSHEET_DAYS[0] if self.numbers == "spreadsheet days" else 19e6, 21e6

    def _has_pattern_of_digits(self) -> bool:
        return bool(self.pattern and self.pattern.replace("%", "").isalpha())

    def _of_number(self, number: float) -> float:
        if self.numbers == "spreadsheet days" and SPREADSHEET_DAYS[0] < number < SPREADSHEET_DAYS[1]:
            return float(of_spreadsheet_days(number))
        if (
            number > 19_000_000
            and self.numbers != "since a start"
            and not math.isnan(seconds := digits_seconds(number))
        ):
            return seconds
        return number / units_per_second(abs(number))


@dataclass(frozen=True)
class Format:
    """How one table spelled its events. Later files and served histories are parsed the same way."""

    columns: dict[str, str] = field(default_factory=dict)  # each role's column
    ignored: list[str] = field(default_factory=list)  # the columns that had no role
    time: TimeFormat = TimeFormat()
    decimal: Literal[".", ","] = "."
    values: dict[str, float] = field(default_factory=dict)  # the numbers for words or for kinds of event
    unrated: list[str] = field(default_factory=list)

    @classmethod
    def found_in(cls, readings: list[dict[str, Any]]) -> "Format":
        """Of the main file, from the accounts of how a dataset was read."""
        return cls.restored(readings[0].get("fields", {}) if readings else {})

    @classmethod
    def restored(cls, plain: dict[str, Any]) -> "Format":
        return replace(cls(**plain), time=TimeFormat(**plain.get("time", {})))

    def number(self, given: Any) -> float | None:
        """None for a code that means unrated."""
        cell = given if type(given) in (int, float) else as_text(given).strip()
        if self.is_unrated(cell):
            return None
        words = {} if "event" in self.columns else self.values
        numbers = [words.get(spelling.casefold()) for spelling in (str(given), as_text(cell))]
        numbers += [as_number(signed(cell), mark) for mark in (self.decimal, ".")]
        if (number := next((one for one in numbers if one is not None), None)) is None:
            others = f", nor one of {', '.join(words)}" if words else ""
            raise RatinglabError(f"{given!r:.80} is not a finite number{others}.")
        return number + 0.0

    def is_unrated(self, cell: Cell) -> bool:
        return bool(self.unrated and among([cell], self.unrated, None)[0])


def is_empty(value: Any) -> bool:
    """None, "", NaN, NaT or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value or value == "")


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
    if getattr(value, "ndim", 0) == 0 and is_empty(value):
        return ""
    is_whole = isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53
    if is_whole or isinstance(value, bool | np.bool_):
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)


def plain_id(text: str) -> str:
    """35.0 is 35, as pandas saves whole numbers beside a gap."""
    return re.sub(WHOLE_ID, r"\1", text) if ".0" in text else text


def looks_missing(cell: str) -> bool:
    """A common spelling of "no value". It shapes advice, and never drops a row."""
    return cell.casefold() in _MISSING or cell in SPREADSHEET_ERRORS


def is_word(cell: str) -> bool:
    return bool(cell) and not NUMBER.fullmatch(cell) and not looks_missing(cell)


def as_number(cell: Cell, decimal: str | None) -> float | None:
    if not isinstance(cell, str):
        return float(cell) if abs(cell) <= sys.float_info.max else None
    text = cell.replace("−", "-")
    if _SPACED.fullmatch(text):
        text = re.sub(r"[\s'’]", "", text)
    if decimal:
        grouping = "," if decimal == "." else "."
        if grouping in text and not is_grouped(text, grouping):
            return None
        text = text.replace(grouping, "")
    text = text.replace(",", ".")
    return float(text) if _PLAIN_NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def is_grouped(text: str, mark: str) -> bool:
    """The mark could stand between thousands."""
    return bool(_GROUPED[mark].fullmatch(text))


def signed(cell: Cell) -> Cell:
    """Accounts write a negative number as (2) or 2-."""
    negative = _ACCOUNTS_NEGATIVE.fullmatch(cell) if isinstance(cell, str) else None
    return f"-{negative[1] or negative[2]}" if negative else cell


def among(cells: Sequence[Cell], chosen: list[str], decimal: str | None) -> Bools:
    """Marks the cells that are one of `chosen`: in any case, and 99.0 as well as 99."""
    if not chosen:
        return np.zeros(len(cells), dtype=np.bool_)

    def meaning(cell: Cell, mark: str | None) -> Decimal | Cell:
        if not isinstance(cell, str):
            return cell if math.isfinite(cell) else str(cell)
        if cell.isascii() and cell.isdigit() and len(cell) > 15:  # a float would merge long ids
            return Decimal(cell)
        number = as_number(cell, mark)
        return _TRUTHS.get(cell.casefold(), cell.casefold()) if number is None else number

    meanings = {meaning(text, mark) for text in chosen for mark in (decimal, None)}
    return np.array([meaning(cell, decimal) in meanings for cell in cells], dtype=np.bool_)


def is_surely_a_time(cell: str) -> bool:
    """Ids and titles seldom pass."""
    return bool(_SURELY_A_TIME.fullmatch(cell))


def look_like_times(cells: list[str], surely: bool = False) -> bool:
    """Most cells are dates, or numbers that would be seconds after 1973."""

    def plausible(cell: str) -> bool:
        if surely:
            return is_surely_a_time(cell)
        return bool(_DATE.match(cell) or re.fullmatch(r"\d{9,19}([.,]\d+)?|\d\.\d+e\+?(0?[89]|1\d)", cell.lower()))

    return sum(map(plausible, cells)) > len(cells) / 2


def units_per_second(largest: float) -> float:
    return next((unit for unit in (1, 1e3, 1e6) if largest <= MOST_SECONDS * unit), 1e9)


def of_spreadsheet_days(days: Any) -> Any:
    return np.round((days - 25_569) * DAY, 3)


def digits_seconds(number: float) -> float:
    """Of a date that is written as a number, such as 20240213 or 20240213093000. NaN for any other."""
    digits = f"{number:.0f}"
    if number % 1 or len(digits) not in (8, 12, 14) or digits[:2] not in ("19", "20"):
        return math.nan
    try:
        return (datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}") - _EPOCH).total_seconds()
    except ValueError:
        return math.nan


def with_offset(text: str, pattern: str) -> str:
    """For a pattern with %Z, since `strptime` reads a zone's name and then forgets it."""
    if ")" not in pattern:
        text = text.partition(" (")[0] if text.endswith(")") else text  # as in JavaScript's GMT+0900 (JST)
    return _ZONE.sub(lambda zone: f"{ZONES[zone[0]]:+03}00", text) if "%Z" in pattern else text


def date_seconds(text: str, day_first: bool | None = None) -> float:
    """Of a date with perhaps a clock and a zone. NaN unless it is whole: nothing is made up or passed over."""
    try:
        # To `fromisoformat`, the clock 10.30 has a fraction of a second, and a long number may be a date.
        if ":" in text or "T" in text or not ("." in text or (text.isdecimal() and len(text) != 8)):
            moment = datetime.fromisoformat(text.removesuffix(" UTC"))
            return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()
    except ValueError:
        pass
    text = text.lower()
    if not (clock := _CLOCK.search(text)):
        return _day_seconds(text, day_first)
    return round(
        _day_seconds(f"{text[: clock.start()]} {text[clock.end() :]}", day_first) + _of_clock(clock.groups()), 6
    )


@lru_cache(maxsize=4096)
def _day_seconds(text: str, day_first: bool | None) -> float:
    text = _FILLERS.sub(" ", text)
    numbers, words = re.findall(r"\d+", text), re.findall(r"[^\W\d]+", text)
    if len(words) == 1 and re.fullmatch(_MONTH, words[0]) and (len(numbers) == 2 or list(map(len, numbers)) == [4]):
        year, day = [*numbers, "1"][:2] if len(numbers[0]) == 4 else reversed(numbers)
        month = str(_MONTHS.index(words[0][:3]) + 1)
    elif not words and len(numbers) in (2, 3) and len(numbers[0]) == 4:
        year, month, day = [*numbers, "1"][:3]
    elif not words and len(numbers) == 3 and day_first is not None:
        day, month, year = numbers if day_first else (numbers[1], numbers[0], numbers[2])
    else:
        return math.nan
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    with suppress(ValueError, OverflowError):
        if len(year) in (2, 4):
            return (datetime(century + int(year), int(month), int(day)) - _EPOCH).total_seconds()
    return math.nan


@lru_cache(maxsize=2**17)
def _of_clock(parts: tuple[str, ...]) -> float:
    """Seconds since midnight in UTC."""
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = parts
    hours, minutes, seconds = int(hour), int(minute or 0), float((second or "0").replace(",", "."))
    if hours > (12 if half else 23) or minutes > 59 or seconds >= 61:
        return math.nan
    if half:
        hours = hours % 12 + 12 * (half == "p")
    if sign:
        ahead = (int(zone_hours) + int(zone_minutes or 0) / 60) * (1 if sign == "+" else -1)
    else:
        ahead = ZONES.get((zone or "Z").upper(), math.nan)
    return (hours - ahead) * 3600 + minutes * 60 + seconds

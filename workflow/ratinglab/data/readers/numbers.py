"""Ratings and counts, from the ways in which people spell them."""

import math
import re

import numpy as np

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Floats

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d+)?") for mark in ".,"}


class BadSpelling(Exception):
    """One of a column's distinct spellings cannot be used. The caller knows where it first occurs."""

    def __init__(self, index: int, reason: str) -> None:
        self.index, self.reason = index, reason


def parse_values(spellings: list[str], options: ReadOptions, counts: bool) -> Floats:
    """The number for each spelling, or NaN for an empty one."""
    if options.decimal is None:
        _refuse_ambiguous_marks(spellings, counts)
    values = np.full(len(spellings), np.nan)
    for index, spelling in enumerate(spellings):
        if not spelling:
            continue
        value = options.values.get(spelling.casefold())
        value = _number(spelling, options.decimal) if value is None else value
        if value is None:
            raise BadSpelling(index, "is not a finite number. Words need a map, as in `--values up=1,down=0`")
        if options.scale and not options.scale[0] <= value <= options.scale[1]:
            raise BadSpelling(index, "is outside the scale, {:g} to {:g}".format(*options.scale))
        if counts and value < 0:
            raise BadSpelling(index, "is negative, which a count cannot be")
        values[index] = value + 0.0  # turns -0 into 0
    return values


def _number(spelling: str, decimal: str | None) -> float | None:
    text = spelling.replace("−", "-")
    if decimal:
        grouping = "," if decimal == "." else "."
        if grouping in text and not _GROUPED[grouping].fullmatch(text):
            return None
        text = text.replace(grouping, "")
    text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def _refuse_ambiguous_marks(spellings: list[str], counts: bool) -> None:
    """1,234 may be a thousand or one and a bit, unless another value, such as 3,5, settles it."""
    for mark in ",." if counts else ",":
        marked = [k for k, spelling in enumerate(spellings) if mark in spelling]
        if marked and all(_GROUPED[mark].fullmatch(spellings[k]) for k in marked):
            raise BadSpelling(marked[0], "may have a thousands mark or a decimal mark. Give --decimal . or ,")

"""Ratings and counts, from the ways in which people spell them."""

import math
import re
from collections.abc import Callable
from decimal import Decimal

import numpy as np

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.data.readers.names import looks_missing
from ratinglab.errors import advice

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d+)?") for mark in ".,"}
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([ \xa0\u202f'’]\d{3})+([.,]\d+)?")
_ACCOUNTS_NEGATIVE = re.compile(r"\((\d[\d.,\s]*)\)|(\d[\d.,\s]*)-")
_MOST_WORDS = 12
_TRUTHS: dict[str, float] = {"true": 1, "false": 0}
_OPINIONS = dict.fromkeys(["up", "yes", "y", "true", "like", "liked", "positive"], 1) | dict.fromkeys(
    ["down", "no", "n", "false", "dislike", "disliked", "negative"], 0
)


class BadSpelling(Exception):
    """One of a column's distinct spellings cannot be used. The caller knows where it first occurs."""

    def __init__(self, index: int, reason: str) -> None:
        self.index, self.reason = index, reason


def parse_values(
    spellings: list[str],
    options: ReadOptions,
    counts: bool,
    tally: Callable[[], Ints],
    if_negative: str | None,
    maps_words: bool,
) -> Floats:
    """The number for each spelling, or NaN for one that is empty or unrated. `tally` counts each one's rows.

    `if_negative` is further advice for a negative number, or None if such numbers are allowed.
    `maps_words` says that `values` is for this column.
    """
    unrated = among(spellings, options.unrated, options.decimal)
    spellings = ["" if left_out else spelling for spelling, left_out in zip(spellings, unrated, strict=True)]
    if options.decimal is None:
        _refuse_ambiguous_marks(spellings, counts)
    values, words = np.full(len(spellings), np.nan), []
    for index, spelling in enumerate(spellings):
        value = options.values.get(spelling.casefold())
        value = as_number(spelling, options.decimal) if value is None else value
        if value is not None:
            values[index] = value + 0.0  # turns -0 into 0
        elif spelling:
            words.append(index)
    if words:
        commonest_first = [spellings[k] for k in np.array(words)[np.argsort(-tally()[words], kind="stable")]]
        remedy = _for_words(commonest_first, not np.isnan(values).all(), options, maps_words)
        raise BadSpelling(words[0], f"is not a finite number. {remedy}")
    low, high = options.scale or (-np.inf, np.inf)
    for bad, reason, more in (
        ((values < low) | (values > high), f"is outside the scale, {low:g} to {high:g}", ""),
        ((values < 0) & (if_negative is not None), "is negative, which a count cannot be", if_negative),
    ):
        if bad.any():
            remedy = leave_out([spellings[k] for k in np.flatnonzero(bad)])
            raise BadSpelling(int(bad.argmax()), f"{reason}. To leave out such rows, give {remedy}{more}")
    return values


def plain_amount(spelling: str) -> str:
    """Accounts write a negative number as (2) or 2-."""
    negative = _ACCOUNTS_NEGATIVE.fullmatch(spelling)
    return f"-{negative[1] or negative[2]}" if negative else spelling


def among(spellings: list[str], chosen: list[str], decimal: str | None) -> Bools:
    """Marks the spellings that are one of `chosen`: in any case, and 99.0 as well as 99."""
    if not chosen:
        return np.zeros(len(spellings), dtype=np.bool_)

    def meaning(text: str, mark: str | None) -> Decimal | float | str:
        if text.isascii() and text.isdigit() and len(text) > 15:  # a float would merge long ids
            return Decimal(text)
        number = as_number(text, mark)
        return _TRUTHS.get(text.casefold(), text.casefold()) if number is None else number

    meanings = {meaning(text, mark) for text in chosen for mark in (decimal, None)}
    return np.array([meaning(spelling, decimal) in meanings for spelling in spellings], dtype=np.bool_)


def leave_out(spellings: list[str], *more: str) -> str:
    return advice(*(word for spelling in spellings[:_MOST_WORDS] for word in ("--unrated", spelling)), *more)


def _for_words(words: list[str], has_numbers: bool, options: ReadOptions, maps_words: bool) -> str:
    if len(words) > _MOST_WORDS:
        return f"Its column holds {len(words):,} such words. If it is the wrong one, choose another with --columns"
    if missing := [word for word in words if looks_missing(word)]:
        return f"If it marks a row with no value, leave those out with {leave_out(missing)}"
    if not maps_words:
        return f"Mend such rows, or leave them out with {leave_out(words)}"
    folded = list(dict.fromkeys(word.casefold() for word in words))
    numbers: dict[str, object] = {word: f"{number:g}" for word, number in options.values.items()}
    numbers |= {word: _OPINIONS.get(word, "NUMBER") if not has_numbers else "NUMBER" for word in folded}
    as_map = advice("--values", ",".join(f"{word}={number}" for word, number in numbers.items()))
    if has_numbers:
        return f"Leave out such rows with {leave_out(words)}, or give a number to each word, as in {as_map}"
    return f"Words need a map, as in {as_map}"


def as_number(spelling: str, decimal: str | None) -> float | None:
    text = spelling.replace("−", "-")
    if _SPACED.fullmatch(text):
        text = re.sub(r"[\s'’]", "", text)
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
            other = "." if mark == "," else ","
            remedy = f"Give `--decimal {other}` if it marks thousands, or `--decimal {mark}` if it marks decimals"
            raise BadSpelling(marked[0], f"has a mark that could mean two things. {remedy}")

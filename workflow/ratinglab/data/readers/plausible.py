"""A wrong column, a typo or a code for "unrated" must not pass as ratings. Nothing is dropped on a guess."""

import re
from collections.abc import Callable

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Floats, Ints
from ratinglab.data.readers.coded import Coded
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.numbers import as_number, leave_out
from ratinglab.errors import RatinglabError, advice

_FEWEST_ROWS = 20  # fewer show no shape
_MOST_LEVELS = 21  # of a scale with steps, such as 0 to 10 by halves
_RARE = 0.02
_CODE = re.compile(r"-?9+[6-9]|-9|-1|255")


def refuse_doubtful_scale(dataset: Dataset) -> None:
    """For a study, whose like threshold comes from the scale: one stray value would spoil every result."""
    for reading in dataset.readings:
        if reading.get("scale_doubt"):
            raise RatinglabError(f"The scale is in doubt. {reading['scale_doubt']}")


def check_order(users: Coded, items: Coded, ratings: Coded, options: ReadOptions, reading: Reading) -> None:
    """Without a header the ratings are taken to be third, but they may be first or second."""
    if options.scale or options.signal or options.values or _is_scale(ratings):
        return
    numbers = [as_number(spelling, None) for spelling in ratings.spellings[:1000].to_pylist() if spelling]
    if any(number % 1 for number in numbers if number is not None):
        return
    for ids, order in ((items, ["user", "rating", "item"]), (users, ["rating", "user", "item"])):
        if _is_scale(ids) and len(ratings.spellings) > len(ids.spellings):
            pairs = users.codes.astype(np.int64) * len(items.spellings) + items.codes
            if len(np.unique(pairs)) < 0.9 * len(pairs):
                roles = ["-"] if reading.names[:1] == [""] else []
                roles += [*order, "time"] if "time" in reading.columns else order
                raise RatinglabError(
                    f"{reading.file}: {reading.columns['item' if ids is items else 'user']!r} looks like ratings, and "
                    f"{reading.columns['rating']!r} like ids. If so, give {advice('--columns', ','.join(roles))}."
                )


def check_guessed_item(items: Coded, reading: Reading) -> None:
    """A column that was taken only because its name ends in id may number the rows."""
    if len(items.spellings) == len(items.codes) >= _FEWEST_ROWS:
        reading.warn(
            f"Took {reading.columns['item']!r} as the item, but it differs in every row. If it is the row's own id, "
            "name the item's column with --columns."
        )


def _is_scale(column: Coded) -> bool:
    numbers = [as_number(spelling, None) for spelling in column.spellings[: _MOST_LEVELS + 2].to_pylist() if spelling]
    return len(numbers) <= _MOST_LEVELS and all(number is not None and abs(number) <= 10 for number in numbers)


def check_values(
    numbers: Floats, tally: Ints, place_of: Callable[[float], str], options: ReadOptions, reading: Reading
) -> None:
    """`tally` counts the rows that have each of `numbers`. A declared scale says that they are meant."""
    present = ~np.isnan(numbers) & (tally > 0)
    if options.scale or not present.any():
        return
    levels, codes = np.unique(numbers[present], return_inverse=True)
    totals = np.bincount(codes, tally[present]).astype(np.int64)
    if (
        totals[levels > 1e8].sum() > totals.sum() / 2
        and options.signal != "counts"
        and not reading.clues.amount_is_named
    ):
        raise _wrong_column("times", levels, reading)
    if reading.signal == "counts":
        if (levels == 0).any() and not options.values:
            _warn_of_zero_counts(levels, totals, reading)
        return
    too_high = levels[-1] > 100 and (levels[-1] > 1e4 or (levels == levels.round()).all())
    has_shape = totals.sum() >= _FEWEST_ROWS and not options.values
    low, high = _bulk(levels, totals) if has_shape else (0, len(levels))
    if too_high and levels[high - 1] > 100:
        raise _wrong_column("ids or counts", levels, reading)
    if high - low < len(levels):
        reading.scale_doubt = _name_strays(levels, totals, low, high, place_of)
        if too_high:
            raise RatinglabError(reading.scale_doubt)
        reading.warn(reading.scale_doubt)
    if has_shape and _is_heap(levels[low:high], totals[low:high]):
        code = _spelled(levels[low])
        reading.warn(
            f"{totals[low]:,} of {totals.sum():,} ratings are {code}, which stands apart from the rest. If it means "
            f"unrated, give {leave_out([code])}. If it is a rating, give {_declare(levels[low:high])}."
        )


def _bulk(levels: Floats, totals: Ints) -> tuple[int, int]:
    """The slice of the levels that is left without typos and far-off codes."""
    high = _below_strays(levels, totals, 1)
    low = high - _below_strays(levels[:high][::-1], totals[:high][::-1], -1)
    return low, high


def _below_strays(levels: Floats, totals: Ints, direction: int) -> int:
    """How many of the levels, which run towards one end, come before that end's strays."""
    for end in range(max(len(levels) - 10, 2), len(levels)):
        steps = np.abs(np.diff(levels[: end + 1]))
        gap, span, share = steps[-1], steps[:-1].sum(), totals[end:].sum() / totals.sum()
        if gap > span and all(_CODE.fullmatch(_spelled(level)) for level in levels[end:]):
            return end
        if end > 101 or share > max(_RARE, 1.5 / totals.sum()):
            continue
        if end > 2 and gap > span:
            return end
        # The top of a real scale is never this rare. Its bottom can be.
        if direction > 0 and end <= _MOST_LEVELS and totals[end - 1] >= 200 * totals[end:].sum():
            return end
    return len(levels)


def _is_heap(levels: Floats, totals: Ints) -> bool:
    """The lowest value is a usual code, and either off the scale's steps or far commoner than its neighbour."""
    if len(levels) < 4 or levels[0] not in (0, -1) or levels[1] < 0:
        return False
    steps = np.diff(levels)
    if steps[0] > 1.5 * steps[1:].max():
        return True
    share, rest_rises = totals[0] / totals.sum(), totals[2:].max() > 1.5 * totals[1]
    return bool(totals[0] >= 2 * totals[1] and share >= 0.05 if rest_rises else totals[0] >= 4 * totals[1])


def _name_strays(levels: Floats, totals: Ints, low: int, high: int, place_of: Callable[[float], str]) -> str:
    strays = [*levels[high:], *levels[:low]]
    rows = totals.sum() - totals[low:high].sum()
    others = f", like {rows - 1:,} more," if rows > 1 else ""
    return (
        f"{place_of(strays[0])}: the rating {_spelled(strays[0])}{others} lies apart from the rest, which run from "
        f"{levels[low]:g} to {levels[high - 1]:g}. If it is a typo or means unrated, mend it or give "
        f"{leave_out(list(map(_spelled, strays)))}. If it is a rating, give {_declare(levels)}."
    )


def _warn_of_zero_counts(levels: Floats, totals: Ints, reading: Reading) -> None:
    as_ratings = (
        " To read them as dislikes, give `--signal ratings`." if levels[-1] == 1 and "rating" in reading.columns else ""
    )
    reading.warn(
        f"{totals[levels == 0].sum():,} of {totals.sum():,} counts are 0, and those pairs still count as met."
        f"{as_ratings} To leave them out, give `--unrated 0`."
    )


def point_out_reversals(amounts: Floats, reading: Reading) -> None:
    """A count of -1 may be a code. A column that is known to hold amounts needs no such doubt."""
    if "rating" in reading.columns:
        codes = np.unique(amounts)
        as_code = f" If it means unknown, give {leave_out([_spelled(codes[0])])}." if len(codes) == 1 else ""
        reading.warn(f"Read {len(amounts):,} negative count(s) as reversals, such as returns.{as_code}")


def _wrong_column(kind: str, levels: Floats, reading: Reading) -> RatinglabError:
    column = reading.columns.get("rating") or reading.columns["amount"]
    as_counts = f"For {'counts that large' if kind == 'times' else 'plays or clicks'}, give `--signal counts`. "
    as_ratings = f" If they are ratings, give {_declare(levels)}." if len(levels) > 1 else ""
    return RatinglabError(
        f"{reading.file}: the values of {column!r} run up to {levels[-1]:.0f} and look like {kind}, "
        f"not ratings. {as_counts}If it is the wrong column, choose another with --columns.{as_ratings}"
    )


def _declare(levels: Floats) -> str:
    return advice("--scale", _spelled(levels[0]), _spelled(levels[-1]))


def _spelled(value: float) -> str:
    return repr(float(value)).removesuffix(".0")

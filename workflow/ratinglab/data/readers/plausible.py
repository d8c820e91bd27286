"""Doubts about a reading: a wrong column, a typo, a code for "unrated", or an option that had no effect.

Nothing is dropped on a guess.
"""

import re
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.dataset import Dataset
from ratinglab.data.log import REVERSAL
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Floats, Ints
from ratinglab.data.readers.format import as_number
from ratinglab.data.readers.roles import Reading
from ratinglab.data.readers.rows import Coded, Places
from ratinglab.errors import RatinglabError, advice

_FEWEST_ROWS = 20  # fewer show no shape
_MOST_LEVELS = 21  # of a scale with steps, such as 0 to 10 by halves
_RARE = 0.02
_CODE = re.compile(r"-?9+[6-9]|-9|-1|255")
_TEXT_FORMATS = ("text", "Netflix Prize")
_CODED_ID = r"""['"]?[A-Za-z_-]{0,12}\d[\w-]*['"]?"""


def refuse_doubtful_scale(dataset: Dataset) -> None:
    """For a study, whose like threshold comes from the scale: one stray value would spoil every result."""
    for reading in dataset.readings:
        if reading.get("scale_doubt"):
            raise RatinglabError(f"The scale is in doubt. {reading['scale_doubt']}")


def leave_out(spellings: list[str], *more: str) -> str:
    return advice(*(word for spelling in spellings[:12] for word in ("--unrated", spelling)), *more)


def check_order(users: Coded, items: Coded, ratings: Coded, options: ReadOptions, reading: Reading) -> None:
    """Without a header the ratings are taken to be third, but they may be first or second."""
    if options.scale or options.signal or options.values or _is_scale(ratings):
        return
    numbers = [as_number(spelling, None) for spelling in ratings.spellings[:1000].to_pylist() if spelling != ""]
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


def check_items(items: Coded, places: Places, options: ReadOptions, reading: Reading) -> None:
    # A column that was taken only because its name ends in id may number the rows.
    if reading.clues.item_is_guessed and len(items.spellings) == len(items.codes) >= _FEWEST_ROWS:
        reading.warn(
            f"Took {reading.columns['item']!r} as the item, but it differs in every row. If it is the row's own id, "
            "name the item's column with --columns."
        )
    if options.item_sep or not reading.clues.roles:
        return
    cells = items.spellings[:1000].to_pylist()
    for sep in ",;| ":
        if (example := _list_among(cells, sep)) is not None:
            raise RatinglabError(
                f"{places.of_first(items.codes == cells.index(example))}: the item {example[:60]!r} looks like a list "
                f"of items. To read each as an event, give {advice('--item-sep', sep)}. If it is one id, give "
                "`--item-sep none`."
            )


def _list_among(cells: list[str], sep: str) -> str | None:
    """Lists differ in length, are made of codes such as N16, and share them. Titles are made of words."""
    holding = [cell for cell in cells if sep in cell]
    lists = [cell for cell in holding if re.fullmatch(rf"\[?{_CODED_ID}( *\{sep} *{_CODED_ID})+\]?", cell)]
    if len(lists) < max(3, 0.9 * len(holding), 0.1 * len(cells)):
        return None
    members = [re.findall(r"[\w-]+", cell) for cell in cells if sep not in cell] + [
        re.findall(r"[\w-]+", cell) for cell in lists
    ]
    are_shared = len(set(chain.from_iterable(members))) < sum(map(len, members))
    return lists[0] if are_shared and len(set(map(len, members))) > 1 else None


def check_users(events_by_user: Ints, ids: list[str], reading: Reading) -> None:
    """Shops give every guest one id, such as 0."""
    if len(ids) < 10 or not (roles := reading.clues.roles):
        return
    second, most = np.partition(events_by_user, -2)[-2:]
    if most >= max(_FEWEST_ROWS, 2 * second, 0.1 * events_by_user.sum()):
        user = ids[int(events_by_user.argmax())]
        without = advice("--where", f"{roles.table.handle(roles.positions['user'])}!={user}")
        reading.warn(
            f"The user {user!r} has {most:,} of the {events_by_user.sum():,} rows. If that is every guest, or a robot, "
            f"leave it out with {without}."
        )


def suspect_ids(role: str, ids: list[str]) -> Iterator[str]:
    """Ids are never merged or mended, but the marks of a spreadsheet or a typist are pointed out."""
    folded = pc.utf8_normalize(pc.utf8_lower(pa.array(ids, pa.string())), "NFKC")
    if twins := len(ids) - pc.count_distinct(folded).as_py():
        yield f"{twins:,} {role} id(s) differ from another only in case or Unicode form, and stay apart."
    if rounded := folded.filter(pc.match_substring_regex(folded, r"^\d\.\d+e\+\d+$")):
        yield f"{len(rounded):,} {role} id(s), such as {rounded[0]}, look like long numbers that were rounded."


def _is_scale(column: Coded) -> bool:
    numbers = [
        as_number(spelling, None) for spelling in column.spellings[: _MOST_LEVELS + 2].to_pylist() if spelling != ""
    ]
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


def check_options(readings: list[Reading], options: ReadOptions) -> None:
    """An idle option that would change what the rows mean is an error. One that is only needless is pointed out."""
    if options.if_no_effect == "pass":
        return
    for problem in _meaning_lost(readings, options):
        if options.if_no_effect == "stop":
            raise RatinglabError(f"{readings[0].file}: {problem}")
        readings[0].warn(problem)
    for problem in _needless(readings, options):
        readings[0].warn(problem)


def _meaning_lost(readings: list[Reading], options: ReadOptions) -> Iterator[str]:
    columns = readings[0].columns
    # A weight for reversals is a policy, which holds whether or not this file has any.
    if (words := options.values.keys() - {REVERSAL}) and not words & _values_met(readings):
        column = columns.get("event") or columns.get("rating") or columns.get("amount")
        where = f"nowhere in {column!r}" if column else "in no column of ratings or kinds"
        yield (
            f"--values has no effect: its words, such as {min(words)!r}, are {where}. "
            "Name their column with --columns, as the event or the rating, or leave out --values."
        )
    if options.date_format and not any("time" in reading.columns for reading in readings):
        remedy = readings[0].clues.time_advice or "`--columns time=NAME`"
        yield f"--date-format has no effect, since no column is the time. Give {remedy}, or leave out --date-format."


def _needless(readings: list[Reading], options: ReadOptions) -> Iterator[str]:
    main = readings[0]
    if options.sep and not any(reading.format in _TEXT_FORMATS for reading in readings):
        yield f"--sep has no effect on this format, {main.format}."
    if options.header is False and not any(reading.format.startswith(("text", "xlsx")) for reading in readings):
        yield f"--header has no effect on this format, {main.format}."
    are_whole = (one.members in ([], [one.file]) and not one.format.startswith("xlsx") for one in readings)
    if options.member and all(are_whole):
        yield "--member has no effect, since this is no archive, folder or workbook."
    met = _values_met(readings)
    if "event" in main.columns and options.values.keys() & met and (unmet := options.values.keys() - met - {REVERSAL}):
        why = f" A row with a negative amount is of the kind {REVERSAL!r}." if REVERSAL in met else ""
        yield f"--values weighs {', '.join(map(repr, sorted(unmet)))}, but no event is of that kind.{why}"


def _values_met(readings: list[Reading]) -> set[str]:
    return set().union(*(reading.clues.values_met for reading in readings))

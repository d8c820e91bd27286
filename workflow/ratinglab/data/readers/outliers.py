"""The few rows that would move everybody's lists: a wrong date, a crawler, and a huge amount.

Each is judged beside the rest of its own file, and never by the clock, so a file always reads the same.
"""

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.data.readers.format import LARGEST_VALUE
from ratinglab.data.readers.roles import Reading
from ratinglab.data.readers.rows import Coded, Places
from ratinglab.data.readers.times import spelled

_FEWEST_ROWS, _FEWEST_USERS = 100, 30  # fewer do not show what is usual
_FEW = 10  # the tenth heaviest user, and the tenth largest amount, are taken to be real
_LATE_SHARE = 0.01  # of the rows. More than that are a period of their own
_LATEST_SHARE = 0.1  # of the rows, among which a crawler is looked for again
_SHORT_GAP, _LONG_GAP, _TIMES_THE_PAUSE = 2 * DAY, 365 * DAY, 3
_OF_USERS, _OF_AMOUNTS = (4, 10), (10, 100)  # a leap is so many times the next smaller, or the tenth largest
_FEWEST_EVENTS, _TIMES_THE_MEDIAN = 150, 20  # of a crawler, and of a huge amount
_SAMPLE = 100_000
_KEEP = "If that is wrong, give `--keep-outliers`."


def without_late_rows(times: Floats, users: Coded, keep: Bools, places: Places, reading: Reading) -> Bools:
    """Ages are counted from the latest event, so one row from the future makes all the others fade."""
    kept = times if keep.all() else times[keep]
    if (end := end_of_log(kept, users.codes if kept is times else users.codes[keep])) is None:
        return keep
    late = keep & (times > end)
    reading.set_aside(
        late,
        f"dated long after all the others, which end on {spelled(end)[:10]}. The first is {places.of_first(late)}, "
        f"dated {spelled(times[late.argmax()])[:10]}. {_KEEP}",
    )
    return keep & ~late


def end_of_log(times: Floats, users: Ints) -> float | None:
    """The last time before a gap that is far longer than any recent pause, and that only a few rows follow.

    A shop that opens again after a holiday has many users at once, so only a gap of a year sets those aside.
    """
    if len(times) < _FEWEST_ROWS:
        return None
    first, middle, late = np.quantile(
        times[:: 1 + len(times) // _SAMPLE], [0, 0.5, 1 - 2 * _LATE_SHARE], method="lower"
    )
    tail, least = np.sort(times[times >= late]), min(_SHORT_GAP, late - first)
    gaps = np.diff(tail)
    is_late_enough = np.arange(len(gaps), 0, -1) <= _LATE_SHARE * len(times)
    for place in np.flatnonzero((gaps > least) & is_late_enough) if least else ():
        end, gap = float(tail[place]), gaps[place]
        pause = np.diff(np.unique(times[(times >= middle) & (times <= end)])).max(initial=0)
        if gap > _TIMES_THE_PAUSE * pause and (gap > _LONG_GAP or len(np.unique(users[times > end])) <= 2 * _FEW):
            return end
    return None


def without_crawlers(users: Coded, times: Floats | None, keep: Bools, reading: Reading) -> Bools:
    """Even one view of each item ties unrelated items together. The latest events weigh most, so they count apart."""
    keep = keep & ~_of_crawlers(users, keep, "", reading)
    if times is None:
        return keep
    step = 1 + len(times) // _SAMPLE
    if not len(sample := times[::step][keep[::step]]):
        return keep
    start = np.quantile(sample, 1 - _LATEST_SHARE)
    return keep & ~_of_crawlers(users, keep & (times >= start), f" since {spelled(start)[:10]}", reading)


def _of_crawlers(users: Coded, among: Bools, period: str, reading: Reading) -> Bools:
    counts = (users if among.all() else Coded(users.codes[among], users.spellings)).tally()
    if np.count_nonzero(counts) < _FEWEST_USERS:
        return np.zeros_like(among)
    is_crawler = counts > max(_largest_usual(counts, *_OF_USERS), _FEWEST_EVENTS)
    for user in np.flatnonzero(is_crawler).tolist():
        reading.set_aside(
            among & (users.codes == user),
            f"of the user {users.spellings[user].as_py()!r}{period}, who may be a crawler or every guest: no ordinary "
            f"user has over {counts[~is_crawler].max():,}. {_KEEP}",
        )
    return among & is_crawler[users.codes] if is_crawler.any() else np.zeros_like(among)


def with_usual_amounts(amounts: Floats, keep: Bools, places: Places, reading: Reading) -> Floats:
    """One that is far above all but a few counts as much as the largest of the others. Its event stays."""
    sizes = np.where(keep, np.abs(amounts), 0)
    bound, sample = LARGEST_VALUE, sizes[:: 1 + len(sizes) // _SAMPLE]
    if len(sample := sample[(sample > 0) & (sample <= bound)]) >= _FEWEST_ROWS:
        large = sizes[(sizes >= np.partition(sample, -_FEW)[-_FEW]) & (sizes <= bound)]
        bound = min(bound, max(_largest_usual(large, *_OF_AMOUNTS), _TIMES_THE_MEDIAN * np.median(sample)))
    if not (huge := sizes > bound).any():
        return amounts
    largest = sizes[~huge].max(initial=0) or 1
    reading.warn(
        f"{places.of_first(huge)}: the amount {amounts[huge.argmax()]:g} is far above all others, so it counts as "
        f"{largest:g}. There are {np.count_nonzero(huge):,} such row(s). {_KEEP}"
    )
    return np.where(huge, np.sign(amounts) * largest, amounts)


def _largest_usual(sizes: Floats, times_the_next: float, times_the_tenth: float) -> float:
    """From the tenth largest upwards, the last that is reached without a leap."""
    top = np.sort(np.partition(sizes, -_FEW)[-_FEW:])
    leaps = (top[1:] > times_the_next * top[:-1]) | (top[1:] > times_the_tenth * top[0])
    return float(top[leaps.argmax() if leaps.any() else -1])

"""The few rows that would move everybody's lists: a wrong date, a crawler's repeats, and a huge amount.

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
_SHORT_GAP, _LONG_GAP, _TIMES_THE_PAUSE = 2 * DAY, 365 * DAY, 3
_TIMES_THE_USER, _FEWEST_REPEATS, _TIMES_THE_AMOUNT = 10, 200, 100
_SAMPLE = 100_000
_KEEP = "If that is wrong, give `--keep-outliers`."


def without_late_rows(times: Floats, users: Coded, keep: Bools, places: Places, reading: Reading) -> Bools:
    """Ages are counted from the latest event, so one row from the future makes all the others fade."""
    kept = times if keep.all() else times[keep]
    if (
        len(kept) < _FEWEST_ROWS
        or (end := _end_of_log(kept, users.codes if kept is times else users.codes[keep])) is None
    ):
        return keep
    late = keep & (times > end)
    reading.set_aside(
        late,
        f"dated long after all the others, which end on {spelled(end)[:10]}. The first is {places.of_first(late)}, "
        f"dated {spelled(times[late.argmax()])[:10]}. {_KEEP}",
    )
    return keep & ~late


def _end_of_log(times: Floats, users: Ints) -> float | None:
    """The last time before a gap that is far longer than any recent pause, and that only a few rows follow.

    A shop that opens again after a holiday has many users at once, so only a gap of a year sets those aside.
    """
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


def without_crawls(
    users: Coded, items: Coded, kinds: Coded | None, times: Floats | None, keep: Bools, reading: Reading
) -> Bools:
    """A user with far more repeats than anyone has events keeps their latest event of each kind with each item."""
    counts = (users if keep.all() else Coded(users.codes[keep], users.spellings)).tally()
    if np.count_nonzero(counts) < _FEWEST_USERS:
        return keep
    usual = int(np.partition(counts, -_FEW)[-_FEW])
    most = max(_TIMES_THE_USER * usual, _FEWEST_REPEATS)
    for user in np.flatnonzero(counts > most).tolist():
        rows = np.flatnonzero(keep & (users.codes == user))
        rows = (rows if times is None else rows[np.argsort(times[rows], kind="stable")])[::-1]
        repeats = np.zeros_like(keep)
        repeats[rows] = True
        keys = items.codes[rows] + 1j * (kinds.codes[rows] if kinds else 0)
        repeats[rows[np.unique(keys, return_index=True)[1]]] = False
        if np.count_nonzero(repeats) > most:
            reading.set_aside(
                repeats,
                f"in which the user {users.spellings[user].as_py()!r} repeats an event, as a crawler does: only "
                f"{_FEW - 1} users have over {usual:,} events. The latest with each item stays. {_KEEP}",
            )
            keep = keep & ~repeats
    return keep


def with_usual_amounts(amounts: Floats, keep: Bools, places: Places, reading: Reading) -> Floats:
    """One that is far above all but a few counts as much as the largest of the others. Its event stays."""
    sizes = np.where(keep, np.abs(amounts), 0)
    bound, sample = LARGEST_VALUE, sizes[:: 1 + len(sizes) // _SAMPLE]
    if len(sample := sample[(sample > 0) & (sample <= bound)]) >= _FEWEST_ROWS:
        large = sizes[(sizes >= np.partition(sample, -_FEW)[-_FEW]) & (sizes <= bound)]
        bound = min(bound, _TIMES_THE_AMOUNT * np.partition(large, -_FEW)[-_FEW])
    if not (huge := sizes > bound).any():
        return amounts
    largest = sizes[~huge].max(initial=0) or 1
    reading.warn(
        f"{places.of_first(huge)}: the amount {amounts[huge.argmax()]:g} is far above all others, so it counts as "
        f"{largest:g}. There are {np.count_nonzero(huge):,} such row(s). {_KEEP}"
    )
    return np.where(huge, np.sign(amounts) * largest, amounts)

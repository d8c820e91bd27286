"""How events fade with age.

A fade is 2^(−age / half-life). Weights are scaled after they are faded, so only the ratios of fades matter. Ages are
therefore counted from the latest event, which no half-life can make underflow.
"""

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.log import Log
from ratinglab.data.ratings import Floats

_MOST_HALVINGS = 900  # float64 holds a fade that far, and its products


def fades(log: Log, half_life: float | None, by_user: bool = False) -> Floats:
    """Each event's fade, which is 1 for the latest of all, or with `by_user` for each user's latest."""
    times, events = log.clock, log.events
    if times is None or half_life is None or not len(times):
        return np.ones(len(events))
    latest = events.for_rows(events.reduce_by_user(np.maximum, times, empty=0)) if by_user else times.max()
    return fade(latest - times, half_life)


def fade(seconds: Floats | float, half_life: Floats | float) -> Floats:
    """After so long. An infinite half-life fades nothing."""
    return np.exp2(-np.minimum(seconds / (half_life * DAY), _MOST_HALVINGS))


def trending(log: Log, half_life: float | None) -> Floats:
    """Each item's sum, over users, of the fade of their latest event with it, of any kind. A crawler is one vote."""
    items, ages = log.aged_votes
    return scaled_sums(np.bincount(items, fade(ages, half_life or np.inf), log.events.n_items))


def scaled_sums(sums: Floats) -> Floats:
    """As float32, at most 1 and never denormal. NaN for an item with no event."""
    return np.where(sums > 0, np.maximum(sums / sums.max(), 1e-30), np.nan).astype(np.float32)


def half_lives(log: Log, count: int = 12) -> tuple[float, ...]:
    """Those worth trying, ascending: powers of two, in days, up to about the length of the log."""
    if (times := log.clock) is None or not (span := float(np.ptp(times)) / DAY):
        return ()
    longest = round(np.log2(span))
    shortest = longest - count + 1 if log.times is not None else max(longest - count + 1, -1)  # half a step
    return tuple(2.0**power for power in range(shortest, longest + 1))

"""How many users met each item lately, kept in a form that new events can renew without the old ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.fading import fade, scaled_sums
from ratinglab.data.items import padded
from ratinglab.data.log import History, opens_pair
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.data.target import Target

ITEM_BITS = 26  # of a pair's key. The rest stands for its user


class Changes(NamedTuple):
    """For some pairs of a user and an item, the time of the latest event and of the latest target. −∞ is none."""

    items: Ints
    before: Floats  # 2 × pairs
    after: Floats


@dataclass(frozen=True, eq=False)
class Journal:
    """Those two times for each pair with an event since training. So an event that comes again changes nothing."""

    pairs: Ints  # ascending keys
    latest: Floats

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, dtype=np.int64), np.empty((2, 0)))

    def with_events(self, users: Ints, items: Ints, times: Floats, is_target: Bools) -> tuple["Journal", Changes]:
        keys = users.astype(np.int64) << ITEM_BITS | items
        order = np.argsort(keys)
        starts = np.flatnonzero(opens_pair(keys[order])[: len(keys)])
        both = np.stack([times, np.where(is_target, times, -np.inf)])[:, order]
        keys, after = keys[order][starts], np.maximum.reduceat(both, starts, axis=1)
        places = np.searchsorted(self.pairs, keys)
        is_new = np.searchsorted(self.pairs, keys, side="right") == places
        pairs = np.insert(self.pairs, places[is_new], keys[is_new])
        latest = np.insert(self.latest, places[is_new], -np.inf, axis=1)
        places = np.searchsorted(pairs, keys)
        before = latest[:, places]
        latest[:, places] = after = np.maximum(before, after)
        return Journal(pairs, latest), Changes(keys & (2**ITEM_BITS - 1), before, after)


@dataclass(frozen=True, eq=False)
class Counters:
    """Each item's sum, over users, of the fade of their latest event with it, and of their latest target."""

    half_lives: Floats  # in days; ∞ fades nothing
    votes: Floats  # 2 × half-lives × items
    time: Floats  # one number, from which ages are counted. NaN where they are counted in each user's steps

    @classmethod
    def of(cls, past: History, target: Target, half_lives: list[float], by_steps: bool = False) -> Self:
        log, count = past.log, past.ratings.n_items
        is_timed = log.times is not None and not by_steps
        clock = log.times if log.times is not None and is_timed else log.steps_back * -DAY
        sides, time = (True, target.marks(log, past.scale)), clock.max()
        latest = (log.by_pair(np.maximum, np.where(is_counted, clock, -np.inf)) for is_counted in sides)
        votes = _sums(past.ratings.items, latest, time, half_lives, count)
        return cls(np.array(half_lives), votes, np.array(time if is_timed else np.nan))

    def after(self, changes: Changes, count: int) -> Self:
        """For a catalogue of `count` items."""
        items, before, after = changes
        if is_by_steps := np.isnan(self.time):
            before, after = (np.where(one > -np.inf, 0.0, one) for one in (before, after))
        was = 0.0 if is_by_steps else float(self.time)
        time, half_lives = after.max(initial=was), self.half_lives.tolist()
        votes = padded(self.votes, count, 0) * fade(time - was, self.half_lives)[:, None]
        votes += _sums(items, after, time, half_lives, count) - _sums(items, before, time, half_lives, count)
        return type(self)(self.half_lives, votes, self.time if is_by_steps else np.array(time))

    def trending(self, half_life: float | None) -> Floats:
        """As `fading.trending` gives it. No item that has a vote fades away altogether."""
        votes = self.votes[0, self.half_lives.tolist().index(half_life or np.inf)]
        return scaled_sums(np.where(self.votes[0, -1] > 0, votes.clip(1e-300), 0))


def ladder(*half_lives: float | None) -> list[float]:
    """For `Counters`, whose last half-life is always ∞."""
    return sorted({np.inf, *filter(None, half_lives)})


def _sums(items: Ints, latest: Iterable[Floats], time: float, half_lives: list[float], count: int) -> Floats:
    sums = np.empty((2, len(half_lives), count))
    for side, times in zip(sums, latest, strict=True):
        counted, ages = items[times > -np.inf], time - times[times > -np.inf]
        side[:] = [np.bincount(counted, fade(ages, half_life), count) for half_life in half_lives]
    return sums

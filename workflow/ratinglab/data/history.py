"""The events that a rule may see."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.log import Log
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.scale import Scale


@dataclass(frozen=True)
class History:
    """Untransformed events up to a moment. A rule reads them one by one in `log`, or merged by pair in `ratings`."""

    ratings: Ratings
    scale: Scale
    user_ids: Any  # by code, as a list or a pandas Index
    item_ids: Any
    read_log: Callable[[], Log]  # few rules need single events, so they are copied only when asked for
    now: Floats | float | None = None  # for each user or for all, in seconds; None where it is the latest event's
    kinds: tuple[str, ...] = ()  # of a log that has any

    @classmethod
    def of(cls, log: Log, scale: Scale, now: Floats | float | None = None) -> "History":
        users, items = log.given_ids or (log.user_ids, log.item_ids)
        return cls(log.ratings(), scale, users, items, lambda: log, now, tuple(log.kinds))

    @cached_property
    def log(self) -> Log:
        return self.read_log()

    @cached_property
    def later_events(self) -> Ints:
        """For each pair, how many of its user's events came after its latest. Events at one time have no order."""
        log, pairs = self.log, self.ratings
        if log.times is None:
            return np.zeros(len(pairs), dtype=np.int64)
        moments, places = np.unique(log.times, return_inverse=True)
        keys = log.events.users().astype(np.int64) * len(moments) + places
        until_latest = np.searchsorted(np.sort(keys), log.by_pair(np.maximum, keys), side="right")
        return pairs.for_rows(log.events.offsets[1:]) - until_latest

    def of_users(self, users: Bools) -> "History":
        return History.of(self.log.select(self.log.events.for_rows(users)), self.scale, self.now)

    def events_frame(self, values: bool = True) -> Any:
        """A new DataFrame with a row for each event: user, item, and time, event, rating, amount and age in days."""
        log, times = self.log, self.log.times
        columns = {"time": times, "event": np.array(log.kinds, dtype=object)[log.kind_codes()] if log.kinds else None}
        if values:
            columns |= {"amount": log.amounts()} if self.scale.counts else {"rating": log.events.values}
        if values and times is not None:
            now = times.max(initial=-np.inf) if self.now is None else self.now
            columns["age"] = ((log.events.for_rows(now) if isinstance(now, np.ndarray) else now) - times) / DAY
        return self._frame(log.events, **columns)

    def frame(self, values: bool = True) -> Any:
        """A new DataFrame with a row for each pair: user, item, rating and, where there is one, the latest time."""
        return self._frame(self.ratings, rating=self.ratings.values if values else None, time=self.log.latest_times())

    def _frame(self, rows: Ratings, **more: Any) -> Any:
        import pandas as pd  # slow to import, and only users' code needs it

        columns = {
            "user": pd.Series(self.user_ids).take(rows.users()).array,
            "item": pd.Series(self.item_ids).take(rows.items).array,
        }
        return pd.DataFrame(columns | {name: column for name, column in more.items() if column is not None}, copy=True)

"""The events that a rule may see."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ratinglab.data.log import Log
from ratinglab.data.ratings import Floats, Ratings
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

    @classmethod
    def of(cls, log: Log, scale: Scale, now: Floats | float | None = None) -> "History":
        users, items = log.given_ids or (log.user_ids, log.item_ids)
        return cls(log.ratings(), scale, users, items, lambda: log, now)

    @cached_property
    def log(self) -> Log:
        return self.read_log()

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

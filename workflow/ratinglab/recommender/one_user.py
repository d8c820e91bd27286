"""The rows and the history of a single user. They give the same bits as those of many, in far fewer NumPy calls."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings

_FIRST = np.zeros(1, dtype=np.intp)


class OneUsersRatings(Ratings):
    def user_counts(self) -> Ints:
        return self.offsets[1:]

    def for_rows(self, by_user: NDArray[Any]) -> NDArray[Any]:
        return by_user.repeat(len(self.items))

    def reduce_by_user(self, operation: np.ufunc, by_row: NDArray[Any], empty: float) -> Floats:
        reduced = operation.reduceat(by_row, _FIRST) if len(by_row) else np.array([empty])
        return reduced.astype(np.float64, copy=False)

    def select(self, keep: Bools) -> Self:
        items = self.items[keep]
        return type(self)(np.array([0, len(items)]), items, self.values[keep], self.n_items)

    def with_values(self, values: NDArray[Any]) -> Self:
        return type(self)(self.offsets, self.items, values.astype(np.float64, copy=False), self.n_items)

    def pairs(self) -> Ints:
        return self.items


class OneUsersHistory(History):
    """Nothing is cached: that takes a lock which all threads share, and which a fork could copy while it is held."""

    @property
    def log(self) -> Any:
        return self.read_log()

    @property
    def later_events(self) -> Ints:
        log = self.log
        if log.times is None:
            return np.zeros(len(self.ratings), dtype=np.int64)
        ordered = log.times.copy()
        ordered.sort()
        return len(ordered) - ordered.searchsorted(log.by_pair(np.maximum, log.times), side="right")

"""Scores that follow the history and not the catalogue: few items are reached, and the rest score alike for all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings

LARGE_CATALOGUE = 30_000  # items. For fewer, a score for each is as quick

# For a few users, a new float32 array of each one's score for every item. NaN where the model cannot say.
Scores = Callable[[Ints], Floats]


def reaches_few(items: int, terms: float) -> bool:
    """Whether sparse scores are the quicker, where a user's scores have so many terms together."""
    return items > LARGE_CATALOGUE and terms < items


@dataclass(frozen=True)
class Reached:
    """A row for each user asked for: the query's own items in its order, and then the reached ones in any order."""

    rows: Ratings
    silent: Bools  # the users for whom it cannot say. Their rows are NaN, and so is the rest


@dataclass(frozen=True)
class SparseScores:
    """A function from users to every item's score, which can also give the same bits as `reached` and `rest`."""

    dense: Scores
    reached: Callable[[Ints], Reached]
    rest: Floats  # each item's score for a user who does not reach it
    is_rest_zero: bool = False  # or NaN

    def __call__(self, users: Ints) -> Floats:
        return self.dense(users)


@dataclass(frozen=True)
class SameScores:
    """A function from users to every item's score, which is the same for them all."""

    by_item: Floats

    def __call__(self, users: Ints) -> Floats:
        return self.by_item[None].repeat(len(users), axis=0)

    def as_sparse(self) -> SparseScores:
        def nothing(users: Ints) -> Reached:
            offsets = np.zeros(len(users) + 1, dtype=np.int64)
            rows = Ratings(offsets, np.empty(0, np.int32), np.empty(0, np.float32), len(self.by_item))
            return Reached(rows, np.zeros(len(users), dtype=np.bool_))

        return SparseScores(self, nothing, self.by_item)

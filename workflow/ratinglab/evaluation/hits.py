"""Lists beside the test rows: which listed items are relevant, under each meaning of that word."""

from functools import cached_property
from typing import Any, Literal

import numpy as np

from ratinglab.data.history import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings, at_least
from ratinglab.evaluation.ranking import NO_ITEM, Lists, rank_rated, rows_of

Relevant = Literal["liked", "own-mean", "graded"]


class Truth:
    """What the users who have a test row wanted. Arrays by user line up with `users`."""

    def __init__(self, history: History, test: Ratings, length: int, rankable: Bools | None = None) -> None:
        self.history, self.test, self.length, self.rankable = history, test, length, rankable
        self.users = np.flatnonzero(test.user_counts())
        self.known = history.ratings.user_counts()[self.users] > 0
        self._gains: dict[Relevant, Floats] = {}
        self._wanted: dict[Relevant, Floats] = {}
        self._ideals: dict[Relevant, Floats] = {}

    @cached_property
    def is_new(self) -> Bools:
        """A test row of a pair that training has too, such as a replay, is masked in every list, so is not relevant."""
        seen, pairs = self.history.ratings.pairs(), self.test.pairs()
        return seen[np.searchsorted(seen, pairs).clip(max=len(seen) - 1)] != pairs

    @cached_property
    def catalogue(self) -> int:
        """How many items can be in a list."""
        counts = self.history.ratings.item_counts()
        return int(np.count_nonzero(counts if self.rankable is None else counts[self.rankable]))

    def gains(self, relevant: Relevant) -> Floats:
        """What each test row is worth in a list."""
        if relevant not in self._gains:
            self._gains[relevant] = np.where(self.is_new, self._worth(relevant), 0.0)
        return self._gains[relevant]

    def _worth(self, relevant: Relevant) -> Any:
        scale, values = self.history.scale, self.test.values
        if relevant == "own-mean":
            return self.test.reach(self.history.ratings.user_means())
        if relevant == "graded":
            return np.maximum(values - scale.low, 0)
        return True if scale.counts or scale.like is None else at_least(values, scale.like)

    def wanted(self, relevant: Relevant) -> Floats:
        if relevant not in self._wanted:
            self._wanted[relevant] = self.by_user(self.gains(relevant))
        return self._wanted[relevant]

    def ideal(self, relevant: Relevant) -> Floats:
        """users × ranks: the gains of the user's test items in the best order."""
        if relevant not in self._ideals:
            if relevant == "graded":
                ties = np.arange(self.test.n_items)
                best = rank_rated(self.test, self.gains(relevant), self.users, self.length, ties, 0.0)
                self._ideals[relevant] = Hits(self, best).gains(relevant, self.length)
            else:
                self._ideals[relevant] = (np.arange(self.length) < self.wanted(relevant)[:, None]).astype(np.float64)
        return self._ideals[relevant]

    def by_user(self, by_row: Any) -> Floats:
        return self.test.user_sums(by_row)[self.users]


class Hits:
    """One list for each of `truth.users`."""

    def __init__(self, truth: Truth, lists: Lists, as_published: bool = False) -> None:
        self.truth, self.lists, self.as_published = truth, lists, as_published
        self._rows = rows_of(lists, truth.users, truth.test)
        self._gains: dict[Relevant, Floats] = {}

    @cached_property
    def lengths(self) -> Ints:
        return (self.lists.items != NO_ITEM).sum(axis=1)

    def at(self, by_row: Any) -> Floats:
        """users × ranks: the value of each listed item's test row, or 0 if it has none."""
        return np.append(by_row, 0.0)[self._rows]

    def gains(self, relevant: Relevant, top: int) -> Floats:
        if relevant not in self._gains:
            self._gains[relevant] = self.at(self.truth.gains(relevant))
        return self._gains[relevant][:, :top]

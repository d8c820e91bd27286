"""A query's own items first, and then the same list for everyone."""

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.models.scorers.base import SameForAll, Scorer, row_of
from ratinglab.models.scorers.reached import Reached, Scores, SparseScores


class OwnFirst(SameForAll):
    """`by_item` is at most 1. An own item scores its rank by weight, from 2 up, with `by_item` breaking ties."""

    kind = "own-first"

    def scores(self, items: Ints, weights: Floats) -> Floats:
        scores = self.by_item.copy()
        scores[items] = self._of_own(items, weights)
        return scores

    def for_query(self, query: Ratings) -> Scores:
        def reached(users: Ints) -> Reached:
            own = [row_of(query, user) for user in users]
            offsets = np.cumsum([0, *(len(items) for items, _ in own)])
            items = np.concatenate([items for items, _ in own], dtype=np.int32)
            scores = np.concatenate([self._of_own(*one) for one in own])
            return Reached(Ratings(offsets, items, scores, query.n_items), np.zeros(len(users), dtype=np.bool_))

        return SparseScores(Scorer.for_query(self, query), reached, self.by_item)

    def explain(self, items: Ints, weights: Floats, listed: Ints, scores: Floats) -> tuple[Floats, Floats]:
        is_own = items[:, None] == listed
        return is_own * scores, np.where(is_own.any(axis=0), np.float32(0), scores)

    def _of_own(self, items: Ints, weights: Floats) -> Floats:
        scores = self.by_item[items]
        known = ~np.isnan(scores)
        scores[known] = 2 + np.unique(weights[known] + 1j * scores[known], return_inverse=True)[1]
        return scores

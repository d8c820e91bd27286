"""A query's own items first, and then the same list for everyone."""

import numpy as np

from ratinglab.data.ratings import Floats, Ints
from ratinglab.models.scorers.base import SameForAll


class OwnFirst(SameForAll):
    """`by_item` is at most 1. An own item scores its rank by weight, from 2 up, with `by_item` breaking ties."""

    kind = "own-first"

    def scores(self, items: Ints, weights: Floats) -> Floats:
        scores = self.by_item.copy()
        known = ~np.isnan(scores[items])
        own = items[known]
        scores[own] = 2 + np.unique(weights[known] + 1j * scores[own], return_inverse=True)[1]
        return scores

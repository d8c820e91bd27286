"""A recommender that speaks in codes. A study scores this object, and a saved recommender adds only the ids."""

from dataclasses import dataclass

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.models.scorers.base import Scorer
from ratinglab.recommender.blending import Blending, unit_scores
from ratinglab.recommender.weighing import Weighing


@dataclass(frozen=True)
class Ranker:
    weighing: Weighing
    scorer: Scorer
    blending: Blending | None = None

    def scores(self, query: Ratings, users: Ints) -> Floats:
        """users × items, float32, with NaN where it cannot say. No row depends on another."""
        block = np.empty((len(users), query.n_items), dtype=np.float32)
        for row, begin, end in zip(block, query.offsets[users], query.offsets[users + 1], strict=True):
            row[:] = self.scorer.scores(query.items[begin:end], query.values[begin:end])
        return self.blending.added_to(unit_scores(block), query, users) if self.blending else block

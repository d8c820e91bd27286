"""A recommender that speaks in codes. A study scores this object, and a saved recommender adds only the ids."""

from collections.abc import Callable
from dataclasses import dataclass

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.models.scorers.base import Scorer
from ratinglab.recommender.blending import Blending
from ratinglab.recommender.weighing import Weighing


@dataclass(frozen=True)
class Ranker:
    weighing: Weighing
    scorer: Scorer
    blending: Blending | None = None

    def scores(self, query: Ratings, users: Ints) -> Floats:
        """users × items, float32, with NaN where it cannot say. No row depends on another."""
        return self.for_query(query)(users)

    def for_query(self, query: Ratings) -> Callable[[Ints], Floats]:
        """`scores` as a function of the users, which is a `SparseScores` where the scorer's is."""
        model = self.scorer.for_query(query)
        return self.blending.blended(model, query) if self.blending else model

"""A recommender that speaks in codes. A study scores this object, and a saved recommender adds only the ids."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.models.scorers.base import Scorer, row_of
from ratinglab.models.scorers.linear import SparseLinear
from ratinglab.recommender.blending import Blending
from ratinglab.recommender.weighing import Weighing
from ratinglab.threads import cached_property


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

    def scores_of_one(self, items: Ints, weights: Floats) -> Floats:
        """The bits of a row of `scores`."""
        scores = self.scorer.scores(items, weights)
        return self.blending.added_to_one(scores, items, weights) if self.blending else scores

    @cached_property
    def rest(self) -> Floats | None:
        """What an item scores that a query does not reach. None unless `reached_by_one` is the quicker way."""
        if not isinstance(self.scorer, SparseLinear) or not self.scorer.is_large():
            return None
        return self.blending.common if self.blending else self.scorer.rest

    def reached_by_one(self, items: Ints, weights: Floats) -> tuple[Ints, Floats] | None:
        """The items whose `scores_of_one` may differ from `rest`, with those scores. None if it has no score at all."""
        assert isinstance(self.scorer, SparseLinear)
        codes, scores = self.scorer.reached(items, weights)
        if not self.blending:
            return None if np.isnan(scores).all() else (codes, scores)
        if len(codes):
            self.blending.among(codes).added_to_one(scores, np.arange(len(items)), weights)
        return codes, scores

    def scores_of_all(self, query: Ratings) -> Iterator[Floats]:
        """`scores_of_one` for each of a few users."""
        for user, scores in enumerate(self.scorer.block(query, np.arange(query.n_users))):
            yield self.blending.added_to_one(scores, *row_of(query, user)) if self.blending else scores

"""A rule with all that it took from the training events, so that it can weigh any user's history."""

from dataclasses import dataclass, replace

import numpy as np

from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.weights import Reads, mean_like, query_input


@dataclass(frozen=True)
class Weighing:
    rule: Transform
    reads: Reads
    mean_like: float | None = None
    item_factors: Floats | None = None

    @classmethod
    def of(cls, rule: Transform, reads: Reads, past: History, training: Training) -> "Weighing":
        mean = mean_like(training) if reads is Reads.WEIGHTS else None
        return cls(rule.pinned(past), reads, mean, training.item_factors)

    def query(self, history: History, rng: np.random.Generator) -> Ratings:
        """Each user's signed float32 weights."""
        query = replace(self.rule.query(history, rng), mean_like=self.mean_like, item_factors=self.item_factors)
        return query_input(query, self.reads)

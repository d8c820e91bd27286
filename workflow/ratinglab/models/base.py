"""What every model is given, and what it gives back.

A model is a function `fit(training, context, **settings) -> Fitted`, and a line in `table.MODELS`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.sampling import generator
from ratinglab.errors import RatinglabError


@dataclass(frozen=True)
class Context:
    item_ids: list[str]
    seed: int = 0
    repeat: int = 0
    threads: int = 1

    def rng(self, purpose: str = "model") -> np.random.Generator:
        return generator(self.seed, purpose, self.repeat)


@dataclass(frozen=True)
class Fitted:
    # For a few users, a new float32 array of each one's score for every item. NaN where the model cannot say.
    scores: Callable[[Ints], Floats]
    floor: float = -np.inf  # an item that scores less is never recommended


def from_factors(users: Floats, items: Floats, known_users: Bools, known_items: Bools) -> Fitted:
    """Scores p_u · q_i, for the users and items that the model knows."""
    users, items = users.astype(np.float32, order="C"), items.astype(np.float32, order="C")
    for factors, known in ((users, known_users), (items, known_items)):
        if not (np.abs(factors[known]) < 1e17).all():  # so that no product overflows either
            raise RatinglabError("The fit diverged. Raise the regularization, or lower the learning rate.")
        factors[~known] = np.nan
    by_feature = np.ascontiguousarray(items.T)
    return Fitted(lambda some: users[some] @ by_feature)


def from_item_scores(scores: Floats) -> Fitted:
    """The same scores for every user."""
    row = scores.astype(np.float32)
    return Fitted(lambda users: np.tile(row, (len(users), 1)))


def random_factors(counts: Ints, features: int, deviation: float, rng: np.random.Generator) -> Floats:
    """Only those with a training rating draw, so an id that occurs in test rows alone shifts nothing."""
    factors = np.zeros((len(counts), features), dtype=np.float32)
    factors[counts > 0] = rng.normal(0, deviation, (np.count_nonzero(counts), features))
    return factors


def standardised(ratings: Ratings) -> tuple[Ratings, float, float]:
    """(r − mean) / deviation, with both. A regularization then means the same on any scale and in any arm."""
    mean, deviation = float(ratings.values.mean()), float(ratings.values.std())
    deviation = deviation if deviation > 1e-9 else 1.0
    return ratings.with_values((ratings.values - mean) / deviation), mean, deviation


def from_biased_factors(users: Floats, items: Floats, ratings: Ratings, mean: float, deviation: float) -> Fitted:
    """Scores mean + deviation · (p_u · q_i + b_u + b_i), each bias being its factors' last column."""
    return from_factors(
        np.column_stack([users[:, :-1] * deviation, users[:, -1] * deviation + mean, np.ones(len(users))]),
        np.column_stack([items[:, :-1], np.ones(len(items)), items[:, -1] * deviation]),
        ratings.user_counts() > 0,
        ratings.item_counts() > 0,
    )

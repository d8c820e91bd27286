"""A seeded random score for each user and item."""

import numpy as np

from ratinglab.data.ratings import Floats, Ints
from ratinglab.models.base import Context, Fitted
from ratinglab.transforms import Training


def fit(training: Training, context: Context) -> Fitted:
    def scores(users: Ints) -> Floats:
        draws = (context.rng(f"scores of user {user}") for user in users.tolist())
        return np.stack([rng.random(training.ratings.n_items, dtype=np.float32) for rng in draws])

    return Fitted(scores)

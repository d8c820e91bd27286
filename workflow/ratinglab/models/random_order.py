"""A seeded random score for each user and item."""

import numpy as np

from ratinglab.data.ratings import Floats, Ints
from ratinglab.models.base import Context, Fitted, Model
from ratinglab.transforms.base import Training


class RandomOrder(Model):
    name = "random"
    meaning = "a random order"
    is_baseline = True

    def train(self, training: Training, context: Context) -> Fitted:
        def scores(users: Ints) -> Floats:
            draws = (context.rng(f"scores of user {user}") for user in users.tolist())
            return np.stack([rng.random(training.ratings.n_items, dtype=np.float32) for rng in draws])

        return Fitted(scores)

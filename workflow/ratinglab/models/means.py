"""r̂ = a mean: of all ratings, of the user's, or of the item's."""

import numpy as np

from ratinglab.models.base import Context, Fitted, Model, from_item_scores
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads


class _Mean(Model):
    reads = Reads.RATINGS
    is_random = False
    is_baseline = True


class GlobalMean(_Mean):
    name = "global-mean"
    meaning = "the mean of all ratings"

    def train(self, training: Training, context: Context) -> Fitted:
        return from_item_scores(np.full(training.ratings.n_items, training.ratings.values.mean()))


class UserMean(_Mean):
    name = "user-mean"
    meaning = "each user's mean rating"

    def train(self, training: Training, context: Context) -> Fitted:
        means = training.ratings.user_means().astype(np.float32)
        return Fitted(lambda users: np.repeat(means[users, None], training.ratings.n_items, axis=1))


class ItemMean(_Mean):
    name = "item-mean"
    meaning = "each item's mean rating"

    def train(self, training: Training, context: Context) -> Fitted:
        return from_item_scores(training.ratings.item_means())

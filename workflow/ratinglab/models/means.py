"""Baselines that predict a rating from means."""

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import kernel
from ratinglab.models.base import Context, Fitted, Model, from_item_scores
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads

_ROUNDS, _ITEM_DAMPING, _USER_DAMPING = 10, 10, 15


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


class Bias(Model):
    name = "bias"
    meaning = "the overall mean, plus a bias for each user and item"
    reads = Reads.RATINGS
    is_random = False
    is_baseline = True

    def train(self, training: Training, context: Context) -> Fitted:
        by_user, by_item = offsets_from_mean(training.ratings)
        return Fitted(lambda users: (by_user[users, None] + by_item).astype(np.float32))


def offsets_from_mean(ratings: Ratings) -> tuple[Floats, Floats]:
    """μ + b_u for each user and b_i for each item. One without ratings has a bias of 0."""
    mean = ratings.values.mean()
    by_user, by_item = np.full(ratings.n_users, mean), np.zeros(ratings.n_items)
    damped_counts = ratings.item_counts() + _ITEM_DAMPING
    for _ in range(_ROUNDS):
        by_item = _item_residuals(ratings.offsets, ratings.items, ratings.values, by_user, ratings.n_items)
        by_item /= damped_counts
        by_user = mean + _user_biases(ratings.offsets, ratings.items, ratings.values, by_item + mean)
    return by_user, by_item


@kernel
def _item_residuals(offsets: Ints, items: Ints, values: Floats, by_user: Floats, n_items: int) -> Floats:
    sums = np.zeros(n_items)
    for user in range(len(by_user)):
        for row in range(offsets[user], offsets[user + 1]):
            sums[items[row]] += values[row] - by_user[user]
    return sums


@kernel
def _user_biases(offsets: Ints, items: Ints, values: Floats, by_item: Floats) -> Floats:
    biases = np.zeros(len(offsets) - 1)
    for user in range(len(biases)):
        total = 0.0
        for row in range(offsets[user], offsets[user + 1]):
            total += values[row] - by_item[items[row]]
        biases[user] = total / (_USER_DAMPING + offsets[user + 1] - offsets[user])
    return biases

"""r̂ = μ + b_u + b_i + q_i · (p_u + |N(u)|^-½ Σ y_j): Koren's SVD++, by stochastic gradient descent.

A user's ratings are visited together, so that Σ y_j is taken and updated once for each user, not for each rating.
"""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from ratinglab.components import Range
from ratinglab.data.ratings import Floats, Ints
from ratinglab.kernels import kernel
from ratinglab.models.base import (
    Context,
    Features,
    Fitted,
    Model,
    Size,
    from_biased_factors,
    random_factors,
    standardised,
)
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads

_DECAY = 0.93  # of the learning rate, each epoch


class Svdpp(Model):
    name = "svdpp"
    meaning = "matrix factorization that also learns from which items a user rated (SVD++)"
    reads = Reads.RATINGS
    space = {"regularization": Range(0.001, 10, log=True, start=0.08)}

    features: Features = 20
    regularization: float = Field(default=0.05, ge=0)
    iterations: PositiveInt = 30
    learning_rate: PositiveFloat = 0.015

    def train(self, training: Training, context: Context) -> Fitted:
        features = self.features
        ratings, mean, deviation = standardised(training.ratings)
        rng, user_counts = context.rng(), ratings.user_counts()
        users, items = (
            np.pad(random_factors(counts, features, 0.05, rng), ((0, 0), (0, 1)))  # the last column is the bias
            for counts in (user_counts, ratings.item_counts())
        )
        implied = np.zeros((ratings.n_items, features), dtype=np.float32)
        shuffled = np.argsort(ratings.users() + rng.random(len(ratings)) / 2, kind="stable")
        rows = (ratings.offsets, ratings.items[shuffled], ratings.values[shuffled].astype(np.float32))
        for epoch in range(self.iterations):
            rates = np.float32(self.learning_rate * _DECAY**epoch), np.float32(self.regularization)
            _epoch(*rows, rng.permutation(np.flatnonzero(user_counts)), users, items, implied, *rates)
        _add_implied(ratings.offsets, ratings.items, implied, users)
        return from_biased_factors(users, items, ratings, mean, deviation)

    def seconds(self, size: Size) -> float:
        return 10 * super().seconds(size)


@kernel
def _epoch(
    offsets: Ints,
    rated: Ints,
    values: Floats,
    order: Ints,
    users: Floats,
    items: Floats,
    implied: Floats,
    rate: np.float32,
    penalty: np.float32,
) -> None:
    bias = features = implied.shape[1]
    for user in order:
        begin, end, p = offsets[user], offsets[user + 1], users[user]
        norm = np.float32((end - begin) ** -0.5)
        taste = _implied_taste(rated[begin:end], implied)
        shift = np.zeros(features, dtype=np.float32)  # what each y_j of this user will move by, over `norm`
        for row in range(begin, end):
            q = items[rated[row]]
            error = values[row] - p[bias] - q[bias]
            for f in range(features):
                error -= q[f] * (p[f] + taste[f] + shift[f])
            p[bias] += rate * (error - penalty * p[bias])
            q[bias] += rate * (error - penalty * q[bias])
            for f in range(features):
                whole, item = p[f] + taste[f] + shift[f], q[f]
                q[f] += rate * (error * whole - penalty * item)
                p[f] += rate * (error * item - penalty * p[f])
                shift[f] += rate * error * item
        for row in range(begin, end):
            y = implied[rated[row]]
            for f in range(features):
                y[f] += norm * shift[f] - rate * penalty * y[f]


@kernel
def _implied_taste(rated: Ints, implied: Floats) -> Floats:
    taste = np.zeros(implied.shape[1], dtype=np.float32)
    norm = np.float32(max(len(rated), 1) ** -0.5)
    for item in rated:
        for f in range(len(taste)):
            taste[f] += norm * implied[item, f]
    return taste


@kernel
def _add_implied(offsets: Ints, rated: Ints, implied: Floats, users: Floats) -> None:
    for user in range(len(users)):
        for f, value in enumerate(_implied_taste(rated[offsets[user] : offsets[user + 1]], implied)):
            users[user, f] += value

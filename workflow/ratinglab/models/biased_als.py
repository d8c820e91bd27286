"""r̂ = μ + b_u + b_i + p_u · q_i, by the solver of `als-wr` with a column for the bias."""

from dataclasses import replace

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ratinglab.components import Range
from ratinglab.models.base import (
    Context,
    Features,
    Fitted,
    Model,
    from_biased_factors,
    random_factors,
    standardised,
)
from ratinglab.models.solvers.least_squares import HalfStep
from ratinglab.models.solvers.sparse import transposed
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads


class BiasedAls(Model):
    name = "biased-als"
    meaning = "matrix factorization of the ratings, with a bias for each user and item"
    reads = Reads.RATINGS
    space = {"regularization": Range(0.002, 20, log=True, start=0.12)}

    features: Features = 20
    regularization: PositiveFloat = 0.08
    iterations: PositiveInt = 10

    def train(self, training: Training, context: Context) -> Fitted:
        features = self.features
        ratings, mean, deviation = standardised(training.ratings)
        by_user = replace(ratings, values=ratings.values.astype(np.float32))
        by_item = transposed(ratings, context.threads, np.float32)
        users, items = (
            HalfStep(side, features + 1, self.regularization, context.threads) for side in (by_user, by_item)
        )
        items.factors[:, :features] = random_factors(by_item.user_counts(), features, 0.1, context.rng())

        for _ in range(self.iterations):
            for side, other in ((users, items), (items, users)):
                biases = other.factors[:, features].copy()
                other.factors[:, features] = 1  # the weight that this column gets is the side's own bias
                side.solve(other.factors, side.ratings.values - biases.take(side.ratings.items))
                other.factors[:, features] = biases
        columns = slice(features + 1)
        return from_biased_factors(users.factors[:, columns], items.factors[:, columns], ratings, mean, deviation)

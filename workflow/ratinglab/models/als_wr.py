"""r̂ = p_u · q_i by alternating least squares with weighted regularization: the first paper's "SVD"."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ratinglab.components import Range
from ratinglab.data.sampling import mahout_doubles
from ratinglab.models.base import Context, Features, Fitted, Model, from_factors
from ratinglab.models.solvers.least_squares import HalfStep
from ratinglab.models.solvers.mahout_pairing import mispaired
from ratinglab.models.solvers.sparse import transposed
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads


class AlsWr(Model):
    name = "als-wr"
    meaning = "matrix factorization of the ratings, as in the first paper"
    reads = Reads.RATINGS
    space = {"regularization": Range(0.002, 20, log=True, start=0.15)}

    features: Features = 10
    regularization: PositiveFloat = 0.05
    iterations: PositiveInt = 10
    init: Literal["random", "mahout"] = "random"
    pairing: Literal["correct", "mahout"] = "correct"

    def train(self, training: Training, context: Context) -> Fitted:
        features = self.features
        ratings = training.ratings
        by_user = mispaired(ratings, context.item_ids) if self.pairing == "mahout" else ratings
        by_user = replace(by_user, values=ratings.values.astype(np.float32))
        by_item = transposed(ratings, context.threads, np.float32)
        users, items = (HalfStep(side, features, self.regularization, context.threads) for side in (by_user, by_item))

        rated = by_item.user_counts() > 0
        shape = (int(np.count_nonzero(rated)), features - 1)
        uniform = (
            mahout_doubles(shape[0] * shape[1]).reshape(shape) if self.init == "mahout" else context.rng().random(shape)
        )
        items.factors[rated, 0] = by_item.user_means()[rated]
        items.factors[rated, 1:features] = 0.1 * uniform

        for _ in range(self.iterations):
            users.solve(items.factors)
            items.solve(users.factors)
        return from_factors(users.factors[:, :features], items.factors[:, :features], ratings.user_counts() > 0, rated)

"""r̂ = μ + b_u + b_i + p_u · q_i, by the solver of `als-wr` with a column for the bias."""

from dataclasses import replace

import numpy as np

from ratinglab.models.base import Context, Fitted, from_biased_factors, random_factors, standardised
from ratinglab.models.solvers.least_squares import HalfStep
from ratinglab.models.solvers.sparse import transposed
from ratinglab.transforms import Training


def fit(training: Training, context: Context, *, features: int, regularization: float, iterations: int) -> Fitted:
    ratings, mean, deviation = standardised(training.ratings)
    by_user = replace(ratings, values=ratings.values.astype(np.float32))
    by_item = transposed(ratings, context.threads, np.float32)
    users, items = (HalfStep(side, features + 1, regularization, context.threads) for side in (by_user, by_item))
    items.factors[:, :features] = random_factors(by_item.user_counts(), features, 0.1, context.rng())

    for _ in range(iterations):
        for side, other in ((users, items), (items, users)):
            biases = other.factors[:, features].copy()
            other.factors[:, features] = 1  # the weight that this column gets is the side's own bias
            side.solve(other.factors, side.ratings.values - biases.take(side.ratings.items))
            other.factors[:, features] = biases
    columns = slice(features + 1)
    return from_biased_factors(users.factors[:, columns], items.factors[:, columns], ratings, mean, deviation)

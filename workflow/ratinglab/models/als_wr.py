"""r̂ = p_u · q_i by alternating least squares with weighted regularization: the first paper's "SVD"."""

from dataclasses import replace

import numpy as np

from ratinglab.data.sampling import mahout_doubles
from ratinglab.models.base import Context, Fitted, from_factors
from ratinglab.models.solvers.least_squares import HalfStep
from ratinglab.models.solvers.mahout_pairing import mispaired
from ratinglab.models.solvers.sparse import transposed
from ratinglab.transforms import Training


def fit(
    training: Training,
    context: Context,
    *,
    features: int,
    regularization: float,
    iterations: int,
    init: str,
    pairing: str,
) -> Fitted:
    ratings = training.ratings
    by_user = mispaired(ratings, context.item_ids) if pairing == "mahout" else ratings
    by_user = replace(by_user, values=ratings.values.astype(np.float32))
    by_item = transposed(ratings, context.threads, np.float32)
    users, items = (HalfStep(side, features, regularization, context.threads) for side in (by_user, by_item))

    rated = by_item.user_counts() > 0
    shape = (int(np.count_nonzero(rated)), features - 1)
    uniform = mahout_doubles(shape[0] * shape[1]).reshape(shape) if init == "mahout" else context.rng().random(shape)
    items.factors[rated, 0] = by_item.user_means()[rated]
    items.factors[rated, 1:features] = 0.1 * uniform

    for _ in range(iterations):
        users.solve(items.factors)
        items.solve(users.factors)
    return from_factors(users.factors[:, :features], items.factors[:, :features], ratings.user_counts() > 0, rated)

"""Fitting a model of the `implicit` package, and ranking from its factors.

Its own `recommend` is not used: once it runs out of new items it returns seen ones, and then pads with item 0.
"""

from typing import Any

import numpy as np

from ratinglab.components import Range
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.kernels import one_blas_thread
from ratinglab.models.base import Diverged, Fitted, from_factors
from ratinglab.transforms.weights import as_matrix

# From 32 on, BLAS takes a multiple of 32 in about half the time of its neighbours.
FEATURES = Range(
    2, 512, log=True, whole=True, among=(2, 4, 8, 16, 32, 64, 96, 128, 192, 256, 384, 512), start=32, step=2, cost=0.003
)


def fit_factors(model: Any, weights: Ratings) -> Fitted:
    """Users and items without rows are left out of the fit, so that an id which only test rows have shifts nothing."""
    from implicit.recommender_base import ModelFitError

    known_users, known_items = weights.user_counts() > 0, weights.item_counts() > 0
    try:
        with one_blas_thread():
            model.fit(as_matrix(weights)[known_users][:, known_items], show_progress=False)
    except ModelFitError:
        raise Diverged("The fit diverged. Raise the regularization, or lower alpha or the learning rate.") from None
    features = model.user_factors.shape[1]
    users, items = np.zeros((weights.n_users, features)), np.zeros((weights.n_items, features))
    users[known_users], items[known_items] = model.user_factors, model.item_factors
    return from_preferences(users, items, weights)


def from_preferences(users: Floats, items: Floats, weights: Ratings) -> Fitted:
    """Dislikes alone solve to a zero vector, which ranks nothing."""
    return from_factors(users, items, weights.user_sums(weights.values > 0) > 0, weights.item_counts() > 0)

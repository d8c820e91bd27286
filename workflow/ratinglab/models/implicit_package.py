"""Fitting a model of the `implicit` package, and ranking from its factors.

Its own `recommend` is not used: once it runs out of new items it returns seen ones, and then pads with item 0.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ratinglab.components import Range
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.kernels import one_blas_thread
from ratinglab.models.base import Diverged, Fitted, from_factors
from ratinglab.models.new_users import Regressing, Solving
from ratinglab.transforms.weights import as_matrix

# From 32 on, BLAS takes a multiple of 32 in about half the time of its neighbours.
FEATURES = Range(
    2, 512, log=True, whole=True, among=(2, 4, 8, 16, 32, 64, 96, 128, 192, 256, 384, 512), start=32, step=2, cost=0.003
)


def fit_factors(model: Any, weights: Ratings) -> Fitted:
    """Users and items without rows are left out of the fit, so that an id which only test rows have shifts nothing."""
    from implicit.recommender_base import ModelFitError

    known_users, known_items = weights.user_counts() > 0, weights.item_counts() > 0
    is_als = hasattr(model, "alpha")
    given = _with_firm_dislikes(weights, model.alpha) if is_als else weights
    try:
        with one_blas_thread():
            model.fit(as_matrix(given)[known_users][:, known_items], show_progress=False)
    except ModelFitError:
        raise Diverged("The fit diverged. Raise the regularization, or lower alpha or the learning rate.") from None
    features = model.user_factors.shape[1]
    users, items = np.zeros((weights.n_users, features)), np.zeros((weights.n_items, features))
    users[known_users], items[known_items] = model.user_factors, model.item_factors
    new = Solving(items, weights, model.regularization, model.alpha) if is_als else Regressing(users, items, weights)
    return from_preferences(users, items, weights, new)


def _with_firm_dislikes(weights: Ratings, alpha: float) -> Ratings:
    """The weights that `implicit` turns into our `confidences`."""
    values = weights.values
    return replace(weights, values=np.where(values < 0, np.minimum(values, np.float32(-1 / alpha)), values))


def from_preferences(users: Floats, items: Floats, weights: Ratings, new_users: Solving | Regressing) -> Fitted:
    """Dislikes alone solve to a zero vector, which ranks nothing."""
    fitted = from_factors(users, items, weights.user_sums(weights.values > 0) > 0, weights.item_counts() > 0)
    return replace(fitted, for_query=new_users.for_query, scorer=new_users.scorer)

"""r̂ = the user's mean rating."""

import numpy as np

from ratinglab.models.base import Context, Fitted
from ratinglab.transforms import Training


def fit(training: Training, context: Context) -> Fitted:
    means = training.ratings.user_means().astype(np.float32)
    return Fitted(lambda users: np.repeat(means[users, None], training.ratings.n_items, axis=1))

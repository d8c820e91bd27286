"""How transformed ratings become the confidences of an implicit-feedback model."""

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.errors import RatinglabError
from ratinglab.transforms import Training


def signed_weights(training: Training) -> Floats:
    """A weight for each row, which alpha multiplies into a confidence.

    A dislike weighs −1. A like weighs its value, scaled so that the likes' mean is 1 and alpha means the same in
    every arm. If some like is 0 or less, the likes are first spread over 1 to 5.
    """
    likes = training.likes()
    if not likes.any():
        raise RatinglabError("No training rating counts as a like. Is the threshold, --like, too high?")
    weights = training.ratings.values[likes]
    if weights.min() <= 0:
        weights = 1 + 4 * (weights - weights.min()) / (np.ptp(weights) or 1)
    signed = np.full(len(likes), -1, dtype=np.float32)
    signed[likes] = weights / weights.mean()
    return signed

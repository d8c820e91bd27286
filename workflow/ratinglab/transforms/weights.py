"""The one place where a transform's output becomes what a model reads."""

import hashlib
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np

from ratinglab.components import NothingLeft
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.transforms.base import Training


class Reads(StrEnum):
    RATINGS = "ratings"  # the values themselves
    WEIGHTS = "weights"  # signed: likes average 1, and a dislike is negative
    LIKES = "likes"  # the likes alone, as ones


def model_input(training: Training, reads: Reads) -> Ratings:
    if reads is Reads.RATINGS:
        return training.ratings
    if reads is Reads.WEIGHTS:
        return replace(training.ratings, values=signed_weights(training))
    likes = training.ratings.select(training.likes())
    return replace(likes, values=np.ones(len(likes), dtype=np.float32))


def signed_weights(training: Training) -> Floats:
    """A like weighs its strength over the likes' mean, so that a model's settings mean the same in every arm.

    A dislike weighs −1, unless the transform gave it a negative weight of its own.
    """
    likes, strengths = training.likes(), _strengths(training)
    of_dislikes = -1 if training.weights is None else np.where(strengths < 0, strengths, -1)
    return np.where(likes, strengths / mean_like(training), of_dislikes).astype(np.float32)


def mean_like(training: Training) -> float:
    if training.mean_like is not None:
        return training.mean_like
    likes = training.likes()
    if not likes.any():
        raise NothingLeft("No training rating counts as a like. Is the threshold, --like, too high?")
    return float(_strengths(training)[likes].mean())


def _strengths(training: Training) -> Floats:
    return training.scale.strengths(training.ratings.values) if training.weights is None else training.weights


def as_matrix(ratings: Ratings) -> Any:
    """A new users × items `csr_matrix`, which is what `implicit` takes."""
    from scipy.sparse import csr_matrix  # slow to import, and the papers' models do not need it

    return csr_matrix((ratings.values, ratings.items, ratings.offsets), (ratings.n_users, ratings.n_items), copy=True)


def input_digest(training: Training, reads: Reads) -> str:
    """Equal for two transforms that a model cannot tell apart."""
    ratings, digest = model_input(training, reads), hashlib.sha1(usedforsecurity=False)
    for array in (ratings.offsets, ratings.items, ratings.values):
        digest.update(np.ascontiguousarray(array).data)
    if reads is Reads.RATINGS:
        digest.update(repr((training.scale, training.off_scale, training.restore is None)).encode())
    return digest.hexdigest()[:16]

"""The one place where a transform's output becomes what a model reads."""

import hashlib
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np

from ratinglab.components import NothingLeft
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.transforms.base import Training

_LEAST_SHARE = 1e-9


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

    A dislike weighs −1, unless the rule or a log's values gave it a negative weight of its own.
    """
    weights, factors = _unfaded(training), _factors(training)
    if factors is None or not len(weights):
        return weights.astype(np.float32)
    weights *= factors
    likes = weights > 0
    weights /= weights[likes].mean() if likes.any() else np.abs(weights).max() or 1
    return _floored(weights, np.abs(weights).max())


def query_input(query: Training, reads: Reads) -> Ratings:
    """As `model_input`, but fades are scaled user by user: a query's largest weight is what it would be unfaded."""
    factors, rows = _factors(query), query.ratings
    if factors is None or reads is not Reads.WEIGHTS:
        return model_input(query, reads)
    weights = _unfaded(query)
    before, after = (rows.reduce_by_user(np.maximum, np.abs(one), empty=1) for one in (weights, weights * factors))
    weights *= factors * rows.for_rows(before / np.where(after > 0, after, 1))
    return type(rows)(rows.offsets, rows.items, _floored(weights, rows.for_rows(before)), rows.n_items)


def _unfaded(training: Training) -> Floats:
    likes, strengths, mean = training.likes(), _strengths(training), mean_like(training)
    if training.dislikes is None:
        return strengths / mean
    if training.scale.counts:
        of_dislikes = np.where(strengths < 0, strengths / mean, -1)
    else:
        of_dislikes = np.full(1, -1) if training.weights is None else np.where(strengths < 0, strengths, -1)
    return np.where(likes, strengths / mean, of_dislikes)


def _factors(training: Training) -> Floats | None:
    if training.item_factors is None:
        return training.fades
    return training.item_factors[training.ratings.items] * (1 if training.fades is None else training.fades)


def _floored(weights: Floats, largest: Floats) -> Floats:
    """Products of smaller weights would be denormal numbers, on which a processor is many times slower."""
    return (np.sign(weights) * np.maximum(np.abs(weights), _LEAST_SHARE * largest)).astype(np.float32)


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
    facts = (training.scale, training.off_scale, training.restore is None) if reads is Reads.RATINGS else None
    return rows_digest(model_input(training, reads), "" if facts is None else repr(facts))


def rows_digest(rows: Ratings, facts: str = "") -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    for array in (rows.offsets, rows.items, rows.values):
        digest.update(np.ascontiguousarray(array).data)
    digest.update(facts.encode())
    return digest.hexdigest()[:16]

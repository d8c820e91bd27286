"""Single tasks on one dataset, which the command line and the Python API share."""

import os
from collections.abc import Sequence

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.splits import FIT, TEST
from ratinglab.errors import RatinglabError, unknown
from ratinglab.evaluation.arm import Arm, with_threshold
from ratinglab.evaluation.make_arm import check_threshold
from ratinglab.evaluation.protocols import PROTOCOLS
from ratinglab.evaluation.ranking import NO_ITEM, popular_items, sweep, tie_order
from ratinglab.evaluation.trial import Scoring, run_trial
from ratinglab.models.base import Context
from ratinglab.transforms import apply_transform


def transformed(
    dataset: Dataset, ratings: Ratings, name: str, threshold: float | None, seed: int, repeat: int = 0
) -> Ratings:
    check_threshold(name, threshold)
    scale = with_threshold(dataset.declared.completed_by(ratings), threshold)
    return apply_transform(name, ratings, scale, seed, repeat).ratings


def evaluate_on_test_file(
    dataset: Dataset, arm: Arm, protocol: str, top: Sequence[int], candidates: str, seed: int
) -> dict[str, float]:
    assert dataset.held_out is not None
    for kind, name, known in (("protocol", protocol, PROTOCOLS), ("candidates", candidates, ("catalogue", "rated"))):
        if name not in known:
            raise unknown(kind, name, known)
    if min(top, default=0) < 1:
        raise RatinglabError("A list's length, `top`, must be at least 1.")
    labels = np.where(dataset.held_out, TEST, FIT).astype(np.int8)
    trial = run_trial(dataset, labels, arm, Scoring(sorted(set(top)), candidates), _context(dataset, seed))
    return trial.scores[protocol].overall


def recommend(dataset: Dataset, arm: Arm, top: int, seed: int) -> tuple[Ints, Floats, int]:
    """users × ranks items and scores, and the number of users who got the popularity list instead."""
    ratings, context = dataset.ratings(), _context(dataset, seed)
    training = arm.training(ratings, dataset.declared.completed_by(ratings), context)
    users, ties, length = np.arange(ratings.n_users), tie_order(ratings, context.rng("ties")), min(top, ratings.n_items)
    nothing = ratings.select(np.zeros(len(ratings), dtype=np.bool_))
    lists, _ = sweep(arm.fit(training, context, {}), users, ratings, nothing, length, ties, context.threads)
    scores = lists.scores.astype(np.float64)
    if training.restore and arm.predicts_ratings:
        scores = training.restore(np.repeat(users, length), scores.ravel()).reshape(scores.shape)
    unranked = np.flatnonzero(lists.items[:, 0] == NO_ITEM)
    popular, _ = sweep(popular_items(ratings), unranked, ratings, nothing, length, ties, context.threads)
    lists.items[unranked], scores[unranked] = popular.items, popular.scores
    return lists.items, scores, int(np.count_nonzero(popular.items[:, 0] != NO_ITEM))


def _context(dataset: Dataset, seed: int) -> Context:
    return Context(dataset.item_ids, seed, threads=min(os.cpu_count() or 1, 1 + len(dataset.events) // 200_000, 16))

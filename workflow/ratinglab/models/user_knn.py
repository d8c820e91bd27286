"""r̂ = mean_u + Σ w (r − mean_v) / Σ w over a user's K nearest neighbours: the second paper's recommender.

Similarity is Pearson's ρ over co-rated items, centred on each user's whole mean, and w = (ρ + 1) / 2.
Neighbours are found for one user at a time, through the raters of their items, so nothing is users × users.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from ratinglab.data.ratings import Bools, Floats, Ints, at_least
from ratinglab.kernels import kernel
from ratinglab.models.base import Context, Fitted, Model, Size
from ratinglab.models.solvers.sparse import transposed
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.weights import Reads

Rows = tuple[Ints, Ints, Floats]  # offsets, the other side's codes, and centred ratings

_RESOLUTION = 1e9  # similarities are rounded, so that the order of a sum decides no tie


class UserKnn(Model):
    name = "user-knn"
    meaning = "the ratings of the most similar users, as in the second paper"
    reads = Reads.RATINGS
    is_random = False

    neighbors: int = Field(default=150, ge=1, le=1_000_000)
    aggregation: Literal["deviation", "count"] = "deviation"
    min_overlap: PositiveInt = 1
    thresholded: bool = False  # recommend only predictions ≥ θ

    def ranks_only(self) -> bool:
        return self.aggregation == "count"

    def why_not(self, transform: Transform, counts: bool) -> str:
        if self.thresholded and (not transform.changes_nothing or self.ranks_only() or counts):
            return "'thresholded' applies only to untransformed ratings with aggregation=deviation."
        return ""

    def seconds(self, size: Size) -> float:
        return 1e-8 * size.rows**2 / size.items

    def train(self, training: Training, context: Context) -> Fitted:
        ratings, scale = training.ratings, training.scale
        means = ratings.user_means()
        centred = ratings.values - ratings.for_rows(means)
        centred[np.abs(centred) < 1e-12 * max(abs(scale.low), abs(scale.high))] = 0  # rounding is no variance
        by_item = transposed(replace(ratings, values=centred), context.threads)
        rows, raters = (ratings.offsets, ratings.items, centred), (by_item.offsets, by_item.items, by_item.values)
        positive = training.likes() if scale.like is None else at_least(ratings.values, scale.like)

        def scores(users: Ints) -> Floats:
            block = np.full((len(users), ratings.n_items), np.nan, dtype=np.float32)
            for user, row in zip(users.tolist(), block, strict=True):
                nearest, weights = _nearest(user, rows, raters, self.neighbors, self.min_overlap)
                if self.aggregation == "count":
                    _count_positive(nearest, rows, positive, row)
                else:
                    _weigh_deviations(nearest, weights, rows, means[user], float(scale.low), float(scale.high), row)
            return block

        return Fitted(scores, floor=scale.like if self.thresholded and scale.like is not None else -np.inf)


@kernel
def _nearest(user: int, rows: Rows, raters: Rows, neighbors: int, min_overlap: int) -> tuple[Ints, Floats]:
    """The most similar users, ties going to the lower code, and their weights."""
    offsets, items, centred = rows
    item_offsets, item_users, item_centred = raters
    sums = np.zeros((len(offsets) - 1, 4))  # for each other user: Σ x y, Σ x², Σ y², and the overlap
    for row in range(offsets[user], offsets[user + 1]):
        x = centred[row]
        for other_row in range(np.uint64(item_offsets[items[row]]), np.uint64(item_offsets[items[row] + 1])):
            rater, y = np.uint32(item_users[other_row]), item_centred[other_row]
            sums[rater, 0] += x * y
            sums[rater, 1] += x * x
            sums[rater, 2] += y * y
            sums[rater, 3] += 1
    nearest, similarities, found = np.empty(neighbors + 1, dtype=np.int32), np.empty(neighbors + 1), 0
    for other in range(len(sums)):
        if other == user or sums[other, 3] < min_overlap or sums[other, 1] * sums[other, 2] == 0:
            continue
        similarity = np.rint(sums[other, 0] / np.sqrt(sums[other, 1] * sums[other, 2]) * _RESOLUTION) / _RESOLUTION
        place = found
        while place > 0 and similarities[place - 1] < similarity:
            nearest[place], similarities[place] = nearest[place - 1], similarities[place - 1]
            place -= 1
        nearest[place], similarities[place] = other, similarity
        found = min(found + 1, neighbors)
    return nearest[:found], (similarities[:found] + 1) / 2


@kernel
def _weigh_deviations(
    nearest: Ints, weights: Floats, rows: Rows, mean: float, low: float, high: float, scores: Floats
) -> None:
    offsets, items, centred = rows
    sums = np.zeros((len(scores), 2))
    for k, neighbor in enumerate(nearest):
        for row in range(offsets[neighbor], offsets[neighbor + 1]):
            sums[items[row], 0] += weights[k] * centred[row]
            sums[items[row], 1] += weights[k]
    for item in range(len(scores)):
        if sums[item, 1] > 0:
            scores[item] = min(max(mean + sums[item, 0] / sums[item, 1], low), high)


@kernel
def _count_positive(nearest: Ints, rows: Rows, positive: Bools, scores: Floats) -> None:
    offsets, items, _ = rows
    for neighbor in nearest:
        for row in range(offsets[neighbor], offsets[neighbor + 1]):
            scores[items[row]] = (0 if np.isnan(scores[items[row]]) else scores[items[row]]) + positive[row]

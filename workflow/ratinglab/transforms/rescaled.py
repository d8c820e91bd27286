"""Transforms that put each user's ratings on a common scale. Predictions are mapped back."""

from typing import Self

import numpy as np

from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings, at_least, ratio
from ratinglab.data.scale import Scale
from ratinglab.transforms.base import Transform, Treatment


class Zscore(Transform):
    """(r − the user's mean) / the user's standard deviation, or / 1 if their ratings are all equal.

    A negative score is a dislike. Likes weigh from 1 at the user's mean to 5 at the `highest` score.
    """

    name = "zscore"
    meaning = "standardise each user's ratings, and count those below their mean as dislikes"
    highest: float | None = None

    def needs_history(self) -> bool:
        return True

    def pinned(self, history: History) -> Self:
        if self.highest is not None:
            return self
        return self.with_settings({"highest": float(_standardised(history.ratings)[0].max())})

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        scores, liked, means, deviations = _standardised(history.ratings)
        highest = scores.max() if self.highest is None else self.highest
        return Treatment(
            values=scores,
            scale=Scale(float(scores.min(initial=0)), float(scores.max(initial=0)), like=0),
            dislikes=~liked,
            weights=1 + 4 * scores.clip(0) / (highest or 1),
            restore=lambda users, z: means[users] + z * deviations[users],
        )


def _standardised(ratings: Ratings) -> tuple[Floats, Bools, Floats, Floats]:
    """Each row's score and whether it reaches the mean, and each user's mean and deviation."""
    means = ratings.user_means()
    liked = ratings.reach(means)
    at_mean = liked & at_least(ratings.for_rows(means), ratings.values)
    centred = np.where(at_mean, 0, ratings.values - ratings.for_rows(means))
    deviations = np.sqrt(ratings.with_values(centred**2).user_means())
    deviations[deviations == 0] = 1
    return centred / ratings.for_rows(deviations), liked, means, deviations


class Percentile(Transform):
    """(ratings below r + half of those equal to r) / n, within the user's own."""

    name = "percentile"
    meaning = "replace each rating by its rank among the user's own"

    def needs_history(self) -> bool:
        return True

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        ratings = history.ratings
        users = ratings.users()
        distinct, levels = np.unique(ratings.values, return_inverse=True)
        _, firsts, group, equal = np.unique(
            users.astype(np.int64) * len(distinct) + levels, return_index=True, return_inverse=True, return_counts=True
        )
        owners = users[firsts]
        ranks = ratio(np.cumsum(equal) - equal / 2 - ratings.offsets[owners], ratings.user_counts()[owners])
        lowest, highest = ratings.with_values(ranks[group]).user_ranges()

        def restore(whose: Ints, predicted: Floats) -> Floats:
            # User u's ranks lie between u and u + 1, so one interpolation serves all users.
            within = np.clip(predicted, lowest[whose], highest[whose])
            return np.where(np.isnan(within), np.nan, np.interp(whose + within, owners + ranks, ratings.values[firsts]))

        return Treatment(values=ranks[group], scale=Scale(0, 1, like=0.5), restore=restore)

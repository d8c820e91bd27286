"""Transforms that measure each rating against its user's mean: the first paper's WCC and its kin."""

from dataclasses import replace
from typing import Self

import numpy as np

from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Ratings
from ratinglab.data.scale import DeclaredScale
from ratinglab.transforms.base import Transform, Treatment

_PRIOR_RATINGS = 5  # how many ratings at the overall mean `wcc-shrunk` adds to each user's own


def _reach_own_mean(ratings: Ratings) -> Bools:
    return ratings.reach(ratings.user_means())


class _ByOwnMean(Transform):
    def needs_history(self) -> bool:
        return True


class Wcc(_ByOwnMean):
    """Keep r ≥ the user's mean: the Weighted Cut-off Criterion."""

    name = "wcc"
    meaning = "keep what is at or above each user's own mean"

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        return Treatment(keep=_reach_own_mean(history.ratings))


class WccZero(_ByOwnMean):
    """r if r ≥ the user's mean, else 0."""

    name = "wcc-zero"
    meaning = "keep what reaches each user's own mean, and count the rest as a dislike"

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        values, scale, liked = history.ratings.values, history.scale, _reach_own_mean(history.ratings)
        return Treatment(
            values=np.where(liked, values, 0),
            scale=replace(scale, low=min(scale.low, 0)),
            dislikes=~liked,
            weights=scale.strengths(values).clip(0),
        )

    def why_not(self, declared: DeclaredScale, ranks_only: bool) -> str:
        if ranks_only or not declared.bounds or declared.bounds[0] >= 0:
            return ""
        return f"The transform 'wcc-zero' is undefined on a scale from {declared.bounds[0]:g}: 0 is no low rating."

    def suits(self, declared: DeclaredScale, ranks_only: bool) -> bool:
        return ranks_only or (declared.bounds is not None and declared.bounds[0] >= 0)


class WccShrunk(_ByOwnMean):
    """Keep r ≥ (Σ r + 5 μ) / (n + 5), so that a user who gave two 1s has no likes."""

    name = "wcc-shrunk"
    meaning = "keep what reaches each user's mean, pulled toward everyone's"
    overall_mean: float | None = None

    def pinned(self, history: History) -> Self:
        if self.overall_mean is not None:
            return self
        return self.with_settings({"overall_mean": float(history.ratings.values.mean())})

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        ratings, mean = history.ratings, self.pinned(history).overall_mean
        assert mean is not None
        sums = ratings.user_sums(ratings.values) + _PRIOR_RATINGS * mean
        return Treatment(keep=ratings.reach(sums / (ratings.user_counts() + _PRIOR_RATINGS)))


class WccBinarize(_ByOwnMean):
    """1 if r ≥ the user's mean, else 0."""

    name = "wcc-binarize"
    meaning = "count what reaches each user's own mean as a like, and the rest as a dislike"
    on_scale = False

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        return Treatment.votes(_reach_own_mean(history.ratings))


class RandomDrop(_ByOwnMean):
    name = "random-drop"
    meaning = "drop as many of each user's ratings as wcc does, but at random (a control)"
    is_control = True

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        from ratinglab.data.sampling import draw_within_users  # it imports Numba, which serving does without

        ratings = history.ratings
        return Treatment(keep=draw_within_users(ratings, ratings.select(_reach_own_mean(ratings)).user_counts(), rng))

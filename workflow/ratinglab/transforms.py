"""What counts as a like. A transform sees training ratings only."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings, at_least, ratio
from ratinglab.data.sampling import draw_within_users, generator
from ratinglab.data.scale import Scale
from ratinglab.errors import RatinglabError, unknown

_PRIOR_RATINGS = 5  # how many ratings at the training mean `wcc-shrunk` adds to each user's own


@dataclass(frozen=True)
class Training:
    """Transformed ratings, as a model is given them."""

    ratings: Ratings
    scale: Scale  # of these values, which need not be the rating scale
    dislikes: Bools | None = None  # rows that must never count as likes
    restore: Callable[[Ints, Floats], Floats] | None = None  # users' predictions, back on the rating scale

    def likes(self) -> Bools:
        return np.ones(len(self.ratings), dtype=np.bool_) if self.dislikes is None else ~self.dislikes


def none(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """Ratings as given. Where the scale reaches down to 0 or crosses it, 0 and below say "dislike"."""
    return Training(ratings, scale, ratings.values <= 0 if scale.low <= 0 < scale.high else None)


def wcc(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """Keep r ≥ the user's mean: the Weighted Cut-off Criterion."""
    return Training(ratings.select(reach_own_mean(ratings)), scale)


def wcc_zero(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """r if r ≥ the user's mean, else 0."""
    liked = reach_own_mean(ratings)
    zeroed = ratings.with_values(np.where(liked, ratings.values, 0))
    return Training(zeroed, replace(scale, low=min(scale.low, 0)), ~liked)


def wcc_shrunk(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """Keep r ≥ (Σ r + 5 μ) / (n + 5), so that a user who gave two 1s has no likes."""
    sums = ratings.user_sums(ratings.values) + _PRIOR_RATINGS * ratings.values.mean()
    cutoffs = sums / (ratings.user_counts() + _PRIOR_RATINGS)
    return Training(ratings.select(ratings.reach(cutoffs)), scale)


def threshold(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """Keep r ≥ θ."""
    return Training(ratings.select(_reach_like(ratings, scale)), scale)


def binarize(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """1 if r ≥ θ, else 0: positive and non-positive votes."""
    return _votes(ratings, _reach_like(ratings, scale))


def wcc_binarize(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """1 if r ≥ the user's mean, else 0."""
    return _votes(ratings, reach_own_mean(ratings))


def presence(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """1 for every rating."""
    return _votes(ratings, np.ones(len(ratings), dtype=np.bool_))


def zscore(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """(r − the user's mean) / the user's standard deviation, or / 1 if their ratings are all equal."""
    means = ratings.user_means()
    liked = reach_own_mean(ratings)
    at_mean = liked & at_least(ratings.for_rows(means), ratings.values)
    centred = np.where(at_mean, 0, ratings.values - ratings.for_rows(means))
    deviations = np.sqrt(ratings.with_values(centred**2).user_means())
    deviations[deviations == 0] = 1
    scores = ratings.with_values(centred / ratings.for_rows(deviations))
    bounds = Scale(float(scores.values.min()), float(scores.values.max()), like=0)
    return Training(scores, bounds, ~liked, lambda users, z: means[users] + z * deviations[users])


def percentile(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """(ratings below r + half of those equal to r) / n, within the user's own."""
    users = ratings.users()
    distinct, levels = np.unique(ratings.values, return_inverse=True)
    _, firsts, group, equal = np.unique(
        users.astype(np.int64) * len(distinct) + levels, return_index=True, return_inverse=True, return_counts=True
    )
    owners = users[firsts]
    ranks = ratio(np.cumsum(equal) - equal / 2 - ratings.offsets[owners], ratings.user_counts()[owners])
    ranked = ratings.with_values(ranks[group])
    lowest, highest = ranked.user_ranges()

    def restore(whose: Ints, predicted: Floats) -> Floats:
        # User u's ranks lie between u and u + 1, so one interpolation serves all users.
        within = np.clip(predicted, lowest[whose], highest[whose])
        return np.where(np.isnan(within), np.nan, np.interp(whose + within, owners + ranks, ratings.values[firsts]))

    return Training(ranked, Scale(0, 1, like=0.5), restore=restore)


def log(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """log(1 + r), for counts."""
    if scale.low < 0:
        raise RatinglabError(f"The transform 'log' is undefined for negative values, such as {scale.low:g}.")
    like = None if scale.like is None else float(np.log1p(scale.like))
    logged = Scale(float(np.log1p(scale.low)), float(np.log1p(scale.high)), like, scale.counts)
    return none(ratings.with_values(np.log1p(ratings.values)), logged, rng)


def random_drop(ratings: Ratings, scale: Scale, rng: np.random.Generator) -> Training:
    """A control: drops as many of each user's ratings as `wcc` does, at random."""
    kept = draw_within_users(ratings, ratings.select(reach_own_mean(ratings)).user_counts(), rng)
    return none(ratings.select(kept), scale, rng)


def reach_own_mean(ratings: Ratings) -> Bools:
    return ratings.reach(ratings.user_means())


def _reach_like(ratings: Ratings, scale: Scale) -> Bools:
    if scale.like is None:
        raise RatinglabError("Counts have no like threshold of their own. Give one with --like.")
    return at_least(ratings.values, scale.like)


def _votes(ratings: Ratings, positive: Bools) -> Training:
    return Training(ratings.with_values(positive), Scale(0, 1, like=1), ~positive)


@dataclass(frozen=True)
class Transform:
    apply: Callable[[Ratings, Scale, np.random.Generator], Training]
    on_scale: bool = True  # predictions are ratings, or are mapped back to ratings
    uses_threshold: bool = False


TRANSFORMS = {
    "none": Transform(none),
    "wcc": Transform(wcc),
    "threshold": Transform(threshold, uses_threshold=True),
    "binarize": Transform(binarize, on_scale=False, uses_threshold=True),
    "presence": Transform(presence, on_scale=False),
    "wcc-binarize": Transform(wcc_binarize, on_scale=False),
    "wcc-zero": Transform(wcc_zero),
    "wcc-shrunk": Transform(wcc_shrunk),
    "zscore": Transform(zscore),
    "percentile": Transform(percentile),
    "log": Transform(log, on_scale=False),
    "random-drop": Transform(random_drop),
}


def find_transform(name: str) -> Transform:
    if name not in TRANSFORMS:
        raise unknown("transform", name, TRANSFORMS)
    return TRANSFORMS[name]


def apply_transform(
    name: str, ratings: Ratings, scale: Scale, seed: int, repeat: int = 0, as_likes: bool = False
) -> Training:
    """With `as_likes` the caller heeds `dislikes`, so a zeroed rating cannot pass for a good one."""
    if name == "wcc-zero" and scale.low < 0 and not as_likes:
        raise RatinglabError(
            f"The transform 'wcc-zero' is undefined on a scale from {scale.low:g}: 0 is no low rating."
        )
    training = find_transform(name).apply(ratings, scale, generator(seed, "transform", repeat))
    if not len(training.ratings):
        raise RatinglabError(f"The transform {name!r} leaves no ratings: none reaches the threshold {scale.like:g}.")
    return training

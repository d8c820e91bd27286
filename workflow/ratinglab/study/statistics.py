"""Paired, simultaneous intervals that count both users and repeats.

Everything works on repeats × users arrays, with NaN where a user has no value. Subtracting two arms' arrays
therefore pairs them over the users for whom both have one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import ndtr, stdtrit

from ratinglab.data.folds import Dependence
from ratinglab.data.ratings import Bools, Floats, ratio

LEVEL = 0.95
FEWEST_USERS = 30  # below this a t interval of such skewed values cannot be trusted
_DRAWS = 20_000


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    SAME = "the same"
    UNDECIDED = "undecided"
    REFERENCE = "reference"
    NO_REFERENCE = "no reference"


@dataclass(frozen=True)
class Interval:
    """Without enough users or repeats the bounds are infinite, and without any user the estimate is NaN."""

    estimate: float
    low: float = -np.inf
    high: float = np.inf

    def verdict(self, delta: float, lower_is_better: bool = False) -> Verdict:
        if -delta <= self.low and self.high <= delta:
            return Verdict.SAME
        if self.low > 0 or self.high < 0:
            return Verdict.BETTER if (self.high < 0) == lower_is_better else Verdict.WORSE
        return Verdict.UNDECIDED

    def claim(self, above: float = -np.inf, below: float = np.inf) -> str:
        """The verdict on a claim that the true value lies between two bounds."""
        if (above < self.low or above == -np.inf) and (self.high < below or below == np.inf):
            return "supported"
        return "contradicted" if self.high < above or self.low > below else "inconclusive"


def interval(differences: Floats, contrasts: float, dependence: Dependence = Dependence.INDEPENDENT) -> Interval:
    """The variance is s²(users' means) / users + s²(repeats' means) / repeats.

    Degrees of freedom are Satterthwaite's, and the level is Bonferroni's over `contrasts`.
    """
    by_user, by_repeat = _means(differences, axis=0), _means(differences, axis=1)
    estimate = mean(differences)
    if len(by_user) < FEWEST_USERS or len(by_repeat) < 2:
        return Interval(estimate)
    terms = [(means.var(ddof=1) / len(means), len(means) - 1) for means in (by_user, by_repeat)]
    variance = sum(term for term, _ in terms)
    if variance == 0:
        return Interval(estimate, estimate, estimate)
    freedom = 1 / sum((term / variance) ** 2 / degrees for term, degrees in terms)
    half_width = float(stdtrit(freedom, 1 - (1 - LEVEL) / 2 / contrasts) * np.sqrt(variance))
    return Interval(estimate, estimate - half_width, estimate + half_width)


def family_size(contrasts: Sequence[Floats]) -> float:
    """The number of independent contrasts that these are worth, from the largest of their correlated t values.

    Bonferroni's level over that number is the max-t level. Arms that resemble each other count for less than one each.
    """
    draws = joint_errors(contrasts)
    draws = draws[:, draws.std(axis=0) > 0]
    if draws.shape[1] < 2:
        return 1.0
    critical = np.quantile(np.abs(draws / draws.std(axis=0)).max(axis=1), LEVEL)
    return float(np.clip((1 - LEVEL) / (2 * ndtr(-critical)), 1, draws.shape[1]))


def joint_errors(values: Sequence[Floats]) -> Floats:
    """draws × arrays: how the arrays' means would err together on other users. The draws are seeded."""
    if not values:
        return np.empty((_DRAWS, 0))
    shares = np.array([_users_shares(one) for one in values])
    spreads, axes = np.linalg.eigh(shares @ shares.T)
    root = (axes * np.sqrt(spreads.clip(0))) @ axes.T  # the symmetric root, which no sign of an axis changes
    root[:, ~shares.any(axis=1)] = 0
    return np.random.default_rng(0).standard_normal((_DRAWS, len(values))) @ root


def _users_shares(values: Floats) -> Floats:
    """What each user adds to the error of `mean`. They sum to 0."""
    present = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    centred = values - ratio(np.nansum(values, axis=1, keepdims=True), present)
    return np.nansum(ratio(centred, present), axis=0) / max(np.count_nonzero(present), 1)


def user_count(values: Floats) -> int:
    return int(np.count_nonzero(~np.isnan(values).all(axis=0)))


def mean(values: Floats) -> float:
    """The mean over repeats of the mean over users."""
    by_repeat = _means(values, axis=1)
    return float(by_repeat.mean()) if len(by_repeat) else np.nan


def _means(values: Floats, axis: int) -> Floats:
    means = ratio(np.nansum(values, axis=axis), np.count_nonzero(~np.isnan(values), axis=axis))
    return means[~np.isnan(means)]


def linearised_rmse(squared_errors: Floats, rows: Floats) -> Floats:
    """Each user's share of a pooled RMSE, to first order. Its mean over users is that RMSE."""
    total_rows = np.nansum(rows, axis=1, keepdims=True)
    mse = ratio(np.nansum(squared_errors, axis=1, keepdims=True), total_rows)
    rows_a_user = ratio(total_rows, np.count_nonzero(~np.isnan(rows), axis=1, keepdims=True))
    return np.sqrt(mse) + (squared_errors - mse * rows) / (2 * np.sqrt(np.where(mse == 0, 1, mse)) * rows_a_user)


def between_groups(first: Floats, second: Floats) -> Floats:
    """Per-user values whose mean is the difference of two groups' means. No user is in both."""
    in_first, in_second = ~np.isnan(first), ~np.isnan(second)
    everyone = np.count_nonzero(in_first | in_second, axis=1, keepdims=True)

    def centred(values: Floats, members: Bools) -> tuple[Floats, Floats]:
        size = np.count_nonzero(members, axis=1, keepdims=True)
        centre = ratio(np.nansum(values, axis=1, keepdims=True), size)
        return centre, (values - centre) * ratio(everyone, size)

    (centre_first, pull_first), (centre_second, pull_second) = centred(first, in_first), centred(second, in_second)
    return centre_first - centre_second + np.where(in_first, pull_first, -pull_second)


def share_interval(part: int, whole: int) -> Interval:
    """Wilson's interval for a share."""
    z = float(stdtrit(np.inf, (1 + LEVEL) / 2))
    centre = (part + z**2 / 2) / (whole + z**2)
    half_width = z * np.sqrt(part * (whole - part) / whole + z**2 / 4) / (whole + z**2)
    return Interval(part / whole, centre - half_width, centre + half_width)

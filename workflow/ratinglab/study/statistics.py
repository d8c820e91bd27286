"""Paired, simultaneous intervals that count both users and repeats.

Everything works on repeats × users arrays, with NaN where a user has no value. Subtracting two arms' arrays
therefore pairs them over the users for whom both have one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import chdtri, ndtr, stdtrit

from ratinglab.data.folds import Dependence
from ratinglab.data.ratings import Bools, Floats, ratio

LEVEL = 0.95
FEWEST_USERS = 30  # below this a t interval of such skewed values cannot be trusted
_DRAWS = 20_000
_BOUND = 0.85  # the confidence of that upper bound, set so that simulated studies keep their level
_EFFICIENCY_OF_A_MEDIAN = 0.6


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


@dataclass(frozen=True)
class Family:
    """Contrasts whose intervals hold together."""

    size: float  # the number of independent contrasts that they are worth
    dependence: Dependence
    search_luck: float = 0.0  # variance that no fold shows, as a share of the rest
    usual_spread: float = 1.0  # see `_spread`; the typical one among them
    witnesses: float = 0.0  # how many independent contrasts that is as sure as
    is_one_test: bool = False  # then one fold is enough, and an interval speaks of that test alone

    @classmethod
    def of(cls, contrasts: Sequence[Floats], dependence: Dependence, search_luck: float = 0.0) -> "Family":
        """The size gives the max-t level: arms that resemble each other count for less than one each."""
        contrasts = [one for one in contrasts if _users_shares(one).any()]
        if len(contrasts) < 2:
            return cls(1.0, dependence, search_luck)
        draws = joint_errors(contrasts)
        draws /= draws.std(axis=0)
        critical = np.quantile(np.abs(draws).max(axis=1), LEVEL)
        size, folds = float(np.clip((1 - LEVEL) / (2 * ndtr(-critical)), 1, len(contrasts))), len(contrasts[0])
        if dependence is not Dependence.PARTITION or folds < 2:
            return cls(size, dependence, search_luck)
        # A median, since an arm that is far behind also varies more from fold to fold.
        usual = np.median([_spread(one)[1] for one in contrasts]) * (folds - 1) / chdtri(folds - 1, 0.5)
        independent = len(contrasts) ** 2 / np.sum((draws.T @ draws / len(draws)) ** 2)
        return cls(size, dependence, search_luck, float(usual), max(_EFFICIENCY_OF_A_MEDIAN * float(independent), 1))

    def interval(self, differences: Floats) -> Interval:
        estimate = mean(differences)
        if user_count(differences) < FEWEST_USERS or (len(_means(differences, axis=1)) < 2 and not self.is_one_test):
            return Interval(estimate)
        error, freedom = self.standard_error(differences)
        half_width = float(stdtrit(freedom, 1 - (1 - LEVEL) / 2 / self.size) * error)
        return Interval(estimate, estimate - half_width, estimate + half_width)

    def standard_error(self, differences: Floats) -> tuple[float, float]:
        """With its degrees of freedom."""
        by_dependence = {Dependence.INDEPENDENT: _of_repeats, Dependence.PERIODS: _of_periods}
        noise = by_dependence.get(self.dependence, self._of_folds)
        variance, freedom = (noise if len(_means(differences, axis=1)) > 1 else _of_users)(differences)
        return float(np.sqrt(variance * (1 + self.search_luck))), freedom

    def _of_folds(self, differences: Floats) -> tuple[float, float]:
        """The variance between users, plus what folds vary by beyond what their users explain: a fit's own luck.

        A user's folds are summed first, so it does not matter that they share training rows. Few folds tell that luck
        poorly, so half of its estimate is the family's. Degrees of freedom are Satterthwaite's.
        """
        users, folds = user_count(differences), len(_means(differences, axis=1))
        of_users = float(np.sum(_users_shares(differences) ** 2)) * users / (users - 1)
        explained, spread = _spread(differences)
        own = 0.5 if self.witnesses else 1.0
        of_folds = explained * (own * spread + (1 - own) * self.usual_spread)
        if not explained:
            of_folds = float(_means(differences, axis=1).var(ddof=1)) / folds
        variance = of_users + max(of_folds - explained, 0)
        if not variance:
            return 0.0, 1.0
        unsure = (own**2 + (1 - own**2) / (self.witnesses or 1)) / (folds - 1)
        return variance, variance**2 / (of_users**2 / (users - 1) + unsure * min(of_folds, variance) ** 2)


def _of_users(differences: Floats) -> tuple[float, float]:
    by_user = _means(differences, axis=0)
    return float(by_user.var(ddof=1)) / len(by_user), len(by_user) - 1


def _of_periods(differences: Floats) -> tuple[float, float]:
    """V_user + max(V_window − V_case, 0), on windows − 1 degrees of freedom.

    Those are the mean's variances when clustered by user, by window and not at all. The same users return, and
    periods differ.
    """
    values = differences[~np.isnan(differences).all(axis=1)]
    present = ~np.isnan(values)
    shares = np.nan_to_num(values - mean(values)) / (present.sum(axis=1, keepdims=True) * len(values))

    def clustered(sums: Floats) -> float:
        return float(np.sum(sums**2)) * len(sums) / max(len(sums) - 1, 1)

    by_user, by_window, by_case = shares.sum(axis=0)[present.any(axis=0)], shares.sum(axis=1), shares[present]
    return clustered(by_user) + max(clustered(by_window) - clustered(by_case), 0), len(values) - 1


def _of_repeats(differences: Floats) -> tuple[float, float]:
    """s²(users' means) / users + s²(repeats' means) / repeats, and its degrees of freedom.

    Satterthwaite's formula is too sure whenever few repeats happen to agree, so a fit's own luck, the
    part of their term that their users do not explain, enters it at an upper bound.
    """
    by_user, by_repeat = _means(differences, axis=0), _means(differences, axis=1)
    of_users, of_repeats = (float(means.var(ddof=1)) / len(means) for means in (by_user, by_repeat))
    if not of_users + of_repeats:
        return 0.0, 1.0
    luck = max(of_repeats - _spread(differences)[0], 0)
    bound = of_repeats + luck * ((len(by_repeat) - 1) / chdtri(len(by_repeat) - 1, _BOUND) - 1)
    freedom = (of_users + bound) ** 2 / (of_users**2 / (len(by_user) - 1) + bound**2 / (len(by_repeat) - 1))
    return of_users + of_repeats, freedom


def _spread(differences: Floats) -> tuple[float, float]:
    """The variance of the folds' mean that independent users explain, and how many times that the folds show."""
    shares, by_fold = _shares(differences), _means(differences, axis=1)
    if len(by_fold) < 2:
        return 0.0, 1.0
    explained = float(np.sum(shares.var(axis=0, ddof=1))) / len(shares)
    return explained, float(by_fold.var(ddof=1)) / len(by_fold) / explained if explained else 1.0


def joint_errors(values: Sequence[Floats]) -> Floats:
    """draws × arrays: how the arrays' means would err together on other users. The draws are seeded."""
    if not values:
        return np.empty((_DRAWS, 0))
    shares = np.array([_users_shares(one) for one in values])
    spreads, axes = np.linalg.eigh(shares @ shares.T)
    root = (axes * np.sqrt(spreads.clip(0))) @ axes.T  # the symmetric root, which no sign of an axis changes
    root[:, ~shares.any(axis=1)] = 0
    return np.random.default_rng(0).standard_normal((_DRAWS, len(values))) @ root


def _shares(values: Floats) -> Floats:
    """What each user adds to the error of each repeat's mean, for the repeats that have a user."""
    values = values[~np.isnan(values).all(axis=1)]
    present = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    return np.nan_to_num((values - np.nansum(values, axis=1, keepdims=True) / present) / present)


def _users_shares(values: Floats) -> Floats:
    """What each user adds to the error of `mean`."""
    shares = _shares(values)
    return shares.sum(axis=0) / max(len(shares), 1)


def user_count(values: Floats) -> int:
    return int(np.count_nonzero(~np.isnan(values).all(axis=0)))


def mean(values: Floats) -> float:
    """The mean over repeats of the mean over users."""
    by_repeat = _means(values, axis=1)
    return float(by_repeat.mean()) if len(by_repeat) else np.nan


def _means(values: Floats, axis: int) -> Floats:
    means = ratio(np.nansum(values, axis=axis), np.count_nonzero(~np.isnan(values), axis=axis))
    return means[~np.isnan(means)]


def over_all_cases(values: Floats) -> Floats:
    """Values whose `mean`, and each one's share of its error, are those of the plain mean over all that are there."""
    present = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    if not present.any():
        return values
    plain = np.nanmean(values)
    return plain + (values - plain) * present / present[present > 0].mean()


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

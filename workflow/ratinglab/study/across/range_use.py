"""How a dataset's users use its scale, in terms that hold across scales."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ratinglab.data.ratings import Floats


@dataclass(frozen=True)
class RangeUse:
    """For each range that is used: its ends, from 0 at the bottom of the scale to 1 at the top, and its users."""

    lowest: Floats
    highest: Floats
    users: Floats
    is_counts: bool  # which have no scale, so their logarithms are laid between the least and the most

    @classmethod
    def of(cls, summary: dict[str, Any]) -> "RangeUse":
        scale = summary["scale"]
        ends = np.array([re.split(r"(?<=\d)-", name) for name in summary["ranges"]], dtype=float)
        bounds = np.array([scale["low"], scale["high"]], dtype=float)
        if scale["counts"]:
            ends, bounds = np.log1p(ends.clip(0)), np.log1p(bounds.clip(0))  # a return may weigh less than 0
        lowest, highest = ((ends - bounds[0]) / (bounds[1] - bounds[0] or 1)).clip(0, 1).T
        return cls(lowest, highest, np.array(list(summary["ranges"].values()), dtype=float), scale["counts"])

    @property
    def spans(self) -> Floats:
        return self.highest - self.lowest

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.users))

    @property
    def spread(self) -> float:
        """How much users differ in range: the root of the mean of the two ends' variances."""
        variances = [self.mean((end - self.mean(end)) ** 2) for end in (self.lowest, self.highest)]
        return float(np.sqrt(np.mean(variances)))

    def shares_by_quarter(self, values: Floats) -> Floats:
        """The shares of the users whose value is nearest to 0, ¼, ½, ¾ and 1."""
        return np.bincount(np.floor(4 * values + 0.5).astype(int), self.users, minlength=5) / self.users.sum()


def rank_correlation(points: list[tuple[float, float]]) -> float | None:
    """Spearman's ρ. Two points always agree or disagree wholly, so they give none."""
    if len(points) < 3 or any(len(set(values)) < 2 for values in zip(*points, strict=True)):
        return None
    return float(scipy.stats.spearmanr(points).statistic)

"""The difference of two means as a figure shows them: each over its own users."""

from dataclasses import dataclass

import numpy as np

from ratinglab.data.folds import Dependence
from ratinglab.data.ratings import Floats, ratio
from ratinglab.papers.finding import Finding, Sides, spelled
from ratinglab.study.statistics import Interval, interval, mean


@dataclass(frozen=True)
class Side:
    name: str
    values: Floats  # repeats × users, with NaN where a user has none


@dataclass(frozen=True)
class Family:
    """Differences whose intervals hold together."""

    size: int
    dependence: Dependence

    def interval(self, side: Side, reference: Side) -> Interval:
        return interval(difference(side.values, reference.values), self.size, self.dependence)

    def finding(
        self, side: Side, reference: Side, measure: str, users: str, above: float = -np.inf, below: float = np.inf
    ) -> Finding:
        """On a claim that the difference lies between two bounds."""
        found = self.interval(side, reference)
        sides = Sides(mean(side.values), mean(reference.values), side.name, reference.name)
        return Finding(found, found.claim(above, below), measure, spelled(found), users, sides)


def difference(values: Floats, reference: Floats) -> Floats:
    """Per-user values whose mean is mean(values) − mean(reference), and whose spread gives its error.

    A user counts in each mean that they are in, by the weight that they have there. So what a user adds to both
    cancels, and with the same users on both sides this is the plain paired difference.
    """
    in_either = ~np.isnan(values) | ~np.isnan(reference)
    everyone = np.count_nonzero(in_either, axis=1, keepdims=True)

    def linearised(side: Floats) -> Floats:
        size = np.count_nonzero(~np.isnan(side), axis=1, keepdims=True)
        centre = ratio(np.nansum(side, axis=1, keepdims=True), size)
        pulls = np.nan_to_num((side - centre) * ratio(everyone, size))
        return np.where(size > 0, centre, mean(side)) + pulls

    return np.where(in_either, linearised(values) - linearised(reference), np.nan)

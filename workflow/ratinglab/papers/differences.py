"""The difference of two means as a figure shows them: each over its own users."""

from dataclasses import dataclass

import numpy as np

from ratinglab.data.ratings import Floats, ratio
from ratinglab.papers.finding import Finding, Sides, spelled
from ratinglab.study.statistics import Family, Interval, mean


@dataclass(frozen=True)
class Side:
    name: str
    values: Floats  # repeats × users, with NaN where a user has none


def gap(family: Family, side: Side, reference: Side) -> Interval:
    return family.interval(difference(side.values, reference.values))


def judged(
    family: Family, side: Side, reference: Side, measure: str, users: str, above: float = -np.inf, below: float = np.inf
) -> Finding:
    """A claim that the difference lies between two bounds."""
    found = gap(family, side, reference)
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

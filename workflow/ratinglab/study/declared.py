"""The one declared contrast, and the advice that follows from it.

It tests the procedure, and not the winner: each fold is scored with the arm that led without that fold, so the gain
needs no correction for the many arms. The reference is the best in hindsight, which can only lower the gain. One that
was chosen fold by fold would at times be a worse arm than the one that the answer names, and would flatter.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import stdtr

from ratinglab.data.ratings import Floats
from ratinglab.study.contrasts import by_user, family_for
from ratinglab.study.differences import PROTOCOL, Differences, fallback_share
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import LEVEL, Interval, mean

LEAST_CHANCE = 0.8  # of a gain, for a change to be advised


@dataclass(frozen=True)
class Declared:
    advised: CellResult  # the leader or the reference
    leader: CellResult  # over all folds
    reference: CellResult  # likewise
    is_users: bool  # the reference is the user's own, and not the best plain alternative
    leaders: list[CellResult]  # for each fold, chosen without it
    difference: Interval  # of those leaders less the reference
    base: float  # the reference's score
    chance: float  # that the difference is a gain

    @property
    def is_shown(self) -> bool:
        """The interval lies on the good side of 0."""
        return self.chance > (1 + LEVEL) / 2


def declare(differences: Differences, cells: list[CellResult]) -> Declared:
    """Among `cells`. Of equals, the reference comes first, then the reference rule, and then a plain alternative."""
    cells = sorted(
        cells, key=lambda cell: (cell not in differences.references.values(), not differences.is_plain(cell))
    )
    own = [cell for cell in cells if differences.is_users(cell)]
    plain = _advisable([cell for cell in cells if differences.is_plain(cell)])

    def score(cell: CellResult) -> float:
        return differences.sign * mean(differences.values[cell.info.name])

    def is_ahead(cell: CellResult, other: CellResult) -> bool:
        return score(cell) - score(other) > differences.delta * abs(score(other))

    reference, best_plain = max(own or plain, key=score), max(plain, key=score)
    candidates = _advisable([cell for cell in dict.fromkeys([reference, *cells]) if not cell.info.model.is_logged])
    leader = max(candidates, key=score)
    if own and not is_ahead(leader, best_plain):
        leader = best_plain
    leaders = [candidates[place] for place in (differences.sign * _standings(differences, candidates)).argmax(axis=0)]
    theirs = differences.values[reference.info.name]
    by_case = by_user(stitched(leaders), PROTOCOL, differences.measure.key) - theirs
    family = family_for(candidates, 1)
    found, base = family.interval(by_case), mean(theirs)
    gain, chance = differences.sign * found.estimate, 0.5
    if np.isfinite(found.low):
        error, freedom = family.standard_error(by_case)
        chance = float(stdtr(freedom, gain / error) if error else (1 + np.sign(gain)) / 2)
    is_gain = chance >= LEAST_CHANCE and gain > differences.delta * abs(base) and is_ahead(leader, reference)
    return Declared(leader if is_gain else reference, leader, reference, bool(own), leaders, found, base, chance)


def _advisable(cells: list[CellResult]) -> list[CellResult]:
    """Not a control, nor an arm that left most users to the fallback list, unless there is nothing else."""
    return [cell for cell in cells if not cell.info.transform.is_control and fallback_share(cell) <= 0.5] or cells


def _standings(differences: Differences, cells: list[CellResult]) -> Floats:
    """cells × folds: what is known of each cell without that fold's test rows.

    That is its score on all earlier windows, the validation windows included, or else on the fold's validation rows.
    Where the cells have no validation score, the other folds serve.
    """
    info, key = cells[0].info, differences.measure.key
    validated = np.array([[one.validation_score for one in cell.repeats] for cell in cells], dtype=float)
    tested = np.array([[one.overall[PROTOCOL].get(key, 0) for one in cell.repeats] for cell in cells], dtype=float)
    if info.windows:
        cases = np.count_nonzero(~np.isnan(differences.values[info.name]), axis=1)
        first = validated[:, :1] * min(cell.repeats[0].validation_cases for cell in cells)
        sums = np.hstack([np.zeros_like(first) if np.isnan(first).any() else first, (tested * cases)[:, :-1]])
        return sums.cumsum(axis=1)
    if not np.isnan(validated).any():
        return validated
    return np.zeros_like(tested) if info.is_one_test else tested.sum(axis=1, keepdims=True) - tested


def stitched(by_fold: Sequence[CellResult]) -> CellResult:
    """One cell that has each fold of another."""

    @cache
    def read_array(name: str) -> Floats:
        arrays = {cell: cell.read_array(name) for cell in set(by_fold)}
        return np.stack([arrays[cell][fold] for fold, cell in enumerate(by_fold)])

    return replace(
        by_fold[-1], repeats=[cell.repeats[fold] for fold, cell in enumerate(by_fold)], read_array=read_array
    )

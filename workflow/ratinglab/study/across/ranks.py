"""Ranks and tests in which a dataset is one observation, after Demšar 2006."""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads `stats`, a second's work, only when it is used

from ratinglab.data.ratings import Floats

Gains = dict[str, float]  # on one dataset, by rule: the share by which it beats the reference. Undefined rules lack.

_SHUFFLES = 20_000


@dataclass(frozen=True)
class Standing:
    mean_rank: float  # 1 is the best
    datasets: int  # on which the rule is defined
    ahead: int  # on which it scores better than the reference
    behind: int
    median_gain: float
    p: float | None  # Wilcoxon's signed-rank test against the reference, Holm-corrected. The reference has none.
    least_p: float | None = None  # what that would be if every rule won on all of its datasets


@dataclass(frozen=True)
class Ranking:
    datasets: int
    standings: dict[str, Standing]  # by rule; empty with fewer than two datasets
    friedman_p: float | None = None


def rank(gains: list[Gains], rules: list[str], reference: str) -> Ranking:
    """Where a rule is undefined it ranks as the reference, which is what its user would be left with.

    Wilcoxon's test leaves that dataset out, as it does one on which the rule and the reference are equal.
    """
    if len(gains) < 2 or len(rules) < 2:
        return Ranking(len(gains), {})
    ranks = scipy.stats.rankdata([[-one.get(rule, 0.0) for rule in rules] for one in gains], axis=1)
    defined = {rule: np.array([one[rule] for one in gains if rule in one]) for rule in rules}
    corrected = holm({rule: _signed_rank_p(values) for rule, values in defined.items() if rule != reference})
    least = holm({rule: 2.0 ** (1 - len(values)) for rule, values in defined.items() if rule != reference})
    standings = {
        rule: Standing(
            float(mean_rank),
            len(values),
            int(np.count_nonzero(values > 0)),
            int(np.count_nonzero(values < 0)),
            float(np.median(values)),
            corrected.get(rule),
            least.get(rule),
        )
        for (rule, values), mean_rank in zip(defined.items(), ranks.mean(axis=0), strict=True)
    }
    return Ranking(len(gains), standings, _friedman_p(ranks))


def averaged(family: list[Gains]) -> Gains:
    rules = dict.fromkeys(rule for one in family for rule in one)
    return {rule: float(np.mean([one[rule] for one in family if rule in one])) for rule in rules}


def holm(p_values: dict[str, float]) -> dict[str, float]:
    corrected, largest = {}, 0.0
    for place, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = largest = max(largest, min(1.0, (len(p_values) - place) * p_values[name]))
    return corrected


def _signed_rank_p(gains: Floats) -> float:
    differing = gains[gains != 0]
    return float(scipy.stats.wilcoxon(differing).pvalue) if len(differing) > 1 else 1.0


def _friedman_p(ranks: Floats) -> float:
    """By shuffling each dataset's ranks, since the χ² approximation needs more datasets than most studies have."""
    rng = np.random.default_rng(0)
    totals = sum(rng.permuted(np.tile(row, (_SHUFFLES, 1)), axis=1) for row in ranks)
    as_uneven = np.count_nonzero(np.square(totals).sum(axis=1) >= np.square(ranks.sum(axis=0)).sum())
    return (int(as_uneven) + 1) / (_SHUFFLES + 1)

"""Bobadilla and others 2010: claims B1 to B6."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.papers.finding import Claim, Finding, NotTested, bounded, pick, weakest
from ratinglab.study.contrasts import by_user
from ratinglab.study.groups import StudyResults
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import interval, mean

_CONTRASTS = 11  # B1, B2, B3 and two of B4, in two readings, and B5. B6 uses B1's and B2's.
_NEIGHBORS = 150


@dataclass(frozen=True)
class Evidence:
    study: StudyResults
    cells: list[CellResult]  # of one split
    protocol: str
    thresholded: bool

    def over_lengths(self, cell: CellResult, metric: str, lengths: Iterable[int] | None = None) -> Floats:
        chosen = list(self.study.top if lengths is None else lengths)
        if not chosen:
            raise NotTested("needs list lengths of at most 6 and of at least 16")
        return np.mean([by_user(cell, self.protocol, f"{metric}@{n}") for n in chosen], axis=0)

    def arm(self, transform: str, aggregation: str, neighbors: int = _NEIGHBORS) -> CellResult:
        thresholded = self.thresholded and (transform, aggregation) == ("none", "deviation")
        settings = {"aggregation": aggregation, "neighbors": neighbors, "min_overlap": 1, "thresholded": thresholded}
        return pick(self.cells, transform, **settings)

    def gain(self, metric: str, lengths: list[int] | None = None, neighbors: int = _NEIGHBORS) -> Floats:
        votes, numerical = self.arm("binarize", "count", neighbors), self.arm("none", "deviation", neighbors)
        return self.over_lengths(votes, metric, lengths) - self.over_lengths(numerical, metric, lengths)

    def span(self) -> str:
        return f"N = {min(self.study.top)} to {max(self.study.top)}"


def readings(
    study: StudyResults, cells: list[CellResult], protocol: str, summary: dict[str, Any]
) -> dict[str, Evidence]:
    """The paper thresholds its numerical predictions, without saying how."""
    return {
        "numerical lists hold only predictions ≥ θ": Evidence(study, cells, protocol, thresholded=True),
        "numerical lists not thresholded": Evidence(study, cells, protocol, thresholded=False),
    }


def _improves(evidence: Evidence, metric: str) -> Finding:
    found = interval(evidence.gain(metric), _CONTRASTS)
    return bounded(found, f"mean gain in {metric} over {evidence.span()}; above 0", above=0)


def _greatest_at_high_n(evidence: Evidence) -> Finding:
    high, low = [n for n in evidence.study.top if n >= 16], [n for n in evidence.study.top if n <= 6]
    found = interval(evidence.gain("precision", high) - evidence.gain("precision", low), _CONTRASTS)
    return bounded(found, "gain in precision at N ≥ 16 less the gain at N ≤ 6; above 0", above=0)


def _same_for_any_k(evidence: Evidence) -> Finding:
    def at(neighbors: int) -> Finding:
        found = interval(evidence.gain("precision", neighbors=neighbors) - evidence.gain("precision"), _CONTRASTS)
        measure = f"B1's gain at K = {neighbors} less its gain at 150, the weaker of K = 100 and 200; within ±0.01"
        return bounded(found, measure, above=-0.01, below=0.01)

    return weakest([at(100), at(200)], lambda found: -max(-found.low, found.high))


def _comes_from_counting(evidence: Evidence) -> Finding:
    counted, averaged = (evidence.arm("binarize", aggregation) for aggregation in ("count", "deviation"))
    found = interval(
        evidence.over_lengths(counted, "precision") - evidence.over_lengths(averaged, "precision"), _CONTRASTS
    )
    return bounded(found, "mean precision of P/N votes counted, less that of P/N votes averaged; above 0", above=0)


def _no_harm(evidence: Evidence) -> Finding:
    def of(metric: str) -> Finding:
        delta = evidence.study.delta * mean(evidence.over_lengths(evidence.arm("none", "deviation"), metric))
        measure = f"mean gain in {metric}, the weaker of precision and recall; above −δ, which is −{delta:.2g}"
        return bounded(interval(evidence.gain(metric), _CONTRASTS), measure, above=-delta)

    return weakest([of("precision"), of("recall")], lambda found: found.low)


CLAIMS = [
    Claim("B1", "P/N votes improve precision", lambda evidence: _improves(evidence, "precision")),
    Claim("B2", "P/N votes improve recall", lambda evidence: _improves(evidence, "recall")),
    Claim("B3", "The gain in precision is greatest at high N", _greatest_at_high_n),
    Claim("B4", "K from 100 to 200 gives the same picture", _same_for_any_k),
    Claim("B5", "The gain comes from counting positive neighbours", _comes_from_counting),
    Claim("B6", "P/N votes do no harm", _no_harm),
]

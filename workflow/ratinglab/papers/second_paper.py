"""Bobadilla and others 2010: claims B1 to B6."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ratinglab.papers.claims import Claim, Control, Finding, NotTested, Side, difference, gap, judged, pick, weakest
from ratinglab.study.contrasts import StudyResults, by_user, family_for
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import Family, mean, user_count

NEIGHBORS = 150  # the paper's K
_CONTRASTS = 13  # B1, B2, B3 and two of B4, in two readings; B5; and two controls. B6 uses B1's and B2's.
_CURVES = {"published": "precision_recall", "fair": "precision_recall_fair"}


@dataclass(frozen=True)
class KnnArm:
    name: str
    transform: str
    aggregation: str
    thresholded: bool = False


THRESHOLDED = KnnArm("ratings averaged, only predicted likes listed", "none", "deviation", thresholded=True)
RATINGS_AVERAGED = KnnArm("ratings averaged", "none", "deviation")
RATINGS_COUNTED = KnnArm("ratings, likes counted", "none", "count")
VOTES_AVERAGED = KnnArm("P/N votes averaged", "binarize", "deviation")
VOTES_COUNTED = KnnArm("P/N votes counted", "binarize", "count")
ARMS = (VOTES_COUNTED, THRESHOLDED, RATINGS_AVERAGED, RATINGS_COUNTED, VOTES_AVERAGED)


@dataclass(frozen=True)
class SecondPaperEvidence:
    study: StudyResults
    cells: list[CellResult]  # of one split
    protocol: str
    numerical: KnnArm  # what the votes are compared with

    @property
    def family(self) -> Family:
        return family_for(self.cells, _CONTRASTS)

    def side(self, arm: KnnArm, metric: str, lengths: list[int] | None = None, neighbors: int = NEIGHBORS) -> Side:
        """Each user's mean over the list lengths."""
        settings = {"aggregation": arm.aggregation, "thresholded": arm.thresholded}
        cell = pick(self.cells, arm.transform, neighbors=neighbors, min_overlap=1, **settings)
        values = [by_user(cell, self.protocol, f"{metric}@{n}") for n in lengths or self.study.top]
        return Side(f"{arm.name}, {neighbors} neighbours", np.mean(values, axis=0))

    def pair(self, metric: str, lengths: list[int] | None = None, neighbors: int = NEIGHBORS) -> list[Side]:
        return [self.side(arm, metric, lengths, neighbors) for arm in (VOTES_COUNTED, self.numerical)]

    def gain(self, lengths: list[int], neighbors: int = NEIGHBORS) -> Side:
        votes, numerical = self.pair("precision", lengths, neighbors)
        name = f"gain of {VOTES_COUNTED.name} over {self.numerical.name}, {neighbors} neighbours, {_span(lengths)}"
        return Side(name, difference(votes.values, numerical.values))

    def control(self, metric: str) -> Control | None:
        """Counting needs no P/N votes: the neighbours can be found on the ratings as they are."""
        try:
            votes, counted = self.side(VOTES_COUNTED, metric), self.side(RATINGS_COUNTED, metric)
        except NotTested:
            return None
        found, value = gap(self.family, votes, counted), mean(counted.values)
        return Control(counted.name, value, found, found.verdict(self.study.delta * value))


def readings(
    study: StudyResults, cells: list[CellResult], protocol: str, summary: dict[str, Any]
) -> dict[str, SecondPaperEvidence]:
    """The paper thresholds its numerical predictions, without saying how."""
    return {
        "numerical lists hold only predictions ≥ θ": SecondPaperEvidence(study, cells, protocol, THRESHOLDED),
        "numerical lists not thresholded": SecondPaperEvidence(study, cells, protocol, RATINGS_AVERAGED),
    }


def _span(lengths: list[int]) -> str:
    return f"N = {min(lengths)} to {max(lengths)}" if len(lengths) > 1 else f"N = {lengths[0]}"


def _users(side: Side, reference: Side) -> str:
    own, others = user_count(side.values), user_count(reference.values)
    if np.array_equal(np.isnan(side.values), np.isnan(reference.values)):
        return f"the same {own:,} users"
    return f"each arm's own users, those whose list is not empty: {own:,} and {others:,}"


def _improves(evidence: SecondPaperEvidence, metric: str) -> Finding:
    votes, numerical = evidence.pair(metric)
    measure = f"mean gain in {metric} over {_span(evidence.study.top)}; above 0"
    finding = judged(evidence.family, votes, numerical, measure, _users(votes, numerical), above=0)
    return replace(finding, control=evidence.control(metric))


def _greatest_at_high_n(evidence: SecondPaperEvidence) -> Finding:
    high, low = [n for n in evidence.study.top if n >= 16], [n for n in evidence.study.top if n <= 6]
    if not high or not low:
        raise NotTested("needs list lengths of at most 6 and of at least 16")
    measure = "gain in precision at N ≥ 16 less the gain at N ≤ 6; above 0"
    users = _users(*evidence.pair("precision"))
    return judged(evidence.family, evidence.gain(high), evidence.gain(low), measure, users, above=0)


def _same_for_any_k(evidence: SecondPaperEvidence) -> Finding:
    def at(neighbors: int) -> Finding:
        gain, papers_gain = evidence.gain(evidence.study.top, neighbors), evidence.gain(evidence.study.top)
        measure = f"B1's gain at K = {neighbors} less its gain at 150, the weaker of K = 100 and 200; within ±0.01"
        users = _users(*evidence.pair("precision", neighbors=neighbors))
        if (papers_users := _users(*evidence.pair("precision"))) != users:
            users = f"at K = {neighbors}, {users}; at K = {NEIGHBORS}, {papers_users}"
        finding = judged(evidence.family, gain, papers_gain, measure, users, above=-0.01, below=0.01)
        return _of_part(finding, f"K = {neighbors}")

    return weakest([at(100), at(200)], lambda found: -max(-found.low, found.high))


def _comes_from_counting(evidence: SecondPaperEvidence) -> Finding:
    counted, averaged = (evidence.side(arm, "precision") for arm in (VOTES_COUNTED, VOTES_AVERAGED))
    measure = "mean precision of P/N votes counted, less that of P/N votes averaged; above 0"
    finding = judged(evidence.family, counted, averaged, measure, _users(counted, averaged), above=0)
    return replace(finding, control=evidence.control("precision"))


def _no_harm(evidence: SecondPaperEvidence) -> Finding:
    def of(metric: str) -> Finding:
        votes, numerical = evidence.pair(metric)
        delta = evidence.study.delta * mean(numerical.values)
        measure = f"mean gain in {metric}, the weaker of precision and recall; above −δ, which is −{delta:.2g}"
        finding = judged(evidence.family, votes, numerical, measure, _users(votes, numerical), above=-delta)
        return _of_part(finding, metric)

    return weakest([of("precision"), of("recall")], lambda found: found.low)


def _of_part(finding: Finding, part: str) -> Finding:
    """Which part is the weakest differs between protocols and readings, so the number carries its name."""
    return replace(finding, shown=f"{part}: {finding.shown}") if finding.shown else finding


CLAIMS = [
    Claim("B1", "P/N votes improve precision", lambda evidence: _improves(evidence, "precision"), _CURVES),
    Claim("B2", "P/N votes improve recall", lambda evidence: _improves(evidence, "recall"), _CURVES),
    Claim("B3", "The gain in precision is greatest at high N", _greatest_at_high_n, _CURVES),
    Claim(
        "B4",
        "K from 100 to 200 gives the same picture",
        _same_for_any_k,
        dict.fromkeys(_CURVES, "precision_recall_neighbors"),
    ),
    Claim(
        "B5",
        "The gain comes from counting positive neighbours",
        _comes_from_counting,
        dict.fromkeys(_CURVES, "precision_recall_detail"),
    ),
    Claim("B6", "P/N votes do no harm", _no_harm, _CURVES),
]

"""Boratto, Carta and Saia 2016: claims W1 to W5."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ratinglab.papers.claims import Claim, Finding, NotTested, Side, gap, judged, pick
from ratinglab.study.contrasts import StudyResults, by_user, family_for, has, rmse_on_common_rows, rows_disagree
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import Family, Interval, Verdict, mean, share_interval, user_count

_ARMS = {"none": "all ratings", "wcc": "WCC"}
_PAIRINGS = {"mahout": "Mahout's pairing", "correct": "correct pairing"}
_MOST_WHOLE_SCALE = 0.6
_MOST_GROWTH = 0.02
_FEWEST_WINS = 0.8
_PROTOCOLS = ("published", "fair")
_CURVES = {"published": "rmse_by_features", "fair": "rmse_by_features_detail"}


@dataclass(frozen=True)
class FirstPaperEvidence:
    study: StudyResults
    cells: list[CellResult]  # of one split and one pairing
    protocol: str
    pairing: str
    summary: dict[str, Any]
    strict: bool  # whether the whole scale of half stars must reach down to 0.5

    def sizes(self) -> list[int]:
        if not self.cells:
            raise NotTested("needs als-wr cells with an RMSE and this pairing")
        return sorted({cell.settings["features"] for cell in self.cells})

    def rmse(self, transform: str, features: int) -> Side:
        values = by_user(pick(self.cells, transform, features=features), self.protocol, "rmse")
        return Side(f"{_ARMS[transform]}, {features} features, {self.pairing}", values)

    def family(self, more: int = 0) -> Family:
        """The study's own contrasts, so that W4's sizes have the verdicts of verdicts.csv and of the figure."""
        return family_for(self.cells, max(self.study.contrasts(self.protocol), len(self.sizes())) + more)

    def users(self, side: Side) -> str:
        rows = "all test ratings" if self.protocol == "fair" else "the test ratings that each arm can predict,"
        return f"{rows} of {user_count(side.values):,} users"

    def growth(self, transform: str, bound: str, above: float = -np.inf, below: float = np.inf) -> Finding:
        fewest, most = self.sizes()[0], self.sizes()[-1]
        if fewest == most:
            raise NotTested("needs two feature sizes")
        large, small = self.rmse(transform, most), self.rmse(transform, fewest)
        measure = f"RMSE at {most} features less RMSE at {fewest}; {bound}"
        family = self.family(more=4)  # W2 and W3, in two readings
        return judged(family, large, small, measure, self.users(large), above, below)


def readings(
    study: StudyResults, cells: list[CellResult], protocol: str, summary: dict[str, Any]
) -> dict[str, FirstPaperEvidence]:
    """The paper most likely ran Mahout's faulty pairing. A fair test uses the correct one."""
    usable = [cell for cell in cells if has(cell, protocol, "rmse")]
    first, other = ("mahout", "correct") if protocol == "published" else ("correct", "mahout")

    def evidence(pairing: str) -> FirstPaperEvidence:
        own = [cell for cell in usable if cell.settings.get("pairing") == pairing]
        return FirstPaperEvidence(study, own, protocol, _PAIRINGS[pairing], summary, strict=pairing == other)

    return {_PAIRINGS[pairing]: evidence(pairing) for pairing in (first, other)}


def _few_use_the_whole_scale(evidence: FirstPaperEvidence) -> Finding:
    """Users who rated before a site had half stars could not go below 1."""
    summary = evidence.summary
    whole, users, from_one = summary["whole_scale_users"], summary["users"], summary.get("whole_scale_users_from_one")
    if from_one is None:
        reading = "the ends of the scale"
    elif evidence.strict:
        reading = "only half a star counted as the bottom"
    else:
        whole, reading = from_one, "1 star counted as the bottom"
    found = share_interval(whole, users)
    return Finding(
        found,
        found.claim(below=_MOST_WHOLE_SCALE),
        f"share of users whose ratings reach both ends of the scale; at most {_MOST_WHOLE_SCALE:.0%}",
        f"{found.estimate:.1%} [{found.low:.1%}, {found.high:.1%}], {whole:,} of {users:,} users",
        f"all {users:,} users, before any split",
        reading=reading,
    )


def _worsens_without(evidence: FirstPaperEvidence) -> Finding:
    return evidence.growth("none", "above 0", above=0)


def _no_worse_with(evidence: FirstPaperEvidence) -> Finding:
    bound = _MOST_GROWTH * mean(evidence.rmse("wcc", evidence.sizes()[0]).values)
    return evidence.growth("wcc", f"below {_MOST_GROWTH:+.0%}, which is {bound:.3f}", below=bound)


def _more_accurate(evidence: FirstPaperEvidence) -> Finding:
    """The estimate counts the sizes at which WCC's curve is the lower. The verdict counts by each size's interval."""
    ahead, verdicts = 0, []
    for size in evidence.sizes():
        wcc, reference = evidence.rmse("wcc", size), evidence.rmse("none", size)
        found = gap(evidence.family(), wcc, reference)
        pair = [pick(evidence.cells, transform, features=size) for transform in ("wcc", "none")]
        withheld = evidence.protocol == "fair" and rows_disagree(found.estimate, *rmse_on_common_rows(pair, "fair"))
        delta = evidence.study.delta * mean(reference.values)
        verdicts.append(Verdict.UNDECIDED if withheld else found.verdict(delta, lower_is_better=True))
        ahead += found.estimate < 0
    sizes, surely = len(verdicts), verdicts.count(Verdict.BETTER)
    at_most = surely + verdicts.count(Verdict.UNDECIDED)
    if surely / sizes >= _FEWEST_WINS:
        verdict = "supported"
    else:
        verdict = "contradicted" if at_most / sizes < _FEWEST_WINS else "inconclusive"
    shown = f"{ahead} of {sizes} sizes"
    if not surely == ahead == at_most:
        shown += f" (better at {surely}, undecided at {at_most - surely})"
    measure = "share of the feature sizes at which WCC's RMSE is the lower; better at four sizes in five"
    return Finding(Interval(ahead / sizes), verdict, measure, shown, evidence.users(reference))


def _cheaper(evidence: FirstPaperEvidence) -> Finding:
    kept = float(pick(evidence.cells, "wcc", features=evidence.sizes()[0]).overall(evidence.protocol, "kept").mean())
    measure = "share of the training ratings that WCC keeps"
    return Finding(Interval(kept), "described", measure, f"keeps {kept:.1%} of the ratings", "all training users")


CLAIMS = [
    Claim(
        "W1",
        "At most 60% of users use the whole scale",
        _few_use_the_whole_scale,
        dict.fromkeys(_PROTOCOLS, "rating_ranges"),
        "0.5251 (4,013 of 7,642)",
    ),
    Claim("W2", "Without WCC, RMSE worsens as features grow", _worsens_without, _CURVES),
    Claim("W3", "With WCC, RMSE does not worsen by 2% or more as features grow", _no_worse_with, _CURVES),
    Claim(
        "W4", "WCC is more accurate at almost every feature size", _more_accurate, _CURVES, "RMSE from about 1.1 to 1.2"
    ),
    Claim("W5", "WCC lowers the cost of training", _cheaper, dict.fromkeys(_PROTOCOLS, "ratings_kept")),
]

"""Boratto, Carta and Saia 2016: claims W1 to W5."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.papers.finding import Claim, Finding, NotTested, bounded, pick
from ratinglab.study.contrasts import by_user, has, rmse_on_common_rows, rows_disagree
from ratinglab.study.groups import StudyResults
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import Interval, interval, mean, share_interval


@dataclass(frozen=True)
class Evidence:
    study: StudyResults
    cells: list[CellResult]  # of one split and one pairing
    protocol: str
    summary: dict[str, Any]

    def sizes(self) -> list[int]:
        if not self.cells:
            raise NotTested("needs als-wr cells with an RMSE and this pairing")
        return sorted({cell.settings["features"] for cell in self.cells})

    def rmse(self, transform: str, features: int) -> Floats:
        return by_user(pick(self.cells, transform, features=features), self.protocol, "rmse")

    def interval(self, differences: Floats) -> Interval:
        return interval(differences, contrasts=2 * (len(self.sizes()) + 2))  # W2, W3 and W4's sizes, in two readings

    def growth(self, transform: str) -> tuple[Interval, str]:
        fewest, most = self.sizes()[0], self.sizes()[-1]
        if fewest == most:
            raise NotTested("needs two feature sizes")
        found = self.interval(self.rmse(transform, most) - self.rmse(transform, fewest))
        return found, f"RMSE at {most} features less RMSE at {fewest}"


def readings(
    study: StudyResults, cells: list[CellResult], protocol: str, summary: dict[str, Any]
) -> dict[str, Evidence]:
    """The paper most likely ran Mahout's faulty pairing. A fair test uses the correct one."""
    pairings = {"Mahout's pairing": "mahout", "correct pairing": "correct"}
    usable = [cell for cell in cells if has(cell, protocol, "rmse")]
    return {
        name: Evidence(study, [cell for cell in usable if cell.settings.get("pairing") == pairing], protocol, summary)
        for name, pairing in (pairings.items() if protocol == "published" else reversed(pairings.items()))
    }


def _half_use_the_whole_scale(evidence: Evidence) -> Finding:
    found = share_interval(evidence.summary["whole_scale_users"], evidence.summary["users"])
    return bounded(found, "share of users who gave both the lowest and the highest rating; at most 0.6", below=0.6)


def _worsens_without(evidence: Evidence) -> Finding:
    found, measure = evidence.growth("none")
    return bounded(found, f"{measure}; above 0", above=0)


def _level_with(evidence: Evidence) -> Finding:
    found, measure = evidence.growth("wcc")
    bound = 0.02 * mean(evidence.rmse("wcc", evidence.sizes()[0]))
    return bounded(found, f"{measure}; below +2%, which is {bound:.3f}", below=bound)


def _more_accurate(evidence: Evidence) -> Finding:
    """The bounds are the shares of sizes at which WCC is surely better, and at which it may be."""
    ahead, verdicts = [], []
    for size in evidence.sizes():
        reference = evidence.rmse("none", size)
        found = evidence.interval(evidence.rmse("wcc", size) - reference)
        pair = [pick(evidence.cells, transform, features=size) for transform in ("wcc", "none")]
        withheld = evidence.protocol == "fair" and rows_disagree(found.estimate, *rmse_on_common_rows(pair, "fair"))
        verdicts.append("undecided" if withheld else found.verdict(evidence.study.delta * mean(reference), True))
        ahead.append(found.estimate < 0 and verdicts[-1] != "the same")
    surely, maybe = (np.isin(verdicts, kinds).mean() for kinds in (["better"], ["better", "undecided"]))
    verdict = "supported" if surely >= 0.8 else "contradicted" if maybe < 0.8 else "inconclusive"
    measure = f"share of the {len(verdicts)} feature sizes at which WCC is better; at least 0.8"
    return Finding(Interval(float(np.mean(ahead)), surely, maybe), verdict, measure)


def _cheaper(evidence: Evidence) -> Finding:
    kept = pick(evidence.cells, "wcc", features=evidence.sizes()[0]).overall(evidence.protocol, "kept")
    measure = "share of training ratings that WCC keeps, and its range over repeats"
    return Finding(Interval(kept.mean(), kept.min(), kept.max()), "described", measure)


CLAIMS = [
    Claim(
        "W1", "Only about half of the users use the whole scale", _half_use_the_whole_scale, "0.5251 (4,013 of 7,642)"
    ),
    Claim("W2", "Without WCC, RMSE worsens as features grow", _worsens_without),
    Claim("W3", "With WCC, RMSE stays level", _level_with),
    Claim("W4", "WCC is more accurate at almost every feature size", _more_accurate, "RMSE from about 1.1 to 1.2"),
    Claim("W5", "WCC lowers the cost of training", _cheaper),
]

"""What a test of a claim yields, and the rows of claims.csv."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ratinglab.study.results import CellResult
from ratinglab.study.statistics import Interval

COLUMNS = (
    *("claim", "dataset", "protocol", "estimate", "low", "high", "verdict"),
    *("split", "papers_own_dataset", "paper", "statement", "measure", "reading"),
    *("other_reading", "other_estimate", "other_low", "other_high", "other_verdict"),
)


class NotTested(Exception):
    """The config lacks the cells that a claim needs."""


@dataclass(frozen=True)
class Finding:
    found: Interval
    verdict: str
    measure: str


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    test: Callable[[Any], Finding]
    paper: str = ""  # the paper's own number, if it gives one


def bounded(found: Interval, measure: str, above: float = -np.inf, below: float = np.inf) -> Finding:
    return Finding(found, found.claim(above, below), measure)


def weakest(findings: list[Finding], margin: Callable[[Interval], float]) -> Finding:
    """A claim of several parts fares as its weakest part does."""
    order = ("contradicted", "inconclusive", "supported")
    return min(findings, key=lambda finding: (order.index(finding.verdict), margin(finding.found)))


def pick(cells: list[CellResult], transform: str, **settings: Any) -> CellResult:
    found = [cell for cell in cells if cell.transform == transform and settings.items() <= cell.settings.items()]
    if len(found) != 1:
        raise NotTested(f"needs one cell of {transform} with {settings}, and the study has {len(found)}")
    return found[0]


def claim_rows(claims: list[Claim], readings: dict[str, Any], shared: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each claim is judged on the first of two readings of its paper. The other stands beside it."""
    for claim in claims:
        row = shared | {"claim": claim.name, "statement": claim.statement, "paper": claim.paper}
        for prefix, (reading, evidence) in zip(("", "other_"), readings.items(), strict=True):
            try:
                finding = claim.test(evidence)
            except NotTested as reason:
                finding = Finding(Interval(np.nan), "not tested", str(reason))
            values = vars(finding.found) | {"verdict": finding.verdict, "measure": finding.measure, "reading": reading}
            row |= {prefix + key: value for key, value in values.items()}
        yield row

"""What a test of a claim yields, and the rows of claims.csv."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ratinglab.data.ratings import Floats, ratio
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import Family, Interval, Verdict, mean

COLUMNS = (
    *("claim", "dataset", "protocol", "estimate", "low", "high", "verdict"),
    *("split", "papers_own_dataset", "paper", "statement", "measure", "reading"),
    *("other_reading", "other_estimate", "other_low", "other_high", "other_verdict"),
    *("value", "reference_value", "arm", "reference_arm", "users", "figure", "shown"),
    *("other_value", "other_reference_value", "other_shown"),
    *("control_arm", "control_value", "control_low", "control_high", "control_verdict", "control_shown"),
)


class NotTested(Exception):
    """The config lacks the cells that a claim needs."""


@dataclass(frozen=True)
class Sides:
    """The two things that a difference compares."""

    value: float
    reference_value: float
    arm: str
    reference_arm: str


@dataclass(frozen=True)
class Control:
    """An arm that lacks only what the claim gives the credit to. `found` is the claim's arm less this one."""

    arm: str
    value: float
    found: Interval
    verdict: Verdict


@dataclass(frozen=True)
class Finding:
    found: Interval
    verdict: str
    measure: str
    shown: str = ""
    users: str = ""
    sides: Sides | None = None
    control: Control | None = None
    reading: str = ""  # if the claim has readings of its own


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    test: Callable[[Any], Finding]
    figures: dict[str, str]  # its evidence, by protocol
    paper: str = ""  # the paper's own number, if it gives one


def spelled(found: Interval) -> str:
    """A difference with its interval, if it has one: +0.046 [+0.036, +0.055]."""
    if math.isnan(found.estimate):
        return ""
    numbers = [number for number in (found.estimate, found.low, found.high) if math.isfinite(number)]
    digits = 3 if max(map(abs, numbers)) >= 0.01 else 4
    estimate, *bounds = (f"{number:+.{digits}f}".replace("-", "−") for number in numbers)
    return f"{estimate} [{', '.join(bounds)}]" if bounds else estimate


def weakest(findings: list[Finding], margin: Callable[[Interval], float]) -> Finding:
    """A claim of several parts fares as its weakest part does."""
    order = ("contradicted", "inconclusive", "supported")
    return min(findings, key=lambda finding: (order.index(finding.verdict), margin(finding.found)))


def pick(cells: list[CellResult], transform: str, **settings: Any) -> CellResult:
    found = [cell for cell in cells if cell.transform == transform and settings.items() <= cell.settings.items()]
    if len(found) != 1:
        raise NotTested(f"needs one cell of {transform} with {settings}, and the study has {len(found)}")
    return found[0]


def claim_rows(claims: list[Claim], readings: dict[str, Any], protocol: str) -> Iterator[dict[str, Any]]:
    """Each claim is judged on the first of two readings of its paper. The other stands beside it."""
    for claim in claims:
        first, other = (_columns(claim, reading, evidence) for reading, evidence in readings.items())
        row = {"claim": claim.name, "statement": claim.statement, "paper": claim.paper, "protocol": protocol}
        row["figure"] = claim.figures[protocol]
        yield row | first | {f"other_{key}": value for key, value in other.items() if f"other_{key}" in COLUMNS}


def _columns(claim: Claim, reading: str, evidence: Any) -> dict[str, Any]:
    try:
        finding = claim.test(evidence)
    except NotTested as reason:
        finding = Finding(Interval(np.nan), "not tested", str(reason))
    columns = vars(finding.found) | {
        "verdict": finding.verdict,
        "measure": finding.measure,
        "reading": finding.reading or reading,
        "shown": finding.shown,
        "users": finding.users,
    }
    if finding.sides:
        columns |= vars(finding.sides)
    if control := finding.control:
        columns |= {
            "control_arm": control.arm,
            "control_value": control.value,
            "control_low": control.found.low,
            "control_high": control.found.high,
            "control_verdict": control.verdict,
            "control_shown": spelled(control.found),
        }
    return columns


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

"""What each part of `learned`, and each of the papers' rules, does to the score across datasets."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ratinglab.study.across.rows import DatasetRow, ModelRows, Studied
from ratinglab.study.comparison import ArmResult, Change, Decision
from ratinglab.study.statistics import LEVEL, Interval, Verdict

LEARNED = "learned"
PAPERS_RULES = ("wcc", "binarize")
KIND = "kind or rating"
# By the names that `learned` gives them. Its blend stands for the lists in it.
PARTS = {"kinds": KIND, "ratings": KIND, "amounts": "amount"} | {
    name: name for name in ("repeats", "age", "recency", "blend", "popularity")
}


@dataclass(frozen=True)
class Effect:
    datasets: int
    better: int  # on which it is shown to be
    worse: int
    typical: Change | None  # the geometric mean over datasets, with each family counted once


def parts_of(row: DatasetRow, reference: str) -> dict[str, Change]:
    """What each part adds. Where `learned` is only a curve over the ratings, `none` is the rule without that part."""
    arm = row.arms[LEARNED]
    if not arm.parts and reference == "none" and not row.dataset.comparison.recipe.scale.counts:
        return {KIND: arm.change}
    return {PARTS[part.name]: part.adds for part in arm.parts if part.name in PARTS}


def part_effects(model: ModelRows) -> dict[str, Effect]:
    found = [(row.dataset, parts_of(row, model.reference)) for row in model.rows if LEARNED in row.gains]
    changes = {part: [(data, own[part]) for data, own in found if part in own] for part in PARTS.values()}
    return {part: effect(some, model.measure.lower_is_better) for part, some in changes.items() if some}


def rule_effects(model: ModelRows) -> dict[str, Effect]:
    rules = [rule for rule in (*PAPERS_RULES, LEARNED) if rule != model.reference]
    changes = {
        rule: [(row.dataset, row.arms[rule].change) for row in model.rows if rule in row.gains] for rule in rules
    }
    return {rule: effect(some, model.measure.lower_is_better) for rule, some in changes.items() if some}


def effect(changes: list[tuple[Studied, Change]], lower_is_better: bool) -> Effect:
    verdicts = [change.verdict for _, change in changes]
    counts = len(changes), verdicts.count(Verdict.BETTER), verdicts.count(Verdict.WORSE)
    families: dict[str | int, list[float]] = defaultdict(list)
    for place, (dataset, change) in enumerate(changes):
        if change.estimate is None or change.estimate <= -1:  # a ratio of scores has no logarithm then
            return Effect(*counts, None)
        families[dataset.family or place].append(float(np.log1p(change.estimate)))
    return Effect(*counts, _typical([float(np.mean(one)) for one in families.values()], lower_is_better))


def _typical(logs: list[float], lower_is_better: bool) -> Change:
    """On logarithms, so that one dataset on which a score grows tenfold does not drown the others."""
    centre = float(np.mean(logs))
    if len(logs) < 2:
        return Change(float(np.expm1(centre)), None, None, Verdict.UNDECIDED)
    reach = stdtrit(len(logs) - 1, (1 + LEVEL) / 2) * np.std(logs, ddof=1) / np.sqrt(len(logs))
    estimate, low, high = np.expm1([centre, centre - reach, centre + reach]).tolist()
    return Change(estimate, low, high, Interval(estimate, low, high).verdict(0, lower_is_better))


def against_rivals(model: ModelRows, rule: str) -> dict[str, Effect]:
    found: dict[str, list[tuple[Studied, Change]]] = {rival: [] for rival in model.rules if rival != rule}
    for row in (row for row in model.rows if rule in row.gains):
        for rival, changes in found.items():
            if change := change_from(row.dataset.comparison.decision, row.arms[rule], row.arms.get(rival)):
                changes.append((row.dataset, change))
    return {rival: effect(changes, model.measure.lower_is_better) for rival, changes in found.items() if changes}


def change_from(decision: Decision, arm: ArmResult, other: ArmResult | None) -> Change | None:
    """From another rule with the same model. From the reference, it is the change that every other table gives."""
    return arm.change if other and other.change.verdict is Verdict.REFERENCE else between(decision, arm, other)


def between(decision: Decision, arm: ArmResult | None, other: ArmResult | None) -> Change | None:
    """`arm` less `other`, with an interval that holds over all pairs."""
    if arm is None or other is None:
        return None
    return next((pair.change for pair in decision.pairs if (pair.cell, pair.other) == (arm.cell, other.cell)), None)

"""The parts of a decision that its figures show. The page asks here whether a figure has anything to show."""

from dataclasses import dataclass

from ratinglab.study.comparison import ArmResult, Decision, JudgedStudy, Outcome
from ratinglab.study.statistics import Verdict


@dataclass(frozen=True)
class ThresholdSearch:
    """Changes from the reference's best score, on validation rows."""

    arm: ArmResult
    changes: dict[float, float]  # by threshold


def weighed(decision: Decision) -> list[tuple[str, ArmResult]]:
    """The advice, and beside it what it replaces or what may beat it. Each comes with its role."""
    best, others = decision.best, []
    if decision.outcome is Outcome.CHANGE:
        others = [("What it replaces", arm) for arm in _references(decision) if arm.model == best.model]
    elif decision.best_bet:
        others = [("The runner-up", decision.best_bet)]
    role = "Untested" if decision.outcome is Outcome.TOO_LITTLE else "The advice"
    return [(role, arm) for role, arm in [(role, best), *others] if arm.worth and decision.measure.top is not None]


def challengers(decision: Decision) -> list[ArmResult]:
    """The arms that have a change from a reference, the highest score first."""
    return [
        arm for arm in decision.arms if arm.change.verdict is not Verdict.REFERENCE and arm.change.estimate is not None
    ]


def examined(comparison: JudgedStudy) -> list[tuple[Decision, ArmResult]]:
    """Whose effect is broken down by kind of user. For rating error it is wcc's, of which the first paper argues."""
    found = []
    for decision in filter(None, (comparison.decision, comparison.rating_decision)):
        rivals = [arm for arm in challengers(decision) if not arm.is_control and not arm.same_as]
        first = [arm for arm in rivals if arm in (decision.best, decision.best_bet)]
        if decision.measure.top is None:
            first += [arm for arm in rivals if arm.transform == "wcc"]
        if rivals and decision.outcome is not Outcome.TOO_LITTLE:
            found.append((decision, (first or rivals)[0]))
    return found


def threshold_arms(decision: Decision) -> list[ArmResult]:
    """Those that differ from another in their threshold alone."""
    arms = [arm for arm in challengers(decision) if arm.threshold is not None]
    kinds = [(arm.transform, arm.model) for arm in arms]
    return sorted(
        (arm for arm in arms if kinds.count((arm.transform, arm.model)) > 1), key=lambda arm: arm.threshold or 0
    )


def threshold_searches(decision: Decision) -> list[ThresholdSearch]:
    searches, pick = [], min if decision.measure.lower_is_better else max
    scores = {arm.model: [one.value for one in arm.attempts if one.value] for arm in _references(decision)}
    for arm in challengers(decision):
        by_settings: dict[str, dict[float, float]] = {}  # thresholds compare only at the same settings of the model
        for attempt in arm.attempts:
            if attempt.value is not None and list(attempt.of_transform) == ["threshold"] and scores.get(arm.model):
                changes = by_settings.setdefault(str(attempt.of_model), {})
                changes[float(attempt.of_transform["threshold"])] = attempt.value / pick(scores[arm.model]) - 1
        if len(changes := max(by_settings.values(), key=len, default={})) > 1:
            searches.append(ThresholdSearch(arm, dict(sorted(changes.items()))))
    return searches


def has_content(figure: str, comparison: JudgedStudy) -> bool:
    decision = comparison.decision
    parts = {
        "worth": weighed(decision),
        "intervals": challengers(decision),
        "threshold_sweep": threshold_arms(decision) or threshold_searches(decision),
        "who_gains": examined(comparison),
    }
    return bool(parts.get(figure, True))


def _references(decision: Decision) -> list[ArmResult]:
    return [arm for arm in decision.arms if arm.change.verdict is Verdict.REFERENCE]

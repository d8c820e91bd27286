"""The arms and numbers that stand out in a decision. The page asks here whether a figure has anything to show."""

from dataclasses import dataclass

from ratinglab.components import Settings
from ratinglab.data.log import REVERSAL
from ratinglab.report.wording import has_kinds, rule_class
from ratinglab.study.comparison import ArmResult, Decision, JudgedStudy, LearnedPart, Outcome
from ratinglab.study.statistics import Verdict
from ratinglab.transforms.base import BLEND

_MOST_KINDS = 12


@dataclass(frozen=True)
class ThresholdSearch:
    """Changes on validation rows from the lowest threshold, which keeps every rating."""

    arm: ArmResult
    changes: dict[float, float]  # by threshold


def weighed(decision: Decision) -> list[tuple[str, ArmResult]]:
    """The advice, and beside it what it replaces or what may beat it. Each comes with its role."""
    best, others = decision.best, []
    if best in decision.baselines:  # which reads no weights
        return []
    if decision.against and decision.is_gain:
        others = [("What it replaces", decision.against.reference)]
    elif decision.best_bet:
        others = [("The runner-up", decision.best_bet)]
    role = "Untested" if decision.outcome is Outcome.TOO_LITTLE else "The advice"
    arms = [(role, arm) for role, arm in [(role, best), *others] if arm.worth and arm not in decision.baselines]
    return [] if decision.measure.top is None else arms


def challengers(decision: Decision) -> list[ArmResult]:
    """The arms that have a change from a reference, the highest score first."""
    return [
        arm for arm in decision.arms if arm.change.verdict is not Verdict.REFERENCE and arm.change.estimate is not None
    ]


def with_roles(decision: Decision) -> list[tuple[str, ArmResult]]:
    """The advice, and what its gain is measured against. Each arm comes once."""
    against = decision.against
    roles = (
        ("Untested" if decision.outcome is Outcome.TOO_LITTLE else "The advice", decision.best),
        ("Yours" if against and against.is_users else "Best plain alternative", against.reference if against else None),
        ("The runner-up", decision.best_bet),
        ("Best model", decision.best_of_models),
        ("Best baseline" if decision.measure.top is None else "Best simple list", decision.simple_list),
    )
    found: dict[str, tuple[str, ArmResult]] = {}
    for role, arm in roles:
        if arm:
            found.setdefault(arm.cell, (role, arm))
    return list(found.values())


def beside_simple_lists(decision: Decision) -> list[ArmResult]:
    arms = [*(arm for _, arm in with_roles(decision)), *decision.baselines]
    return list({arm.cell: arm for arm in arms if arm.cell}.values())


def learned_arm(decision: Decision) -> ArmResult | None:
    """The advice if it has parts, or else the arm of the best model that has."""
    model = (decision.best_of_models or decision.best).model
    arms = (arm for arm in (decision.best, *decision.arms) if arm.parts and arm.model == model)
    return None if decision.outcome is Outcome.TOO_LITTLE else next(arms, None)


def used_parts(decision: Decision) -> list[LearnedPart]:
    """Those that some fold used, the one that adds most first."""
    parts = [part for part in arm.parts if part.folds_on or part.is_on] if (arm := learned_arm(decision)) else []
    known = (part for part in parts if part.adds.estimate is not None and part.name != BLEND)
    return sorted(known, key=lambda part: abs(part.adds.estimate or 0) * (-1 if part.is_gain else 1))


def kind_weights(comparison: JudgedStudy) -> list[dict[str, float]]:
    """In each fold and then in the recipe, if that tells kinds apart. Its commonest kind that counts weighs 1."""
    best = comparison.decision.best
    if comparison.decision.outcome is not Outcome.CHANGE or not any(
        part.name == "kinds" and part.is_on for part in best.parts
    ):
        return []

    def weights(settings: Settings) -> dict[str, float]:
        learned = settings.get("kinds", {})
        return {kind: learned.get(kind, float(kind != REVERSAL)) for kind in list(comparison.kinds)[:_MOST_KINDS]}

    by_fold = list(map(weights, [*best.transform_settings_by_fold, best.transform_settings]))
    unit = next((kind for kind, weight in by_fold[-1].items() if weight > 0), None)
    if unit is None:
        return by_fold
    return [{kind: weight / one[unit] for kind, weight in one.items()} for one in by_fold if one[unit] > 0]


def half_lives_of(decision: Decision) -> dict[str, float]:
    """Those of the advice, in days, by where each applies."""
    best, rule = decision.best, decision.best.transform_settings
    found: dict[str, float | None] = {}
    if decision.outcome is Outcome.BASELINE:
        found = {"In the list": best.settings.get("half_life")}
    elif decision.outcome is Outcome.CHANGE and rule_class(best.transform).needs_forecast:
        found = {"In training and in a user's history": rule.get("half_life")}
    elif decision.outcome is Outcome.CHANGE and best.parts:
        found = {
            "In training": rule.get("half_life"),
            "In a user's history": rule.get("query_half_life"),
        }
    return {where: days for where, days in found.items() if days}


def recency_of(decision: Decision) -> float:
    is_learned = decision.outcome is Outcome.CHANGE and decision.best.parts
    return float(decision.best.transform_settings.get("recency") or 0) if is_learned else 0.0


def threshold_arms(decision: Decision) -> list[ArmResult]:
    """Those that differ from another in their threshold alone."""
    arms = [arm for arm in challengers(decision) if arm.threshold is not None]
    kinds = [(arm.transform, arm.model) for arm in arms]
    return sorted(
        (arm for arm in arms if kinds.count((arm.transform, arm.model)) > 1), key=lambda arm: arm.threshold or 0
    )


def threshold_searches(decision: Decision) -> list[ThresholdSearch]:
    searches = []
    for arm in challengers(decision):
        by_settings: dict[str, dict[float, float]] = {}  # thresholds compare only at the same settings of the model
        for attempt in arm.attempts:
            if attempt.value and list(attempt.of_transform) == ["threshold"]:
                scores = by_settings.setdefault(str(attempt.of_model), {})
                scores[float(attempt.of_transform["threshold"])] = attempt.value
        if len(scores := max(by_settings.values(), key=len, default={})) > 1:
            changes = {threshold: scores[threshold] / scores[min(scores)] - 1 for threshold in sorted(scores)}
            searches.append(ThresholdSearch(arm, changes))
    return searches


def has_content(figure: str, comparison: JudgedStudy) -> bool:
    decision = comparison.decision
    parts = {
        "worth": kind_weights(comparison) if has_kinds(comparison) else weighed(decision),
        "fading": half_lives_of(decision) or recency_of(decision),
        "parts": used_parts(decision),
        "windows": len(comparison.windows) > 1 and decision.arms,
        "intervals": challengers(decision),
        "threshold_sweep": threshold_arms(decision) or threshold_searches(decision),
        "who_gains": comparison.groups,
    }
    return bool(parts.get(figure, True))

"""A decision's arms as rows of plain values: `result.table`, and what `compare --json` prints."""

from typing import Any

from ratinglab.study.comparison import ArmResult, Decision, JudgedStudy, Outcome

COLUMNS = (
    "transform",
    "model",
    "value",
    "change",
    "low",
    "high",
    "verdict",
    "tied_with_best",
    "same_as",
    "mostly_popularity",
)


def arm_row(arm: ArmResult) -> dict[str, Any]:
    change = arm.change
    values = (arm.value if arm.cell else None, change.estimate, change.low, change.high, str(change.verdict))
    return dict(
        zip(
            COLUMNS,
            (arm.transform, arm.model, *values, arm.tied_with_best, arm.same_as, arm.mostly_popularity),
            strict=True,
        )
    )


def table_rows(decision: Decision) -> list[dict[str, Any]]:
    """The highest score first. A baseline is among them only where it is the advice."""
    return [
        arm_row(arm)
        for arm in ([decision.best, *decision.arms] if decision.outcome is Outcome.BASELINE else decision.arms)
    ]


def as_json(comparison: JudgedStudy) -> dict[str, Any]:
    decision = comparison.decision
    return {
        "metric": decision.measure.key,
        "outcome": str(decision.outcome),
        "best": arm_row(decision.best) | {"settings": decision.best.settings},
        "best_bet": decision.best_bet and arm_row(decision.best_bet),
        "expected_change": decision.expected_change,
        "at_stake": decision.at_stake,
        "table": table_rows(decision),
        "baselines": list(map(arm_row, decision.baselines)),
        "by_model": [arm_row(advice.advised) for advice in decision.by_model],
        "skipped": comparison.skipped,
    }

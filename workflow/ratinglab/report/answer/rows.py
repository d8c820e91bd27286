"""A decision's arms as rows: `result.table`, what `compare --json` prints, and what a notebook shows."""

from html import escape
from typing import Any

from ratinglab.data.durations import spell_moment
from ratinglab.report.answer.tables import scores_table
from ratinglab.report.answer.words import Answer
from ratinglab.report.table import TableCell
from ratinglab.report.wording import arm_name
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
    marks = (arm.tied_with_best, arm.same_as, arm.mostly_popularity)
    return dict(zip(COLUMNS, (arm.transform, arm.model, *values, *marks), strict=True))


def table_rows(decision: Decision) -> list[dict[str, Any]]:
    """The highest score first. A baseline is among them only where it is the advice."""
    arms = [decision.best, *decision.arms] if decision.outcome is Outcome.BASELINE else decision.arms
    return list(map(arm_row, arms))


def window_rows(comparison: JudgedStudy) -> list[dict[str, Any]]:
    """Each window's dates, in UTC, and every arm's score in it."""
    decision = comparison.decision
    arms = {arm_name(arm): arm for arm in decision.arms} | {arm.model: arm for arm in decision.baselines}
    return [
        {
            "start": spell_moment(window.start, with_clock=True),
            "end": spell_moment(window.end, with_clock=True),
            "cases": window.cases,
            "scores": {name: arm.by_fold[k] for name, arm in arms.items()},
        }
        for k, window in enumerate(comparison.windows)
    ]


def _learned(arm: ArmResult) -> dict[str, Any]:
    parts = [
        {"part": part.name, "on": part.is_on, "folds_on": part.folds_on, "adds": part.adds.estimate}
        | {"low": part.adds.low, "high": part.adds.high}
        for part in arm.parts
    ]
    return {"transform": arm.transform, "model": arm.model, "settings": arm.transform_settings, "parts": parts}


def as_json(comparison: JudgedStudy) -> dict[str, Any]:
    decision = comparison.decision
    return {
        "metric": decision.measure.key,
        "outcome": str(decision.outcome),
        "best": arm_row(decision.best)
        | {"settings": decision.best.settings, "transform_settings": decision.best.transform_settings},
        "best_bet": decision.best_bet and arm_row(decision.best_bet),
        "expected_change": decision.expected_change,
        "at_stake": decision.at_stake,
        "table": table_rows(decision),
        "baselines": list(map(arm_row, decision.baselines)),
        "by_model": [arm_row(advice.advised) for advice in decision.by_model],
        "skipped": comparison.skipped,
        "dropped": comparison.dropped,
        "cases": decision.cases,
        "chance_better": decision.chance_better,
        "shown": decision.shown,
        "split": comparison.split,
        "tests": 1 if comparison.is_one_test else comparison.folds,
        "serve": comparison.windows[0].serve if comparison.windows else None,
        "target": list(comparison.target.kinds),
        "exclude": comparison.target.exclude,
        "windows": window_rows(comparison),
        "unseen": comparison.unseen,
        "learned": [_learned(arm) for arm in decision.arms if arm.parts],
    }


def notebook_view(answer: Answer, decision: Decision) -> str:
    details = "".join(f"<li>{escape(detail)}</li>" for detail in answer.details)
    view, table = f"<p><b>{escape(answer.headline)}</b></p><ul>{details}</ul>", scores_table("", decision)
    if not table.rows:
        return view
    header = "".join(f"<th>{escape(column)}</th>" for column in table.columns)
    rows = "".join(f"<tr>{''.join(map(_shown, row))}</tr>" for row in table.grid)
    return f"{view}<table><tr>{header}</tr>{rows}</table><p><small>{escape(table.note)}</small></p>"


def _shown(entry: TableCell) -> str:
    text = escape(f"{entry.text} {entry.mark}".strip())
    return f"<td><b>{text}</b></td>" if entry.bold else f"<td>{text}</td>"

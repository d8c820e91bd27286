"""A decision's arms as rows: `result.table`, what `compare --json` prints, and what a notebook shows."""

from html import escape
from typing import Any

from ratinglab.data.durations import spell_moment
from ratinglab.data.folds import Window
from ratinglab.evaluation.records import SOONER, TIMES_SOONER, UNRENEWED
from ratinglab.report.answer.tables import scores_table
from ratinglab.report.answer.words import Answer
from ratinglab.report.table import TableCell
from ratinglab.report.wording import arm_name, full_name, rule_class
from ratinglab.study.comparison import ArmResult, Contrast, Decision, JudgedStudy, Outcome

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
        _window_row(window) | {"scores": {name: arm.by_fold[k] for name, arm in arms.items()}}
        for k, window in enumerate(comparison.windows)
    ]


def _window_row(window: Window) -> dict[str, Any]:
    start, end = (spell_moment(moment, with_clock=True) for moment in (window.start, window.end))
    return {"start": start, "end": end, "cases": window.cases}


def _learned(arm: ArmResult) -> dict[str, Any]:
    parts = [
        {"part": part.name, "on": part.is_on, "folds_on": part.folds_on, "adds": part.adds.estimate}
        | {"low": part.adds.low, "high": part.adds.high}
        for part in arm.parts
    ]
    settings = rule_class(arm.transform)().settings | arm.transform_settings
    return {"transform": arm.transform, "model": arm.model, "settings": settings, "parts": parts}


def _against(contrast: Contrast) -> dict[str, Any]:
    arm, change = contrast.reference, contrast.change
    return {
        "name": full_name(arm),
        "value": arm.value,
        "change": change.estimate,
        "low": change.low,
        "high": change.high,
    }


def _refresh(comparison: JudgedStudy) -> dict[str, float | None] | None:
    """The advice's score as tested, never renewed, and renewed sooner. `every` is in days."""
    if not comparison.windows or not (every := comparison.windows[0].refresh):
        return None
    best, key = comparison.decision.best, comparison.decision.measure.key
    unrenewed, sooner = (best.described.get(key + other) for other in (UNRENEWED, SOONER))
    return {
        "every": every,
        "value": best.value,
        "unrenewed": unrenewed,
        "sooner": sooner,
        "sooner_every": every / TIMES_SOONER,
    }


def _similar(arm: ArmResult) -> dict[str, float] | None:
    keys = {"pairs": "similar_pairs", "hit_rate": "similar_hits", "co_views": "co_view_hits"}
    return {name: arm.described[key] for name, key in keys.items()} if "similar_hits" in arm.described else None


def as_json(comparison: JudgedStudy) -> dict[str, Any]:
    decision = comparison.decision
    return {
        "metric": decision.measure.key,
        "outcome": str(decision.outcome),
        "best": arm_row(decision.best)
        | {"settings": decision.best.settings, "transform_settings": decision.best.transform_settings},
        "best_bet": decision.best_bet and arm_row(decision.best_bet),
        "against": decision.against and _against(decision.against),
        "is_gain": decision.is_gain,
        "expected_change": decision.against and decision.against.change.estimate,
        "online_users": decision.against and decision.against.online_users,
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
        "serve": comparison.windows[0].serve if comparison.windows else "next" if comparison.by_step else None,
        "refresh": _refresh(comparison),
        "similar": _similar(decision.best),
        "target": list(comparison.target.kinds),
        "exclude": comparison.target.exclude,
        "windows": window_rows(comparison),
        "windows_left_out": list(map(_window_row, comparison.windows_left_out)),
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

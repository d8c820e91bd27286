"""A rule's effect for each kind of user. Only its effect on all users has a verdict."""

from typing import Any

from matplotlib.figure import Figure

from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.answer.vocabulary import full_name
from ratinglab.report.figures.forest import Line, Panel, axis_label, change_of, forest
from ratinglab.report.figures.style import Subject
from ratinglab.report.labels import metric_name
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.statistics import Verdict
from ratinglab.study.tables import HALF, PART, PART_LESS_WHOLE, WHOLE

_GROUPS = {WHOLE: "whole scale", PART: "part of scale", HALF: "half or less"}
_WAYS = {"ratings": "By the length of a user's history", "range": "By how much of the scale a user uses"}


def draw_comparison(compared: Compared) -> Figure:
    """The advice against today's way."""
    comparison, panels = compared.comparison, []
    decision = comparison.decision
    axis = axis_label(decision.measure.label, decision.measure.lower_is_better)
    if comparison.groups and decision.over_today and decision.today:
        everyone = Line(f"all users ({decision.users:,})", decision.over_today)
        panels.append(Panel(f"{full_name(decision.best)}, against {full_name(decision.today)}", axis, [everyone]))
    for by, heading in _WAYS.items():
        lines = [
            Line(f"{_label(one.group, comparison)} ({one.users:,})", one.change, is_judged=False)
            for one in comparison.groups
            if one.by == by
        ]
        if len(lines) > 1 and not (by == "range" and comparison.recipe.scale.counts):
            panels.append(Panel(heading, axis, lines))
    return _draw(compared.title, panels)


def _label(group: str, comparison: JudgedStudy) -> str:
    return _GROUPS.get(group) or (group.replace("ratings", "items") if comparison.recipe.scale.counts else group)


def draw(subject: Subject) -> Figure:
    rows = subject.rows()
    rows = rows[(rows["transform"] == "wcc") & rows["split"].isin(rows["split"].head(1))]
    panels = []
    for (model, metric), group in rows[~rows["metric"].str.contains("_")].groupby(["model", "metric"], sort=False):
        last = group[group["cell"] == group["cell"].iloc[-1]]
        features = "".join(f", {size:.0f} features" for size in last["features"].dropna().unique())
        axis = axis_label(metric_name(metric), metric == "rmse")
        panels.append(Panel(f"wcc with {model}{features}", axis, _lines(last.to_dict("records"))))
    return _draw(subject.title, panels)


def _lines(rows: list[dict[str, Any]]) -> list[Line]:
    groups = {row["group"]: row for row in rows if row["group"] != PART_LESS_WHOLE}  # two grids may hold one cell
    return [
        Line(f"{_GROUPS.get(name, name)} ({row['users']:,.0f})", change_of(row, Verdict.UNDECIDED), is_judged=False)
        for name, row in groups.items()
    ]


def _draw(title: str, panels: list[Panel]) -> Figure:
    note = "Test rows, with 95% intervals. The groups are exploratory, and get no verdict. Brackets count the users."
    return forest(f"{title}: who gains and who loses", note, panels)

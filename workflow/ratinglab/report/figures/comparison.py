"""The figures of rules compared: from a study's answer or, where it gives none, from its rows of results."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from ratinglab.data.durations import in_words
from ratinglab.report.answer.highlights import (
    beside_simple_lists,
    challengers,
    half_lives_of,
    kind_weights,
    learned_arm,
    recency_of,
    threshold_arms,
    threshold_searches,
    used_parts,
    weighed,
    with_roles,
)
from ratinglab.report.experiments import sweep_points
from ratinglab.report.figures.drawing import (
    BLUE,
    GREY,
    LOOKS,
    RED,
    Line,
    Panel,
    add_legend,
    axis_label,
    change_of,
    forest,
    heading,
    in_percent,
    mark,
    name_rows,
    room_for,
    stacked,
)
from ratinglab.report.wording import (
    arm_name,
    clipped,
    full_name,
    has_kinds,
    metric_name,
    metric_title,
    part_label,
    rule_name,
    rule_of_row,
    short,
    value_word,
    window_dates,
)
from ratinglab.study.comparison import ArmResult, Decision, JudgedStudy
from ratinglab.study.statistics import Verdict
from ratinglab.study.tables import HALF, PART, PART_LESS_WHOLE, WHOLE

_HALF_LIVES_SHOWN, _EVENTS_SHOWN = 4, 20
_GROUPS = {WHOLE: "whole scale", PART: "part of scale", HALF: "half or less"}
_WAYS = {"ratings": "By the length of a user's history", "range": "By how much of the scale a user uses"}
_MOST_WINDOWS, _MOST_VALUES = 5, 10  # that get a tick each
_LOG_FROM = 16  # the ratio of the largest value to the smallest


def worth(comparison: JudgedStudy) -> Figure:
    if has_kinds(comparison):
        return _worth_of_kinds(comparison)
    arms = weighed(comparison.decision)
    kind = value_word(comparison)
    every = [[0.0, *(level.weight for level in arm.worth)] for _, arm in arms]
    spans = [max(weights) - min(weights) or 1 for weights in every]
    if kind == "rating":  # the weights of counts differ too much for one scale
        spans = [max(spans) for _ in spans]
    limits = [_limits(weights, 0.22 * span) for weights, span in zip(every, spans, strict=True)]
    heights = [0.85 * (high - low) / span for (low, high), span in zip(limits, spans, strict=True)]
    figure, panels = stacked(heights, 0.1, 0.1, 0.42)
    for place, ((role, arm), axes) in enumerate(zip(arms, panels, strict=False)):
        weights, places = [level.weight for level in arm.worth], range(len(arm.worth))
        colours = [RED if weight < 0 else BLUE for weight in weights]
        bars = axes.bar(places, weights, 0.7, color=colours, alpha=0.45 if place else 1)
        size = 8.5 if len(weights) <= 8 else 7.5
        axes.bar_label(
            bars, [short(round(one, 2 if abs(one) >= 0.01 else 3) + 0.0) for one in weights], padding=2, fontsize=size
        )
        axes.set_xticks(places, [_tick(level.rating) for level in arm.worth], fontsize=size)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(yticks=[], xlabel=kind.title(), ylim=limits[place])
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        axes.grid(visible=False)
        heading(axes, f"{role}: {arm_name(arm)}")
    return figure


def _limits(weights: list[float], room: float) -> tuple[float, float]:
    return min(weights) - room if min(weights) < 0 else 0, max(weights) + room


def _tick(value: float) -> str:
    return f"{value / 1000:,.0f}k" if value >= 9500 else short(value)


def _worth_of_kinds(comparison: JudgedStudy) -> Figure:
    *earlier, weights = kind_weights(comparison) or [{}]
    labels, places = [clipped(kind, 22) for kind in weights], range(len(weights))
    figure, [axes] = stacked([0.1 + 0.26 * len(weights)], room_for(labels), right=0.6, below=0.3)
    axes.barh(places, list(weights.values()), 0.6, color=[RED if one < 0 else BLUE for one in weights.values()])
    for place, (kind, weight) in enumerate(weights.items()):
        others = [one[kind] for one in earlier]
        axes.plot(others, [place] * len(others), "o", color=GREY, markerfacecolor="white")
        axes.text(1.03, place, short(float(f"{weight:.2g}")), va="center", transform=axes.get_yaxis_transform())
    name_rows(axes, labels)
    axes.grid(axis="y", visible=False)
    if weights:
        axes.axvline(0, color="black", linewidth=0.8)
        heading(axes, f"The advice: {arm_name(comparison.decision.best)}")
    return figure


def fading(comparison: JudgedStudy) -> Figure:
    decision, event = comparison.decision, comparison.event_word
    half_lives, recency = half_lives_of(decision), recency_of(decision)
    heights = [0.7] * (len(half_lives) + bool(recency))
    figure, panels = stacked(heights, left=0.5, right=0.35, below=0.42)
    for axes, (where, days) in zip(panels, half_lives.items(), strict=False):
        halvings = np.linspace(0, _HALF_LIVES_SHOWN, 81)
        axes.plot(halvings, 0.5**halvings, "o-", color=BLUE, markevery=[20])
        ticks = range(_HALF_LIVES_SHOWN + 1)
        axes.set_xticks(ticks, [in_words(times * days) if times else "0" for times in ticks])
        axes.set(xlabel="Age", xlim=(0, _HALF_LIVES_SHOWN))
        heading(axes, f"{where}: half after {in_words(days)}")
    if recency:
        places = np.arange(1, _EVENTS_SHOWN + 1)
        panels[-1].plot(places, places**-recency, ".-", color=BLUE)
        panels[-1].set(xlabel=f"A user's {event}s, the latest first", xticks=[1, 5, 10, 15, 20])
        heading(panels[-1], f"In a user's history: the tenth latest counts {10**-recency:.0%}")
    for axes in panels:
        axes.set(ylim=(0, 1.08), yticks=[0, 0.5, 1])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def parts(comparison: JudgedStudy) -> Figure:
    decision = comparison.decision
    lines = [Line(part_label(part, comparison) + "*" * (not part.is_on), part.adds) for part in used_parts(decision)]
    if not lines or not (arm := learned_arm(decision)):
        return forest([])
    role = "The advice" if arm.cell == decision.best.cell else "Not the advice"
    return forest([Panel(f"{role}: {arm_name(arm)}", _axis(decision), lines)])


def windows(comparison: JudgedStudy) -> Figure:
    decision, dates = comparison.decision, window_dates(comparison)
    arms, roles = beside_simple_lists(decision) if dates else [], {arm.cell: role for role, arm in with_roles(decision)}
    figure, [axes] = stacked([1.7], right=0.35, below=0.55, legend=len(arms))
    for place, arm in enumerate(arms):
        axes.plot(
            np.array(arm.by_fold, dtype=float),
            linestyle="--" if arm in decision.baselines else "-",
            linewidth=1.1 if place else 2.2,
            label=clipped(full_name(arm), 32) + (f" ({roles[arm.cell].lower()})" if arm.cell in roles else ""),
            **LOOKS[place] if place < len(LOOKS) else {"color": GREY, "marker": "."},
        )
    ticks = range(0, len(dates), -(-len(dates) // _MOST_WINDOWS) or 1)
    axes.set_xticks(ticks, [dates[place][0].replace(" ", "\n") for place in ticks], fontsize=7.5)
    axes.set(xlabel="The window's start", ylim=(min(axes.get_ylim()[0], 0), 1.05 * axes.get_ylim()[1]))
    heading(axes, _axis(decision))
    add_legend(figure)
    return figure


def intervals(comparison: JudgedStudy) -> Figure:
    decisions = filter(None, (comparison.decision, comparison.rating_decision))
    return forest([panel for one in decisions for panel in _panels_by_model(one, challengers(one))])


def _panels_by_model(decision: Decision, arms: list[ArmResult]) -> list[Panel]:
    panels = []
    for model in dict.fromkeys(arm.model for arm in decision.arms):
        if lines := [Line(rule_name(arm), arm.change) for arm in arms if arm.model == model]:
            panels.append(Panel(f"With {model}, against {decision.reference}", _axis(decision), lines))
    return panels


def _axis(decision: Decision) -> str:
    return axis_label(decision.measure.label, decision.measure.lower_is_better)


def threshold_sweep(comparison: JudgedStudy) -> Figure:
    decision = comparison.decision
    if arms := threshold_arms(decision):
        return forest(_panels_by_model(decision, arms))
    searches = threshold_searches(decision)
    figure, panels = stacked([1.1] * len(searches), left=0.75)
    for search, axes in zip(searches, panels, strict=False):
        arm, thresholds = search.arm, list(search.changes)
        axes.plot(thresholds, list(search.changes.values()), ".:", color=GREY, linewidth=1)
        mark(axes, arm.change, arm.threshold or 0, upright=True)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set_xticks(thresholds, [f"{threshold:.3g}" for threshold in thresholds])
        axes.set(xlabel="Train on values of at least", ylabel="Change")
        in_percent(axes.yaxis)
        heading(axes, f"With {arm.model}: {arm.threshold:g} was chosen, and is {arm.change.verdict}")
    return figure


def who_gains(comparison: JudgedStudy) -> Figure:
    """The declared contrast, for all users and for each group."""
    decision, axis, panels = comparison.decision, _axis(comparison.decision), []
    if comparison.groups and decision.against:
        everyone = Line(f"all users ({decision.users:,})", decision.against.change)
        panels.append(
            Panel(f"{full_name(decision.best)}, against {full_name(decision.against.reference)}", axis, [everyone])
        )
    for by, title in _WAYS.items():
        lines = [
            Line(f"{_group_label(one.group, comparison)} ({one.users:,})", one.change, is_judged=False)
            for one in comparison.groups
            if one.by == by
        ]
        if len(lines) > 1 and not (by == "range" and comparison.recipe.scale.counts):
            panels.append(Panel(title, axis, lines))
    return forest(panels)


def _group_label(group: str, comparison: JudgedStudy) -> str:
    return _GROUPS.get(group) or (group.replace("ratings", "items") if comparison.recipe.scale.counts else group)


def intervals_of_rows(rows: Any) -> Figure:
    """Under the study's last protocol, and on its first split."""
    rows, panels = rows[rows["estimate"].notna()], []
    rows = rows[rows["protocol"].isin(rows["protocol"].tail(1)) & rows["split"].isin(rows["split"].head(1))]
    for (model, metric), group in rows.drop_duplicates(["cell", "metric"]).groupby(["model", "metric"], sort=False):
        size = ", {:.0f} features" if group["features"].nunique() > 1 else ""
        lines = [
            Line(rule_of_row(row) + size.format(row.features), change_of(row._asdict(), Verdict(row.verdict)))
            for row in group.itertuples()
        ]
        axis = axis_label(metric_title(metric, rows["metric"]), metric == "rmse" or metric.startswith("disliked"))
        panels.append(Panel(f"{model}, against {group['reference'].iloc[0]}", axis, lines))
    return forest(panels)


def threshold_sweep_of_rows(rows: Any) -> Figure:
    """Of the rules that ran at several thresholds."""
    swept = rows[rows.groupby(["transform", "model"])["threshold"].transform("nunique") > 1]
    return intervals_of_rows(swept.sort_values("threshold", kind="stable"))


def who_gains_of_rows(rows: Any) -> Figure:
    """The first paper argues that WCC helps those most who use only part of the scale."""
    rows = rows[(rows["transform"] == "wcc") & rows["split"].isin(rows["split"].head(1))]
    panels = []
    for (model, metric), group in rows[~rows["metric"].str.contains("_")].groupby(["model", "metric"], sort=False):
        last = group[group["cell"] == group["cell"].iloc[-1]]
        features = "".join(f", {size:.0f} features" for size in last["features"].dropna().unique())
        axis = axis_label(metric_name(metric), metric == "rmse")
        panels.append(Panel(f"wcc with {model}{features}", axis, _group_lines(last.to_dict("records"))))
    return forest(panels)


def _group_lines(rows: list[dict[str, Any]]) -> list[Line]:
    groups = {row["group"]: row for row in rows if row["group"] != PART_LESS_WHOLE}  # two grids may hold one cell
    return [
        Line(f"{_GROUPS.get(name, name)} ({row['users']:,.0f})", change_of(row, Verdict.UNDECIDED), is_judged=False)
        for name, row in groups.items()
    ]


def sweep(rows: Any) -> Figure:
    return draw_points(sweep_points(rows))


def draw_points(points: Any) -> Figure:
    """A rule's change from the reference against one of its settings, with a line for each model."""
    panels = list(points.groupby(["rule", "setting", "split", "metric"], sort=False))
    looks = dict(zip(points["model"].unique(), cycle(LOOKS)))
    figure, every = stacked([1.8] * len(panels), left=0.75, legend=len(looks))
    for ((rule, setting, split, metric), own), axes in zip(panels, every, strict=False):
        own = own.assign(x=_places(axes, own["at"])).sort_values("x")
        for model, line in own.groupby("model", sort=False):
            reach = [line["change"] - line["low"], line["high"] - line["change"]]
            axes.errorbar(line["x"], line["change"], reach, elinewidth=0.8, capsize=2, label=model, **looks[model])
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(xlabel=setting, ylabel=f"Change in {metric_name(metric)}")
        in_percent(axes.yaxis)
        heading(axes, f"{rule} against {own['reference'].iloc[0]}, on the split {split}")
    add_legend(figure)
    return figure


def _places(axes: Axes, values: Any) -> Any:
    """Values that are no numbers stand in the order given."""
    places = pd.to_numeric(values, errors="coerce")
    if not np.isfinite(places).all():
        places = values.map({value: place for place, value in enumerate(values.unique())})
    elif 0 < _LOG_FROM * places.min() <= places.max():
        axes.set_xscale("log")
    if values.nunique() <= _MOST_VALUES:
        axes.set_xticks(places.unique(), values.unique())
        axes.xaxis.set_minor_locator(NullLocator())
    return places

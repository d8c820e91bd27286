"""Changes with their intervals, one a row."""

import math
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ratinglab.report.figures import style
from ratinglab.report.figures.narrow import clipped, heading, room_for, stacked
from ratinglab.report.labels import arm_name, metric_title
from ratinglab.study.comparison import Change
from ratinglab.study.statistics import Verdict

_LOOKS: dict[Verdict, dict[str, Any]] = {
    Verdict.BETTER: {"color": style.BLUE, "marker": "^"},
    Verdict.WORSE: {"color": style.RED, "marker": "v"},
    Verdict.SAME: {"color": style.GREEN, "marker": "s"},
}
_NEUTRAL: dict[str, Any] = {"color": style.GREY, "marker": "o", "markerfacecolor": "white"}
_LONGEST_LABEL = 26


@dataclass(frozen=True)
class Line:
    label: str
    change: Change
    is_judged: bool = True  # or it is shown without a verdict


@dataclass(frozen=True)
class Panel:
    title: str
    axis: str
    lines: list[Line]


def forest(title: str, note: str, panels: list[Panel]) -> Figure:
    """Panels with the same `axis` share its scale."""
    left = room_for([clipped(line.label, _LONGEST_LABEL) for panel in panels for line in panel.lines])
    figure, every = stacked(title, note, [0.06 + 0.19 * len(panel.lines) for panel in panels], left, right=0.72)
    for panel, axes in zip(panels, every, strict=False):
        for place, line in enumerate(panel.lines):
            mark(axes, line.change, place, line.is_judged)
            if line.is_judged:
                colour = _LOOKS.get(line.change.verdict, _NEUTRAL)["color"]
                beside = axes.get_yaxis_transform()
                axes.text(1.03, place, line.change.verdict, color=colour, va="center", transform=beside)
        changes = [line.change for other in panels if other.axis == panel.axis for line in other.lines]
        ends = [0.0, *(end for one in changes for end in (one.low, one.estimate, one.high) if end is not None)]
        margin = 0.06 * (max(ends) - min(ends)) or 0.01
        axes.set(xlim=(min(ends) - margin, max(ends) + margin), ylim=(len(panel.lines) - 0.4, -0.6), xlabel=panel.axis)
        axes.set_yticks(range(len(panel.lines)), [clipped(line.label, _LONGEST_LABEL) for line in panel.lines])
        axes.axvline(0, color="black", linewidth=0.8)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        in_percent(axes.xaxis)
        heading(axes, panel.title)
    return figure


def mark(axes: Axes, change: Change, place: float, is_judged: bool = True, upright: bool = False) -> None:
    look = _LOOKS.get(change.verdict, _NEUTRAL) if is_judged else _NEUTRAL
    bar, point = ([change.low, change.high], [place, place]), ([change.estimate], [place])
    if change.low is not None:
        axes.plot(*(bar[::-1] if upright else bar), color=look["color"], linewidth=1.4)
    axes.plot(*(point[::-1] if upright else point), markersize=5, **look)


def in_percent(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(
        FuncFormatter(lambda share, _: f"{100 * share:+g}%".replace("-", "−") if abs(share) > 1e-9 else "0")
    )


def axis_label(metric: str, lower_is_better: bool) -> str:
    return f"{metric}: {'lower' if lower_is_better else 'higher'} is better"


def change_of(row: dict[str, Any], verdict: Verdict) -> Change:
    """From a row of verdicts.csv or breakdown.csv."""
    shares = (float(row[key]) / (abs(row["reference_value"]) or math.nan) for key in ("estimate", "low", "high"))
    estimate, low, high = (share if math.isfinite(share) else None for share in shares)
    return Change(estimate, low, high, verdict)


def panels_of_grids(rows: Any) -> list[Panel]:
    """For a study that gives no answer: its rows of verdicts.csv, under its last protocol and on its first split."""
    rows = rows[rows["estimate"].notna()]
    rows = rows[rows["protocol"].isin(rows["protocol"].tail(1)) & rows["split"].isin(rows["split"].head(1))]
    panels = []
    for (model, metric), group in rows.drop_duplicates(["cell", "metric"]).groupby(["model", "metric"], sort=False):
        lines = [
            Line(arm_name(row) + _features(row, group), change_of(row._asdict(), Verdict(row.verdict)))
            for row in group.itertuples()
        ]
        axis = axis_label(metric_title(metric, rows["metric"]), metric == "rmse" or metric.startswith("disliked"))
        panels.append(Panel(f"{model}, against {group['reference'].iloc[0]}", axis, lines))
    return panels


def _features(row: Any, group: Any) -> str:
    return f", {row.features:.0f} features" if group["features"].nunique() > 1 else ""

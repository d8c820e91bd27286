"""A metric against the number of features, one line for each transform."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ratinglab.report.figures.narrow import heading
from ratinglab.report.figures.style import GREY, look
from ratinglab.report.labels import differing_settings, metric_name, settings_in_words
from ratinglab.report.papers.figures.parts import above_legend, add_legend, panel_name, rule_name
from ratinglab.study.statistics import Verdict

_NO_CLEAR_GAP = (Verdict.UNDECIDED, Verdict.SAME)
_MOST_TICKS = 10


def draw_panels(title: str, note: str, panels: list[tuple[str, Any]], same_axis: int = 0) -> Figure:
    """Each panel is a heading and its rows of verdicts.csv. The first `same_axis` of them share a scale."""
    entries = len({transform for _, rows in panels for transform in rows["transform"]}) + 1
    heights = [2.0 if len(panels) == 1 else 1.25] * len(panels)
    figure, every = above_legend(title, note, heights, entries, left=0.65)
    for axes in every[1:same_axis]:
        axes.sharey(every[0])
    for (name, rows), axes in zip(panels, every, strict=False):
        _lines(axes, rows)
        heading(axes, name)
    unclear = [row for _, rows in panels for row in rows[rows["verdict"].isin(_NO_CLEAR_GAP)].itertuples()]
    if unclear:
        label = f"hollow: no clear gap to “{rule_name(unclear[0].reference)}”"
        every[-1].plot([], [], "s", color=GREY, markerfacecolor="white", label=label)
    add_legend(figure)
    return figure


def panels_by_settings(rows: Any, among: Any) -> list[tuple[str, Any]]:
    """A panel for each split, protocol, metric and choice of settings, named by what varies in the rows `among`."""
    variants, panels = differing_settings(set(among["settings"])), []
    keys = ["split", "protocol", "metric", "dataset", "model", "tuned", "settings"]
    for (split, protocol, metric, dataset, model, tuned, settings), own in rows.groupby(keys, sort=False):
        parts = [panel_name(protocol, split, among["split"].nunique() > 1)]
        parts += [settings_in_words(variants[settings]), "tuned" if tuned else ""]
        names = {"dataset": dataset, "model": model, "metric": metric_name(metric)}
        parts += [name for key, name in names.items() if among[key].nunique() > 1]
        panels.append((", ".join(filter(None, parts)), own))
    return panels


def _lines(axes: Axes, rows: Any) -> None:
    rows = rows.drop_duplicates("cell").sort_values("features", kind="stable")
    for transform, arm in rows.groupby("transform", sort=False):
        axes.plot(arm["features"], arm["value"], label=rule_name(transform), markersize=5, **look(transform))
        unclear = arm[arm["verdict"].isin(_NO_CLEAR_GAP)]
        axes.plot(unclear["features"], unclear["value"], ls="", mfc="white", markersize=5, **look(transform))
    if len(sizes := sorted(set(rows["features"]))) <= _MOST_TICKS:
        axes.set_xticks(sizes)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.set(xlabel="Features", ylabel=metric_name(rows["metric"].iloc[0]))

"""What the papers' figures share: names, a legend under the panels, and bars."""

import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ratinglab.report.figures.narrow import stacked

PROTOCOLS = {"published": "Scored as in the paper", "fair": "Scored fairly"}
LABEL_ROOM = 1.75  # inches, for the labels of `name_rows`
_RULES = {
    "none": "all ratings",
    "wcc": "WCC: ratings at or above the user's mean",
    "presence": "every rating is a like",
    "threshold": "ratings at or above the threshold",
    "binarize": "likes and dislikes (P/N votes)",
    "random-drop": "as many dropped at random",
    "wcc-zero": "WCC, with dropped ratings set to 0",
}


def rule_name(transform: str) -> str:
    return _RULES.get(transform, transform)


def parsed(settings: str) -> dict[str, str]:
    """From the `key=value …` of the result files."""
    return {key: value for key, _, value in (part.partition("=") for part in settings.split())}


def panel_name(protocol: str, split: str, several_splits: bool) -> str:
    return PROTOCOLS[protocol] + (f", {split} split" if several_splits else "")


def above_legend(title: str, note: str, heights: list[float], entries: int, **room: float) -> tuple[Figure, list[Axes]]:
    """Stacked panels, with room under them for `add_legend`."""
    figure, panels = stacked(title, note, [*(heights or [0.6]), max(0.17 * entries - 0.62, 0.01)], **room)
    panels.pop().remove()
    return figure, panels


def add_legend(figure: Figure) -> None:
    handles = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if handles:
        figure.legend(list(handles.values()), list(handles), loc="lower left", fontsize=8.5, labelspacing=0.35)


def name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [textwrap.fill(name, 25) for name in names], linespacing=1)
    axes.set_ylim(max(len(names), 1) - 0.45, -0.55)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)


def add_bars(axes: Axes, values: Any, form: str = "{:.3f}", shift: float = 0, height: float = 0.6, **look: Any) -> None:
    """One bar a row, with its value at its end."""
    bars = axes.barh([place + shift for place in range(len(values))], values, height, **look)
    axes.bar_label(bars, fmt=form, padding=2, fontsize=8)
    axes.grid(axis="y", visible=False)
    axes.margins(x=0.22)

"""Shares of a whole, as labelled bars."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ratinglab.report.figures.style import BLUE

_MOST_LABELS = 14


def share_bars(axes: Axes, totals: dict[str, int]) -> None:
    whole, names = sum(totals.values()), list(totals)
    bars = axes.bar(range(len(names)), [total / whole for total in totals.values()], color=BLUE)
    step = -(-len(names) // _MOST_LABELS)
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, names[::step])) > 70 else {}
    axes.set_xticks(range(0, len(names), step), names[::step], **slanted)
    if step == 1:
        axes.bar_label(bars, [f"{total:,}" for total in totals.values()], padding=2, fontsize=7.5)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.0%}"))
    axes.yaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10]))
    axes.grid(axis="x", visible=False)
    axes.margins(y=0.1)
    if len(names) < 4:  # or they would be as wide as the page
        axes.set_xlim(-2, len(names) + 1)

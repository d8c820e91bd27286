"""Shares of a whole, as labelled bars."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ratinglab.report.figures.style import BLUE

_MOST_LABELS = 12


def room_below(totals: dict[str, int]) -> float:
    return 0.45 + 0.05 * max(map(len, totals)) if _is_crowded(totals) else 0.45


def _is_crowded(totals: dict[str, int]) -> bool:
    return min(len(totals), _MOST_LABELS) * (max(map(len, totals)) + 1) > 54


def _share(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def share_bars(axes: Axes, totals: dict[str, int]) -> None:
    whole, names = sum(totals.values()), list(totals)
    bars = axes.bar(range(len(names)), [total / whole for total in totals.values()], color=BLUE)
    step = -(-len(names) // _MOST_LABELS)
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if _is_crowded(totals) else {}
    axes.set_xticks(range(0, len(names), step), names[::step], **slanted)
    if step == 1:
        axes.bar_label(bars, [_share(total / whole) for total in totals.values()], padding=2, fontsize=7.5)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.0%}"))
    axes.yaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10]))
    axes.grid(axis="x", visible=False)
    axes.margins(y=0.1)
    if len(names) < 4:  # or they would be as wide as the page
        axes.set_xlim(-2, len(names) + 1)

"""The figures of the data itself, drawn from its summary."""

import math
import re
from collections import Counter
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, StrMethodFormatter

from ratinglab.report.figures.drawing import BLUE, RED, heading, stacked

_MOST_RANGES, _MOST_LABELS = 11, 12


def rating_ranges(summary: dict[str, Any]) -> Figure:
    """The first paper's Figure 1."""
    scale = summary["scale"]
    label = f"A user's lowest and highest {'count' if scale['counts'] else 'rating'}"
    is_scattered = sum(list(summary["ranges"].values())[:_MOST_RANGES]) < summary["users"] / 2
    ranges: Counter[str] = Counter()
    for name, users in summary["ranges"].items():
        low, high = map(float, re.split(r"(?<=\d)-", name))
        ranges["{:.10g} to {:.10g}".format(*(_widened(low, high, scale) if is_scattered else (low, high)))] += users
    totals = dict(ranges.most_common(_MOST_RANGES))
    if len(ranges) > _MOST_RANGES:
        totals[f"{len(ranges) - _MOST_RANGES:,} more"] = ranges.total() - sum(totals.values())

    return _share_bars(totals, label + ", rounded outward" * is_scattered, "Users")


def _widened(low: float, high: float, scale: dict[str, Any]) -> tuple[float, float]:
    """Where nearly every user has a range of their own: to powers of ten for counts, else to fifths of the scale."""
    if scale["counts"]:
        return low and 10 ** math.floor(math.log10(low)), high and 10 ** math.ceil(math.log10(high))
    start, step = scale["low"], (scale["high"] - scale["low"]) / 5
    return start + step * math.floor((low - start) / step), start + step * math.ceil(round((high - start) / step, 9))


def vote_distribution(summary: dict[str, Any]) -> Figure:
    """The second paper's Figure 1."""
    value, rows = ("Count", "User and item pairs") if summary["scale"]["counts"] else ("Rating", "Ratings")
    return _share_bars(summary["votes"], value, rows)


def _share_bars(totals: dict[str, int], xlabel: str, ylabel: str) -> Figure:
    whole, names, longest = sum(totals.values()), list(totals), max(map(len, totals))
    is_crowded = min(len(names), _MOST_LABELS) * (longest + 1) > 54
    figure, [axes] = stacked([1.5], below=0.45 + 0.05 * longest * is_crowded)
    bars = axes.bar(range(len(names)), [total / whole for total in totals.values()], color=BLUE)
    step = -(-len(names) // _MOST_LABELS)
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(0, len(names), step), names[::step], **slanted)
    if step == 1:
        axes.bar_label(bars, [_share(total / whole) for total in totals.values()], padding=2, fontsize=7.5)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.0%}"))
    axes.yaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10]))
    axes.grid(axis="x", visible=False)
    axes.margins(y=0.1)
    if len(names) < 4:  # or they would be as wide as the page
        axes.set_xlim(-2, len(names) + 1)
    axes.set(xlabel=xlabel, ylabel=ylabel)
    return figure


def _share(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def item_statistics(summary: dict[str, Any]) -> Figure:
    """The second paper's Figure 2."""
    counts = summary["scale"]["counts"]
    figure, row = stacked([1, 1], left=0.7)
    for axes, key, name in zip(row, ("item_means", "item_deviations"), ("Mean", "Standard deviation"), strict=True):
        edges, centre = np.array(summary[key]["edges"]), summary[f"mean_of_{key}"]
        axes.stairs(summary[key]["totals"], edges, fill=True, color=BLUE)
        axes.axvline(centre, color=RED, linestyle="--")
        if counts:
            axes.set_xscale("symlog", linthresh=1)
            axes.set_xlim(0, 2 * edges[-1])
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set(xlabel=f"{name} of an item's {'counts' if counts else 'ratings'}", ylabel="Items")
        axes.locator_params(axis="y", nbins=3)
        heading(axes, f"{name}: {centre:.2f} on average (dashed)")
    return figure

"""The first paper's Figure 1."""

import math
import re
from collections import Counter
from typing import Any

from matplotlib.figure import Figure

from ratinglab.report.figures.bars import room_below, share_bars
from ratinglab.report.figures.narrow import stacked

_SHOWN = 11


def draw_summary(title: str, summary: dict[str, Any]) -> Figure:
    scale = summary["scale"]
    label = f"A user's lowest and highest {'count' if scale['counts'] else 'rating'}"
    is_scattered = sum(list(summary["ranges"].values())[:_SHOWN]) < summary["users"] / 2
    ranges: Counter[str] = Counter()
    for name, users in summary["ranges"].items():
        low, high = map(float, re.split(r"(?<=\d)-", name))
        ranges["{:.10g} to {:.10g}".format(*(_widened(low, high, scale) if is_scattered else (low, high)))] += users
    totals = dict(ranges.most_common(_SHOWN))
    if len(ranges) > _SHOWN:
        totals[f"{len(ranges) - _SHOWN:,} more"] = ranges.total() - sum(totals.values())

    note = f"All {summary['users']:,} users, before any split"
    if not scale["counts"]:
        note += f"; {summary['whole_scale_users'] / summary['users']:.0%} use the whole scale"
    if (from_one := summary.get("whole_scale_users_from_one")) is not None:
        note += f", or {from_one / summary['users']:.0%} if 1 star counts as its bottom"
    figure, [axes] = stacked(f"{title}: the ranges that users use", note, [1.5], below=room_below(totals))
    share_bars(axes, totals)
    axes.set(xlabel=label + ", rounded outward" * is_scattered, ylabel="Users")
    return figure


def _widened(low: float, high: float, scale: dict[str, Any]) -> tuple[float, float]:
    """Where nearly every user has a range of their own: to powers of ten for counts, else to fifths of the scale."""
    if scale["counts"]:
        return low and 10 ** math.floor(math.log10(low)), high and 10 ** math.ceil(math.log10(high))
    start, step = scale["low"], (scale["high"] - scale["low"]) / 5
    return start + step * math.floor((low - start) / step), start + step * math.ceil(round((high - start) / step, 9))

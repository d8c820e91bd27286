"""The second paper's Figure 1."""

from typing import Any

from matplotlib.figure import Figure

from ratinglab.report.figures.bars import room_below, share_bars
from ratinglab.report.figures.narrow import stacked


def draw_summary(title: str, summary: dict[str, Any]) -> Figure:
    value, rows = ("Count", "User and item pairs") if summary["scale"]["counts"] else ("Rating", "Ratings")
    note = f"All {summary['ratings']:,} {rows.lower()}, before any split; mean {summary['mean']:.2f}"
    figure, [axes] = stacked(f"{title}: how often each value is given", note, [1.5], below=room_below(summary["votes"]))
    share_bars(axes, summary["votes"])
    axes.set(xlabel=value, ylabel=rows)
    return figure

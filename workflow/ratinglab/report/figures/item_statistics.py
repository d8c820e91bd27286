"""The second paper's Figure 2."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ratinglab.report.figures.narrow import heading, stacked
from ratinglab.report.figures.style import BLUE, RED


def draw_summary(title: str, summary: dict[str, Any]) -> Figure:
    counts = summary["scale"]["counts"]
    note = f"All {summary['items']:,} items, before any split"
    figure, row = stacked(
        f"{title}: {'the counts of each item' if counts else 'how items are rated'}", note, [1, 1], left=0.7
    )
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

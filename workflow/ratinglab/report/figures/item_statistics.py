"""The second paper's Figure 2."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ratinglab.report.figures.style import BLUE, RED, Subject, panels


def draw(subject: Subject) -> Figure:
    summary = subject.summary()
    counts = summary["scale"]["counts"]
    note = f"All {summary['items']:,} items, before any split"
    figure, [row] = panels(subject, "items' means and standard deviations", note, columns=2)
    for axes, key, name in zip(row, ("item_means", "item_deviations"), ("Mean", "Standard deviation"), strict=True):
        edges, centre = np.array(summary[key]["edges"]), summary[f"mean_of_{key}"]
        axes.bar(
            edges[:-1], summary[key]["totals"], np.diff(edges), align="edge", color=BLUE, edgecolor="white", lw=0.4
        )
        axes.axvline(centre, color=RED, linestyle="--", label=f"mean over items: {centre:.2f}")
        if counts:
            axes.set_xscale("symlog", linthresh=1)
            axes.set_xlim(0, 2 * edges[-1])
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set(xlabel=f"{name} of an item's {'counts' if counts else 'ratings'}", ylabel="Items")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    return figure

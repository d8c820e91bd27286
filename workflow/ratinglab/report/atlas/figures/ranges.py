"""Who uses which range, by domain."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ratinglab.report.atlas.figures.layout import grid, name_rows
from ratinglab.report.atlas.results import Atlas
from ratinglab.report.figures import style

_QUARTERS = {"0": "#440154", "¼": "#3b528b", "½": "#21918c", "¾": "#5ec962", "1": "#fde725"}  # dark to light
_PANELS = ("Their lowest rating", "Their highest rating", "The span between")


def draw(atlas: Atlas) -> Figure:
    domains = list(dict.fromkeys(one.domain for one in atlas.across.datasets))
    datasets = sorted(atlas.across.datasets, key=lambda one: domains.index(one.domain))
    uses = [atlas.range_use(one) for one in datasets]
    note = "To the nearest quarter of each dataset's scale, which runs from 0 at its bottom to 1 at its top."
    if any(use.is_counts for use in uses):
        note += " Counts lie on a logarithmic scale, from the least to the most."
    figure, panels = grid("The ranges that users use", note, 3, 3, 0.7 + 0.22 * len(datasets), sharey=True)
    shares = np.array([[use.shares_by_quarter(one) for one in (use.lowest, use.highest, use.spans)] for use in uses])
    for axes, title, own in zip(panels, _PANELS, shares.transpose(1, 2, 0), strict=True):
        for (label, colour), widths, ends in zip(_QUARTERS.items(), own, own.cumsum(axis=0), strict=True):
            axes.barh(range(len(uses)), widths, 0.75, ends - widths, color=colour, label=label)
        axes.set(title=title, xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="Users")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(visible=False)
        name_rows(axes, [f"{one.domain}: {one.title}" if one.domain else one.title for one in datasets])
    style.shared_legend(figure, len(_QUARTERS))
    return figure

"""The learned curves side by side."""

import textwrap
from itertools import cycle

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ratinglab.report.atlas.figures.layout import grid
from ratinglab.report.atlas.results import Atlas
from ratinglab.report.figures import style
from ratinglab.report.registry import LEARNED

_COLOURS = (style.BLUE, style.RED, style.GREEN, style.PINK, style.ORANGE, style.SKY)
_MARKERS = "os^Dv"


def draw(atlas: Atlas) -> Figure:
    datasets = atlas.across.datasets
    note = (
        "The mean weight that each model was given in the last fold. The average like weighs 1; at 0 a rating is "
        "ignored, and below it is a dislike. The dotted line is θ. Quite different curves can score alike."
    )
    figure, panels = grid("What each rating is worth under the learned rule", note, len(datasets), 4, 1.6)
    for place, (dataset, axes) in enumerate(zip(datasets, panels, strict=True)):
        scale = dataset.comparison.recipe.scale
        for model, colour, marker in zip(atlas.models_with(LEARNED), cycle(_COLOURS), cycle(_MARKERS)):
            if arm := model.rows[place].arms.get(LEARNED):
                ratings, weights = [one.rating for one in arm.worth], [one.weight for one in arm.worth]
                axes.plot(ratings, weights, color=colour, marker=marker, markersize=3, label=model.model)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.locator_params(nbins=4, integer=True)
        if scale.counts:
            axes.set_xscale("symlog", linthresh=1)
            axes.locator_params(axis="x", numticks=4)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        elif scale.like is not None:
            axes.axvline(scale.like, color=style.GREY, linestyle=":", linewidth=1)
        axes.set_title(textwrap.fill(dataset.title, 22, max_lines=2, placeholder="…"), fontsize=8)
        axes.set_xlabel("Count" if scale.counts else "Rating", labelpad=1)
    figure.supylabel("Weight", fontsize=8.5)
    style.shared_legend(figure)
    return figure

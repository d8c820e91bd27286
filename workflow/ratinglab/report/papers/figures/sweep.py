"""A rule's change from the reference against one of its settings, with a line for each model."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ratinglab.report.figures import style
from ratinglab.report.figures.forest import in_percent
from ratinglab.report.figures.narrow import heading
from ratinglab.report.labels import metric_name
from ratinglab.report.papers.figures.parts import above_legend, add_legend
from ratinglab.report.papers.sweeps import sweep_points

_LOOKS = ((style.BLUE, "o"), (style.RED, "s"), (style.GREEN, "^"), (style.PINK, "D"), (style.ORANGE, "v"))
_MOST_TICKS = 10
_LOG_FROM = 16  # the ratio of the largest value to the smallest


def draw(subject: style.Subject) -> Figure:
    return draw_points(subject.title, sweep_points(subject.rows()))


def draw_points(title: str, points: Any) -> Figure:
    panels = list(points.groupby(["rule", "setting", "split", "metric"], sort=False))
    looks = dict(zip(points["model"].unique(), cycle(_LOOKS)))
    note = "Bars are 95% intervals that hold together. The best point on test rows flatters its setting."
    figure, every = above_legend(f"{title}: a sweep on the test rows", note, [1.8] * len(panels), len(looks), left=0.75)
    for ((rule, setting, split, metric), own), axes in zip(panels, every, strict=False):
        own = own.assign(x=_places(axes, own["at"])).sort_values("x")
        for model, line in own.groupby("model", sort=False):
            colour, marker = looks[model]
            reach = [line["change"] - line["low"], line["high"] - line["change"]]
            axes.errorbar(
                line["x"], line["change"], reach, color=colour, marker=marker, elinewidth=0.8, capsize=2, label=model
            )
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(xlabel=setting, ylabel=f"Change in {metric_name(metric)}")
        in_percent(axes.yaxis)
        heading(axes, f"{rule} against {own['reference'].iloc[0]}, on the split {split}")
    add_legend(figure)
    return figure


def _places(axes: Axes, values: Any) -> Any:
    """Values that are no numbers stand in the order given."""
    places = pd.to_numeric(values, errors="coerce")
    if not np.isfinite(places).all():
        places = values.map({value: place for place, value in enumerate(values.unique())})
    elif 0 < _LOG_FROM * places.min() <= places.max():
        axes.set_xscale("log")
    if values.nunique() <= _MOST_TICKS:
        axes.set_xticks(places.unique(), values.unique())
        axes.xaxis.set_minor_locator(NullLocator())
    return places

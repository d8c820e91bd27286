"""Ratings and P/N votes, each averaged and counted, beside the baselines."""

from matplotlib.figure import Figure

from ratinglab.report.figures.narrow import heading
from ratinglab.report.figures.style import BLUE, ORANGE, Subject
from ratinglab.report.papers.figures.parts import LABEL_ROOM, above_legend, add_bars, add_legend, name_rows, panel_name
from ratinglab.report.papers.figures.precision_recall_curves import (
    at_papers_settings,
    by_panel,
    curves,
    lengths_in_words,
)


def draw(subject: Subject) -> Figure:
    every = at_papers_settings(curves(subject))
    panels, several_splits = by_panel(every), len({curve.split for curve in every}) > 1
    title = f"{subject.title}: ratings or votes, averaged or counted"
    note = f"Means over {lengths_in_words(every)}. Higher is better."
    heights = [0.36 * len(own) for own in panels.values()]
    figure, stack = above_legend(title, note, heights, entries=2, left=LABEL_ROOM, below=0.2)
    for ((split, protocol), own), axes in zip(panels.items(), stack, strict=False):
        for metric, colour, shift in (("precision", BLUE, -0.2), ("recall", ORANGE, 0.2)):
            means = [curve.points[metric].mean() for curve in own]
            add_bars(axes, means, shift=shift, height=0.38, color=colour, label=metric)
        name_rows(axes, [curve.name for curve in own])
        heading(axes, panel_name(protocol, split, several_splits))
    add_legend(figure)
    return figure

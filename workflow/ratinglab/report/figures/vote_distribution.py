"""The second paper's Figure 1."""

from matplotlib.figure import Figure

from ratinglab.report.figures.bars import share_bars
from ratinglab.report.figures.style import Subject, panels


def draw(subject: Subject) -> Figure:
    summary = subject.summary()
    value, rows = ("Count", "User and item pairs") if summary["scale"]["counts"] else ("Rating", "Ratings")
    note = f"All {summary['ratings']:,} {rows.lower()}, before any split; mean {summary['mean']:.2f}"
    figure, [[axes]] = panels(subject, "the distribution of votes", note)
    share_bars(axes, summary["votes"])
    axes.set(xlabel=value, ylabel=rows)
    return figure

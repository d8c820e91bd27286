"""The first paper's Figure 3."""

from matplotlib.figure import Figure

from ratinglab.report.figures.by_features import draw_by_features
from ratinglab.report.figures.style import Subject


def draw(subject: Subject) -> Figure:
    return draw_by_features(subject, "rating error with and without WCC (lower is better)", same_axis=True)

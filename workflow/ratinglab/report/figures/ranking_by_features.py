"""Top-N precision and recall at each feature size."""

from matplotlib.figure import Figure

from ratinglab.report.figures.by_features import draw_by_features
from ratinglab.report.figures.style import Subject


def draw(subject: Subject) -> Figure:
    return draw_by_features(subject, "top-N lists by what counts as a like (higher is better)", same_axis=False)

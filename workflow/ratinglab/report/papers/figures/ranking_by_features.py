"""Top-N precision and recall at each feature size, under the study's strictest protocol."""

from matplotlib.figure import Figure

from ratinglab.report.figures.style import Subject
from ratinglab.report.papers.figures.by_features import draw_panels, panels_by_settings


def draw(subject: Subject) -> Figure:
    rows = subject.rows().dropna(subset="features")
    if (rows["protocol"] == "fair").any():
        rows = rows[rows["protocol"] == "fair"]
    title = f"{subject.title}: top-N lists by what counts as a like"
    return draw_panels(title, "Means over the repeats. Higher is better.", panels_by_settings(rows, rows))

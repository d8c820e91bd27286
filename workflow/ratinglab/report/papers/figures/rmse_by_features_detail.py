"""The first paper's Figure 3 under each protocol and pairing."""

from matplotlib.figure import Figure

from ratinglab.report.figures.style import Subject
from ratinglab.report.papers.figures.by_features import draw_panels, panels_by_settings


def draw(subject: Subject) -> Figure:
    rows = subject.rows().dropna(subset="features")
    panels = panels_by_settings(rows, rows)
    title = f"{subject.title}: rating error by protocol and pairing"
    return draw_panels(title, "Means over the repeats. Lower is better.", panels, len(panels))

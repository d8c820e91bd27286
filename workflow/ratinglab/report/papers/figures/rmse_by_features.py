"""The first paper's Figure 3, as the paper most likely made it."""

from matplotlib.figure import Figure

from ratinglab.report.figures.style import Subject
from ratinglab.report.papers.figures.by_features import draw_panels, panels_by_settings


def draw(subject: Subject) -> Figure:
    rows = every = subject.rows().dropna(subset="features")
    for as_published in (every["protocol"] == "published", every["settings"].str.contains("pairing=mahout")):
        if as_published[rows.index].any():
            rows = rows[as_published[rows.index]]
    panels = panels_by_settings(rows, every)
    note = "After Figure 3 of Boratto and others (2016). Lower is better."
    return draw_panels(f"{subject.title}: rating error with and without WCC", note, panels, len(panels))

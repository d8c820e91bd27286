"""The second paper's Figure 3 under the fair protocol, with likes counted on numerical ratings too."""

from matplotlib.figure import Figure

from ratinglab.papers.second_paper import RATINGS_COUNTED, THRESHOLDED, VOTES_COUNTED
from ratinglab.report.figures.style import Subject
from ratinglab.report.papers.figures.precision_recall import draw_curves


def draw(subject: Subject) -> Figure:
    arms = (VOTES_COUNTED, THRESHOLDED, RATINGS_COUNTED)
    return draw_curves(subject, "fair", arms, "is it the votes, or the counting?", "Every curve has the same users.")

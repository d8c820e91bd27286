"""The second paper's arms with each choice of neighbours."""

from matplotlib.figure import Figure

from ratinglab.papers.second_paper import RATINGS_AVERAGED, THRESHOLDED, VOTES_COUNTED
from ratinglab.report.figures.narrow import heading
from ratinglab.report.figures.style import Subject
from ratinglab.report.labels import settings_in_words
from ratinglab.report.papers.figures.parts import LABEL_ROOM, above_legend, add_legend, name_rows, panel_name
from ratinglab.report.papers.figures.precision_recall_curves import by_panel, curves, lengths_in_words

_SHIFTS = {VOTES_COUNTED: 0, THRESHOLDED: -0.15, RATINGS_AVERAGED: 0.15}  # so that equal values both show


def draw(subject: Subject) -> Figure:
    every = [curve for curve in curves(subject) if curve.arm in _SHIFTS]
    panels, several_splits = by_panel(every), len({curve.split for curve in every}) > 1
    choices = sorted({curve.neighbourhood for curve in every if curve.neighbourhood}, key=lambda one: one[::-1])
    title = f"{subject.title}: precision by the choice of neighbours"
    note = f"Means over {lengths_in_words(every)}. Higher is better."
    figure, stack = above_legend(title, note, [0.33 * len(choices)] * len(panels), len(_SHIFTS), left=LABEL_ROOM)
    for ((split, protocol), own), axes in zip(panels.items(), stack, strict=False):
        for curve in own:
            assert curve.arm and curve.neighbourhood
            place = choices.index(curve.neighbourhood) + _SHIFTS[curve.arm]
            axes.plot(curve.points["precision"].mean(), place, linestyle="", ms=5.5, label=curve.name, **curve.look())
        name_rows(axes, [_in_words(*choice) for choice in choices])
        axes.set_xlabel("Precision")
        heading(axes, panel_name(protocol, split, several_splits))
    add_legend(figure)
    return figure


def _in_words(neighbors: int, shared: int) -> str:
    return settings_in_words(f"neighbors={neighbors}" + (f" min_overlap={shared}" if shared > 1 else ""))

"""Each rule against the reference."""

from matplotlib.figure import Figure

from ratinglab.report.answer.figures.compared import Compared, panels_by_model
from ratinglab.report.answer.highlights import challengers
from ratinglab.report.figures.forest import Panel, forest, panels_of_grids
from ratinglab.report.figures.style import Subject


def draw_comparison(compared: Compared) -> Figure:
    decisions = filter(None, (compared.comparison.decision, compared.comparison.rating_decision))
    return _draw(compared.title, [panel for one in decisions for panel in panels_by_model(one, challengers(one))])


def draw(subject: Subject) -> Figure:
    return _draw(subject.title, panels_of_grids(subject.rows()))


def _draw(title: str, panels: list[Panel]) -> Figure:
    has_intervals = any(line.change.low is not None for panel in panels for line in panel.lines)
    note = "with 95% intervals that hold together" if has_intervals else "on too little data for intervals"
    return forest(f"{title}: what each rule changes", f"Test rows, {note}", panels)

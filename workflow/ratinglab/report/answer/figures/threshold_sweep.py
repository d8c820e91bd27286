"""The threshold for training moves, and what counts as relevant stays."""

from matplotlib.figure import Figure

from ratinglab.report.answer.figures.compared import Compared, panels_by_model
from ratinglab.report.answer.highlights import threshold_arms, threshold_searches
from ratinglab.report.figures.forest import forest, in_percent, mark, panels_of_grids
from ratinglab.report.figures.narrow import heading, stacked
from ratinglab.report.figures.style import GREY, Subject

_TITLE = "moving the threshold for training"
_TESTED = "Test rows, with 95% intervals that hold together"


def draw_comparison(compared: Compared) -> Figure:
    decision, title = compared.comparison.decision, f"{compared.title}: {_TITLE}"
    if arms := threshold_arms(decision):
        return forest(title, _TESTED, panels_by_model(decision, arms))
    searches = threshold_searches(decision)
    note = (
        f"Change in {decision.measure.label} from keeping every rating. Dotted: validation rows, which only choose. "
        f"Upright bar: the choice against {decision.reference} on test rows, with its 95% interval."
    )
    figure, panels = stacked(title, note, [1.1] * len(searches))
    for search, axes in zip(searches, panels, strict=False):
        arm, thresholds = search.arm, list(search.changes)
        axes.plot(thresholds, list(search.changes.values()), ".:", color=GREY, linewidth=1)
        mark(axes, arm.change, arm.threshold or 0, upright=True)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set_xticks(thresholds, [f"{threshold:.3g}" for threshold in thresholds])
        axes.set_xlabel("Train on values of at least")
        in_percent(axes.yaxis)
        heading(axes, f"With {arm.model}: {arm.threshold:g} was chosen, and is {arm.change.verdict}")
    return figure


def draw(subject: Subject) -> Figure:
    rows = subject.rows()
    swept = rows[rows["transform"] == "threshold"].sort_values("threshold", kind="stable")
    return forest(f"{subject.title}: {_TITLE}", _TESTED, panels_of_grids(swept))

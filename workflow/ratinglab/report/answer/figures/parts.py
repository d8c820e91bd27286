"""What each part of a learned rule adds."""

from matplotlib.figure import Figure

from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.answer.highlights import learned_arm, used_parts
from ratinglab.report.answer.phrases import arm_name
from ratinglab.report.answer.vocabulary import part_label
from ratinglab.report.figures.forest import Line, Panel, axis_label, forest


def draw_comparison(compared: Compared) -> Figure:
    comparison, panels = compared.comparison, []
    decision = comparison.decision
    if (arm := learned_arm(decision)) and (parts := used_parts(decision)):
        lines = [Line(part_label(part.name, comparison) + "*" * (not part.is_on), part.adds) for part in parts]
        role = "The advice" if arm.cell == decision.best.cell else "Not the advice"
        axis = axis_label(decision.measure.label, decision.measure.lower_is_better)
        panels.append(Panel(f"{role}: {arm_name(arm)}", axis, lines))
    note = "Against the same rule without it, on test rows, with 95% intervals."
    if not all(part.is_on for part in used_parts(decision)):
        note += f" * Used in earlier {'windows' if comparison.windows else 'folds'}, and not in the recipe."
    return forest(f"{compared.title}: what each part adds", note, panels)

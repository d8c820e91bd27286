"""What the figures of a comparison are drawn from, be it in files or in memory."""

from dataclasses import dataclass

from ratinglab.report.answer.phrases import rule_name
from ratinglab.report.figures.forest import Line, Panel, axis_label
from ratinglab.study.comparison import ArmResult, Decision, JudgedStudy


@dataclass(frozen=True)
class Compared:
    title: str
    comparison: JudgedStudy


def panels_by_model(decision: Decision, arms: list[ArmResult]) -> list[Panel]:
    axis = axis_label(decision.measure.label, decision.measure.lower_is_better)
    return [
        Panel(
            f"With {model}, against {decision.reference}",
            axis,
            [Line(rule_name(arm), arm.change) for arm in arms if arm.model == model],
        )
        for model in dict.fromkeys(arm.model for arm in decision.arms)
        if any(arm.model == model for arm in arms)
    ]

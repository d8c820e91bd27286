"""What each rating weighs in training."""

from matplotlib.figure import Figure

from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.answer.figures.kinds import draw_kinds
from ratinglab.report.answer.highlights import weighed
from ratinglab.report.answer.phrases import arm_name
from ratinglab.report.answer.vocabulary import has_kinds
from ratinglab.report.figures.narrow import heading, stacked
from ratinglab.report.figures.style import BLUE, RED
from ratinglab.report.labels import short


def draw_comparison(compared: Compared) -> Figure:
    if has_kinds(compared.comparison):
        return draw_kinds(compared)
    arms = weighed(compared.comparison.decision)
    kind = "count" if compared.comparison.recipe.scale.counts else "rating"
    note = "The average like weighs 1. At 0 it is ignored; below, a dislike."
    if kind == "count":
        note = "A count is the sum of a user's events on one item. The mean weight is 1."
    every = [[0.0, *(level.weight for level in arm.worth)] for _, arm in arms]
    spans = [max(weights) - min(weights) or 1 for weights in every]
    if kind == "rating":  # the weights of counts differ too much for one scale
        spans = [max(spans) for _ in spans]
    limits = [_limits(weights, 0.22 * span) for weights, span in zip(every, spans, strict=True)]
    heights = [0.85 * (high - low) / span for (low, high), span in zip(limits, spans, strict=True)]
    figure, panels = stacked(f"{compared.title}: what each {kind} is worth", note, heights, 0.1, 0.1, 0.42)
    for place, ((role, arm), axes) in enumerate(zip(arms, panels, strict=False)):
        weights, places = [level.weight for level in arm.worth], range(len(arm.worth))
        colours = [RED if weight < 0 else BLUE for weight in weights]
        bars = axes.bar(places, weights, 0.7, color=colours, alpha=0.45 if place else 1)
        size = 8.5 if len(weights) <= 8 else 7.5
        axes.bar_label(
            bars, [short(round(one, 2 if abs(one) >= 0.01 else 3) + 0.0) for one in weights], padding=2, fontsize=size
        )
        axes.set_xticks(places, [_tick(level.rating) for level in arm.worth], fontsize=size)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(yticks=[], xlabel=kind.title(), ylim=limits[place])
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        axes.grid(visible=False)
        heading(axes, f"{role}: {arm_name(arm)}")
    return figure


def _limits(weights: list[float], room: float) -> tuple[float, float]:
    return min(weights) - room if min(weights) < 0 else 0, max(weights) + room


def _tick(value: float) -> str:
    return f"{value / 1000:,.0f}k" if value >= 9500 else short(value)

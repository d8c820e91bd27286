"""The score in each window, beside the simple lists."""

import numpy as np
from matplotlib.figure import Figure

from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.answer.highlights import beside_simple_lists, with_roles
from ratinglab.report.answer.vocabulary import full_name, window_dates
from ratinglab.report.figures.narrow import clipped, heading, stacked
from ratinglab.report.figures.style import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY

_LOOKS = ((BLUE, "o"), (RED, "s"), (GREEN, "^"), (ORANGE, "D"), (PINK, "v"), (SKY, "P"))
_MOST_TICKS = 5


def draw_comparison(compared: Compared) -> Figure:
    decision, dates = compared.comparison.decision, window_dates(compared.comparison)
    arms, roles = beside_simple_lists(decision) if dates else [], {arm.cell: role for role, arm in with_roles(decision)}
    note = "Each window is a forecast from all that came before it. Dashed: the simple lists."
    below = 0.65 + 0.17 * len(arms)
    figure, [axes] = stacked(f"{compared.title}: window by window", note, [1.7], right=0.35, below=below)
    for place, arm in enumerate(arms):
        colour, marker = _LOOKS[place] if place < len(_LOOKS) else (GREY, ".")
        axes.plot(
            np.array(arm.by_fold, dtype=float),
            linestyle="--" if arm in decision.baselines else "-",
            color=colour,
            marker=marker,
            linewidth=1.1 if place else 2.2,
            label=clipped(full_name(arm), 32) + (f" ({roles[arm.cell].lower()})" if arm.cell in roles else ""),
        )
    ticks = range(0, len(dates), -(-len(dates) // _MOST_TICKS) or 1)
    axes.set_xticks(ticks, [dates[place][0].replace(" ", "\n") for place in ticks], fontsize=7.5)
    axes.set(xlabel="The window's start", ylim=(min(axes.get_ylim()[0], 0), 1.05 * axes.get_ylim()[1]))
    heading(axes, f"{decision.measure.label}: {'lower' if decision.measure.lower_is_better else 'higher'} is better")
    if arms:
        figure.legend(loc="lower left", handlelength=3, labelspacing=0.35)
    return figure

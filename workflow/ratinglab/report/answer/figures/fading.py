"""How an event's weight falls as it ages."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ratinglab.data.durations import in_words
from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.answer.highlights import half_lives_of, recency_of
from ratinglab.report.answer.vocabulary import full_name
from ratinglab.report.figures.narrow import heading, stacked
from ratinglab.report.figures.style import BLUE

_HALF_LIVES_SHOWN, _EVENTS_SHOWN = 4, 20


def draw_comparison(compared: Compared) -> Figure:
    decision, event = compared.comparison.decision, compared.comparison.event_word
    half_lives, recency = half_lives_of(decision), recency_of(decision)
    note = f"The weight under {full_name(decision.best)}, as a share of a new {event}'s"
    heights = [0.7] * (len(half_lives) + bool(recency))
    figure, panels = stacked(f"{compared.title}: how {event}s fade", note, heights, left=0.5, right=0.35, below=0.42)
    for axes, (where, days) in zip(panels, half_lives.items(), strict=False):
        halvings = np.linspace(0, _HALF_LIVES_SHOWN, 81)
        axes.plot(halvings, 0.5**halvings, "o-", color=BLUE, markevery=[20])
        ticks = range(_HALF_LIVES_SHOWN + 1)
        axes.set_xticks(ticks, [in_words(times * days) if times else "0" for times in ticks])
        axes.set(xlabel="Age", xlim=(0, _HALF_LIVES_SHOWN))
        heading(axes, f"{where}: half after {in_words(days)}")
    if recency:
        places = np.arange(1, _EVENTS_SHOWN + 1)
        panels[-1].plot(places, places**-recency, ".-", color=BLUE)
        panels[-1].set(xlabel=f"A user's {event}s, the latest first", xticks=[1, 5, 10, 15, 20])
        heading(panels[-1], f"In a user's history: the tenth latest counts {10**-recency:.0%}")
    for axes in panels:
        axes.set(ylim=(0, 1.08), yticks=[0, 0.5, 1])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure

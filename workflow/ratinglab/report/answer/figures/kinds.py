"""What each kind of event weighs. On a log, this is the figure `worth`."""

from matplotlib.figure import Figure

from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.answer.highlights import kind_weights
from ratinglab.report.answer.phrases import arm_name
from ratinglab.report.figures.narrow import clipped, heading, room_for, stacked
from ratinglab.report.figures.style import BLUE, GREY, RED
from ratinglab.report.labels import short


def draw_kinds(compared: Compared) -> Figure:
    comparison = compared.comparison
    *earlier, weights = kind_weights(comparison) or [{}]
    labels, places = [clipped(kind, 22) for kind in weights], range(len(weights))
    note = "Below 0, an event counts against its item."
    if earlier:
        note += f" Rings: what earlier {'windows' if comparison.windows else 'folds'} chose."
    title, height = f"{compared.title}: what each kind of event is worth", 0.1 + 0.26 * len(weights)
    figure, [axes] = stacked(title, note, [height], room_for(labels), right=0.6, below=0.3)
    axes.barh(places, list(weights.values()), 0.6, color=[RED if one < 0 else BLUE for one in weights.values()])
    for place, (kind, weight) in enumerate(weights.items()):
        others = [one[kind] for one in earlier]
        axes.plot(others, [place] * len(others), "o", color=GREY, markerfacecolor="white")
        axes.text(1.03, place, short(float(f"{weight:.2g}")), va="center", transform=axes.get_yaxis_transform())
    axes.set_yticks(places, labels)
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.spines["left"].set_visible(False)
    if weights:
        axes.axvline(0, color="black", linewidth=0.8)
        heading(axes, f"The advice: {arm_name(comparison.decision.best)}")
    return figure

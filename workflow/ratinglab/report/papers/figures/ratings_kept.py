"""The share of the training ratings that each rule keeps."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ratinglab.report.figures.narrow import heading, stacked
from ratinglab.report.figures.style import Subject, look
from ratinglab.report.papers.figures.parts import LABEL_ROOM, add_bars, name_rows, rule_name


def draw(subject: Subject) -> Figure:
    rows = subject.rows()
    splits = list(rows[rows["metric"] == "kept"].groupby("split", sort=False))
    heights = [0.35 * own["transform"].nunique() for _, own in splits]
    title = f"{subject.title}: the ratings left to train on"
    figure, panels = stacked(title, "Means over the repeats.", heights, left=LABEL_ROOM)
    for (split, own), axes in zip(splits, panels, strict=False):
        kept = own.groupby("transform", sort=False)["value"].mean()
        add_bars(axes, kept, "{:.1%}", color=[look(transform)["color"] for transform in kept.index])
        name_rows(axes, list(map(rule_name, kept.index)))
        axes.set(xticks=[0, 0.5, 1], xlim=(0, 1.25), xlabel="Share of the training ratings")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        heading(axes, f"The {split} split")
    return figure

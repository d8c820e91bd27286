"""The first paper's Figure 1."""

import re

from matplotlib.figure import Figure

from ratinglab.report.figures.bars import share_bars
from ratinglab.report.figures.style import Subject, panels

_SHOWN = 11


def draw(subject: Subject) -> Figure:
    summary = subject.summary()
    ranges = [(re.sub(r"(?<=\d)-", " to ", name), users) for name, users in summary["ranges"].items()]
    totals = dict(ranges[:_SHOWN])
    if rest := ranges[_SHOWN:]:
        totals[f"{len(rest):,} more"] = sum(users for _, users in rest)
    share = summary["whole_scale_users"] / summary["users"]
    note = f"All {summary['users']:,} users, before any split"
    figure, [[axes]] = panels(
        subject,
        "the ranges that users use",
        note + f"; {share:.0%} use the whole scale" * (not summary["scale"]["counts"]),
    )
    share_bars(axes, totals)
    axes.set(
        xlabel="A user's lowest and highest " + ("count" if summary["scale"]["counts"] else "rating"), ylabel="Users"
    )
    return figure

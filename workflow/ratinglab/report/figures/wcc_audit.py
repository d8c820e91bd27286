"""The first paper's experiment, with one thing changed in each panel."""

from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ratinglab.report.figures import style
from ratinglab.report.figures.by_features import lines
from ratinglab.report.figures.style import Subject, panels

_CHANGED = {"linestyle": "--", "markerfacecolor": "white"}


def draw(subject: Subject) -> Figure:
    rows = subject.rows()
    protocol, split = rows["protocol"].iloc[0], rows["split"].iloc[0]
    rows = rows[(rows["protocol"] == protocol) & (rows["split"] == split)]

    def grid(name: str) -> Any:
        return rows[rows["grid"] == name]

    note = f"als-wr, {protocol} protocol, {split} split; solid is the start; {style.SPREAD}"
    figure, axes = panels(subject, "what decides whether WCC wins", note, 4, 2, height=2.3)
    a, b, c, d, e, f, g, h = axes.flat
    base, thinned = grid("train-only"), grid("thinned")
    thinnest = thinned[thinned["dataset"].isin(thinned["dataset"].tail(1))]
    for panel in (a, b, c, d, e, h):
        lines(panel, base)
    lines(a, grid("leak"), label="wcc before the split (leak)", **style.look("wcc") | _CHANGED)
    _user_means(a, grid("user-mean"), grid("user-mean-leak"))
    lines(b, base, ", same rows", column="common_value", **_CHANGED)
    lines(c, grid("tuned"), ", tuned λ", **_CHANGED)
    lines(d, grid("mahout"), ", Mahout's pairing", **_CHANGED)
    lines(e, thinnest, ", thinned", **_CHANGED)
    lines(f, thinnest, ", thinned")
    lines(f, grid("thinned-tuned"), ", tuned λ", **_CHANGED)
    _gap_by_density(g, base, thinned)
    controls = grid("controls")
    lines(h, controls[~controls["transform"].isin(base["transform"])], **_CHANGED)
    titles = (
        "a. Filtering test rows too",
        "b. Scoring both arms on the same rows",
        "c. Tuning λ for each arm",
        "d. Mahout's pairing",
        "e. Thinning toward R4's density",
        "f. Tuning λ on the thinned data",
        "g. The gap at each density (95% intervals)",
        "h. Dropping at random, and zeroing",
    )
    for panel, title in zip(axes.flat, titles, strict=True):
        panel.set_title(title)
        if panel.has_data():
            low, high = panel.get_ylim()
            panel.set_ylim(low, high + 0.45 * (high - low))  # room for the legend
            panel.legend(loc="upper left", ncols=2, fontsize=6.5, columnspacing=1, labelspacing=0.25, handlelength=2.4)
    return figure


def _user_means(axes: Axes, clean: Any, leaked: Any) -> None:
    named = [
        (f"user-mean, {row.transform}", row.value, style.look(row.transform)["color"]) for row in clean.itertuples()
    ]
    for label, value, colour in [*named, *(("user-mean, leak", value, "black") for value in leaked["value"])]:
        axes.axhline(value, color=colour, linestyle=":", linewidth=1, label=label)


def _gap_by_density(axes: Axes, full: Any, thinned: Any) -> None:
    prefix = full["dataset"].iloc[0] + "-"
    levels = [
        ("all the data", full),
        *((name.removeprefix(prefix), rows) for name, rows in thinned.groupby("dataset", sort=False)),
    ]
    looks = cycle(zip(("black", style.GREEN, style.PINK, style.ORANGE), "o^Dv", strict=True))
    for (label, rows), (colour, marker) in zip(levels, looks, strict=False):
        gap = rows[rows["transform"] == "wcc"].sort_values("features")
        axes.plot(gap["features"], gap["estimate"], color=colour, marker=marker, label=label)
        axes.fill_between(gap["features"], gap["low"], gap["high"], color=colour, alpha=0.15, linewidth=0)
    axes.axhline(0, color=style.GREY, linewidth=0.8)
    axes.set(xlabel="Features", ylabel="RMSE, wcc less none", xticks=sorted(set(full["features"])))

"""Estimates with their intervals, one a row."""

from typing import Any

from matplotlib.axes import Axes

from ratinglab.report.figures import style

_VERDICTS: dict[str, dict[str, Any]] = {
    "better": {"color": style.BLUE, "marker": "^"},
    "worse": {"color": style.RED, "marker": "v"},
    "the same": {"color": style.GREEN, "marker": "s"},
    "undecided": {"color": style.GREY, "marker": "o", "markerfacecolor": "white"},
}


def forest(axes: Axes, rows: Any, labels: list[str], factor: float = 1) -> None:
    rows = rows.reset_index(drop=True)
    for verdict, look in _VERDICTS.items():
        if len(some := rows[rows["verdict"] == verdict]):
            axes.hlines(some.index, some["low"] * factor, some["high"] * factor, color=look["color"], linewidth=1.3)
            axes.plot(some["estimate"] * factor, some.index, linestyle="", markersize=5, label=verdict, **look)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(max(len(rows), 1) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=6)

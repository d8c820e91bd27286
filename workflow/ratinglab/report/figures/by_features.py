"""A metric against the number of features, one line for each transform."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ratinglab.report.figures.style import SPREAD, Subject, curve, look, panels, shared_legend
from ratinglab.report.labels import differing_settings, metric_name

_PAIRINGS = {"pairing=mahout": "Mahout's pairing", "pairing=correct": "correct pairing"}


def lines(axes: Axes, rows: Any, suffix: str = "", column: str = "value", **line: Any) -> None:
    for transform, arm in rows.groupby("transform", sort=False):
        arm = arm.sort_values("features")
        deviation = arm["value_sd" if column == "value" else "common_sd"]
        curve(axes, arm["features"], arm[column], deviation, **{"label": transform + suffix} | look(transform) | line)
    if len(rows):
        axes.set_xticks(sorted(set(rows["features"])))
        axes.set(xlabel="Features", ylabel=metric_name(rows["metric"].iloc[0]))


def draw_by_features(subject: Subject, headline: str, same_axis: bool) -> Figure:
    """A row of panels for each split and protocol, and a column for each metric and choice of settings."""
    rows = subject.rows().dropna(subset="features")
    down, across = (
        list(rows[keys].drop_duplicates().itertuples(index=False))
        for keys in (["split", "protocol"], ["metric", "settings"])
    )
    variants = differing_settings(set(rows["settings"]))
    note = f"{', '.join(rows['model'].unique())}; {SPREAD}"
    figure, grid = panels(subject, headline, note, len(down), len(across), height=2.4, sharey=same_axis)
    for (split, protocol), row in zip(down, grid, strict=False):
        for (metric, settings), axes in zip(across, row, strict=False):
            here = (rows[["split", "protocol", "metric", "settings"]] == (split, protocol, metric, settings)).all(
                axis=1
            )
            lines(axes, rows[here])
            variant = _PAIRINGS.get(variants[settings], variants[settings])
            axes.set_title(", ".join(filter(None, [f"{protocol} protocol", f"{split} split", variant])))
    shared_legend(figure)
    return figure

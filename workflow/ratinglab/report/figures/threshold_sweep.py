"""The training threshold moves, and what counts as relevant stays."""

from matplotlib.figure import Figure

from ratinglab.report.figures.style import SPREAD, Subject, curve, look, panels, shared_legend
from ratinglab.report.labels import metric_meaning, metric_name


def draw(subject: Subject) -> Figure:
    rows = subject.rows()
    rows = rows[rows["grid"] == "sweep"]
    rows = rows[rows["protocol"].isin(rows["protocol"].tail(1)) & rows["split"].isin(rows["split"].head(1))]
    groups = list(rows.groupby("metric", sort=False))
    note = "; ".join(
        [*rows["model"].unique(), *(f"{protocol} protocol" for protocol in rows["protocol"].unique()), SPREAD]
    )
    figure, [row] = panels(subject, "moving the training threshold", note, columns=len(groups))
    for (metric, group), axes in zip(groups, row, strict=False):
        swept = group[group["transform"] == "threshold"].sort_values("threshold")
        curve(axes, swept["threshold"], swept["value"], swept["value_sd"], label="threshold", **look("threshold"))
        for value in group.loc[group["transform"] == "none", "value"]:
            axes.axhline(value, color=look("none")["color"], linestyle="--", label="none")
        axes.set(title=metric_meaning(metric), xlabel="Train on ratings of at least", ylabel=metric_name(metric))
    shared_legend(figure)
    return figure

"""WCC's effect for each kind of user."""

from matplotlib.figure import Figure

from ratinglab.report.figures.forest import forest
from ratinglab.report.figures.style import Subject, panels, shared_legend
from ratinglab.report.labels import metric_name


def draw(subject: Subject) -> Figure:
    rows = subject.rows()
    rows = rows[
        (rows["transform"] == "wcc") & ~rows["metric"].str.contains("_") & rows["split"].isin(rows["split"].head(1))
    ]
    groups = list(rows.groupby(["model", "metric"], sort=False))
    note = "fair protocol; 95% intervals, simultaneous within a panel; the number of users is in brackets"
    figure, [row] = panels(subject, "who gains from WCC (exploratory)", note, columns=len(groups), height=2.8)
    for ((model, metric), group), axes in zip(groups, row, strict=False):
        group = group.sort_values("by", kind="stable")
        forest(axes, group, [f"{line.group} ({line.users:,})" for line in group.itertuples()])
        axes.locator_params(axis="x", nbins=4)
        direction = "lower" if metric == "rmse" else "higher"
        axes.set(title=f"{model}; {direction} is better", xlabel=f"{metric_name(metric)}, wcc less none")
    shared_legend(figure)
    return figure

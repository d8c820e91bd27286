"""Each transform against doing nothing."""

from matplotlib.figure import Figure

from ratinglab.report.figures.forest import forest
from ratinglab.report.figures.style import Subject, panels, shared_legend
from ratinglab.report.labels import arm_name, metric_title


def draw(subject: Subject) -> Figure:
    rows = subject.rows()
    rows = rows[rows["estimate"].notna() & (rows["grid"] != "sweep")]
    rows = rows[rows["protocol"].isin(rows["protocol"].tail(1)) & rows["split"].isin(rows["split"].head(1))]
    groups = list(rows.groupby(["model", "metric"], sort=False))
    protocol, split = ("".join(rows[key].unique()) for key in ("protocol", "split"))
    note = f"{protocol} protocol, {split} split; simultaneous 95% intervals"
    if rows["low"].isna().all():
        note += " need more users or repeats than there are"
    longest = max((len(group) for _, group in groups), default=1)
    figure, grid = panels(
        subject,
        "each transform against doing nothing",
        note,
        (len(groups) + 1) // 2,
        min(len(groups), 2),
        1 + 0.18 * longest,
    )
    for ((model, metric), group), axes in zip(groups, grid.flat, strict=False):
        reference = group["reference_value"].iloc[0]
        forest(axes, group, [arm_name(row) for row in group.itertuples()], factor=100 / reference if reference else 1)
        direction = "lower" if metric == "rmse" else "higher"
        axes.set_title(f"{metric_title(metric, rows['metric'])}\n{model}; {direction} is better")
        axes.set_xlabel(f"Change from {group['reference'].iloc[0]} ({reference:.3f})" + ", %" * bool(reference))
    for axes in grid.flat[max(len(groups), 1) :]:
        axes.remove()
    shared_legend(figure)
    return figure

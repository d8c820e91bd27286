"""The second paper's Figure 3 at each K, and below it the experiment taken apart."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ratinglab.report.figures import style
from ratinglab.report.figures.style import Subject, curve, panels, shared_legend

_PAPERS_ARMS = ("numerical, only predictions ≥ θ", "numerical", "P/N votes, counted")
_LOOKS = {
    _PAPERS_ARMS[0]: (style.BLUE, "o", "-"),
    _PAPERS_ARMS[1]: (style.SKY, "^", "-"),
    _PAPERS_ARMS[2]: (style.RED, "s", "-"),
    "P/N votes, averaged": (style.ORANGE, "v", "-"),
    "numerical, likes counted": ("black", "", ":"),
    "item-mean": (style.GREEN, "", "--"),
    "random": (style.GREY, "", "-."),
}


def draw(subject: Subject) -> Figure:
    points = _points(subject.rows())
    sizes = sorted(set(points["neighbors"].dropna()))
    middle = sizes[len(sizes) // 2] if sizes else 0
    note = f"user-knn, {', '.join(points['split'].unique())} split; each point is a list length N; {style.SPREAD}"
    figure, grid = panels(subject, "numerical against positive/non-positive votes", note, 3, 3, height=2.2)

    def arms(protocol: str, neighbors: float, overlap: int) -> Any:
        knn = (points["neighbors"] == neighbors) & (points["min_overlap"] == overlap)
        return points[(points["protocol"] == protocol) & (knn | points["neighbors"].isna())]

    for axes, neighbors in zip(grid[0], dict.fromkeys([*sizes[:1], middle, *sizes[-1:]]), strict=False):
        rows = arms("published", neighbors, 1)
        _against_recall(axes, rows[rows["arm"].isin(_PAPERS_ARMS)])
        axes.set(title=f"published, K = {neighbors:.0f}", xlabel="Recall", ylabel="Precision")
        if axes is not grid[0][0]:
            axes.sharex(grid[0][0])
            axes.sharey(grid[0][0])
    wide = int(points["min_overlap"].fillna(1).max())
    for row, metric in zip(grid[1:], ("precision", "recall"), strict=True):
        for axes, (protocol, overlap) in zip(row, (("published", 1), ("published", wide), ("fair", 1)), strict=True):
            for name, arm in arms(protocol, middle, overlap).groupby("arm", sort=False):
                curve(axes, arm["n"], arm[f"{metric}_mean"], arm[f"{metric}_std"], **_look(name))
            axes.set(title=f"{protocol}, K = {middle:.0f}, overlap ≥ {overlap}", xlabel="N", ylabel=metric.title())
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        row[1].sharey(row[0])
        row[1].autoscale()
    shared_legend(figure)
    return figure


def _against_recall(axes: Axes, rows: Any) -> None:
    for name, arm in rows.groupby("arm", sort=False):
        curve(axes, arm["recall_mean"], arm["precision_mean"], arm["precision_std"], **_look(name))


def _look(name: str) -> dict[str, Any]:
    colour, marker, dashes = _LOOKS.get(name, ("black", "*", "-"))
    return {"label": name, "color": colour, "marker": marker, "linestyle": dashes, "markersize": 2.5, "linewidth": 1.1}


def _points(metrics: Any) -> Any:
    """One row for each cell, protocol and N, with the mean and deviation of precision and of recall."""
    rows = metrics.join(metrics["metric"].str.extract(r"^(?P<measure>precision|recall)@(?P<n>\d+)$")).dropna(subset="n")
    keys = ["split", "model", "transform", "settings", "protocol", "n"]
    points = rows.astype({"n": int}).pivot_table("value", keys, "measure", ["mean", "std"], dropna=True)
    points.columns = [f"{measure}_{statistic}" for statistic, measure in points.columns]
    points = points.reindex(columns=["precision_mean", "precision_std", "recall_mean", "recall_std"]).reset_index()
    for key in ("neighbors", "min_overlap"):
        points[key] = points["settings"].str.extract(rf"{key}=(\d+)", expand=False).astype(float)
    points["arm"] = [_arm(row) for row in points.itertuples()]
    place = {name: k for k, name in enumerate(_LOOKS)}
    return points.sort_values("arm", key=lambda arms: arms.map(place), kind="stable")


def _arm(row: Any) -> str:
    if row.model != "user-knn":
        return row.model
    counted = "aggregation=count" in row.settings
    if row.transform != "none":
        return (
            f"{'P/N votes' if row.transform == 'binarize' else row.transform}, {'counted' if counted else 'averaged'}"
        )
    return "numerical, likes counted" if counted else _PAPERS_ARMS["thresholded=True" not in row.settings]

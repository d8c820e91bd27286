"""A sweep's points, from its rows of verdicts.csv."""

from typing import Any

from ratinglab.report.labels import metric_name
from ratinglab.report.table import Row, Table, number
from ratinglab.report.table_marks import LEGEND, marked_change
from ratinglab.study.comparison import Change
from ratinglab.study.statistics import Verdict

COLUMNS = ["rule", "setting", "at", "model", "split", "metric", "value", "change", "low", "high", "verdict"]
ON_TEST_ROWS = "These are scores on the test rows, so the best of them flatters its setting. No advice rests on them."


def sweep_points(verdicts: Any) -> Any:
    """`change`, `low` and `high` are shares of the reference's score with the same model."""
    rows = verdicts[(verdicts["verdict"] != Verdict.REFERENCE) & (verdicts["protocol"] == "fair")]
    named = rows["grid"].astype(str).str.extract(r"(?P<rule>[^=]*)\.(?P<setting>[^=.]*)=(?P<at>.*)")
    base = rows["reference_value"].astype(float).abs()
    shares = rows[["estimate", "low", "high"]].astype(float).div(base.where(base > 0), axis=0)
    shares = shares.where(shares.abs() < float("inf")).rename(columns={"estimate": "change"})
    points = rows.assign(**named, **shares, verdict=rows["verdict"].astype(str))
    return points[[*COLUMNS, "reference", "reference_value"]].reset_index(drop=True)


def sweep_table(title: str, points: Any) -> Table:
    rows: list[Row] = [
        {
            "Setting": f"{point.rule}.{point.setting} = {point.at}",
            "Model": point.model,
            "Split": point.split if points["split"].nunique() > 1 else "",
            metric_name(point.metric): number(point.value, ".4f"),
            "Change": marked_change(Change(point.change, point.low, point.high, Verdict(point.verdict))),
        }
        for point in points.itertuples()
    ]
    if not rows:
        return Table(f"{title}: the sweep gave no result.", [])
    note = (
        f"Change is from {points['reference'].iloc[0]} with the same model, with 95% intervals that hold together. "
        f"{LEGEND} All other settings are chosen on validation rows, anew for each value. {ON_TEST_ROWS}"
    )
    return Table(f"{title}: the score at each value of a setting.", rows, note, names=2)

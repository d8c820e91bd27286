"""WCC against all ratings at the largest feature size, with one thing changed in each row."""

from typing import Any

from matplotlib.figure import Figure

from ratinglab.report.figures.forest import Line, Panel, change_of, forest
from ratinglab.report.figures.style import Subject
from ratinglab.report.papers.figures.parts import PROTOCOLS
from ratinglab.report.papers.figures.wcc_conditions import audit_rows, conditions, first_protocol
from ratinglab.study.comparison import Change
from ratinglab.study.statistics import Verdict


def draw(subject: Subject) -> Figure:
    rows = audit_rows(subject)
    rows = rows[rows["features"] == rows["features"].max()]
    title, note = f"{subject.title}: what decides whether WCC wins", "Later rows change what they name. 95% intervals."
    if not (found := conditions(first_protocol(rows))):
        return forest(title, note, [])
    (start_name, start), *others = found
    protocol = start["protocol"].iloc[0]
    rescored = rows[(rows["protocol"] != protocol) & (rows["dataset"] == start["dataset"].iloc[0])]
    rescored = rescored[rescored["cell"].isin(start["cell"])]
    lines = [*_judged(start_name, start), *_on_same_rows(start)]
    for other, own in rescored.groupby("protocol"):
        lines += _judged(PROTOCOLS[other].lower(), own)
    lines += [line for name, own in others for line in _judged(name, own)]
    name = f"{PROTOCOLS[protocol]}, at {rows['features'].max():.0f} features"
    return forest(title, note, [Panel(name, "WCC's change in RMSE: lower is better", lines)])


def _judged(name: str, rows: Any) -> list[Line]:
    wcc = rows[(rows["transform"] == "wcc") & (rows["reference"] == "none")].head(1)
    return [Line(name, change_of(row, Verdict(row["verdict"]))) for row in wcc.to_dict("records")]


def _on_same_rows(rows: Any) -> list[Line]:
    """A grid with further arms has fewer rows in common, so only a grid of these two will do."""
    for _, grid in rows.groupby("grid", sort=False):
        errors = grid.set_index("transform")["common_value"].dropna()
        if sorted(errors.index) == ["none", "wcc"] and errors["none"] > 0:
            change = Change(errors["wcc"] / errors["none"] - 1, None, None, Verdict.UNDECIDED)
            return [Line("on ratings both predict", change, is_judged=False)]
    return []

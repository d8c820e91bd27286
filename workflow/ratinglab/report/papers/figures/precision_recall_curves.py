"""The second paper's rows of metrics.csv as curves: one for each cell and protocol, with a point for each N."""

from dataclasses import dataclass
from typing import Any

from ratinglab.papers import second_paper
from ratinglab.papers.second_paper import KnnArm
from ratinglab.report.figures import style
from ratinglab.report.figures.style import Subject
from ratinglab.report.labels import settings_in_words
from ratinglab.report.papers.figures.parts import parsed

_LOOKS: dict[KnnArm | None, dict[str, Any]] = {
    second_paper.VOTES_COUNTED: {"color": style.RED, "marker": "s"},
    second_paper.THRESHOLDED: {"color": style.BLUE, "marker": "o"},
    second_paper.RATINGS_AVERAGED: {"color": style.SKY, "marker": "^"},
    second_paper.RATINGS_COUNTED: {"color": "black", "marker": "x", "linestyle": ":"},
}
_BASELINES = {"item-mean": "each item's mean rating", "random": "random order"}


@dataclass(frozen=True)
class Curve:
    name: str
    split: str
    protocol: str
    arm: KnnArm | None  # None if it is not one of the paper's
    neighbourhood: tuple[int, int] | None  # how many neighbours, and how many items each must share
    points: Any  # N × (precision, recall), as means over the repeats

    def look(self) -> dict[str, Any]:
        return _LOOKS.get(self.arm, {"marker": "."})


def curves(subject: Subject) -> list[Curve]:
    """The paper's arms come first."""
    rows = subject.rows()
    rows = rows.join(rows["metric"].str.extract(r"^(?P<measure>precision|recall)@(?P<n>\d+)$")).dropna(subset="n")
    found = []
    for (split, protocol, _), own in rows.astype({"n": int}).groupby(["split", "protocol", "cell"], sort=False):
        points = own.pivot_table("value", "n", "measure").reindex(columns=["precision", "recall"])
        cell = own.iloc[0]
        arm, settings = _arm(cell), parsed(cell["settings"])
        around = (int(settings["neighbors"]), int(settings["min_overlap"])) if arm else None
        found.append(Curve(arm.name if arm else _other_name(cell), split, protocol, arm, around, points))
    return sorted(found, key=lambda curve: [*second_paper.ARMS, None].index(curve.arm))


def at_papers_settings(every: list[Curve]) -> list[Curve]:
    """Of the neighbourhoods, only the paper's, or the nearest to it that was run."""
    tried = {curve.neighbourhood for curve in every if curve.neighbourhood}
    nearest = min(tried, key=lambda one: (one[1], abs(one[0] - second_paper.NEIGHBORS), one[0]), default=None)
    return [curve for curve in every if curve.neighbourhood in (nearest, None)]


def by_panel(every: list[Curve]) -> dict[tuple[str, str], list[Curve]]:
    """By split and protocol."""
    panels: dict[tuple[str, str], list[Curve]] = {}
    for curve in every:
        panels.setdefault((curve.split, curve.protocol), []).append(curve)
    return panels


def lengths_in_words(every: list[Curve]) -> str:
    lengths = [n for curve in every for n in curve.points.index]
    return f"lists of {min(lengths)} to {max(lengths)} items" if len(set(lengths)) > 1 else "the repeats"


def _arm(cell: Any) -> KnnArm | None:
    if cell["model"] != "user-knn":
        return None
    settings = parsed(cell["settings"])
    own = (cell["transform"], settings["aggregation"], settings["thresholded"] == "True")
    return next((arm for arm in second_paper.ARMS if (arm.transform, arm.aggregation, arm.thresholded) == own), None)


def _other_name(cell: Any) -> str:
    parts = [_BASELINES.get(cell["model"], cell["model"]), "" if cell["transform"] == "none" else cell["transform"]]
    parts.append(f"{cell['features']:.0f} features" if cell["features"] > 0 else "")
    if cell["model"] == "user-knn":
        parts.append(settings_in_words(cell["settings"]))
    return ", ".join(filter(None, parts))

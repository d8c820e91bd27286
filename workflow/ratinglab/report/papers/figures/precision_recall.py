"""The second paper's Figure 3: precision against recall, as lists grow longer."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ratinglab.files import read_json
from ratinglab.papers.second_paper import RATINGS_AVERAGED, RATINGS_COUNTED, THRESHOLDED, VOTES_COUNTED, KnnArm
from ratinglab.report.figures.narrow import heading
from ratinglab.report.figures.style import Subject
from ratinglab.report.papers.figures.parts import above_legend, add_legend, panel_name
from ratinglab.report.papers.figures.precision_recall_curves import Curve, at_papers_settings, by_panel, curves

_NEAR = 0.08  # as a share of a panel's width and height


def draw(subject: Subject) -> Figure:
    arms = (VOTES_COUNTED, THRESHOLDED, RATINGS_AVERAGED)
    note = "After Figure 3 of Bobadilla and others (2010)."
    return draw_curves(subject, "published", arms, "P/N votes against numerical ratings", note)


def draw_curves(subject: Subject, protocol: str, arms: Sequence[KnnArm], headline: str, note: str) -> Figure:
    """A study without any of those arms shows what it has."""
    every = [curve for curve in at_papers_settings(curves(subject)) if curve.protocol == protocol]
    panels = by_panel([curve for curve in every if curve.arm in arms] or every)
    claims = [row for row in read_json(subject.source.parent / "work" / "claims.json") if row["protocol"] == protocol]
    gains = _gains(claims, arms) if len(panels) == 1 else {}
    entries = max(map(len, panels.values()), default=0) + len(gains) * 2
    note += " Numbers mark the list length N. Up and to the right is better."
    if gains:
        note += " Gains are means over N, with 95% intervals."
    figure, stack = above_legend(f"{subject.title}: {headline}", note, [2.3] * len(panels), entries, left=0.65)
    for ((split, _), own), axes in zip(panels.items(), stack, strict=False):
        for curve in own:
            label = "\n".join([curve.name, *gains.get(curve.arm, [])])
            axes.plot(curve.points["recall"], curve.points["precision"], label=label, markersize=3.5, **curve.look())
        _mark_lengths(axes, own)
        axes.margins(x=0.1, y=0.13)
        axes.set(xlabel="Recall", ylabel="Precision")
        around = f", {own[0].neighbourhood[0]} neighbours" if own[0].neighbourhood else ""
        heading(axes, panel_name(protocol, split, len(panels) > 1) + around)
    add_legend(figure)
    return figure


def _gains(claims: list[dict[str, Any]], arms: Sequence[KnnArm]) -> dict[KnnArm | None, list[str]]:
    """What P/N votes gain over each other arm, so that a gap between curves never stands without its interval."""
    columns = {THRESHOLDED: "shown", RATINGS_AVERAGED: "other_shown", RATINGS_COUNTED: "control_shown"}
    rows = {row["claim"]: row for row in claims}
    gains: dict[KnnArm | None, list[str]] = {}
    for arm, column in columns.items():
        shown = [rows.get(claim, {}).get(column) for claim in ("B1", "B2")]
        if arm in arms and all(shown):
            gains[arm] = [f"  P/N gain in precision: {shown[0]}", f"  P/N gain in recall: {shown[1]}"]
    return gains


def _mark_lengths(axes: Axes, drawn: list[Curve]) -> None:
    """A number stands above its point, unless another curve passes there. Of two in one place, the first stays."""
    wide, high = _NEAR * axes.dataLim.width, _NEAR * axes.dataLim.height
    taken: list[tuple[float, float, bool]] = []
    for curve in drawn:
        if curve.arm == RATINGS_COUNTED:  # it runs along the curve of the votes
            continue
        points, others = curve.points.dropna(), [other.points for other in drawn if other is not curve]
        between = [n for n in (5, 10) if n in points.index and curve.arm == VOTES_COUNTED]
        for n in [*points.index[-1:], *points.index[:1], *between]:
            y, x = points.loc[n]
            below = any(
                (other["precision"].between(y, y + high) & ((other["recall"] - x).abs() <= wide / 3)).any()
                for other in others
            )
            if any(side == below and abs(x - at_x) < wide and abs(y - at_y) < high for at_x, at_y, side in taken):
                continue
            taken.append((x, y, below))
            offset, colour = (-4, -13) if below else (3, 6), curve.look().get("color")
            axes.annotate(str(n), (x, y), offset, textcoords="offset points", ha="center", color=colour)

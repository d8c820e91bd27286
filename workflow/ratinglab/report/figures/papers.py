"""The figures of the papers' studies, each drawn from its study's rows of verdicts.csv or metrics.csv."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ratinglab.papers.second_paper import (
    ARMS,
    NEIGHBORS,
    RATINGS_AVERAGED,
    RATINGS_COUNTED,
    THRESHOLDED,
    VOTES_COUNTED,
    KnnArm,
)
from ratinglab.report.experiments import curve_points
from ratinglab.report.figures.drawing import (
    BLUE,
    GREEN,
    GREY,
    LOOKS,
    ORANGE,
    PINK,
    RED,
    SKY,
    Line,
    Panel,
    add_legend,
    change_of,
    forest,
    grid,
    heading,
    name_rows,
    stacked,
)
from ratinglab.report.wording import differing_settings, metric_name, settings_in_words
from ratinglab.study.comparison import Change
from ratinglab.study.statistics import Verdict

_PROTOCOLS = {"published": "Scored as in the paper", "fair": "Scored fairly"}
_LABEL_ROOM = 1.75  # inches, for the labels of `_name_bars`
_NO_CLEAR_GAP = (Verdict.UNDECIDED, Verdict.SAME)
_MOST_TICKS = 10
_RULES = {  # each one's label, colour and marker
    "none": ("all ratings", BLUE, "o"),
    "wcc": ("WCC: ratings at or above the user's mean", RED, "s"),
    "presence": ("every rating is a like", SKY, "P"),
    "threshold": ("ratings at or above the threshold", GREEN, "^"),
    "binarize": ("likes and dislikes (P/N votes)", PINK, "D"),
    "random-drop": ("as many dropped at random", GREY, "v"),
    "wcc-zero": ("WCC, with dropped ratings set to 0", ORANGE, "X"),
}
_LEAK = "leaked"  # the derivation that applies WCC before the split
_PAIR = ("none", "wcc")
_MODELS = {"als-wr": "Matrix factorization", "user-mean": "Predicting each user's mean"}
_HONEST = {"none": "all ratings", "wcc": "WCC after the split"}
# No two share a colour, a marker or a line style.
_ARM_LOOKS: dict[KnnArm | None, dict[str, Any]] = {
    VOTES_COUNTED: {"color": RED, "marker": "s", "linestyle": "-"},
    THRESHOLDED: {"color": BLUE, "marker": "o", "linestyle": "--"},
    RATINGS_AVERAGED: {"color": GREEN, "marker": "^", "linestyle": "-."},
    RATINGS_COUNTED: {"color": "black", "marker": "x", "linestyle": ":"},
}
_BASELINES = {"item-mean": "each item's mean rating", "random": "random order"}
_NEAR = 0.08  # as a share of a panel's width and height
_SHIFTS = {VOTES_COUNTED: 0, THRESHOLDED: -0.15, RATINGS_AVERAGED: 0.15}  # so that equal values both show


def rmse_by_features(rows: Any) -> Figure:
    """The first paper's Figure 3, with Mahout's pairing first and the correct one beside it."""
    every = rows.dropna(subset="features")
    panels = _panels_by_settings(_under(every, "published"), every)
    panels.sort(key=lambda panel: _parsed(panel[1]["settings"].iloc[0]).get("pairing") != "mahout")
    return _by_features(panels, same_axis=len(panels), is_wide=len(panels) > 1)


def rmse_by_features_detail(rows: Any) -> Figure:
    rows = rows.dropna(subset="features")
    panels = _panels_by_settings(rows, rows)
    return _by_features(panels, same_axis=len(panels))


def ranking_by_features(rows: Any) -> Figure:
    rows = _under(rows.dropna(subset="features"), "fair")
    return _by_features(_panels_by_settings(rows, rows))


def _under(rows: Any, protocol: str) -> Any:
    """A study without that protocol shows what it has."""
    return rows[rows["protocol"] == protocol] if (rows["protocol"] == protocol).any() else rows


def _panels_by_settings(rows: Any, among: Any) -> list[tuple[str, Any]]:
    """A panel for each split, protocol, metric and choice of settings, named by what varies in the rows `among`."""
    variants, panels = differing_settings(set(among["settings"])), []
    keys = ["split", "protocol", "metric", "dataset", "model", "tuned", "settings"]
    for (split, protocol, metric, dataset, model, tuned, settings), own in rows.groupby(keys, sort=False):
        parts = [_panel_name(protocol, split, among["split"].nunique() > 1)]
        parts += [settings_in_words(variants[settings]), "tuned" if tuned else ""]
        names = {"dataset": dataset, "model": model, "metric": metric_name(metric)}
        parts += [name for key, name in names.items() if among[key].nunique() > 1]
        panels.append((", ".join(filter(None, parts)), own))
    return panels


def _by_features(panels: list[tuple[str, Any]], same_axis: int = 0, is_wide: bool = False) -> Figure:
    """Each panel is a heading and its rows of verdicts.csv. The first `same_axis` of them share a scale."""
    entries = len({transform for _, rows in panels for transform in rows["transform"]}) + 1
    heights = [2.0 if len(panels) == 1 else 1.25] * len(panels)
    figure, every = grid(len(panels), 2, 2.5) if is_wide else stacked(heights, left=0.72, legend=entries)
    for axes in every[1:same_axis]:
        axes.sharey(every[0])
    for (name, rows), axes in zip(panels, every, strict=False):
        _lines(axes, rows)
        heading(axes, name)
    for (_, rows), axes in zip(panels, every, strict=False):
        _gap_bars(axes, rows)
    unclear = [row for _, rows in panels for row in rows[rows["verdict"].isin(_NO_CLEAR_GAP)].itertuples()]
    if unclear:
        label = f"hollow: no clear gap to “{_rule_name(unclear[0].reference)}”"
        every[-1].plot([], [], "s", color=GREY, markerfacecolor="white", label=label)
    add_legend(figure)
    return figure


def _lines(axes: Axes, rows: Any) -> None:
    rows = rows.drop_duplicates("cell").sort_values("features", kind="stable")
    for transform, arm in rows.groupby("transform", sort=False):
        axes.plot(arm["features"], arm["value"], label=_rule_name(transform), markersize=4, **_look(transform))
        unclear = arm[arm["verdict"].isin(_NO_CLEAR_GAP)]
        axes.plot(unclear["features"], unclear["value"], ls="", mfc="white", markersize=4, **_look(transform))
    if len(sizes := sorted(set(rows["features"]))) <= _MOST_TICKS:
        axes.set_xticks(sizes)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.set(xlabel="Features", ylabel=metric_name(rows["metric"].iloc[0]))


def _gap_bars(axes: Axes, rows: Any) -> None:
    """The interval of each gap, laid off from the reference's curve. Those of several rules would hide each other."""
    arm = rows.drop_duplicates("cell").dropna(subset=["low", "high"])
    if arm["transform"].nunique() != 1:
        return
    (bottom, top), colour = axes.get_ylim(), _look(arm["transform"].iloc[0])["color"]
    reach = [arm["estimate"] - arm["low"], arm["high"] - arm["estimate"]]
    axes.errorbar(arm["features"], arm["value"], reach, fmt="none", ecolor=colour, linewidth=0.9, capsize=2, zorder=1.9)
    if np.ptp(axes.get_ylim()) > 3 * (top - bottom):  # the bars run off the panel, and do not flatten its curves
        axes.set_ylim(2 * bottom - top, 2 * top - bottom)


def ratings_kept(rows: Any) -> Figure:
    splits = list(rows[rows["metric"] == "kept"].groupby("split", sort=False))
    heights = [0.35 * own["transform"].nunique() for _, own in splits]
    figure, panels = stacked(heights, left=_LABEL_ROOM)
    for (split, own), axes in zip(splits, panels, strict=False):
        kept = own.groupby("transform", sort=False)["value"].mean()
        _add_bars(axes, kept, "{:.1%}", color=[_look(transform)["color"] for transform in kept.index])
        _name_bars(axes, list(map(_rule_name, kept.index)))
        axes.set(xticks=[0, 0.5, 1], xlim=(0, 1.25), xlabel="Share of the training ratings")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        heading(axes, f"The {split} split")
    return figure


def wcc_audit(rows: Any) -> Figure:
    rows = _audit_rows(rows)
    rows = rows[rows["features"] == rows["features"].max()]
    if not (found := _conditions(_first_protocol(rows))):
        return forest([])
    (start_name, start), *others = found
    protocol = start["protocol"].iloc[0]
    rescored = rows[(rows["protocol"] != protocol) & (rows["dataset"] == start["dataset"].iloc[0])]
    rescored = rescored[rescored["cell"].isin(start["cell"])]
    lines = [*_judged(start_name, start), *_on_same_rows(start)]
    for other, own in rescored.groupby("protocol"):
        lines += _judged(_PROTOCOLS[other].lower(), own)
    lines += [line for name, own in others for line in _judged(name, own)]
    name = f"{_PROTOCOLS[protocol]}, at {rows['features'].max():.0f} features"
    return forest([Panel(name, "WCC's change in RMSE: lower is better", lines)])


def _judged(name: str, rows: Any) -> list[Line]:
    wcc = rows[(rows["transform"] == "wcc") & (rows["reference"] == "none")].head(1)
    return [Line(name, change_of(row, Verdict(row["verdict"]))) for row in wcc.to_dict("records")]


def _on_same_rows(rows: Any) -> list[Line]:
    """A grid with further arms has fewer rows in common, so only a grid of these two will do."""
    for _, own in rows.groupby("grid", sort=False):
        errors = own.set_index("transform")["common_value"].dropna()
        if sorted(errors.index) == ["none", "wcc"] and errors["none"] > 0:
            change = Change(errors["wcc"] / errors["none"] - 1, None, None, Verdict.UNDECIDED)
            return [Line("on ratings both predict", change, is_judged=False)]
    return []


def wcc_audit_detail(rows: Any) -> Figure:
    rows = _first_protocol(_audit_rows(rows))
    found = [(f"{_PROTOCOLS[own['protocol'].iloc[0]]}; {name}", own) for name, own in _conditions(rows)]
    pairs = [(name, own[own["transform"].isin(_PAIR)]) for name, own in found]
    controls = [(f"{name}; controls", own) for name, own in found if not own["transform"].isin(_PAIR).all()]
    return _by_features(pairs + controls, same_axis=len(pairs))


def wcc_audit_leak(rows: Any) -> Figure:
    rows = _first_protocol(_audit_rows(rows))
    rows = rows[rows["features"].isna() | (rows["features"] == rows["features"].max())]
    leaks = list(rows[(rows["derived"] == _LEAK) & (rows["transform"] == "none")].drop_duplicates("cell").itertuples())
    figure, panels = stacked([0.8] * len(leaks), left=_LABEL_ROOM)
    for leak, axes in zip(leaks, panels, strict=False):
        alike = (rows["model"] == leak.model) & (rows["settings"] == leak.settings) & (rows["tuned"] == leak.tuned)
        honest = rows[alike & (rows["derived"] == "") & rows["transform"].isin(_HONEST)].drop_duplicates("transform")
        if axes is not panels[0]:
            axes.sharex(panels[0])
        colours = [_look(transform)["color"] for transform in honest["transform"]]
        _add_bars(axes, [*honest["value"], leak.value], color=[*colours, GREY])
        _name_bars(axes, [*honest["transform"].map(_HONEST), "WCC before the split"])
        axes.set_xlabel("RMSE")
        size = f", at {leak.features:.0f} features" if leak.features > 0 else ""
        heading(axes, _MODELS.get(leak.model, leak.model) + size)
    return figure


def _audit_rows(rows: Any) -> Any:
    return rows[(rows["metric"] == "rmse") & rows["split"].isin(rows["split"].head(1))]


def _first_protocol(rows: Any) -> Any:
    return rows[rows["protocol"].isin(rows["protocol"].head(1))]


def _conditions(rows: Any) -> list[tuple[str, Any]]:
    """Each one in which WCC meets all ratings, named by how it differs from the first."""
    groups = rows.dropna(subset="features").groupby(["derived", "tuned", "model", "settings"], sort=False)
    compared = [(*key, own) for key, own in groups if {"none", "wcc"} <= set(own["transform"])]
    compared.sort(key=lambda one: (one[0] != "", one[1] and not one[0]))
    named = []
    for derived, tuned, model, settings, own in compared:
        *_, first_model, first_settings, _ = compared[0]
        changed = " ".join(part for part in settings.split() if part not in first_settings.split())
        parts = [f"{derived} data" if derived else "", model if model != first_model else ""]
        parts += [settings_in_words(changed), "tuned" if tuned else ""]
        named.append((", ".join(filter(None, parts)) or _start(settings), own))
    return named


def _start(settings: str) -> str:
    pairing = _parsed(settings).get("pairing")
    return f"start: {settings_in_words(f'pairing={pairing}')}" if pairing else "start"


@dataclass(frozen=True)
class Curve:
    """One cell under one protocol."""

    name: str
    split: str
    protocol: str
    arm: KnnArm | None  # None if it is not one of the paper's
    neighbourhood: tuple[int, int] | None  # how many neighbours, and how many items each must share
    points: Any  # N × (precision, recall), as means over the repeats

    def look(self) -> dict[str, Any]:
        return _ARM_LOOKS.get(self.arm, {})


def precision_recall(rows: Any) -> Figure:
    """The second paper's Figure 3."""
    return _precision_against_recall(rows, "published", (VOTES_COUNTED, THRESHOLDED, RATINGS_AVERAGED))


def precision_recall_fair(rows: Any) -> Figure:
    return _precision_against_recall(rows, "fair", (VOTES_COUNTED, THRESHOLDED, RATINGS_COUNTED))


def _precision_against_recall(rows: Any, protocol: str, arms: Sequence[KnnArm]) -> Figure:
    """A study without any of those arms shows what it has."""
    every = [curve for curve in _at_papers_settings(_curves(rows)) if curve.protocol == protocol]
    panels = _by_panel([curve for curve in every if curve.arm in arms] or every)
    entries = max(map(len, panels.values()), default=0)
    figure, stack = stacked([2.3] * len(panels), left=0.72, legend=entries)
    for (name, own), axes in zip(panels.items(), stack, strict=False):
        for curve, other in zip(own, cycle(LOOKS)):
            look = curve.look() or other
            axes.plot(curve.points["recall"], curve.points["precision"], label=curve.name, markersize=3.5, **look)
        _mark_lengths(axes, own)
        axes.margins(x=0.1, y=0.13)
        axes.set(xlabel="Recall", ylabel="Precision")
        around = f", {own[0].neighbourhood[0]} neighbours" if own[0].neighbourhood else ""
        heading(axes, name + around)
    add_legend(figure)
    return figure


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


def precision_recall_detail(rows: Any) -> Figure:
    panels = _by_panel(_at_papers_settings(_curves(rows)))
    heights = [0.36 * len(own) for own in panels.values()]
    figure, stack = stacked(heights, left=_LABEL_ROOM, legend=2)
    for (name, own), axes in zip(panels.items(), stack, strict=False):
        for metric, colour, shift in (("precision", BLUE, -0.2), ("recall", ORANGE, 0.2)):
            means = [curve.points[metric].mean() for curve in own]
            _add_bars(axes, means, shift=shift, height=0.38, color=colour, label=metric)
        _name_bars(axes, [curve.name for curve in own])
        axes.set_xlabel(f"Mean over {_lengths_in_words(own)}")
        heading(axes, name)
    add_legend(figure)
    return figure


def precision_recall_neighbors(rows: Any) -> Figure:
    every = [curve for curve in _curves(rows) if curve.arm in _SHIFTS]
    panels = _by_panel(every)
    choices = sorted({curve.neighbourhood for curve in every if curve.neighbourhood}, key=lambda one: one[::-1])
    figure, stack = stacked([0.33 * len(choices)] * len(panels), left=_LABEL_ROOM, legend=len(_SHIFTS))
    for (name, own), axes in zip(panels.items(), stack, strict=False):
        for curve in own:
            assert curve.arm and curve.neighbourhood
            place = choices.index(curve.neighbourhood) + _SHIFTS[curve.arm]
            look: dict[str, Any] = curve.look() | {"linestyle": ""}
            axes.plot(curve.points["precision"].mean(), place, ms=5.5, label=curve.name, **look)
        _name_bars(axes, [_neighbours_in_words(*choice) for choice in choices])
        axes.set_xlabel(f"Precision, over {_lengths_in_words(own)}")
        heading(axes, name)
    add_legend(figure)
    return figure


def _neighbours_in_words(neighbors: int, shared: int) -> str:
    return settings_in_words(f"neighbors={neighbors}" + (f" min_overlap={shared}" if shared > 1 else ""))


def _curves(rows: Any) -> list[Curve]:
    """The paper's arms come first."""
    found = []
    for (split, protocol, _), own in curve_points(rows).groupby(["split", "protocol", "cell"], sort=False):
        points = own.pivot_table("value", "n", "measure").reindex(columns=["precision", "recall"])
        cell = own.iloc[0]
        arm, settings = _arm(cell), _parsed(cell["settings"])
        around = (int(settings["neighbors"]), int(settings["min_overlap"])) if arm else None
        found.append(Curve(arm.name if arm else _other_name(cell), split, protocol, arm, around, points))
    return sorted(found, key=lambda curve: [*ARMS, None].index(curve.arm))


def _at_papers_settings(every: list[Curve]) -> list[Curve]:
    """Of the neighbourhoods, only the paper's, or the nearest to it that was run."""
    tried = {curve.neighbourhood for curve in every if curve.neighbourhood}
    nearest = min(tried, key=lambda one: (one[1], abs(one[0] - NEIGHBORS), one[0]), default=None)
    return [curve for curve in every if curve.neighbourhood in (nearest, None)]


def _by_panel(every: list[Curve]) -> dict[str, list[Curve]]:
    """A panel for each split and protocol, by its heading."""
    panels, several_splits = defaultdict(list), len({curve.split for curve in every}) > 1
    for curve in every:
        panels[_panel_name(curve.protocol, curve.split, several_splits)].append(curve)
    return panels


def _lengths_in_words(every: list[Curve]) -> str:
    lengths = [n for curve in every for n in curve.points.index]
    return f"lists of {min(lengths)} to {max(lengths)} items" if len(set(lengths)) > 1 else "the repeats"


def _arm(cell: Any) -> KnnArm | None:
    if cell["model"] != "user-knn":
        return None
    settings = _parsed(cell["settings"])
    own = (cell["transform"], settings["aggregation"], settings["thresholded"] == "True")
    return next((arm for arm in ARMS if (arm.transform, arm.aggregation, arm.thresholded) == own), None)


def _other_name(cell: Any) -> str:
    parts = [_BASELINES.get(cell["model"], cell["model"]), "" if cell["transform"] == "none" else cell["transform"]]
    parts.append(f"{cell['features']:.0f} features" if cell["features"] > 0 else "")
    if cell["model"] == "user-knn":
        parts.append(settings_in_words(cell["settings"]))
    return ", ".join(filter(None, parts))


def _look(transform: str) -> dict[str, Any]:
    _, colour, marker = _RULES.get(transform, ("", "black", "*"))
    return {"color": colour, "marker": marker}


def _rule_name(transform: str) -> str:
    return _RULES[transform][0] if transform in _RULES else transform


def _parsed(settings: str) -> dict[str, str]:
    """From the `key=value …` of the result files."""
    return {key: value for key, _, value in (part.partition("=") for part in settings.split())}


def _panel_name(protocol: str, split: str, several_splits: bool) -> str:
    return _PROTOCOLS[protocol] + (f", {split} split" if several_splits else "")


def _add_bars(
    axes: Axes, values: Any, form: str = "{:.3f}", shift: float = 0, height: float = 0.6, **look: Any
) -> None:
    """One bar a row, with its value at its end."""
    bars = axes.barh([place + shift for place in range(len(values))], values, height, **look)
    axes.bar_label(bars, fmt=form, padding=2, fontsize=8)
    axes.grid(axis="y", visible=False)
    axes.margins(x=0.22)


def _name_bars(axes: Axes, names: list[str]) -> None:
    name_rows(axes, [textwrap.fill(name, 25) for name in names])
    axes.locator_params(axis="x", nbins=4)

"""What all figures share: their look, their layouts, and how one becomes a PNG and a PDF.

A figure holds no title and no notes, since those belong to its caption.
"""

import io
import math
import textwrap
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Bbox

from ratinglab.report.blocks import Picture
from ratinglab.report.wording import clipped, which_is_better
from ratinglab.study.comparison import Change
from ratinglab.study.statistics import Verdict

# Okabe and Ito's colours. Lines differ in marker too, so that they survive a grey print.
BLUE, RED, GREEN, PINK, ORANGE, SKY, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"
LOOKS: list[dict[str, Any]] = [
    {"color": colour, "marker": marker}
    for colour, marker in zip((BLUE, RED, GREEN, PINK, ORANGE, SKY), "os^DvP", strict=True)
]
_VERDICT_LOOKS: dict[Verdict, dict[str, Any]] = {
    Verdict.BETTER: {"color": BLUE, "marker": "^"},
    Verdict.WORSE: {"color": RED, "marker": "v"},
    Verdict.SAME: {"color": GREEN, "marker": "s"},
}
_NEUTRAL: dict[str, Any] = {"color": GREY, "marker": "o", "markerfacecolor": "white"}
_LONGEST_LABEL = 26
_NARROW, _WIDE = 4.3, 7.5  # inches: legible on a phone and in one column of a paper; and the text width of a page
_LINE, _LETTER = 0.165, 0.071  # inches, at the usual size of text
_LETTERS_A_LINE = 62

matplotlib.rcParams.update(
    {
        "font.size": 8.5,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e6e6e6",
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "lines.markersize": 4,
        "lines.linewidth": 1.3,
        "text.parse_math": False,  # a dataset's title may hold dollar signs
        "text.usetex": False,
        "pdf.fonttype": 42,
    }
)


def draw(function: str, source: Any) -> Figure:
    """`function` is as the registry names it."""
    return resolve_name(f"{__package__}.{function}")(source)


def picture_of(figure: Figure, title: str) -> Picture:
    """The PDF is for a paper. The PNG may travel without a caption, so it gets the title above it.

    Neither holds a date, so the same numbers give the same bytes.
    """
    png, pdf, (width, height) = io.BytesIO(), io.BytesIO(), figure.get_size_inches()
    for axes in figure.axes:
        if not axes.has_data():
            axes.text(0.5, 0.5, "nothing to show", ha="center", color=GREY, transform=axes.transAxes)
            axes.set_axis_off()
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    figure.set_layout_engine(None)  # the layout is done, and costs as much as the drawing
    lines = textwrap.wrap(title, round(13.5 * width), max_lines=3)
    figure.text(0.01, 1 + 0.02 / height, "\n".join(lines), va="bottom", fontsize=9.5)
    with_title = Bbox.from_bounds(0, 0, width, height + 0.08 + _LINE * len(lines))
    figure.savefig(png, format="png", dpi=200, bbox_inches=with_title, metadata={"Software": None})
    return Picture(png.getvalue(), pdf.getvalue())


def stacked(
    heights: list[float], left: float = 0.6, right: float = 0.12, below: float = 0.45, legend: int = 0
) -> tuple[Figure, list[Axes]]:
    """Narrow panels one above the other, laid out by arithmetic, which is quicker than Matplotlib's layout engines.

    Each has room for a `heading` above it, and `below` inches under it. At the foot is room for `legend` entries.
    """
    heights, above, top = heights or [0.6], 0.28, 0.0
    total = sum(above + height + below for height in heights) + (0.18 * legend + 0.12 if legend else 0)
    figure, panels = Figure(figsize=(_NARROW, total)), []
    for height in heights:
        top += above + height
        panels.append(figure.add_axes((left / _NARROW, 1 - top / total, 1 - (left + right) / _NARROW, height / total)))
        top += below
    return figure, panels


def grid(panels: int, most_columns: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    """Panels side by side, as wide as a page. `height` is a row's, in inches."""
    panels = max(panels, 1)
    rows = -(-panels // most_columns)
    layout = ConstrainedLayoutEngine(w_pad=0.1)  # in inches. Letters are a little wider in the PNG than in the PDF
    figure = Figure(figsize=(_WIDE, 0.45 + rows * height), layout=layout)
    every = list(figure.subplots(rows, -(-panels // rows), squeeze=False, **shared).flat)
    for spare in every[panels:]:
        spare.remove()
    return figure, every[:panels]


def heading(axes: Axes, text: str) -> None:
    """A stacked panel's starts at the figure's edge, since a panel with long labels is too narrow for it."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    if axes.get_subplotspec():
        axes.set_title(text)
    else:
        figure.text(0.01, axes.get_position().y1 + 0.07 / figure.get_figheight(), clipped(text, _LETTERS_A_LINE))


def add_legend(figure: Figure, columns: int = 4) -> None:
    """One for all panels, under them. Only a grid's has `columns`."""
    handles = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    place: dict[str, Any] = {"loc": "lower left", "labelspacing": 0.35}
    if figure.get_layout_engine():
        place = {"loc": "outside lower center", "ncols": columns}
    if handles:
        figure.legend(list(handles.values()), list(handles), handlelength=3, **place)


def room_for(labels: list[str]) -> float:
    return 0.18 + _LETTER * max(map(len, labels), default=0)


def name_rows(axes: Axes, labels: list[str]) -> None:
    """The first is at the top."""
    axes.set_yticks(range(len(labels)), labels, linespacing=1)
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def in_percent(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(
        FuncFormatter(lambda share, _: f"{100 * share:+g}%".replace("-", "−") if abs(share) > 1e-9 else "0")
    )


@dataclass(frozen=True)
class Line:
    label: str
    change: Change
    is_judged: bool = True  # or it is shown without a verdict


@dataclass(frozen=True)
class Panel:
    title: str
    axis: str
    lines: list[Line]


def forest(panels: list[Panel]) -> Figure:
    """Changes with their intervals, one a row. Panels with the same `axis` share its scale."""
    left = room_for([clipped(line.label, _LONGEST_LABEL) for panel in panels for line in panel.lines])
    figure, every = stacked([0.06 + 0.19 * len(panel.lines) for panel in panels], left, right=0.72)
    for panel, axes in zip(panels, every, strict=False):
        for place, line in enumerate(panel.lines):
            mark(axes, line.change, place, line.is_judged)
            if line.is_judged:
                colour = _VERDICT_LOOKS.get(line.change.verdict, _NEUTRAL)["color"]
                beside = axes.get_yaxis_transform()
                axes.text(1.03, place, line.change.verdict, color=colour, va="center", transform=beside)
        changes = [line.change for other in panels if other.axis == panel.axis for line in other.lines]
        ends = [0.0, *(end for one in changes for end in (one.low, one.estimate, one.high) if end is not None)]
        margin = 0.06 * (max(ends) - min(ends)) or 0.01
        axes.set(xlim=(min(ends) - margin, max(ends) + margin), xlabel=panel.axis)
        name_rows(axes, [clipped(line.label, _LONGEST_LABEL) for line in panel.lines])
        axes.axvline(0, color="black", linewidth=0.8)
        in_percent(axes.xaxis)
        heading(axes, panel.title)
    return figure


def mark(axes: Axes, change: Change, place: float, is_judged: bool = True, upright: bool = False) -> None:
    look = _VERDICT_LOOKS.get(change.verdict, _NEUTRAL) if is_judged else _NEUTRAL
    bar, point = ([change.low, change.high], [place, place]), ([change.estimate], [place])
    if change.low is not None:
        axes.plot(*(bar[::-1] if upright else bar), color=look["color"], linewidth=1.4)
    axes.plot(*(point[::-1] if upright else point), markersize=5, **look)


def change_of(row: dict[str, Any], verdict: Verdict) -> Change:
    """From a row of verdicts.csv or breakdown.csv."""
    shares = (float(row[key]) / (abs(row["reference_value"]) or math.nan) for key in ("estimate", "low", "high"))
    estimate, low, high = (share if math.isfinite(share) else None for share in shares)
    return Change(estimate, low, high, verdict)


def axis_label(metric: str, lower_is_better: bool) -> str:
    return f"{metric}: {which_is_better(lower_is_better)}"

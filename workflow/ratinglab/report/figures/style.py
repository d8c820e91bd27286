"""The look that all figures share."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ratinglab.files import atomic, read_json

# Okabe and Ito's colours. Lines differ in marker too, so that they survive a grey print.
BLUE, RED, GREEN, PINK, ORANGE, SKY, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"
_LOOKS = {
    "none": (BLUE, "o"),
    "presence": (SKY, "P"),
    "wcc": (RED, "s"),
    "threshold": (GREEN, "^"),
    "binarize": (PINK, "D"),
    "random-drop": (GREY, "v"),
    "wcc-zero": (ORANGE, "X"),
}
WIDTH = 7.5  # inches: the text width of a page
SPREAD = "mean ± 1 standard deviation over repeats"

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
        "legend.fontsize": 8,
        "lines.markersize": 4,
        "lines.linewidth": 1.3,
        "text.parse_math": False,  # a dataset's title may hold dollar signs
        "text.usetex": False,
        "pdf.fonttype": 42,
    }
)


@dataclass(frozen=True)
class Subject:
    """What a figure is about."""

    title: str
    source: Path
    study: str | None
    cells: list[str]

    def summary(self) -> dict[str, Any]:
        return read_json(self.source)

    def rows(self) -> Any:
        from ratinglab.report.frames import read_table  # the data's own figures need no pandas

        table = read_table(self.source)
        return table[table["study"] == self.study] if "study" in table else table[table["cell"].isin(self.cells)]


def panels(
    subject: Subject, headline: str, note: str, rows: int = 1, columns: int = 1, height: float = 2.6, **shared: Any
) -> tuple[Figure, Any]:
    """A figure that names its dataset, and its rows × columns axes."""
    rows, columns = max(rows, 1), max(columns, 1)
    figure = Figure(figsize=(WIDTH, 0.7 + rows * height), layout="constrained")
    title = textwrap.shorten(subject.title, 90, placeholder="…")
    lines = [*textwrap.wrap(f"{title}: {headline}", 105), *textwrap.wrap(note, 105)]
    figure.suptitle("\n".join(lines), x=0.01, ha="left", fontsize=9.5)
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def look(transform: str) -> dict[str, Any]:
    colour, marker = _LOOKS.get(transform, ("black", "*"))
    return {"color": colour, "marker": marker}


def curve(axes: Axes, x: Any, mean: Any, deviation: Any, **line: Any) -> None:
    axes.plot(x, mean, **line)
    axes.fill_between(x, mean - deviation, mean + deviation, color=line["color"], alpha=0.15, linewidth=0)


def shared_legend(figure: Figure, columns: int = 4) -> None:
    handles = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if handles:
        figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=columns, handlelength=3)


def save(figure: Figure, png: Path, pdf: Path) -> None:
    with atomic(png) as png_path, atomic(pdf) as pdf_path:
        write(figure, png_path, pdf_path)


def write(figure: Figure, png: Path | IO[bytes], pdf: Path | IO[bytes]) -> None:
    """Without dates, so that the same numbers give the same bytes."""
    for axes in figure.axes:
        if not axes.has_data():
            axes.text(0.5, 0.5, "nothing to show", ha="center", color=GREY, transform=axes.transAxes)
    figure.savefig(png, format="png", dpi=200, metadata={"Software": None})
    figure.set_layout_engine(None)  # the layout is done, and costs as much as the drawing
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})

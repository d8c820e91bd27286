"""Figures that are legible on a phone and in one column of a paper.

They are laid out by arithmetic, since Matplotlib's layout engines take longer than the drawing.
"""

import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ratinglab.report.figures.style import GREY

WIDTH = 4.3  # inches
_LINE, _LETTER = 0.165, 0.071  # inches, at the usual size of text
_LETTERS_A_LINE = 62


def stacked(
    title: str, note: str, heights: list[float], left: float = 0.6, right: float = 0.12, below: float = 0.45
) -> tuple[Figure, list[Axes]]:
    """Panels one above the other. Each has room for a `heading` above it, and `below` inches under it."""
    titles, notes = textwrap.wrap(title, _LETTERS_A_LINE - 4, max_lines=3), textwrap.wrap(note, _LETTERS_A_LINE + 4)
    top, above = 0.08 + _LINE * (len(titles) + len(notes)), 0.28
    heights = heights or [0.6]
    total = top + sum(above + height + below for height in heights)
    figure = Figure(figsize=(WIDTH, total))
    figure.text(0.01, 1 - 0.06 / total, "\n".join(titles), va="top", fontsize=9.5)
    figure.text(0.01, 1 - (0.09 + _LINE * len(titles)) / total, "\n".join(notes), va="top", fontsize=8, color=GREY)
    panels = []
    for height in heights:
        top += above + height
        panels.append(figure.add_axes((left / WIDTH, 1 - top / total, 1 - (left + right) / WIDTH, height / total)))
        top += below
    return figure, panels


def heading(axes: Axes, text: str) -> None:
    """It starts at the figure's edge, since a panel with long labels is too narrow for it."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.text(0.01, axes.get_position().y1 + 0.07 / figure.get_figheight(), clipped(text, _LETTERS_A_LINE))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def room_for(labels: list[str]) -> float:
    return 0.18 + _LETTER * max(map(len, labels), default=0)

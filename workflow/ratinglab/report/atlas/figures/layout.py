"""Figures as wide as a page, with a grid of panels."""

import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ratinglab.report.figures import style


def grid(
    title: str, note: str, panels: int, most_columns: int, height: float, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """`height` is a row's, in inches."""
    panels = max(panels, 1)
    rows = -(-panels // most_columns)
    columns = -(-panels // rows)
    lines = [*textwrap.wrap(title, 105), *textwrap.wrap(note, 105)]
    figure = Figure(figsize=(style.WIDTH, 0.45 + 0.17 * len(lines) + rows * height), layout="constrained")
    figure.suptitle("\n".join(lines), x=0.01, ha="left", fontsize=9.5)
    every = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in every[panels:]:
        spare.remove()
    return figure, every[:panels]


def unbroken(words: str) -> str:
    return words.replace(" ", "\N{NO-BREAK SPACE}")


def name_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), [textwrap.fill(label, 40, max_lines=1, placeholder="…") for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)

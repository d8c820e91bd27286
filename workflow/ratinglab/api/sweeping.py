"""`Comparison.sweep`: a rule at each value of one of its settings."""

from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from ratinglab.api.paths import as_path
from ratinglab.errors import RatinglabError
from ratinglab.files import atomic
from ratinglab.report.papers.sweeps import COLUMNS, sweep_points
from ratinglab.study import verdicts
from ratinglab.study.in_memory import InMemory
from ratinglab.study.spec import Study


class Sweep:
    """Scores on the test rows. They describe, and choose nothing."""

    def __init__(self, points: pd.DataFrame) -> None:
        self._points = points

    @property
    def table(self) -> pd.DataFrame:
        """A row for each value, `at`, and model. `change`, `low` and `high` are shares of the reference's value."""
        table = self._points[COLUMNS]
        numbers = pd.to_numeric(table["at"], errors="coerce")
        return table.assign(at=numbers) if numbers.notna().all() else table

    def plot(self, path: str | PathLike[str]) -> None:
        """Write the curve, as a PNG, PDF or SVG file."""
        from ratinglab.report.papers.figures.sweep import draw_points  # Matplotlib is slow to import

        target = as_path(path)
        if (suffix := target.suffix.lower()) not in (".png", ".pdf", ".svg"):
            raise RatinglabError(f"A curve is written as .png, .pdf or .svg, and {target.name!r} is none of those.")
        with atomic(target) as file:
            draw_points("Your data", self._points).savefig(file, format=suffix[1:], dpi=200)

    def __repr__(self) -> str:
        return self.table.to_string(index=False)


def run_sweep(compared: InMemory, setting: str, values: Any, cores: int) -> Sweep:
    """On the folds of the comparison, with its models and its reference."""
    plain = values.tolist() if hasattr(values, "tolist") else values  # NumPy's numbers cannot be stored as JSON
    sweep = Study.checked({"sweep": {setting: plain}}, "Arguments").sweep
    sizing = replace(compared.sizing, study=compared.sizing.study | {"sweep": sweep})
    results = InMemory(compared.dataset, sizing, compared.seed, compared.cache, compared.rerun).results(cores)
    if results.skipped:
        raise RatinglabError(f"The sweep over {setting} cannot run. {next(iter(results.skipped.values()))}")
    return Sweep(sweep_points(pd.DataFrame(verdicts.verdict_rows(results), columns=verdicts.COLUMNS)))

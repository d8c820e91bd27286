"""What to expect of arms whose measured gains are noisy. Claims need proof, but a choice needs only this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from ratinglab.data.ratings import Floats
from ratinglab.study.contrasts import family_for
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import user_count

_VERY_DIFFERENT = 0.6  # the smallest fold's training rows over the largest's


@dataclass(frozen=True)
class Measured:
    gain: float  # above 0 is better
    error: float  # its standard error
    freedom: float

    def chance(self) -> float:
        """That the true gain is above 0, with nothing else known."""
        if not self.error:
            return (1 + float(np.sign(self.gain))) / 2
        return float(stdtr(self.freedom, self.gain / self.error))


@dataclass
class Expectations:
    values: dict[str, Floats]  # by cell, baselines too: folds × users
    arms: list[CellResult]
    references: dict[str, CellResult]  # by model
    sign: int  # −1 where lower is better
    delta: float

    def value(self, cell: CellResult) -> float:
        """Its reference's score, plus its shrunk gain."""
        if cell not in self.arms:
            return self._score(cell.info.name)
        return self._score(self._reference(cell)) + self.sign * self._gains[cell.info.name].gain

    def change(self, cell: CellResult) -> float | None:
        base = self._score(self._reference(cell)) if cell in self.arms else 0
        return (self.value(cell) - base) / abs(base) if base else None

    def chance(self, name: str, other: str) -> float:
        """That the first cell is the better of the two."""
        reference_of = {cell.info.name: self._reference(cell) for cell in self.arms}
        if reference_of.get(name) == other:
            return self._gains[name].chance()
        if reference_of.get(other) == name:
            return 1 - self._gains[other].chance()
        return self._measured(name, other, self.arms).chance()

    def _reference(self, cell: CellResult) -> str:
        return self.references[cell.model].info.name

    @cached_property
    def _fold_weights(self) -> Floats:
        first = self.arms[0]
        rows = first.overall("fair", "training_rows")
        return fold_weights(rows) if len(rows) == len(first.repeats) else np.ones(len(first.repeats))

    def _score(self, name: str) -> float:
        values = self.values[name]
        scored = ~np.isnan(values).all(axis=1)
        return float(np.average(np.nanmean(values[scored], axis=1), weights=self._fold_weights[scored]))

    def _measured(self, name: str, other: str, cells: list[CellResult]) -> Measured:
        differences = self.values[name] - self.values[other]
        if user_count(differences) < 2:
            return Measured(0.0, 0.0, 1.0)
        error, freedom = family_for(cells, 1).standard_error(differences)
        gain = self.sign * (self._score(name) - self._score(other))
        return Measured(gain, error * float(np.sqrt(np.mean(self._fold_weights**2))), freedom)

    @cached_property
    def _gains(self) -> dict[str, Measured]:
        """Each arm's gain over its model's reference, shrunk among that model's arms."""
        gains: dict[str, Measured] = {}
        for model, reference in self.references.items():
            cells, base = [cell for cell in self.arms if cell.model == model], reference.info.name
            measured = {cell.info.name: self._measured(cell.info.name, base, cells) for cell in cells}
            rivals = {name: one for name, one in measured.items() if one.gain or one.error}
            least = self.delta * abs(self._score(base))
            gains |= measured | dict(zip(rivals, shrunk(list(rivals.values()), least), strict=True))
        return gains


def shrunk(rivals: list[Measured], least_spread: float) -> list[Measured]:
    """Empirical Bayes: true gains are taken to spread about 0 as much as these do beyond their noise.

    So where all of the spread could be noise, little of the highest gain is expected to last.
    """
    if not rivals:
        return []
    spread = max(float(np.mean([one.gain**2 - one.error**2 for one in rivals])), least_spread**2)
    kept = [spread / (spread + one.error**2) if one.error else 1.0 for one in rivals]
    return [Measured(one.gain * k, one.error * k**0.5, one.freedom) for one, k in zip(rivals, kept, strict=True)]


def fold_weights(training_rows: Floats) -> Floats:
    """They average 1. Where folds train on very different amounts, those most like a fit on everything count most."""
    shares = training_rows / training_rows.max()
    weights = shares**2 if shares.min() < _VERY_DIFFERENT else np.ones(len(shares))
    return weights / weights.mean()

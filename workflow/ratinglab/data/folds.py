"""A fold: the part that each event belongs to."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.arrays import map_arrays, save_arrays
from ratinglab.data.ratings import Bools

FIT, VALIDATION, TEST, UNUSED = range(4)


class Dependence(StrEnum):
    """How a split's folds depend on each other, which decides the formula of an interval."""

    INDEPENDENT = "independent"  # each repeat draws anew, or differs in its seeds alone
    PARTITION = "partition"  # no row is tested twice, and the folds share training rows


@dataclass(frozen=True)
class Fold:
    labels: NDArray[np.int8]
    index: int = 0
    searched_on: int = 0  # the fold whose validation rows choose this one's settings
    rankable: Bools | None = None  # the only items that can be test items

    @property
    def train(self) -> Bools:
        return self.labels <= VALIDATION

    @property
    def test(self) -> Bools:
        return self.labels == TEST

    @property
    def fit(self) -> Bools:
        return self.labels == FIT

    @property
    def validation(self) -> Bools:
        return self.labels == VALIDATION


@dataclass(frozen=True)
class Split:
    """A splitter's folds of one dataset."""

    name: str
    meaning: str
    dependence: Dependence
    folds: list[Fold]
    why_no_folds: str = ""

    def facts(self) -> dict[str, Any]:
        facts = {key: value for key, value in vars(self).items() if key != "folds"}
        return facts | {"searched_on": [fold.searched_on for fold in self.folds]}

    def arrays(self) -> dict[str, NDArray[Any]]:
        limits = {f"rankable {fold.index}": fold.rankable for fold in self.folds if fold.rankable is not None}
        return {str(fold.index): fold.labels for fold in self.folds} | limits

    def save(self, target: Path) -> None:
        save_arrays(target, self.facts(), self.arrays())

    @classmethod
    def load(cls, path: Path) -> "Split":
        facts, arrays = map_arrays(path)
        folds = [Fold(arrays[str(k)], k, on, arrays.get(f"rankable {k}")) for k, on in enumerate(facts["searched_on"])]
        return cls(facts["name"], facts["meaning"], Dependence(facts["dependence"]), folds, facts["why_no_folds"])

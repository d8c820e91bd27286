"""A fold: which events are the past, which make each user's history, and which are held out."""

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.arrays import map_arrays, save_arrays
from ratinglab.data.ratings import Bools
from ratinglab.data.target import Target

FIT, VALIDATION, TEST, UNUSED, RECENT = range(5)  # RECENT: too late to train on, but before its user's list is made

Serve = Literal["batch", "live"]


class Dependence(StrEnum):
    """How a split's folds depend on each other, which decides the formula of an interval."""

    INDEPENDENT = "independent"  # each repeat draws anew, or differs in its seeds alone
    PARTITION = "partition"  # no row is tested twice, and the folds share training rows
    PERIODS = "periods"  # windows of calendar time: the same users return, and periods differ


@dataclass(frozen=True)
class Window:
    start: float  # in seconds, included
    end: float  # not included
    serve: Serve
    cases: int  # users with a history and a relevant item


@dataclass(frozen=True)
class Fold:
    labels: NDArray[np.int8]
    index: int = 0
    searched_on: int = 0  # the fold whose validation rows choose this one's settings
    rankable: Bools | None = None  # the only items that can be test items
    window: Window | None = None

    @property
    def train(self) -> Bools:
        """The past, which a model is fitted on."""
        return self.labels <= VALIDATION

    @property
    def history(self) -> Bools:
        """What is known of each user when their list is made."""
        return self.train | (self.labels == RECENT)

    @property
    def test(self) -> Bools:
        return self.labels == TEST

    @property
    def fit(self) -> Bools:
        return self.labels == FIT

    @property
    def validation(self) -> Bools:
        return self.labels == VALIDATION

    def for_search(self) -> "Fold":
        """Its training rows alone, with the validation rows held out."""
        labels = np.where(self.fit, FIT, np.where(self.validation, TEST, UNUSED)).astype(np.int8)
        return Fold(labels, self.index)

    def tests_the_same(self, other: "Fold") -> bool:
        return np.array_equal(self.test, other.test) and np.array_equal(self.train, other.train)


@dataclass(frozen=True)
class Split:
    """A splitter's folds of one dataset."""

    name: str
    meaning: str
    dependence: Dependence
    folds: list[Fold]
    why_no_folds: str = ""
    target: Target = field(default_factory=Target)
    lead_in: list[Fold] = field(default_factory=list)  # windows before the first, only ever used to choose settings

    def is_one_test(self) -> bool:
        return all(self.folds[0].tests_the_same(fold) for fold in self.folds[1:])

    def facts(self) -> dict[str, Any]:
        def of_fold(fold: Fold) -> dict[str, Any]:
            return {"index": fold.index, "searched_on": fold.searched_on, "window": fold.window and asdict(fold.window)}

        folds = {"folds": list(map(of_fold, self.folds)), "lead_in": list(map(of_fold, self.lead_in))}
        return vars(self) | folds | {"target": asdict(self.target)}

    def arrays(self) -> dict[str, NDArray[Any]]:
        limits = {f"rankable {fold.index}": fold.rankable for fold in self.folds if fold.rankable is not None}
        return {str(fold.index): fold.labels for fold in (*self.folds, *self.lead_in)} | limits

    def save(self, target: Path) -> None:
        save_arrays(target, self.facts(), self.arrays())

    @classmethod
    def load(cls, path: Path) -> "Split":
        facts, arrays = map_arrays(path)

        def fold(index: int, searched_on: int, window: dict[str, Any] | None) -> Fold:
            rankable = arrays.get(f"rankable {index}")
            return Fold(arrays[str(index)], index, searched_on, rankable, Window(**window) if window else None)

        return replace(
            cls(**facts),
            dependence=Dependence(facts["dependence"]),
            folds=[fold(**one) for one in facts["folds"]],
            lead_in=[fold(**one) for one in facts["lead_in"]],
            target=Target(tuple(facts["target"]["kinds"]), facts["target"]["exclude"]),
        )

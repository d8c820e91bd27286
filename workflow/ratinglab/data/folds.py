"""A fold: which events are the past, which make each user's history, and which are held out."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.dataset import Dataset, map_arrays, save_arrays
from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ratings
from ratinglab.data.scale import Scale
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
    left_out: list[Window] = field(default_factory=list)  # those with no case, and one that the log ends early in

    def is_one_test(self) -> bool:
        return all(self.folds[0].tests_the_same(fold) for fold in self.folds[1:])

    def facts(self) -> dict[str, Any]:
        def of_fold(fold: Fold) -> dict[str, Any]:
            return {"index": fold.index, "searched_on": fold.searched_on, "window": fold.window and asdict(fold.window)}

        folds = {"folds": list(map(of_fold, self.folds)), "lead_in": list(map(of_fold, self.lead_in))}
        return vars(self) | folds | {"target": asdict(self.target), "left_out": list(map(asdict, self.left_out))}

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
            target=Target.from_plain(facts["target"]),
            left_out=[Window(**one) for one in facts.get("left_out", ())],
        )


@dataclass(frozen=True)
class Holdout:
    past: History  # what a model is fitted on
    history: History  # what is known of the users who have a held-out event, when their lists are made
    held_out: Ratings  # a row for each pair
    is_target: Bools  # of each of those rows
    target: Target = field(default_factory=Target)
    rankable: Bools | None = None
    window: Window | None = None
    is_forecast: bool = False  # all of the past came before all that is held out

    @classmethod
    def of(
        cls, dataset: Dataset, fold: Fold, target: Target, scale: Scale | None = None, users: Bools | None = None
    ) -> "Holdout":
        """With `users`, only their events are held out."""
        events, window, train = dataset.events, fold.window, fold.train
        test = fold.test if users is None else fold.test & events.for_rows(users)
        past = history = dataset.history(train, scale, window.start if window else None)
        later = dataset.history(test, past.scale)
        if window:
            theirs = fold.history & events.for_rows(later.ratings.user_counts() > 0)
            now = window.start if window.serve == "batch" else _first_times(dataset, test)
            history = dataset.history(theirs, past.scale, now)
        is_forecast = window is not None or comes_later(dataset, test, train)
        return cls(past, history, later.ratings, target.pairs(later), target, fold.rankable, window, is_forecast)

    @cached_property
    def hidden(self) -> Ratings:
        """What each user's list may not hold."""
        return self.target.hidden(self.history)

    @cached_property
    def may_be_listed(self) -> Bools:
        """Of each held-out row. One that no list may hold is never relevant."""
        return ~self.held_out.is_among(self.hidden)

    @cached_property
    def has_history(self) -> Bools:
        """Of each user."""
        return self.history.ratings.user_counts() > 0

    @cached_property
    def known_history(self) -> History:
        """The histories as a recommender takes them: without the items that the past lacks."""
        history, known = self.history, self.past.ratings.item_counts() > 0
        if history is self.past or known[history.ratings.items].all():
            return history
        return History.of(history.log.select(known[history.log.events.items]), history.scale, history.now)

    def queries(self, weigh: Callable[[History], Ratings]) -> Ratings:
        return weigh(self.known_history)

    def cases(self) -> Bools:
        """Marks the users who have a history and a relevant item."""
        return self.has_history & (self.held_out.user_sums(self.is_target & self.may_be_listed) > 0)

    def unseen(self) -> dict[str, int]:
        """How many target pairs there are, and how many of them no list could find, by cause. Causes may overlap."""
        rows = self.held_out
        causes = {
            "targets": np.True_,
            "targets_on_new_items": (self.past.ratings.item_counts() == 0)[rows.items],
            "targets_of_new_users": ~rows.for_rows(self.has_history),
            "targets_hidden": ~self.may_be_listed,
        }
        return {name: int(np.count_nonzero(self.is_target & marked)) for name, marked in causes.items()}


def comes_later(dataset: Dataset, later: Bools, earlier: Bools) -> bool:
    times = dataset.times
    return bool(times is not None and later.any() and earlier.any() and times[later].min() > times[earlier].max())


def _first_times(dataset: Dataset, keep: Bools) -> Floats:
    assert dataset.times is not None
    return dataset.events.reduce_by_user(np.minimum, np.where(keep, dataset.times, np.inf), empty=np.inf)

"""A fold: which events are the past, which make each user's history, and which are held out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.dataset import Dataset, map_arrays, save_arrays
from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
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
class Moments:
    """In a live window, a fold's labels divide each user's events at one moment. These are their further ones."""

    users: Ints
    times: Floats  # turns × users; NaN where a user has no more

    def turns(self, among: Bools) -> Iterator[tuple[Ints, Floats]]:
        """Users and their moments. No turn holds a user twice."""
        for times in self.times:
            if (theirs := among[self.users] & ~np.isnan(times)).any():
                yield self.users[theirs], times[theirs]


@dataclass(frozen=True)
class Fold:
    labels: NDArray[np.int8]
    index: int = 0
    searched_on: int = 0  # the fold whose validation rows choose this one's settings
    rankable: Bools | None = None  # the only items that can be test items
    window: Window | None = None
    moments: Moments | None = None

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
        arrays: dict[str, NDArray[Any]] = {}
        for fold in (*self.folds, *self.lead_in):
            arrays[str(fold.index)] = fold.labels
            if fold.rankable is not None:
                arrays[f"rankable {fold.index}"] = fold.rankable
            if fold.moments:
                arrays |= {f"users {fold.index}": fold.moments.users, f"moments {fold.index}": fold.moments.times}
        return arrays

    def save(self, target: Path) -> None:
        save_arrays(target, self.facts(), self.arrays())

    @classmethod
    def load(cls, path: Path) -> "Split":
        facts, arrays = map_arrays(path)

        def fold(index: int, searched_on: int, window: dict[str, Any] | None) -> Fold:
            rankable, users = arrays.get(f"rankable {index}"), arrays.get(f"users {index}")
            moments = None if users is None else Moments(users, arrays[f"moments {index}"])
            return Fold(arrays[str(index)], index, searched_on, rankable, Window(**window) if window else None, moments)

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
    """A list is made at each **moment**, from its user's history, and should find what is held out from then on.

    Each user has one moment, which has the user's own code. A live window has further ones, numbered on from there.
    `held_out`, `met`, `hidden` and the queries have a moment where `Ratings` have a user.
    """

    past: History  # what a model is fitted on
    history: History  # what is known of the users who have a held-out event, at their own moment
    held_out: Ratings  # a row for each pair
    is_target: Bools  # of each of those rows
    target: Target = field(default_factory=Target)
    rankable: Bools | None = None
    window: Window | None = None
    is_forecast: bool = False  # all of the past came before all that is held out
    further: tuple[History, ...] = ()  # the histories at the further moments. None holds a user twice
    further_users: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    times: Floats | None = None  # of each moment
    worth: Floats | None = None  # of a hit on each held-out row, where hits differ

    @classmethod
    def of(
        cls, dataset: Dataset, fold: Fold, target: Target, scale: Scale | None = None, users: Bools | None = None
    ) -> "Holdout":
        """With `users`, only their events are held out."""
        events, window, train = dataset.events, fold.window, fold.train
        test = fold.test if users is None else fold.test & events.for_rows(users)
        past = history = dataset.history(train, scale, window.start if window else None)
        futures = [dataset.history(test, past.scale)]
        is_tested = futures[0].ratings.user_counts() > 0
        is_forecast = window is not None or comes_later(dataset, test, train)
        times = _own_moments(dataset, test, window, is_forecast)
        if window:
            now = window.start if window.serve == "batch" else times
            history = dataset.history(fold.history & events.for_rows(is_tested), past.scale, now)
        turns, further = list(fold.moments.turns(is_tested)) if fold.moments else [], []
        for theirs, moments in turns:
            before, after = _divided(dataset, fold.labels != UNUSED, theirs, moments, past.scale)
            further.append(before)
            futures.append(after)
        held_out, rankable = _stacked([one.ratings for one in futures]), fold.rankable
        is_target, worth = np.concatenate([target.pairs(one) for one in futures]), None
        if target.filters_items():
            rankable = target.allowed(dataset.item_ids) & (True if rankable is None else rankable)
            is_target &= rankable[held_out.items]
        if target.gain:
            worth = np.concatenate([target.worth(one) for one in futures])
            is_target &= worth > 0
        holdout = cls(
            past, history, held_out, is_target, target, rankable, window, is_forecast, times=times, worth=worth
        )
        if not turns:
            return holdout
        further_users, further_times = (np.concatenate(side) for side in zip(*turns, strict=True))
        assert times is not None
        return replace(
            holdout, further=tuple(further), further_users=further_users, times=np.append(times, further_times)
        )

    @property
    def histories(self) -> tuple[History, ...]:
        """Laid end to end, their users are the moments."""
        return self.history, *self.further

    @cached_property
    def owners(self) -> Ints:
        """Each moment's user."""
        return np.append(np.arange(self.past.ratings.n_users), self.further_users)

    @property
    def own_rows(self) -> slice:
        """The held-out rows of the users' own moments, among which no pair comes twice."""
        return slice(self.held_out.offsets[self.past.ratings.n_users])

    @cached_property
    def met(self) -> Ratings:
        """The items of each moment's history."""
        return _stacked([history.ratings for history in self.histories])

    @cached_property
    def hidden(self) -> Ratings:
        """What of those its list may not hold."""
        return self.met if self.target.exclude == "seen" else _stacked(list(map(self.target.hidden, self.histories)))

    @cached_property
    def is_hidden(self) -> Bools:
        """Of each held-out row."""
        return self.held_out.is_among(self.hidden)

    @cached_property
    def may_be_listed(self) -> Bools:
        """Of each held-out row. One that no list may hold is never relevant."""
        return ~self.is_hidden if self.rankable is None else ~self.is_hidden & self.rankable[self.held_out.items]

    @cached_property
    def has_history(self) -> Bools:
        """Of each moment."""
        return self.met.user_counts() > 0

    @cached_property
    def has_known_item(self) -> Bools:
        """Of each moment."""
        return np.concatenate([history.ratings.user_counts() > 0 for history in self._known_histories])

    def queries(self, weigh: Callable[[History], Ratings]) -> Ratings:
        """For each moment. A rule is never shown two of one user's, since it might read the one into the other."""
        return _stacked(list(map(weigh, self._known_histories)))

    @cached_property
    def _known_histories(self) -> list[History]:
        """The histories as a recommender takes them: without the items that the past lacks."""
        known = self.past.ratings.item_counts() > 0
        return [
            one
            if one is self.past or known[one.ratings.items].all()
            else History.of(one.log.select(known[one.log.events.items]), one.scale, one.now)
            for one in self.histories
        ]

    def cases(self) -> Bools:
        """Marks the users who have, at some moment, a history and a relevant item."""
        counts = self.has_history & (self.held_out.user_sums(self.is_target & self.may_be_listed) > 0)
        return np.bincount(self.owners, counts) > 0

    def unseen(self) -> dict[str, int]:
        """How many target pairs there are, and how many of them no list could find, by cause. Causes may overlap."""
        rows = self.held_out
        causes = {
            "targets": np.True_,
            "targets_on_new_items": (self.past.ratings.item_counts() == 0)[rows.items],
            "targets_of_new_users": ~rows.for_rows(self.has_history),
            "targets_hidden": self.is_hidden,
        }
        return {name: int(np.count_nonzero((self.is_target & one)[self.own_rows])) for name, one in causes.items()}


def comes_later(dataset: Dataset, later: Bools, earlier: Bools) -> bool:
    times = dataset.times
    return bool(times is not None and later.any() and earlier.any() and times[later].min() > times[earlier].max())


def _own_moments(dataset: Dataset, test: Bools, window: Window | None, is_forecast: bool) -> Floats | None:
    """For each user: where the test begins, or in a live window and where it is no forecast, their own part of it."""
    if dataset.times is None:
        return None
    if window and window.serve == "batch":
        return np.full(dataset.events.n_users, window.start)
    firsts = dataset.events.reduce_by_user(np.minimum, np.where(test, dataset.times, np.inf), empty=np.inf)
    return np.full_like(firsts, firsts.min()) if is_forecast and not window else firsts


def _divided(dataset: Dataset, keep: Bools, users: Ints, moments: Floats, scale: Scale) -> tuple[History, History]:
    """The `users`' events before their moments, and from then on. A user's code is their place in `users`."""
    events, ids = dataset.events, dataset.given_ids
    rows, places = events.rows_of(users)
    rows, places = rows[keep[rows]], places[keep[rows]]
    offsets = np.searchsorted(places, np.arange(len(users) + 1))
    theirs = replace(
        dataset,
        events=Ratings(offsets, events.items[rows], events.values[rows], events.n_items),
        columns={name: column[rows] for name, column in dataset.columns.items()},
        user_ids=[dataset.user_ids[user] for user in users.tolist()],
        given_ids=ids and (ids[0].take(users), ids[1]),
    )
    assert theirs.times is not None
    is_before = theirs.times < moments[places]
    return History.of(theirs.select(is_before), scale, moments), theirs.history(~is_before, scale)


def _stacked(parts: Sequence[Ratings]) -> Ratings:
    """The users of each part are numbered on from those of the last."""
    if len(parts) == 1:
        return parts[0]
    offsets = np.concatenate([[0], *(part.user_counts() for part in parts)]).cumsum()
    items, values = (np.concatenate(side) for side in zip(*((part.items, part.values) for part in parts), strict=True))
    return Ratings(offsets, items, values, parts[0].n_items)

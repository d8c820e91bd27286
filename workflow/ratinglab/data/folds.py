"""A fold: which events are the past, which make each user's history, and which are held out."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.dataset import Dataset, map_arrays, save_arrays
from ratinglab.data.durations import DAY
from ratinglab.data.log import ORDER, History, Log
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.scale import Scale
from ratinglab.data.target import Target

FIT, VALIDATION, TEST, UNUSED, RECENT = range(5)  # RECENT: too late to train on, but before its user's list is made

Serve = Literal["batch", "live", "next"]
SERVED = {"batch": "in batch", "live": "live", "next": "step by step"}
_MOST_STEPS = 100  # of one user that are tested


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
    cases: int  # users with a history and a relevant item, or the steps that have both
    refresh: float | None = None  # in days: how often the counters and the set of items are renewed within it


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
    by_step: bool = False  # each test step is a case, with its user's earlier steps as its history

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
        return Fold(labels, self.index, by_step=self.by_step)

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
    events_after_until: int = 0

    def is_one_test(self) -> bool:
        return are_one_test(self.folds)

    def facts(self) -> dict[str, Any]:
        def of_fold(fold: Fold) -> dict[str, Any]:
            window = fold.window and asdict(fold.window)
            return {"index": fold.index, "searched_on": fold.searched_on, "window": window, "by_step": fold.by_step}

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

        def fold(index: int, searched_on: int, window: dict[str, Any] | None, by_step: bool = False) -> Fold:
            rankable, users = arrays.get(f"rankable {index}"), arrays.get(f"users {index}")
            moments = None if users is None else Moments(users, arrays[f"moments {index}"])
            period = Window(**window) if window else None
            return Fold(arrays[str(index)], index, searched_on, rankable, period, moments, by_step)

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

    Each user has one moment, which has the user's own code. A live window and a test by step have further ones.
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
    by_step: bool = False
    is_later: bool = False  # what is held out of each user comes after their history
    during: Log | None = None  # everyone's events in a window that is renewed

    @classmethod
    def of(
        cls, dataset: Dataset, fold: Fold, target: Target, scale: Scale | None = None, users: Bools | None = None
    ) -> "Holdout":
        """With `users`, only their events are held out."""
        events, window, train = dataset.events, fold.window, fold.train
        test = fold.test if users is None else fold.test & events.for_rows(users)
        past = history = dataset.history(train, scale, window.start if window else None)
        is_forecast = window is not None or comes_later(dataset, test, train)
        is_later = is_forecast or fold.by_step or follows_in_order(dataset, test, train)
        places: Any = -dataset.steps_back if fold.by_step else dataset.times
        if fold.by_step:
            known = fold.history | test
            (first_users, first_steps), *turns = _steps(dataset, known, test)
            own = np.full(events.n_users, np.nan)
            own[first_users] = first_steps
            earlier, test = known & (places < events.for_rows(own)), test & (places == events.for_rows(own))
        futures = [dataset.history(test, past.scale)]
        is_tested = futures[0].ratings.user_counts() > 0
        times = _own_moments(dataset, test, window, is_forecast and not fold.by_step)
        if not fold.by_step:
            known, earlier = fold.labels != UNUSED, fold.history & events.for_rows(is_tested)
            turns = list(fold.moments.turns(is_tested)) if fold.moments else []
        if window or fold.by_step:
            history = dataset.history(
                earlier, past.scale, window.start if window and window.serve == "batch" else times
            )
        further = []
        for theirs, moments in turns:
            before, after = _divided(dataset, known, theirs, places, moments, past.scale, fold.by_step)
            further.append(before)
            futures.append(after)
        held_out, rankable = Ratings.stacked([one.ratings for one in futures]), fold.rankable
        is_target, worth = np.concatenate([target.pairs(one) for one in futures]), None
        if target.filters_items():
            rankable = target.allowed(dataset.item_ids) & (True if rankable is None else rankable)
            is_target &= rankable[held_out.items]
        if target.gain:
            worth = np.concatenate([target.worth(one) for one in futures])
            is_target &= worth > 0
        return cls(
            past,
            history,
            held_out,
            is_target,
            target,
            rankable,
            window,
            is_forecast,
            tuple(further),
            np.concatenate([np.empty(0, dtype=np.int64), *(theirs for theirs, _ in turns)]),
            None if times is None else np.concatenate([times, *(np.asarray(one.now) for one in further)]),
            worth,
            fold.by_step,
            is_later,
            dataset.select((fold.labels != UNUSED) & ~train) if window and window.refresh else None,
        )

    @property
    def serve(self) -> Serve | None:
        return "next" if self.by_step else self.window.serve if self.window else None

    @cached_property
    def as_of(self) -> Floats:
        """For each moment, the time up to which its counters and its set of items go. −∞ if this is no forecast."""
        window, count = self.window, self.held_out.n_users
        if not self.is_forecast or self.times is None:
            return np.full(count, -np.inf)
        if not window or not window.refresh:
            return np.full(count, window.start if window else self.times.min())
        every = window.refresh * DAY
        return window.start + np.floor((self.times.clip(window.start, window.end) - window.start) / every) * every

    @cached_property
    def _met_from(self) -> Floats:
        """Of each item: after when the counters have it."""
        since = np.where(self.past.ratings.item_counts() > 0, -np.inf, np.inf)
        if self.during and self.during.times is not None and self.window and self.window.refresh:
            np.minimum.at(since, self.during.events.items, self.during.times)
        return since

    def can_be_listed(self, items: Ints, as_of: Floats) -> Bools:
        table = self.past.log.item_table if self.is_forecast else None
        since = (np.fmin(self._met_from, table.offered) if table else self._met_from)[items]
        return (since == -np.inf) | (since < as_of)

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
        return Ratings.stacked([history.ratings for history in self.histories])

    @cached_property
    def hidden(self) -> Ratings:
        """What of those its list may not hold."""
        return (
            self.met
            if self.target.exclude == "seen"
            else Ratings.stacked(list(map(self.target.hidden, self.histories)))
        )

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
        return np.concatenate([history.ratings.user_counts() > 0 for history in self.known_histories])

    def queries(self, weigh: Callable[[History], Ratings]) -> Ratings:
        """For each moment. A rule is never shown two of one user's, since it might read the one into the other."""
        return Ratings.stacked(list(map(weigh, self.known_histories)))

    @cached_property
    def known_histories(self) -> list[History]:
        """The histories as a recommender takes them: without the items that neither its counters nor its table have."""
        if self.history is self.past:
            return [self.past]
        table, found, first = self.past.log.item_table, [], 0
        since = np.where(table.in_table, -np.inf, self._met_from) if table else self._met_from
        for one in self.histories:
            events, as_of = one.log.events, self.as_of[first : (first := first + one.ratings.n_users)]
            is_known = (since == -np.inf)[events.items] | (since[events.items] < events.for_rows(as_of))
            found.append(one if is_known.all() else History.of(one.log.select(is_known), one.scale, one.now))
        return found

    def count_cases(self) -> int:
        return int(np.count_nonzero(self._has_something_to_find if self.by_step else self.cases()))

    @cached_property
    def _has_something_to_find(self) -> Bools:
        return self.has_history & (self.held_out.user_sums(self.is_target & self.may_be_listed) > 0)

    def cases(self) -> Bools:
        """Marks the users who have, at some moment, a history and a relevant item."""
        return np.bincount(self.owners, self._has_something_to_find) > 0

    def unseen(self) -> dict[str, int]:
        """How many target pairs there are, and how many of them no list could find, by cause. Causes may overlap."""
        rows = self.held_out
        causes: dict[str, Any] = {
            "targets": np.True_,
            "targets_on_new_items": ~self.can_be_listed(rows.items, rows.for_rows(self.as_of)),
            "targets_of_new_users": ~rows.for_rows(self.has_history),
            "targets_hidden": self.is_hidden,
        }
        return {name: int(np.count_nonzero((self.is_target & one)[self.own_rows])) for name, one in causes.items()}


def are_one_test(folds: list[Fold]) -> bool:
    return all(folds[0].tests_the_same(fold) for fold in folds[1:])


def comes_later(dataset: Dataset, later: Bools, earlier: Bools) -> bool:
    times = dataset.times
    return bool(times is not None and later.any() and earlier.any() and times[later].min() > times[earlier].max())


def follows_in_order(dataset: Dataset, later: Bools, earlier: Bools) -> bool:
    """Within nearly every user who has both."""
    if not dataset.is_ordered or not _may_follow(dataset, later, earlier):
        return False
    events, back = dataset.events, dataset.steps_back
    first_later = events.reduce_by_user(np.maximum, np.where(later, back, -1), empty=-1)
    last_earlier = events.reduce_by_user(np.minimum, np.where(earlier, back, len(back)), empty=len(back))
    both = (first_later >= 0) & (last_earlier < len(back))
    return bool(np.mean(first_later[both] <= last_earlier[both]) > 0.95 and (first_later < last_earlier)[both].any())


def _may_follow(dataset: Dataset, later: Bools, earlier: Bools) -> bool:
    """By a few users, which spares a split at random the sorting of all events."""
    events, places = dataset.events, dataset.columns[ORDER] if dataset.times is None else dataset.times
    users = np.flatnonzero((events.user_sums(later) > 0) & (events.user_sums(earlier) > 0))[:100]
    spans = [slice(*events.offsets[user : user + 2]) for user in users]
    return sum(places[one][later[one]].min() >= places[one][earlier[one]].max() for one in spans) > len(spans) / 2


def _steps(dataset: Dataset, known: Bools, test: Bools) -> list[tuple[Ints, Floats]]:
    """Turns of users and their steps, counted up to 0: the test steps that follow a `known` one."""
    events, back = dataset.events, dataset.steps_back
    first = events.reduce_by_user(np.maximum, np.where(known, back, -1), empty=-1)
    rows = np.flatnonzero(test & (back < events.for_rows(first)))
    users, steps = np.unique(np.stack([events.users()[rows], -back[rows]]), axis=1)
    turns = np.arange(len(users)) - users.searchsorted(users)
    return [(users[turns == turn], steps[turns == turn]) for turn in range(min(turns.max(initial=0) + 1, _MOST_STEPS))]


def _own_moments(dataset: Dataset, test: Bools, window: Window | None, is_forecast: bool) -> Floats | None:
    """For each user: where the test begins, or in a live window and where it is no forecast, their own part of it."""
    if dataset.times is None:
        return None
    if window and window.serve == "batch":
        return np.full(dataset.events.n_users, window.start)
    firsts = dataset.events.reduce_by_user(np.minimum, np.where(test, dataset.times, np.inf), empty=np.inf)
    return np.full_like(firsts, firsts.min()) if is_forecast and not window else firsts


def _divided(
    dataset: Dataset, keep: Bools, users: Ints, places: Any, moments: Floats, scale: Scale, by_step: bool
) -> tuple[History, History]:
    """The `users`' events before their moments, and from then on or `by_step` at them alone.

    `places` are the events' times or steps. A user's code is their place in `users`.
    """
    events, ids = dataset.events, dataset.given_ids
    rows, owners = events.rows_of(users)
    rows, owners = rows[keep[rows]], owners[keep[rows]]
    offsets = np.searchsorted(owners, np.arange(len(users) + 1))
    theirs = replace(
        dataset,
        events=Ratings(offsets, events.items[rows], events.values[rows], events.n_items),
        columns={name: column[rows] for name, column in dataset.columns.items()},
        user_ids=[dataset.user_ids[user] for user in users.tolist()],
        given_ids=ids and (ids[0].take(users), ids[1]),
    )
    is_before = places[rows] < moments[owners]
    is_wanted = places[rows] == moments[owners] if by_step else ~is_before
    now = _own_moments(theirs, is_wanted, None, False) if by_step else moments
    return History.of(theirs.select(is_before), scale, now), theirs.history(is_wanted, scale)

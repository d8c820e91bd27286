"""Lists beside the test rows: which listed items are relevant, and a few users' lists for the report."""

from functools import cached_property
from typing import Any, Literal

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.folds import Holdout
from ratinglab.data.ratings import Bools, Floats, Ints, ratio
from ratinglab.evaluation.ranking import NO_ITEM, Lists, rank_rated, rows_of
from ratinglab.evaluation.records import ExampleEvent, ExampleList

Relevant = Literal["liked", "own-mean", "graded", "visited", "unvisited"]
_MOST_EVENTS, _MOST_TARGETS = 8, 10


class Truth:
    """What was wanted at each moment that has a test row. Arrays line up with `moments`, which begin with `users`."""

    def __init__(self, holdout: Holdout, length: int) -> None:
        self.holdout, self.history, self.test, self.length = holdout, holdout.history, holdout.held_out, length
        self.moments = np.flatnonzero(self.test.user_counts())
        self.users = self.moments[self.moments < holdout.past.ratings.n_users]
        self.known = holdout.has_history[self.moments]
        self._gains: dict[Relevant, Floats] = {}
        self._wanted: dict[tuple[Relevant, bool], Floats] = {}
        self._ideals: dict[Relevant, Floats] = {}

    @cached_property
    def catalogue(self) -> int:
        """How many items can be in a list."""
        holdout = self.holdout
        items = np.arange(self.test.n_items) if holdout.rankable is None else np.flatnonzero(holdout.rankable)
        return int(np.count_nonzero(holdout.can_be_listed(items, holdout.as_of[self.moments].max())))

    def gains(self, relevant: Relevant, by_worth: bool = False) -> Floats:
        """What each test row counts in a list. `by_worth` weighs that by the target's gain, if it has one."""
        if by_worth and self.holdout.worth is not None:
            return self.gains(relevant) * self.holdout.worth
        if relevant not in self._gains:
            self._gains[relevant] = np.where(self.holdout.may_be_listed, self._relevance(relevant), 0.0)
        return self._gains[relevant]

    def _relevance(self, relevant: Relevant) -> Any:
        scale, is_target, met = self.history.scale, self.holdout.is_target, self.holdout.met
        may_count = is_target if scale.counts else True
        if relevant == "own-mean":
            return self.test.reach(met.user_means()) & may_count
        if relevant == "graded":
            return np.maximum(self.test.values - scale.low, 0) * may_count
        if relevant == "liked":
            return is_target
        return is_target & (self.test.is_among(met) == (relevant == "visited"))

    def wanted(self, relevant: Relevant, by_worth: bool = False) -> Floats:
        if (relevant, by_worth) not in self._wanted:
            self._wanted[relevant, by_worth] = self.by_moment(self.gains(relevant, by_worth))
        return self._wanted[relevant, by_worth]

    def ideal(self, relevant: Relevant) -> Floats:
        """moments × ranks: the gains of the test items, by their worth, in the best order."""
        if relevant not in self._ideals:
            if relevant == "graded" or self.holdout.worth is not None:
                gains, ties = self.gains(relevant, by_worth=True), np.arange(self.test.n_items)
                best = rank_rated(self.test, gains, self.moments, self.length, ties, 0.0)
                self._ideals[relevant] = Hits(self, best).at(gains)
            else:
                self._ideals[relevant] = (np.arange(self.length) < self.wanted(relevant)[:, None]).astype(np.float64)
        return self._ideals[relevant]

    def by_moment(self, by_row: Any) -> Floats:
        return self.test.user_sums(by_row)[self.moments]

    def by_case(self, by_moment: Floats) -> Floats:
        """For each of `users`, the mean over their moments. Where each step is a case, it is scaled by their number.

        So the mean over users is the mean over steps, and an interval still knows which steps are of one session.
        """
        means = self.by_user(by_moment)
        if not self.holdout.by_step or np.isnan(means).all():
            return means
        steps = np.bincount(np.searchsorted(self.users, self.holdout.owners[self.moments]), ~np.isnan(by_moment))
        return means * steps / steps[steps > 0].mean()

    def by_user(self, by_moment: Floats) -> Floats:
        """For each of `users`, the mean over their moments that have a value."""
        if len(self.moments) == len(self.users):
            return by_moment
        places, has_value = np.searchsorted(self.users, self.holdout.owners[self.moments]), ~np.isnan(by_moment)
        return ratio(np.bincount(places, np.where(has_value, by_moment, 0)), np.bincount(places, has_value))

    def count_cases(self, marked: Bools, among: Bools) -> int:
        return int(np.count_nonzero(marked & among)) if self.holdout.by_step else self.count_users(marked, among)

    def count_users(self, marked: Bools, among: Bools) -> int:
        """Of the users with a moment `among` those. Each counts by the share of these that is `marked`."""
        return round(float(np.nansum(self.by_user(np.where(among, marked, np.nan)))))


class Hits:
    """One list for each of `truth.moments`."""

    def __init__(self, truth: Truth, lists: Lists, as_published: bool = False) -> None:
        self.truth, self.lists, self.as_published = truth, lists, as_published
        self._rows = rows_of(lists, truth.moments, truth.test)
        self._gains: dict[tuple[Relevant, bool], Floats] = {}

    @cached_property
    def lengths(self) -> Ints:
        return (self.lists.items != NO_ITEM).sum(axis=1)

    def at(self, by_row: Any) -> Floats:
        """moments × ranks: the value of each listed item's test row, or 0 if it has none."""
        return np.append(by_row, 0.0)[self._rows]

    def gains(self, relevant: Relevant, top: int, by_worth: bool = False) -> Floats:
        if (key := (relevant, by_worth and self.truth.holdout.worth is not None)) not in self._gains:
            self._gains[key] = self.at(self.truth.gains(*key))
        return self._gains[key][:, :top]


def typical_users(truth: Truth, relevant: Relevant) -> Ints:
    """Places among `truth.users`: a quarter, half and three quarters of the way through, by length of history.

    So they are the same in every arm, and no list has a say in who is picked.
    """
    scored = np.flatnonzero((truth.known & (truth.wanted(relevant) > 0))[: len(truth.users)])
    ordered = scored[np.argsort(truth.history.ratings.user_counts()[truth.users[scored]], kind="stable")]
    return ordered[np.unique(np.arange(1, 4) * len(ordered) // 4)] if len(ordered) else ordered


def example_lists(truth: Truth, relevant: Relevant, lists: Ints, item_ids: list[str]) -> list[ExampleList]:
    """`lists` has a row for each of the `typical_users`. No user's id is kept, nor the date of an event."""
    examples, test = [], truth.test
    for user, listed in zip(truth.users[typical_users(truth, relevant)], lists, strict=True):
        rows = slice(test.offsets[user], test.offsets[user + 1])
        targets, listed = test.items[rows][truth.gains(relevant)[rows] > 0], listed[listed != NO_ITEM]
        examples.append(
            ExampleList(
                int(truth.history.ratings.user_counts()[user]),
                _latest_events(truth, user, item_ids),
                [item_ids[item] for item in listed],
                np.isin(listed, targets).tolist(),
                [item_ids[item] for item in targets[:_MOST_TARGETS]],
                len(targets),
            )
        )
    return examples


def _latest_events(truth: Truth, user: int, item_ids: list[str]) -> list[ExampleEvent]:
    history, log = truth.history, truth.history.log
    rows, times = np.arange(log.events.offsets[user], log.events.offsets[user + 1]), log.times
    rows = (rows if times is None else rows[np.argsort(-times[rows], kind="stable")])[:_MOST_EVENTS]
    now = history.now[user] if isinstance(history.now, np.ndarray) else history.now
    values, kinds = log.amounts() if history.scale.counts else log.events.values, log.kind_codes()
    return [
        ExampleEvent(
            item_ids[log.events.items[row]],
            log.kinds[kinds[row]] if log.kinds else "",
            float(values[row]),
            None if times is None or now is None else float(f"{(now - times[row]) / DAY:.2g}"),
        )
        for row in rows
    ]

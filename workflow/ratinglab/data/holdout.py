"""A fold's three parts, as a model and a metric see them: the past, the histories and the targets."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Fold, Window
from ratinglab.data.history import History
from ratinglab.data.ratings import Bools, Floats, Ratings
from ratinglab.data.scale import Scale
from ratinglab.data.target import Target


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

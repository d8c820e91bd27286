"""Splits that test on what came later."""

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Dependence
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.data.sampling import draw_within_users, generator, share_of
from ratinglab.data.splitters.base import TEST_SHARE, VALIDATION_SHARE, FoldRequest, Splitter

_LEAD = 5  # windows' worth of each user's history that `rolling` never tests, and that one search serves
_ROLLING_VALIDATION_SHARE = 0.25  # of what comes before a window


def _times(dataset: Dataset) -> Floats:
    assert dataset.times is not None
    return dataset.times


def _latest(dataset: Dataset, counts: Ints) -> Bools:
    """That many of each user's events, but a user's first always stays."""
    return dataset.events_after < dataset.events.for_rows(np.minimum(counts, dataset.events.user_counts() - 1))


def _latest_share(dataset: Dataset, share: float) -> Bools:
    return _latest(dataset, share_of(dataset.events.user_counts(), share))


class Latest(Splitter):
    name = "latest"
    meaning = "each user's latest fifth is held out"
    needs_times = True

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        return _latest_share(dataset, TEST_SHARE)

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools:
        return _latest_share(train, VALIDATION_SHARE)


class Rolling(Splitter):
    """Each window is 1 / (folds + 5) of a user's history, so five folds test its later half, and ten two thirds."""

    name = "rolling"
    meaning = "the later part of each user's history is tested window by window, training on all that came before"
    dependence = Dependence.PARTITION
    needs_times = True

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        return self._from_window(dataset, request.index, request.count) & ~self.unused_rows(dataset, request)

    def unused_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        return self._from_window(dataset, request.index + 1, request.count)

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools:
        return _latest_share(train, _ROLLING_VALIDATION_SHARE)

    def searched_on(self, request: FoldRequest) -> int:
        return request.index - request.index % _LEAD  # all of its training rows come before this window

    def _from_window(self, dataset: Dataset, index: int, count: int) -> Bools:
        """Each user's counts are rounded by a draw, or short histories would all leave the same windows empty."""
        counts = dataset.events.user_counts()
        rounding = generator(0, "windows").integers(count + _LEAD, size=len(counts))
        return _latest(dataset, (counts * (count - index) + rounding) // (count + _LEAD))


class LeaveOneOut(Splitter):
    name = "leave-one-out"
    meaning = "each user's last rating is held out, or a random one where there are no times"

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        return self._one_each(dataset, request.rng("test"))

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools:
        return self._one_each(train, request.rng("validation"))

    def _one_each(self, dataset: Dataset, rng: np.random.Generator) -> Bools:
        if dataset.times is not None:
            return (dataset.events_after == 0) & dataset.events.for_rows(dataset.events.user_counts() > 1)
        ratings = dataset.ratings()
        return dataset.for_events(draw_within_users(ratings, ratings.user_counts() > 1, rng))


class Time(Splitter):
    name = "time"
    meaning = "everything after one moment is held out"
    needs_times = True

    moment: float | None = None  # in seconds; by default before the latest fifth

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        return self._after(dataset, TEST_SHARE) if self.moment is None else _times(dataset) > self.moment

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools:
        return self._after(train, VALIDATION_SHARE)

    def _after(self, dataset: Dataset, share: float) -> Bools:
        return _times(dataset) > np.quantile(_times(dataset), 1 - share, method="lower")

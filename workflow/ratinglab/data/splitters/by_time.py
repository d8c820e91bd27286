"""Splits by the order of events. Only `time` is a forecast: the others train on other users' later events."""

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Dependence
from ratinglab.data.ratings import Bools, Ints
from ratinglab.data.sampling import draw_within_users, generator, share_of
from ratinglab.data.splitters.base import (
    TEST_SHARE,
    VALIDATION_SHARE,
    FoldRequest,
    Splitter,
    drawn,
    last_step,
    latest_of_all,
)
from ratinglab.data.target import Target

_LEAD = 5  # stretches' worth of each user's history that `rolling` never tests, and that one search serves
_ROLLING_VALIDATION_SHARE = 0.25  # of what comes before a stretch


def _latest(dataset: Dataset, counts: Ints) -> Bools:
    """That many of each user's events, but a user's first always stays."""
    return dataset.events_after < dataset.events.for_rows(np.minimum(counts, dataset.events.user_counts() - 1))


def _latest_share(dataset: Dataset, share: float) -> Bools:
    return _latest(dataset, share_of(dataset.events.user_counts(), share))


class Latest(Splitter):
    name = "latest"
    meaning = "each user's latest fifth is held out. Other users' later events are trained on, so it is no forecast"
    needs_times = takes_order = True

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        return _latest_share(dataset, TEST_SHARE)

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools:
        return _latest_share(train, VALIDATION_SHARE)


class Rolling(Splitter):
    """Each stretch is 1 / (folds + 5) of a user's history, so five folds test its later half, and ten two thirds."""

    name = "rolling"
    meaning = (
        "the later part of each user's history is tested stretch by stretch. Other users' later events are trained "
        "on, so it is no forecast"
    )
    dependence = Dependence.PARTITION
    needs_times = takes_order = True

    def test_and_unused_rows(self, dataset: Dataset, request: FoldRequest) -> tuple[Bools, Bools | None]:
        later = self._from_stretch(dataset, request.index + 1, request.count)
        return self._from_stretch(dataset, request.index, request.count) & ~later, later

    def usual_folds(self, rows: int, quick: bool) -> int:
        return 10 if rows < 200_000 and not quick else 5 if rows < 5_000_000 else 3

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools:
        return _latest_share(train, _ROLLING_VALIDATION_SHARE)

    def searched_on(self, request: FoldRequest) -> int:
        return request.index - request.index % _LEAD  # all of its training rows come before this stretch

    def _from_stretch(self, dataset: Dataset, index: int, count: int) -> Bools:
        """Each user's counts are rounded by a draw, or short histories would all leave the same stretches empty."""
        counts = dataset.events.user_counts()
        rounding = generator(0, "windows").integers(count + _LEAD, size=len(counts))
        return _latest(dataset, (counts * (count - index) + rounding) // (count + _LEAD))


class LeaveOneOut(Splitter):
    name = "leave-one-out"
    meaning = "each user's last rating or basket is held out, or without any order a random one. It is no forecast"

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        return self._one_each(dataset, request.target, request.rng("test"))

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools:
        return self._one_each(train, request.target, request.rng("validation"))

    def _one_each(self, dataset: Dataset, target: Target, rng: np.random.Generator) -> Bools:
        if dataset.times is not None:
            return (dataset.events_after == 0) & dataset.events.for_rows(dataset.events.user_counts() > 1)
        if dataset.is_ordered:
            return last_step(dataset)

        def draw(part: Dataset) -> Bools:
            ratings = part.ratings()
            return part.for_events(draw_within_users(ratings, ratings.user_counts() > 1, rng))

        return drawn(dataset, target, draw)


class Time(Splitter):
    name = "time"
    meaning = "everything after one moment is held out"
    needs_times = True
    is_forecast = True

    moment: float | None = None  # in seconds; by default before the latest fifth

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        assert dataset.times is not None
        return latest_of_all(dataset, TEST_SHARE) if self.moment is None else dataset.times > self.moment

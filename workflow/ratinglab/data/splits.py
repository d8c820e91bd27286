"""Cutting a dataset into fit, validation and test parts, before any transform."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Bools, Floats, Ratings
from ratinglab.data.sampling import draw_among, draw_within_users, generator, mahout_doubles, share_of
from ratinglab.errors import RatinglabError, unknown

Labels = NDArray[np.int8]
FIT, VALIDATION, TEST, UNUSED = range(4)
TEST_SHARE = 0.2
VALIDATION_SHARE = 0.125  # of train, which makes 70/10/20


@dataclass(frozen=True)
class Draw:
    """What a split may depend on, besides the data."""

    seed: int
    repeat: int
    moment: float | None = None  # where `time` cuts, in seconds; by default before the latest 20%
    purpose: str = "test"
    share: float = TEST_SHARE

    def rng(self) -> np.random.Generator:
        return generator(self.seed, self.purpose, self.repeat)


def _random(dataset: Dataset, draw: Draw) -> Bools:
    ratings = dataset.ratings()
    counts = share_of(ratings.user_counts(), draw.share)
    return dataset.for_events(draw_within_users(ratings, counts, draw.rng()))


def _users_items(dataset: Dataset, draw: Draw) -> Bools:
    events, rng = dataset.events, draw.rng()
    users, items = (
        draw_among(counts > 0, round(np.count_nonzero(counts) * draw.share), rng)
        for counts in (events.user_counts(), events.item_counts())
    )
    return events.for_rows(users) & items[events.items]


def _mahout(dataset: Dataset, draw: Draw) -> Bools:
    """The first repeat is the split of Mahout's evaluator. Later ones read on in the same stream."""
    ratings = dataset.ratings()
    starts = ratings.offsets[:-1][ratings.user_counts() > 0]
    draws = len(ratings) + len(starts)
    doubles = mahout_doubles(draws, skip=draws * draw.repeat)
    for_ratings = np.delete(doubles, starts + np.arange(len(starts)))  # Mahout spends one draw on each user
    return dataset.for_events(for_ratings >= 1 - draw.share)


def _latest(dataset: Dataset, draw: Draw) -> Bools:
    events = dataset.events
    ties = generator(0, "equal times").random(len(events))  # for each row, and the same in every repeat
    by_time = np.lexsort((ties, _times(dataset), events.users()))
    first_held = events.offsets[1:] - share_of(events.user_counts(), draw.share)
    held = np.empty(len(events), dtype=np.bool_)
    held[by_time] = np.arange(len(events)) >= events.for_rows(first_held)
    return held


def _time(dataset: Dataset, draw: Draw) -> Bools:
    times = _times(dataset)
    return times > (np.quantile(times, 1 - draw.share, method="lower") if draw.moment is None else draw.moment)


def _given(dataset: Dataset, draw: Draw) -> Bools:
    if dataset.held_out is None:
        raise RatinglabError("The split 'given' needs a test file. Name it as `test` in the catalogue entry.")
    return dataset.held_out


def _times(dataset: Dataset) -> Floats:
    if dataset.times is None:
        raise RatinglabError(f"A split by time is not possible: {dataset.why_no_times}")
    return dataset.times


Cut = Callable[[Dataset, Draw], Bools]

# For each split, how test rows are cut from the data, and how validation rows are cut from train.
SPLITS: dict[str, tuple[Cut, Cut]] = {
    "random": (_random, _random),
    "users-items": (_users_items, _random),
    "latest": (_latest, _latest),
    "time": (_time, _time),
    "given": (_given, _random),
    "mahout": (_mahout, _random),
}


def split(dataset: Dataset, name: str, draw: Draw) -> Labels:
    """The part that each event belongs to."""
    if name not in SPLITS:
        raise unknown("split", name, SPLITS)
    if dataset.held_out is not None and name != "given":
        labels = np.full(len(dataset.events), UNUSED, dtype=np.int8)
        labels[~dataset.held_out] = split(dataset.without_test_file(), name, draw)
        return labels
    cut_test, cut_validation = SPLITS[name]
    test = cut_test(dataset, draw)
    if test.all() or not test.any():
        part = "training" if test.all() else "test"
        raise RatinglabError(f"The split {name!r} leaves no {part} ratings, out of {len(test):,}.")
    inner = Draw(draw.seed, draw.repeat, purpose="validation", share=VALIDATION_SHARE)
    labels = np.full(len(test), TEST, dtype=np.int8)
    labels[~test] = cut_validation(dataset.select(~test), inner)  # False is FIT, True is VALIDATION
    return labels


def train_and_test(dataset: Dataset, labels: Labels) -> tuple[Ratings, Ratings]:
    return dataset.ratings(labels <= VALIDATION), dataset.ratings(labels == TEST)


def fit_and_validation(dataset: Dataset, labels: Labels) -> tuple[Ratings, Ratings]:
    return dataset.ratings(labels == FIT), dataset.ratings(labels == VALIDATION)

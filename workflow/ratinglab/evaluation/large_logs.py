"""How a study is kept affordable: arms race on the first validation rows, and a large log is searched on a sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ratinglab.components import Settings, Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import UNUSED, Fold, Holdout
from ratinglab.data.ratings import Floats
from ratinglab.data.sampling import draw_among
from ratinglab.data.scale import Scale
from ratinglab.data.target import Target
from ratinglab.models.base import Model

RACED_LOG = 50_000  # events. A smaller study takes too little time to be worth leaving anything out
LARGE_LOG = 500_000  # events. From here on, only the first window's search refits
ONE_MODEL_LOG = 30_000_000  # events. The sample is then too small a share to tell models apart, and each fit is long
SEARCHED_EVENTS = 600_000  # the most that a trial of that search is fitted on
SEARCHED_CASES = 2000


class Bar(NamedTuple):
    """An arm stays in the race if its gain over its rival, plus some standard errors, reaches a share of the score."""

    errors: float
    share: float


NOT_HOPELESS = Bar(1.96, -0.2)  # after a third of the search
NOT_CLEARLY_BEHIND = Bar(1.96, -0.05)  # the rival may be flattered by a longer search on the same cases
MAY_WIN = Bar(0.67, 0.01)  # one chance in four of a gain that is worth having


class Dropped(Undefined):
    """An arm is not worth testing."""

    def __init__(self, change: float, of_model: Settings) -> None:
        super().__init__("It was unlikely to win, by the first validation rows.")
        self.change, self.of_model = change, of_model


def is_large(fold: Fold) -> bool:
    return fold.window is not None and len(fold.labels) >= LARGE_LOG


def needs_sample(windows: Sequence[Fold]) -> bool:
    return any(np.count_nonzero(one.train) > SEARCHED_EVENTS for one in windows)


def is_searched_on_sample(model: Model, windows: Sequence[Fold]) -> bool:
    """A simple list is cheap, and would lose by a sample."""
    return not model.is_baseline and needs_sample(windows)


def sample_holdout(dataset: Dataset, fold: Fold, target: Target, scale: Scale, rng: np.random.Generator) -> Holdout:
    """A validation window with only some of its users, each with all their events."""
    events, share = dataset.events, SEARCHED_EVENTS / np.count_nonzero(fold.train)
    present = events.user_sums(fold.labels != UNUSED) > 0
    users = draw_among(present, max(round(share * np.count_nonzero(present)), 1), rng)
    fewer = replace(fold, labels=np.where(events.for_rows(users), fold.labels, np.int8(UNUSED)))
    cases = draw_among(Holdout.of(dataset, fewer, target, scale).cases(), SEARCHED_CASES, rng)
    return Holdout.of(dataset, fewer, target, scale, cases)


def change_if_behind(values: Floats, of_rival: Floats, lower_is_better: bool, bar: Bar) -> float | None:
    """As a share of the rival's score on the same cases, if it misses the bar."""
    if len(values) != len(of_rival):  # one of them could not be fitted
        return None
    paired = ~np.isnan(values - of_rival)
    if np.count_nonzero(paired) < 30 or not (score := abs(of_rival[paired].mean())):
        return None
    changes = (values - of_rival)[paired] / score
    gain, error = -changes.mean() if lower_is_better else changes.mean(), changes.std(ddof=1) / np.sqrt(len(changes))
    return float(changes.mean()) if gain + bar.errors * error < bar.share else None

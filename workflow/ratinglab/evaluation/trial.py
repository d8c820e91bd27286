"""One arm on one repeat of a split: tune, transform, fit and score."""

from dataclasses import dataclass
from time import process_time
from typing import Any

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings, at_least
from ratinglab.data.sampling import draw_among, generator
from ratinglab.data.scale import Scale
from ratinglab.data.splits import Labels, fit_and_validation, train_and_test
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm, with_threshold
from ratinglab.evaluation.protocols import Exam, Scores
from ratinglab.evaluation.tuning import on_edge, tune
from ratinglab.models.base import Context
from ratinglab.transforms import TRANSFORMS, Training


@dataclass(frozen=True)
class Scoring:
    top: list[int]
    candidates: str = "catalogue"  # or "rated": what the fair protocol ranks
    scored_users: int | None = None  # the size of a sample of users; None scores all


@dataclass(frozen=True)
class Trial:
    users: Ints  # those with a test row
    profile: dict[str, Floats]  # of those users, from their untransformed ratings
    scores: dict[str, Scores]
    chosen: dict[str, Any]
    threshold: float | None  # the training threshold, if the transform has one
    seconds: dict[str, float]  # CPU time


def run_trial(dataset: Dataset, labels: Labels, arm: Arm, scoring: Scoring, context: Context) -> Trial:
    train, test = train_and_test(dataset, labels)
    scale = dataset.declared.completed_by(train)
    if scoring.scored_users:
        sample = draw_among(dataset.events.user_counts() > 0, scoring.scored_users, generator(context.seed, "sample"))
        test = _of(sample, test)
        if not len(test):
            raise RatinglabError("No sampled user has a test rating. Raise `scored_users`.")

    clock = _Clock()
    chosen: dict[str, Any] = {}
    if arm.candidates:
        fit, validation = fit_and_validation(dataset, labels)
        chosen = tune(arm, fit, _of(sample, validation) if scoring.scored_users else validation, scale, context)
    clock.lap("tune")
    training = arm.training(train, scale, context)
    clock.lap("transform")
    fitted = arm.fit(training, context, chosen)
    clock.lap("fit")
    exam = Exam(train, test, scale, context, scoring.top, rated_only=scoring.candidates == "rated")
    scores = exam.score(fitted, training, arm.predicts_ratings)
    clock.lap("score")

    facts = _training_facts(train, training, scale)
    if chosen:
        facts["on_edge"] = int(on_edge(chosen, arm.candidates))
    for result in scores.values():
        result.overall |= facts
    low, high = train.user_ranges()
    profile = {
        "test_rows": test.user_counts(),
        "train_rows": train.user_counts(),
        "range_used": (high - low) / (scale.high - scale.low or 1),
    }
    by_test_user = {name: values[exam.users].astype(np.float64) for name, values in profile.items()}
    threshold = _threshold(arm, train, scale)
    return Trial(exam.users, by_test_user, scores, chosen, threshold, clock.seconds)


def _of(users: Bools, ratings: Ratings) -> Ratings:
    return ratings.select(ratings.for_rows(users))


def _threshold(arm: Arm, train: Ratings, scale: Scale) -> float | None:
    """A way up the scale is stated as the lowest rating that reaches it: 2 stars, not 1.625."""
    cutoff = with_threshold(scale, arm.threshold).like
    if cutoff is None or not TRANSFORMS[arm.transform].uses_threshold:
        return None
    reaching = train.values[at_least(train.values, cutoff)] if isinstance(arm.threshold, str) else ()
    return float(np.min(reaching)) if len(reaching) else cutoff


def _training_facts(train: Ratings, training: Training, scale: Scale) -> dict[str, float]:
    """The share of ratings that the transform keeps, and how many low ratings it treats as likes."""
    facts: dict[str, float] = {"kept": len(training.ratings) / len(train)}
    if not scale.counts:
        low = train.select(scale.is_low(train.values))
        liked = training.ratings if training.dislikes is None else training.ratings.select(training.likes())
        facts |= {"low_ratings": len(low), "low_ratings_liked": _shared_rows(low, liked)}
    return facts


def _shared_rows(few: Ratings, many: Ratings) -> int:
    pairs, among = few.pairs(), many.pairs()
    return int((np.searchsorted(among, pairs, side="right") - np.searchsorted(among, pairs)).sum())


class _Clock:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = process_time()

    def lap(self, stage: str) -> None:
        now = process_time()
        self.seconds[stage], self._last = now - self._last, now

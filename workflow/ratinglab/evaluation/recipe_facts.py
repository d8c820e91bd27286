"""What a trial records of its training rows: for a recipe, and for the report."""

from dataclasses import replace

import numpy as np

from ratinglab.data.history import History
from ratinglab.data.ratings import Ratings
from ratinglab.data.scale import Scale
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.fits import Weighed
from ratinglab.evaluation.records import TrainingFacts, Worth
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads, mean_like, model_input

_MOST_LEVELS = 11  # of a scale whose every rating is shown with its weight


def recipe_facts(arm: Arm, weighed: Weighed, trend_half_life: float | None) -> TrainingFacts:
    past, training, context, reads = weighed.holdout.past, weighed.training, weighed.context, arm.model.reads
    rule, ratings = arm.rule(), past.ratings
    return TrainingFacts(
        past.scale,
        arm.transform.pinned(past).settings,
        mean_like(training) if reads is Reads.WEIGHTS else None,
        rule.needs_history(),
        len(ratings) / int(np.count_nonzero(ratings.user_counts())),
        context.seed,
        context.model_seed(),
        weighed.digest,
        _worth(past, model_input(replace(training, fades=None, item_factors=None), reads)),
        f"{weighed.queried(rule).digest}{rule.blend() or ''}",
        trend_half_life,
    )


def _worth(history: History, weights: Ratings) -> list[Worth]:
    values, by_row = history.ratings.values, np.zeros(len(history.ratings))
    by_row[np.searchsorted(history.ratings.pairs(), weights.pairs())] = weights.values
    levels = np.unique(values)
    if len(levels) <= _MOST_LEVELS:
        groups = np.searchsorted(levels, values)
    else:
        spaced = np.sign(values) * np.log1p(np.abs(values)) if history.scale.counts else values
        groups = np.digitize(spaced, np.linspace(spaced.min(), spaced.max(), _MOST_LEVELS)[1:-1])
    rows, ratings, weighed = (np.bincount(groups, summed) for summed in (None, values, by_row))
    return [
        Worth(round(float(ratings[k] / rows[k]), 4), round(float(weighed[k] / rows[k]), 4), int(rows[k]))
        for k in np.flatnonzero(rows)
    ]


def rule_facts(train: Ratings, training: Training, scale: Scale) -> dict[str, float]:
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

"""An arm at its chosen settings on one fold: its lists, what each of its parts adds, and what a recipe needs of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ratinglab.components import Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Fold
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.data.scale import Scale
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.protocols import Evaluator, Fallback, Predictions
from ratinglab.evaluation.records import SOONER, TIMES_SOONER, UNRENEWED, WITHOUT, TrainingFacts, Worth
from ratinglab.evaluation.reranking import Learner, Reranking, at_other_refresh, trending_lists
from ratinglab.evaluation.search import Choice
from ratinglab.evaluation.similar_items import SimilarTest
from ratinglab.evaluation.trials import Candidate, TrainingSet, Trials
from ratinglab.models.base import Diverged, Fitted
from ratinglab.recommender.ranking import Ranking
from ratinglab.recommender.signals import SIGNALS, Signal
from ratinglab.threads import Memo, cached_property
from ratinglab.transforms.base import BLEND, Training
from ratinglab.transforms.weights import Reads, mean_like, model_input

_MOST_LEVELS = 11  # of a scale whose every rating is shown with its weight


@dataclass
class FinalFit:
    arm: Arm
    evaluator: Evaluator
    training_set: TrainingSet
    memo: Memo
    ranking: Ranking | None = None
    trend_half_life: float | None = None
    _fitted: Fitted | None = None
    _signals: Sequence[Signal] = ()

    def train(self) -> Fitted:
        """Once."""
        self._fitted = self._fitted or self.arm.model.train(self.training_set.training, self.evaluator.context)
        return self._fitted

    @cached_property
    def fallback(self) -> Fallback:
        """The papers' models fall back to the most rated items, and those that are served to the trending list."""
        rule, evaluator, half_life = self.arm.rule(), self.evaluator, self.trend_half_life
        if not (self.training_set.queries(rule).is_queried or rule.blend() or self.ranking):
            return None
        return self.memo.get(lambda: (evaluator, half_life), partial(trending_lists, evaluator, half_life))

    def lists(self) -> Predictions:
        if self.ranking is None:
            return self.training_set.queries(self.arm.rule()).reported(self.evaluator, self.arm.model, self.train())
        return self._reranking(Learner(self.arm, self.memo)).lists(self.ranking).made

    def teach(self, learner: Learner) -> tuple[Predictions, dict[str, Floats]]:
        """The lists, which also teach the next window's ranking. With each user's value without each signal."""
        reranking, metric = self._reranking(learner), self.arm.metric
        if self.ranking is None:
            learner.add(reranking)
            return self.lists(), {}
        found = reranking.lists(self.ranking, metric, learner.relearned)
        learner.add(reranking, found.examples)
        each = {name: replace(found.made, lists=lists) for name, lists in found.without.items()}
        return found.made, {WITHOUT + name: found.weighed * self._values(made) for name, made in each.items()}

    def at_other_refreshes(self) -> dict[str, Floats]:
        """Each user's value if the same recommender is never renewed within a window, and if it is more often."""
        evaluator, window, values = self.evaluator, self.evaluator.holdout.window, {}
        if not window or not window.refresh or not (self.ranking or self.arm.model.is_renewed):
            return {}
        for key, refresh in ((UNRENEWED, None), (SOONER, window.refresh / TIMES_SOONER)):
            other = self.memo.get(partial(tuple, (evaluator, key)), partial(at_other_refresh, evaluator, refresh))
            training_set = TrainingSet(
                self.arm.rule(), self.arm.model, other.holdout, other.context, self.training_set.training
            )
            there = replace(self, evaluator=other, training_set=training_set)
            values[key] = there._values(there.lists())
        return values

    def similar_items(self, dataset: Dataset, fold: Fold) -> dict[str, float]:
        if not (scorer := self.train().scorer):
            return {}
        test = self.memo.get(
            lambda: (self.evaluator, "similar"), partial(SimilarTest.of, dataset, fold, self.evaluator, self._signals)
        )
        return test.scores(scorer()) if test else {}

    def without_each_part(self, searched: Arm, choice: Choice, whole: Floats, may_refit: bool) -> dict[str, Floats]:
        """Each user's value by the model alone, and without each part of its rule. `searched` has no settings yet."""
        trials, after_fit = (
            Trials(searched, self.evaluator, Memo(keeps=False), self.fallback),
            searched.transform.after_fit,
        )
        trials.adopt(chosen := Candidate(choice.of_transform, choice.of_model), self.training_set, self.train())
        parts = [part for part in choice.parts if part.off and (may_refit or part.keys() <= after_fit)]
        names = [part.name for part in parts] + [BLEND] * bool(self.ranking)
        values = dict.fromkeys(names, trials.values(chosen) if self.ranking else whole)
        active, past = [part for part in parts if part.is_on(chosen.of_transform)], self.evaluator.holdout.past
        if past.is_huge():  # there is no room for two fits
            self._fitted = None
        for part in sorted(active, key=lambda part: not part.keys() <= after_fit):
            try:
                without = trials.moved_along(chosen, chosen.of_transform | part.off)
                trials.training_set(without)
                past.release()
                values[part.name] = trials.values(without)
            except (Diverged, Undefined):
                del values[part.name]
        return {WITHOUT + name: by_user for name, by_user in values.items()}

    def signals_in_words(self) -> dict[str, str]:
        names = self.ranking.signals if self.ranking else ()
        return {name: SIGNALS[name].meaning if name in SIGNALS else name for name in names}

    def _reranking(self, learner: Learner) -> Reranking:
        made = learner.on(self.evaluator, self.train(), self.training_set.queries(self.arm.rule()).rows, self.ranking)
        self._signals = made.signals
        return made

    def _values(self, made: Predictions) -> Floats:
        return self.evaluator.values_of(made, self.arm.metric, self.fallback)


def recipe_facts(arm: Arm, training_set: TrainingSet, trend_half_life: float | None) -> TrainingFacts:
    past, training, context, reads = (
        training_set.holdout.past,
        training_set.training,
        training_set.context,
        arm.model.reads,
    )
    rule, ratings = arm.rule(), past.ratings
    return TrainingFacts(
        past.scale,
        arm.transform.pinned(past).settings,
        mean_like(training) if reads is Reads.WEIGHTS else None,
        rule.needs_history(),
        len(ratings) / int(np.count_nonzero(ratings.user_counts())),
        context.seed,
        context.model_seed(),
        training_set.digest,
        _worth(past, model_input(replace(training, fades=None, item_factors=None), reads)),
        f"{training_set.queries(rule).digest}{rule.blend() or ''}",
        trend_half_life,
        arm.model.pinned(training),
    )


def _worth(history: History, weights: Ratings) -> list[Worth]:
    """What each rating came to weigh. A fine scale is cut into stretches."""
    levels = np.unique(np.concatenate([np.unique(some.values) for [some] in history.ratings.in_blocks()]))
    group_of = np.arange(len(levels))
    if len(levels) > _MOST_LEVELS:
        spaced = np.sign(levels) * np.log1p(np.abs(levels)) if history.scale.counts else levels
        group_of = np.digitize(spaced, np.linspace(spaced[0], spaced[-1], _MOST_LEVELS)[1:-1])
    rows, ratings, training_set = sums = np.zeros((3, _MOST_LEVELS))
    for some, theirs in history.ratings.in_blocks(weights):
        groups, by_row = group_of[np.searchsorted(levels, some.values)], np.zeros(len(some))
        by_row[np.searchsorted(some.pairs(), theirs.pairs())] = theirs.values
        sums += [np.bincount(groups, summed, _MOST_LEVELS) for summed in (None, some.values, by_row)]
    return [
        Worth(round(float(ratings[k] / rows[k]), 4), round(float(training_set[k] / rows[k]), 4), int(rows[k]))
        for k in np.flatnonzero(rows)
    ]


def rule_facts(train: Ratings, training: Training, scale: Scale) -> dict[str, float]:
    """The share of ratings that the transform keeps, and how many low ratings it treats as likes."""
    facts: dict[str, float] = {"kept": len(training.ratings) / len(train)}
    if not scale.counts:
        low = train.select(scale.is_low(train.values))
        liked = training.ratings if training.dislikes is None else training.ratings.select(training.likes())
        facts |= {
            "low_ratings": len(low),
            "low_ratings_liked": len(low) if liked is train else int(np.count_nonzero(low.is_among(liked))),
        }
    return facts


def profile_of(evaluator: Evaluator) -> dict[str, Floats]:
    histories, scale = evaluator.holdout.history.ratings, evaluator.scale
    low, high = histories.user_ranges()
    profile = {
        "test_rows": evaluator.test.user_counts(),
        "train_rows": histories.user_counts(),
        "range_used": (high - low) / (scale.high - scale.low or 1),
    }
    return {name: values[evaluator.truth.users].astype(np.float64) for name, values in profile.items()}

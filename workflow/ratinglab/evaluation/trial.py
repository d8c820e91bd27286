"""One arm on the folds of a split: search, transform, fit and score."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from time import thread_time

import numpy as np

from ratinglab.components import Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.fading import trending
from ratinglab.data.folds import Fold
from ratinglab.data.holdout import Holdout
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.data.sampling import draw_among, generator
from ratinglab.data.scale import DeclaredScale
from ratinglab.data.target import Target
from ratinglab.evaluation.ablation import without_each_part
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.attempts import Candidate, HoldoutTrials
from ratinglab.evaluation.chooser import Chooser
from ratinglab.evaluation.examples import example_lists
from ratinglab.evaluation.fits import Weighed, blending_of
from ratinglab.evaluation.large_logs import Dropped, change_if_behind, is_searched_on_sample, sample_holdout
from ratinglab.evaluation.memo import Memo
from ratinglab.evaluation.metrics.base import Metric, Rmse
from ratinglab.evaluation.protocols import Evaluator, Scores
from ratinglab.evaluation.recipe_facts import recipe_facts, rule_facts
from ratinglab.evaluation.records import WITHOUT, ExampleList, TrainingFacts
from ratinglab.evaluation.search import Choice
from ratinglab.models.base import Context, from_item_scores


@dataclass(frozen=True)
class Scoring:
    top: list[int]
    candidates: str = "catalogue"  # or "rated": what the fair protocol ranks
    scored_users: int | None = None  # the size of a sample of users; None scores all
    more: list[Metric] = field(default_factory=list)  # beside the usual metrics and the arm's own
    for_recipe: bool = False  # keep what a recipe needs


@dataclass(frozen=True)
class Trial:
    users: Ints  # those with a test row
    profile: dict[str, Floats]  # of those users, from their untransformed ratings
    scores: dict[str, Scores]
    choice: Choice = field(default_factory=Choice)
    threshold: float | None = None  # the training threshold, if the transform has one
    seconds: dict[str, float] = field(default_factory=dict)  # CPU time of the cell's own thread
    trained: TrainingFacts | None = None
    examples: list[ExampleList] = field(default_factory=list)  # only where it tests what the last fold does
    validation: Floats | None = None  # of a leading arm in the first window: its values on the validation cases


class Trials:
    """Runs arms on one dataset's folds. With a `memo` that keeps, arms share what they have in common."""

    def __init__(
        self,
        dataset: Dataset,
        folds: list[Fold],
        seed: int = 0,
        threads: int = 1,
        memo: Memo | None = None,
        target: Target | None = None,
        lead_in: Sequence[Fold] = (),
    ) -> None:
        self.dataset, self.folds, self.seed, self.threads, self.lead_in = dataset, folds, seed, threads, lead_in
        self.memo, self.target = memo or Memo(keeps=False), target or Target().on(dataset)

    def run(self, arm: Arm, scoring: Scoring, of_leader: Floats | None = None, leads: bool = False) -> list[Trial]:
        """An arm that `leads` keeps its `Trial.validation`. Given those, one that is clearly behind is `Dropped`."""
        trials: list[Trial] = []
        chooser = Chooser(arm, partial(self._evaluator, scoring), self.memo, [*self.lead_in, *self.folds])
        for fold, before in zip(self.folds, [None, *self.folds], strict=False):
            is_same_test = scoring.for_recipe and before is not None and fold.tests_the_same(before)
            if is_same_test and not _is_random(arm):
                trials.append(replace(trials[-1], seconds=dict.fromkeys(trials[-1].seconds, 0.0)))
                continue
            start = thread_time()
            choice = trials[-1].choice if is_same_test else chooser.choice(fold)
            is_compared = fold.window and not before and (leads or of_leader is not None)
            values = chooser.validation_values(fold, choice) if is_compared else None
            if (
                values is not None
                and of_leader is not None
                and (change := change_if_behind(values, of_leader, arm.metric.lower_is_better))
            ):
                raise Dropped(change, choice.of_model)
            trial = self._trial(arm, fold, scoring, choice, chooser, thread_time() - start)
            trials.append(replace(trial, validation=values if leads else None))
        return trials

    def _evaluator(self, scoring: Scoring, fold: Fold, for_search: bool) -> Evaluator:
        def make() -> Evaluator:
            dataset = self.dataset
            scale = dataset.declared.completed_by(dataset.ratings(fold.train))
            if for_search and fold.window:
                holdout = sample_holdout(dataset, fold, self.target, scale, generator(self.seed, "search", fold.index))
            else:
                sample = self._sample(scoring.scored_users) if scoring.scored_users else None
                holdout = Holdout.of(dataset, fold.for_search() if for_search else fold, self.target, scale, sample)
            if not len(holdout.held_out) or not len(holdout.past.ratings):
                raise Undefined(_nothing_to_score(for_search, scoring))
            context = Context(dataset.item_ids, self.seed, fold.index, self.threads)
            return Evaluator(holdout, context, scoring.top, scoring.candidates == "rated")

        key = (id(fold), self.seed, for_search, tuple(scoring.top), scoring.candidates, scoring.scored_users)
        return self.memo.get(lambda: key, make)

    def _sample(self, size: int) -> Bools:
        return draw_among(self.dataset.events.user_counts() > 0, size, generator(self.seed, "sample"))

    def _trial(
        self, arm: Arm, fold: Fold, scoring: Scoring, choice: Choice, chooser: Chooser, searching: float
    ) -> Trial:
        on_test = chooser.on_test(fold)
        on_test.make_room()
        evaluator = on_test.evaluator
        holdout, context = evaluator.holdout, evaluator.context
        past, scale = holdout.past, holdout.past.scale
        chosen, clock = arm.with_settings(choice.of_transform, choice.of_model), _Clock(searching)
        chosen.check(DeclaredScale((scale.low, scale.high), scale.like, scale.counts))
        rule, predicts_ratings = chosen.rule(), arm.predicts_ratings(scale.counts)
        weighed, half_life = Weighed(rule, chosen.model, holdout, context), chooser.trend_half_life(fold)
        trained = recipe_facts(chosen, weighed, half_life) if scoring.for_recipe else None
        clock.lap("transform")
        more = [metric for metric in (arm.metric, *scoring.more) if not isinstance(metric, Rmse)]
        queried, blending = weighed.queried(rule), blending_of(rule, holdout)
        fallback = from_item_scores(trending(past.log, half_life)) if queried.is_asked or blending else None
        fit = cache(partial(chosen.model.train, weighed.training, context))

        def fit_and_score() -> dict[str, Scores]:
            fitted = fit()
            clock.lap("fit")
            lists = queried.reported(fitted, blending)
            return evaluator.score(lists, weighed.training, predicts_ratings, more, fallback)

        if trained:
            inputs = (evaluator, trained.digest, trained.query_digest, half_life, str(chosen.model.spec()))
            scores = self.memo.get(lambda: (*inputs, predicts_ratings, *(one.key for one in more)), fit_and_score)
        else:
            scores = fit_and_score()
        examples, typical = [], scores["fair"].typical_lists
        if trained and typical is not None and more[0] is arm.metric and fold.tests_the_same(self.folds[-1]):
            examples = example_lists(evaluator.truth, arm.metric.relevant, typical, self.dataset.item_ids)
        facts = rule_facts(past.ratings, weighed.training, scale)
        if choice.attempts:
            facts["on_edge"] = int(bool(choice.on_edge))
        if scoring.for_recipe:
            facts["training_rows"] = len(past.ratings)
        scores = {name: Scores(one.overall | facts, dict(one.by_user), one.errors) for name, one in scores.items()}
        if trained and any(part.off for part in choice.parts):
            trials, whole = (
                HoldoutTrials(arm, evaluator, Memo(keeps=False), fallback),
                scores["fair"].by_user[arm.metric.key],
            )
            may_refit = fold is self.folds[-1] or not is_searched_on_sample(arm.model, self.lead_in)
            for part, values in without_each_part(trials, choice, weighed, fit, whole, may_refit).items():
                scores["fair"].add_mean(f"{arm.metric.key}{WITHOUT}{part}", values)
            if fold.window and not arm.model.is_random:  # so its fit is the one that the next search would make
                on_test.adopt(Candidate(choice.of_transform, choice.of_model), weighed, fit())
        clock.lap("score")
        users, cutoff = evaluator.truth.users, chosen.transform.cutoff(past)
        return Trial(users, _profile(evaluator), scores, choice, cutoff, clock.seconds, trained, examples)


def _is_random(arm: Arm) -> bool:
    """An arm that draws nothing needs no second run on the same rows."""
    return arm.model.is_random or arm.transform.is_control or arm.transform.users_source is not None


def _profile(evaluator: Evaluator) -> dict[str, Floats]:
    histories, scale = evaluator.holdout.history.ratings, evaluator.scale
    low, high = histories.user_ranges()
    profile = {
        "test_rows": evaluator.test.user_counts(),
        "train_rows": histories.user_counts(),
        "range_used": (high - low) / (scale.high - scale.low or 1),
    }
    return {name: values[evaluator.truth.users].astype(np.float64) for name, values in profile.items()}


def _nothing_to_score(for_search: bool, scoring: Scoring) -> str:
    if for_search:
        return "There are too few ratings to hold some out for choosing settings."
    return "No sampled user has a test rating. Raise `scored_users`."


class _Clock:
    def __init__(self, searching: float) -> None:
        self.seconds = {"tune": searching, "transform": 0.0, "fit": 0.0, "score": 0.0}
        self._last = thread_time()

    def lap(self, stage: str) -> None:
        now = thread_time()
        self.seconds[stage], self._last = now - self._last, now

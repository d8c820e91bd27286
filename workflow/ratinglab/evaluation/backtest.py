"""One arm on the folds of a split: search, transform, fit and score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from time import thread_time
from typing import cast

import numpy as np

from ratinglab.components import Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Fold, Holdout
from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.sampling import draw_among, generator
from ratinglab.data.scale import Scale
from ratinglab.data.target import Target
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.large_logs import (
    CLEARLY,
    HOPELESSLY,
    Dropped,
    change_if_behind,
    is_searched_on_sample,
    sample_holdout,
)
from ratinglab.evaluation.metrics import Metric, Rmse
from ratinglab.evaluation.protocols import Evaluator, Fallback, Predictions, Scores
from ratinglab.evaluation.records import SOONER, TIMES_SOONER, UNRENEWED, WITHOUT, ExampleList, TrainingFacts, Worth
from ratinglab.evaluation.reranking import Learner, at_other_refresh, trending_lists
from ratinglab.evaluation.search import Choice, Tuner, Validation, shortened
from ratinglab.evaluation.similar_items import SimilarTest
from ratinglab.evaluation.trials import Candidate, TrainingSet, Trials, declared_scale
from ratinglab.evaluation.truth import example_lists
from ratinglab.models.base import Context, Diverged, Fitted
from ratinglab.recommender.ranking import Ranking
from ratinglab.recommender.signals import SIGNALS
from ratinglab.threads import Memo
from ratinglab.transforms.base import BLEND, Training
from ratinglab.transforms.weights import Reads, mean_like, model_input

_MOST_LEVELS = 11  # of a scale whose every rating is shown with its weight


@dataclass(frozen=True)
class Scoring:
    """What is measured on each fold."""

    top: list[int]
    candidates: str = "catalogue"  # or "rated": what the fair protocol ranks
    scored_users: int | None = None  # the size of a sample of users; None scores all
    more: list[Metric] = field(default_factory=list)  # beside the usual metrics and the arm's own
    for_recipe: bool = False  # keep what a recipe needs


@dataclass(frozen=True)
class FoldResult:
    users: Ints  # those with a test row
    profile: dict[str, Floats]  # of those users, from their untransformed ratings
    scores: dict[str, Scores]
    choice: Choice = field(default_factory=Choice)
    threshold: float | None = None  # the training threshold, if the transform has one
    seconds: dict[str, float] = field(default_factory=dict)  # CPU time of the cell's own thread
    trained: TrainingFacts | None = None
    examples: list[ExampleList] = field(default_factory=list)  # only where it tests what the last fold does
    validation: Validation = field(default_factory=Validation)
    to_match: Floats | None = None  # of a leading arm in the first window: its values on the validation cases
    final: "FoldResult | None" = None  # of the last window: what the search chose after it, with no scores
    ranking: Ranking | None = None
    signals: dict[str, str] = field(default_factory=dict)  # what each of the ranking's means


@dataclass(frozen=True)
class EarlierSteps:
    """What a workflow's earlier rules have made of each fold. Whatever is None is made here."""

    training: Callable[[Evaluator], Training] | None = None
    predictions: Callable[[Evaluator], Predictions] | None = None


class Backtest:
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
        earlier: EarlierSteps | None = None,
    ) -> None:
        self.earlier = earlier or EarlierSteps()
        self.dataset, self.folds, self.seed, self.threads, self.lead_in = dataset, folds, seed, threads, lead_in
        self.memo, self.target = memo or Memo(keeps=False), target or Target().on(dataset)

    def run(self, arm: Arm, scoring: Scoring, of_leader: Floats | None = None, leads: bool = False) -> list[FoldResult]:
        """An arm that `leads` keeps its values `to_match`. Given those, one that is clearly behind is `Dropped`."""
        results: list[FoldResult] = []
        tuner = Tuner(arm, partial(self._evaluator, scoring), self.memo, [*self.lead_in, *self.folds])
        learner: Learner | None = None
        ranked = Validation()
        for fold, before in zip(self.folds, [None, *self.folds], strict=False):
            is_same_test = scoring.for_recipe and before is not None and fold.tests_the_same(before)
            if is_same_test and not _is_random(arm):
                results.append(replace(results[-1], seconds=dict.fromkeys(results[-1].seconds, 0.0)))
                continue
            start = thread_time()
            if of_leader is not None and not before and arm.search and not arm.search.start:
                self._first_heat(arm, scoring, of_leader, leads)
            choice = results[-1].choice if is_same_test else tuner.choice(fold)
            is_validated = scoring.for_recipe and not (fold.window and before)
            validation = tuner.validation(fold, choice) if is_validated else Validation()
            if before and not fold.window and (is_same_test or fold.searched_on == before.searched_on):
                ranking = results[-1].ranking
            elif before and fold.window:
                ranking = learner.ranking(generator(self.seed, "ranking", fold.index)) if learner else None
            else:
                learner, ranking, ranked = self._first_ranking(arm, fold, choice, tuner, is_validated)
            validation = ranked if ranking and is_validated else validation
            values = None if before else _raced(arm, tuner, fold, choice, validation, of_leader, leads, CLEARLY)
            result = self._test(arm, fold, scoring, choice, tuner, learner, ranking, thread_time() - start)
            results.append(replace(result, validation=validation, to_match=values if leads else None))
        if scoring.for_recipe and results and self.folds[-1].window:
            results[-1] = replace(results[-1], final=self._final(arm, tuner, learner, results[-1]))
        return results

    def _first_heat(self, arm: Arm, scoring: Scoring, of_leader: Floats, leads: bool) -> None:
        """A third of the search, whose trials the whole search then finds done."""
        if arm.model_space():
            short, fold = shortened(arm, {}), self.folds[0]
            tuner = Tuner(short, partial(self._evaluator, scoring), self.memo, [*self.lead_in, *self.folds])
            choice = tuner.choice(fold)
            _raced(short, tuner, fold, choice, tuner.validation(fold, choice), of_leader, leads, HOPELESSLY)

    def _first_ranking(
        self, arm: Arm, fold: Fold, choice: Choice, tuner: Tuner, is_validated: bool
    ) -> tuple[Learner | None, Ranking | None, Validation]:
        """From the fold's validation rows, and with its score on them. There is none where only the model can speak."""
        if not arm.search or not arm.transform.learns_ranking():
            return None, None, Validation()
        holdouts, learner = tuner.validation_trials(fold), Learner(arm, self.memo)
        is_later = fold.window or any(one.evaluator.holdout.is_later for one in holdouts)
        dataset, has_repeats = self.dataset, self.target.exclude != "seen"
        if not (is_later or has_repeats or dataset.kinds or dataset.item_table or arm.signals):
            return None, None, Validation()
        rerankings = []
        for trials in reversed(holdouts):
            fitted, queries = trials.fitted(Candidate(choice.of_transform, choice.of_model))
            rerankings.append((trials.evaluator, learner.on(trials.evaluator, fitted, queries.rows)))
            learner.add(rerankings[-1][1])
        if not (ranking := learner.ranking(generator(self.seed, "ranking", fold.index))) or not is_validated:
            return learner, ranking, Validation()
        values = [evaluator.values_of(one.lists(ranking).made, arm.metric) for evaluator, one in reversed(rerankings)]
        return learner, ranking, Validation.of(np.concatenate(values))

    def _final(self, arm: Arm, tuner: Tuner, learner: Learner | None, last: FoldResult) -> FoldResult:
        """One more step of the search, so that the recipe learns from the last window too."""
        assert last.trained
        start, (choice, half_life) = thread_time(), tuner.after(self.folds[-1])
        chosen, trained, cutoff = arm.with_settings(choice.of_transform, choice.of_model), last.trained, last.threshold
        if choice.of_transform != last.choice.of_transform:
            training_set = self._training_set(chosen, tuner.on_test(self.folds[-1]).evaluator)
            trained, cutoff = (
                _recipe_facts(chosen, training_set, half_life),
                chosen.transform.cutoff(training_set.holdout.past),
            )
        trained = replace(trained, trend_half_life=half_life, of_model=last.trained.of_model)
        ranking = learner.ranking(generator(self.seed, "ranking")) if learner else None
        seconds = {"tune": thread_time() - start}
        return FoldResult(last.users[:0], {}, {}, choice, cutoff, seconds, trained, ranking=ranking)

    def fit(
        self, arm: Arm, scoring: Scoring, fold: Fold, ranking: Ranking | None = None
    ) -> tuple[Evaluator, Training, Fitted, Predictions]:
        """An arm at its own settings on one fold, as far as its predictions."""
        evaluator = self._evaluator(scoring, fold, for_search=False)
        training_set = self._training_set(arm, evaluator)
        fitted = arm.model.train(training_set.training, evaluator.context)
        return evaluator, training_set.training, fitted, self._lists(arm, evaluator, training_set, fitted, ranking)

    def _lists(
        self, arm: Arm, evaluator: Evaluator, training_set: TrainingSet, fitted: Fitted, ranking: Ranking | None
    ) -> Predictions:
        queries = training_set.queries(arm.rule())
        if ranking is None:
            return queries.reported(evaluator, arm.model, fitted)
        return Learner(arm, self.memo).on(evaluator, fitted, queries.rows, ranking).lists(ranking).made

    def _training_set(self, arm: Arm, evaluator: Evaluator) -> TrainingSet:
        arm.check(declared_scale(evaluator))
        training = self.earlier.training(evaluator) if self.earlier.training else None
        return TrainingSet(arm.rule(), arm.model, evaluator.holdout, evaluator.context, training)

    def _evaluator(self, scoring: Scoring, fold: Fold, for_search: bool) -> Evaluator:
        def make() -> Evaluator:
            dataset = self.dataset
            scale = dataset.declared.completed_by(dataset.ratings(fold.train))
            if for_search and fold.window:
                holdout = sample_holdout(dataset, fold, self.target, scale, generator(self.seed, "search", fold.index))
            else:
                is_sampled = scoring.scored_users and not (for_search and fold.by_step)  # those are few already
                sample = self._sample(scoring.scored_users or 0, for_search) if is_sampled else None
                holdout = Holdout.of(dataset, fold.for_search() if for_search else fold, self.target, scale, sample)
            if not len(holdout.held_out) or not len(holdout.past.ratings):
                raise Undefined(_nothing_to_score(for_search, scoring))
            context = Context(dataset.item_ids, self.seed, fold.index, self.threads)
            return Evaluator(holdout, context, scoring.top, scoring.candidates == "rated")

        key = (id(fold), self.seed, for_search, tuple(scoring.top), scoring.candidates, scoring.scored_users)
        return self.memo.get(lambda: key, make)

    def _sample(self, size: int, for_search: bool) -> Bools:
        """A test file may hold few of the users, so then it is drawn from those."""
        events, held_out = self.dataset.events, self.dataset.held_out
        users = events.user_counts() if held_out is None or for_search else events.user_sums(held_out)
        return draw_among(users > 0, size, generator(self.seed, "sample"))

    def _test(
        self,
        arm: Arm,
        fold: Fold,
        scoring: Scoring,
        choice: Choice,
        tuner: Tuner,
        learner: Learner | None,
        ranking: Ranking | None,
        searching: float,
    ) -> FoldResult:
        """The chosen settings on the fold's test rows. `searching` is the CPU time that choosing them took."""
        on_test = tuner.on_test(fold)
        on_test.make_room()
        evaluator = on_test.evaluator
        holdout, context = evaluator.holdout, evaluator.context
        past, scale = holdout.past, holdout.past.scale
        chosen, clock = arm.with_settings(choice.of_transform, choice.of_model), _Clock(searching)
        rule, predicts_ratings = chosen.rule(), arm.predicts_ratings(scale.counts)
        training_set, half_life = self._training_set(chosen, evaluator), tuner.trend_half_life(fold)
        trained = _recipe_facts(chosen, training_set, half_life) if scoring.for_recipe else None
        clock.lap("transform")
        more = [metric for metric in (arm.metric, *scoring.more) if not isinstance(metric, Rmse)]
        queries, fallback = training_set.queries(rule), cast(Fallback, None)
        if queries.is_queried or rule.blend() or ranking:
            fallback = self.memo.get(lambda: (evaluator, half_life), partial(trending_lists, evaluator, half_life))
        fit = cache(partial(chosen.model.train, training_set.training, context))
        tests_similar = trained and arm.is_searched() and holdout.is_later and fold.tests_the_same(self.folds[-1])

        def fit_and_score() -> dict[str, Scores]:
            values: dict[str, Floats] = {}
            if self.earlier.predictions:
                made = self.earlier.predictions(evaluator)
            else:
                fitted = fit()
                clock.lap("fit")
                if learner and ranking:
                    made, values = _ranked(learner, ranking, evaluator, fitted, queries.rows, arm.metric, fallback)
                else:
                    made = queries.reported(evaluator, chosen.model, fitted)
                if learner and not ranking and fold.window:
                    learner.add(learner.on(evaluator, fitted, queries.rows))
                if trained and evaluator.is_renewed and (ranking or arm.model.is_renewed):
                    values |= self._at_other_refreshes(chosen, evaluator, training_set, fitted, ranking, half_life)
            scores = evaluator.score(made, training_set.training, predicts_ratings, more, fallback)
            for key, by_user in values.items():
                scores["fair"].add_mean(arm.metric.key + key, by_user)
            if tests_similar and (scorer := fit().scorer):
                test = self.memo.get(
                    lambda: (evaluator, "similar"), partial(SimilarTest.of, self.dataset, fold, evaluator)
                )
                scores["fair"].overall |= test.scores(scorer()) if test else {}
            return scores

        if trained and not learner:
            inputs = (
                evaluator,
                trained.digest,
                trained.query_digest,
                half_life,
                str(chosen.model.spec()),
                tests_similar,
            )
            scores = self.memo.get(lambda: (*inputs, predicts_ratings, *(one.key for one in more)), fit_and_score)
        else:
            scores = fit_and_score()
        examples, typical = [], scores["fair"].typical_lists
        if trained and typical is not None and more[0] is arm.metric and fold.tests_the_same(self.folds[-1]):
            examples = example_lists(evaluator.truth, arm.metric.relevant, typical, self.dataset.item_ids)
        facts = _rule_facts(past.ratings, training_set.training, scale)
        if choice.attempts:
            facts["on_edge"] = int(bool(choice.on_edge))
        if scoring.for_recipe:
            facts["training_rows"] = len(past.ratings)
        scores = {name: Scores(one.overall | facts, dict(one.by_user), one.errors) for name, one in scores.items()}
        if trained and (ranking or any(part.off for part in choice.parts)):
            trials = Trials(arm, evaluator, Memo(keeps=False), fallback)
            trials.adopt(candidate := Candidate(choice.of_transform, choice.of_model), training_set, fit())
            alone = trials.values(candidate) if ranking else scores["fair"].by_user[arm.metric.key]
            may_refit = fold is self.folds[-1] or not is_searched_on_sample(arm.model, self.lead_in)
            without = _without_each_part(trials, choice, alone, may_refit) | ({BLEND: alone} if ranking else {})
            for part, values in without.items():
                scores["fair"].add_mean(f"{arm.metric.key}{WITHOUT}{part}", values)
            if fold.window and not arm.model.is_random:  # so its fit is the one that the next search would make
                on_test.adopt(candidate, training_set, fit())
        clock.lap("score")
        users, cutoff = evaluator.truth.users, chosen.transform.cutoff(past)
        result = FoldResult(users, _profile(evaluator), scores, choice, cutoff, clock.seconds, trained, examples)
        if not ranking:
            return result
        meanings = {name: one.meaning for name, one in SIGNALS.items()} | {one.name: one.name for one in arm.signals}
        return replace(result, ranking=ranking, signals={name: meanings[name] for name in ranking.signals})

    def _at_other_refreshes(
        self,
        arm: Arm,
        evaluator: Evaluator,
        training_set: TrainingSet,
        fitted: Fitted,
        ranking: Ranking | None,
        half_life: float | None,
    ) -> dict[str, Floats]:
        """Each user's value if the same recommender is never renewed within a window, and if it is more often."""
        window, values = evaluator.holdout.window, {}
        assert window and window.refresh
        for key, refresh in ((UNRENEWED, None), (SOONER, window.refresh / TIMES_SOONER)):
            other = self.memo.get(partial(tuple, (evaluator, key)), partial(at_other_refresh, evaluator, refresh))
            fallback = self.memo.get(partial(tuple, (other, half_life)), partial(trending_lists, other, half_life))
            there = TrainingSet(arm.rule(), arm.model, other.holdout, other.context, training_set.training)
            values[key] = other.values_of(self._lists(arm, other, there, fitted, ranking), arm.metric, fallback)
        return values


def _raced(
    arm: Arm,
    tuner: Tuner,
    fold: Fold,
    choice: Choice,
    validation: Validation,
    of_leader: Floats | None,
    leads: bool,
    margin: float,
) -> Floats | None:
    """The values on the validation cases that the arm's followers must match, unless it is `Dropped` itself."""
    values = validation.values
    if values is not None and leads and arm.transform.is_plain:
        values = tuner.under_best_plain_rule(fold, choice).values
    if values is None or of_leader is None:
        return values
    if change := change_if_behind(values, of_leader, arm.metric.lower_is_better, margin):
        raise Dropped(change, choice.of_model)
    return values


def _ranked(
    learner: Learner,
    ranking: Ranking,
    evaluator: Evaluator,
    fitted: Fitted,
    queries: Ratings,
    metric: Metric,
    fallback: Fallback,
) -> tuple[Predictions, dict[str, Floats]]:
    """With each user's value without each signal. A window's lists teach the next window's ranking."""
    reranking = learner.on(evaluator, fitted, queries, ranking)
    found = reranking.lists(ranking, metric)
    learner.add(reranking, found.examples)
    return found.made, {
        WITHOUT + name: found.weighed * evaluator.values_of(replace(found.made, lists=lists), metric, fallback)
        for name, lists in found.without.items()
    }


def _without_each_part(trials: Trials, choice: Choice, whole: Floats, may_refit: bool) -> dict[str, Floats]:
    """Each user's value by the model alone, by part of the rule. A part that is off gets `whole`."""
    chosen, after_fit = Candidate(choice.of_transform, choice.of_model), trials.arm.transform.after_fit
    parts = [part for part in choice.parts if part.off and (may_refit or part.keys() <= after_fit)]
    values = dict.fromkeys((part.name for part in parts), whole)
    active = [part for part in parts if part.is_on(chosen.of_transform)]
    for part in sorted(active, key=lambda part: not part.keys() <= after_fit):
        try:
            values[part.name] = trials.values(trials.moved_along(chosen, chosen.of_transform | part.off))
        except (Diverged, Undefined):
            del values[part.name]
    return values


def _recipe_facts(arm: Arm, training_set: TrainingSet, trend_half_life: float | None) -> TrainingFacts:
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
    values, by_row = history.ratings.values, np.zeros(len(history.ratings))
    by_row[np.searchsorted(history.ratings.pairs(), weights.pairs())] = weights.values
    levels = np.unique(values)
    if len(levels) <= _MOST_LEVELS:
        groups = np.searchsorted(levels, values)
    else:
        spaced = np.sign(values) * np.log1p(np.abs(values)) if history.scale.counts else values
        groups = np.digitize(spaced, np.linspace(spaced.min(), spaced.max(), _MOST_LEVELS)[1:-1])
    rows, ratings, training_set = (np.bincount(groups, summed) for summed in (None, values, by_row))
    return [
        Worth(round(float(ratings[k] / rows[k]), 4), round(float(training_set[k] / rows[k]), 4), int(rows[k]))
        for k in np.flatnonzero(rows)
    ]


def _rule_facts(train: Ratings, training: Training, scale: Scale) -> dict[str, float]:
    """The share of ratings that the transform keeps, and how many low ratings it treats as likes."""
    facts: dict[str, float] = {"kept": len(training.ratings) / len(train)}
    if not scale.counts:
        low = train.select(scale.is_low(train.values))
        liked = training.ratings if training.dislikes is None else training.ratings.select(training.likes())
        facts |= {
            "low_ratings": len(low),
            "low_ratings_liked": len(low) if liked is train else _shared_rows(low, liked),
        }
    return facts


def _shared_rows(few: Ratings, many: Ratings) -> int:
    pairs, among = few.pairs(), many.pairs()
    return int((np.searchsorted(among, pairs, side="right") - np.searchsorted(among, pairs)).sum())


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

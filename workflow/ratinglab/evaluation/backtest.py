"""One arm on the folds of a split: search, transform, fit and score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from time import thread_time

import numpy as np

from ratinglab.components import Undefined
from ratinglab.data.dataset import Dataset, give_back
from ratinglab.data.folds import Fold, Holdout, are_one_test
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.data.sampling import draw_among, generator
from ratinglab.data.target import Target
from ratinglab.evaluation import large_logs
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.final_fit import FinalFit, profile_of, recipe_facts, rule_facts
from ratinglab.evaluation.large_logs import (
    MAY_WIN,
    NOT_CLEARLY_BEHIND,
    NOT_HOPELESS,
    Bar,
    Dropped,
    change_if_behind,
    is_searched_on_sample,
    sample_holdout,
)
from ratinglab.evaluation.metrics import Metric, Rmse
from ratinglab.evaluation.protocols import Evaluator, Predictions, Scores
from ratinglab.evaluation.records import ExampleList, TrainingFacts
from ratinglab.evaluation.reranking import Learner
from ratinglab.evaluation.search import Choice, Tuner, Validation, shortened
from ratinglab.evaluation.trials import Candidate, TrainingSet, declared_scale
from ratinglab.evaluation.truth import example_lists
from ratinglab.models.base import Context, Fitted
from ratinglab.recommender.ranking import Ranking
from ratinglab.threads import Memo, cached_property
from ratinglab.transforms.base import Training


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
    users: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))  # those with a test row
    profile: dict[str, Floats] = field(default_factory=dict)  # of those users, from their untransformed ratings
    scores: dict[str, Scores] = field(default_factory=dict)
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

    def run(self, arm: Arm, scoring: Scoring, of_rival: Floats | None = None, leads: bool = False) -> list[FoldResult]:
        """An arm that `leads` keeps its values `to_match`. Given its rival's, one that falls behind is `Dropped`."""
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
            if of_rival is not None and not before and arm.search and not arm.search.start:
                self._first_heat(arm, scoring, of_rival, leads)
            choice = results[-1].choice if is_same_test else tuner.choice(fold)
            is_validated = scoring.for_recipe and not (fold.window and before) and self._may_validate(arm, fold)
            validation = tuner.validation(fold, choice) if is_validated else Validation()
            if before and not fold.window and (is_same_test or fold.searched_on == before.searched_on):
                ranking = results[-1].ranking
            elif before and fold.window:
                rng = generator(self.seed, "ranking", fold.index)
                ranking = learner.for_next_window(fold.window, rng) if learner else None
            else:
                learner, ranking, ranked = self._first_ranking(arm, fold, choice, tuner, is_validated)
            validation = ranked if ranking and is_validated else validation
            bar = MAY_WIN if arm.transform.leads else NOT_CLEARLY_BEHIND  # only there are both sides flattered alike
            values = None if before else _raced(arm, tuner, fold, choice, validation, of_rival, leads, bar)
            seconds, to_match = {"tune": thread_time() - start}, values if leads else None
            chosen = FoldResult(
                choice=choice, seconds=seconds, validation=validation, to_match=to_match, ranking=ranking
            )
            results.append(self._test(arm, fold, scoring, tuner, learner, chosen))
        if scoring.for_recipe and results and self.folds[-1].window:
            results[-1] = replace(results[-1], final=self._final(arm, tuner, learner, results[-1]))
        return results

    def _may_validate(self, arm: Arm, fold: Fold) -> bool:
        """On a large log, an untuned model is not fitted twice in each fold. Its other folds say which arm leads."""
        is_cheap = arm.is_searched() or arm.model.is_baseline or len(fold.labels) < large_logs.LARGE_LOG
        return is_cheap or fold.window is not None or self._is_one_test

    @cached_property
    def _is_one_test(self) -> bool:
        return are_one_test(self.folds)

    def _first_heat(self, arm: Arm, scoring: Scoring, of_rival: Floats, leads: bool) -> None:
        """A third of the search, whose trials the whole search then finds done."""
        if arm.model_space():
            short, fold = shortened(arm, {}), self.folds[0]
            tuner = Tuner(short, partial(self._evaluator, scoring), self.memo, [*self.lead_in, *self.folds])
            choice = tuner.choice(fold)
            _raced(short, tuner, fold, choice, tuner.validation(fold, choice), of_rival, leads, NOT_HOPELESS)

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
                recipe_facts(chosen, training_set, half_life),
                chosen.transform.cutoff(training_set.holdout.past),
            )
        trained = replace(trained, trend_half_life=half_life, of_model=last.trained.of_model)
        ranking = learner.ranking(generator(self.seed, "ranking")) if learner else None
        seconds = {"tune": thread_time() - start}
        return FoldResult(choice=choice, threshold=cutoff, seconds=seconds, trained=trained, ranking=ranking)

    def fit(
        self, arm: Arm, scoring: Scoring, fold: Fold, ranking: Ranking | None = None
    ) -> tuple[Evaluator, Training, Fitted, Predictions]:
        """An arm at its own settings on one fold, as far as its predictions."""
        evaluator = self._evaluator(scoring, fold, for_search=False)
        fit = FinalFit(arm, evaluator, self._training_set(arm, evaluator), self.memo, ranking)
        return evaluator, fit.training_set.training, fit.train(), fit.lists()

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
            if len(fold.labels) >= large_logs.LARGE_LOG:
                give_back([*dataset.arrays().values(), *(one.labels for one in self.folds)])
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
        self, arm: Arm, fold: Fold, scoring: Scoring, tuner: Tuner, learner: Learner | None, chosen: FoldResult
    ) -> FoldResult:
        """What was `chosen` on validation rows, with its scores on the fold's test rows."""
        on_test, choice, clock = tuner.on_test(fold), chosen.choice, _Clock(chosen.seconds["tune"])
        on_test.make_room()
        evaluator, at_choice = on_test.evaluator, arm.with_settings(choice.of_transform, choice.of_model)
        past, training_set = evaluator.holdout.past, self._training_set(at_choice, evaluator)
        fit = FinalFit(at_choice, evaluator, training_set, self.memo, chosen.ranking, tuner.trend_half_life(fold))
        trained = recipe_facts(at_choice, training_set, fit.trend_half_life) if scoring.for_recipe else None
        clock.lap("transform")
        more = [metric for metric in (arm.metric, *scoring.more) if not isinstance(metric, Rmse)]
        predicts_ratings, is_last = arm.predicts_ratings(past.scale.counts), fold.tests_the_same(self.folds[-1])
        tests_similar = bool(trained and is_last and arm.is_searched() and evaluator.holdout.is_later)

        def fit_and_score() -> dict[str, Scores]:
            if self.earlier.predictions:
                made, values = self.earlier.predictions(evaluator), dict[str, Floats]()
            else:
                fit.train()
                clock.lap("fit")
                made, values = fit.teach(learner) if learner else (fit.lists(), {})
                values |= fit.at_other_refreshes() if trained and arm.is_searched() else {}
            scores = evaluator.score(made, training_set.training, predicts_ratings, more, fit.fallback)
            for key, by_user in values.items():
                scores["fair"].add_mean(arm.metric.key + key, by_user)
            scores["fair"].overall |= fit.similar_items(self.dataset, fold) if tests_similar else {}
            return scores

        if trained and not learner:
            inputs = (evaluator, trained.digest, trained.query_digest, fit.trend_half_life, str(at_choice.model.spec()))
            wanted = (predicts_ratings, arm.is_searched(), *(one.key for one in more))
            scores = self.memo.get(lambda: (*inputs, *wanted), fit_and_score)
        else:
            scores = fit_and_score()
        examples, typical = [], scores["fair"].typical_lists
        if trained and is_last and typical is not None and more[0] is arm.metric:
            examples = example_lists(evaluator.truth, arm.metric.relevant, typical, self.dataset.item_ids)
        facts = rule_facts(past.ratings, training_set.training, past.scale)
        if choice.attempts:
            facts["on_edge"] = int(bool(choice.on_edge))
        if scoring.for_recipe:
            facts["training_rows"] = len(past.ratings)
        scores = {name: Scores(one.overall | facts, dict(one.by_user), one.errors) for name, one in scores.items()}
        if trained and (chosen.ranking or any(part.off for part in choice.parts)):
            may_refit = fold is self.folds[-1] or not is_searched_on_sample(arm.model, self.lead_in)
            whole = scores["fair"].by_user[arm.metric.key]
            for key, values in fit.without_each_part(arm, choice, whole, may_refit).items():
                scores["fair"].add_mean(arm.metric.key + key, values)
            if fold.window and not arm.model.is_random and not large_logs.is_large(fold):  # the next search's first fit
                on_test.adopt(Candidate(choice.of_transform, choice.of_model), training_set, fit.train())
        past.release()
        clock.lap("score")
        return replace(
            chosen,
            users=evaluator.truth.users,
            profile=profile_of(evaluator),
            scores=scores,
            threshold=at_choice.transform.cutoff(past),
            seconds=clock.seconds,
            trained=trained,
            examples=examples,
            signals=fit.signals_in_words(),
        )


def _raced(
    arm: Arm,
    tuner: Tuner,
    fold: Fold,
    choice: Choice,
    validation: Validation,
    of_rival: Floats | None,
    leads: bool,
    bar: Bar,
) -> Floats | None:
    """The values on the validation cases that the arm's followers must match, unless it is `Dropped` itself."""
    values = validation.values
    if values is not None and leads and arm.transform.is_plain:
        values = tuner.under_best_plain_rule(fold, choice).values
    if values is None or of_rival is None:
        return values
    if change := change_if_behind(values, of_rival, arm.metric.lower_is_better, bar):
        raise Dropped(change, choice.of_model)
    return values


def _is_random(arm: Arm) -> bool:
    """An arm that draws nothing needs no second run on the same rows."""
    return arm.model.is_random or arm.transform.is_control or arm.transform.users_source is not None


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

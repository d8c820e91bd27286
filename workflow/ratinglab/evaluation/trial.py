"""One arm on the folds of a split: search, transform, fit and score."""

from dataclasses import dataclass, field, replace
from time import thread_time

import numpy as np

from ratinglab.components import Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Fold
from ratinglab.data.history import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.sampling import draw_among, generator
from ratinglab.data.scale import DeclaredScale, Scale
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.memo import Memo
from ratinglab.evaluation.metrics.base import Metric, Rmse
from ratinglab.evaluation.protocols import Evaluator, Scores
from ratinglab.evaluation.records import TrainingFacts, Worth
from ratinglab.evaluation.search import Choice, search
from ratinglab.models.base import Context
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads, input_digest, mean_like, model_input

_MOST_LEVELS = 11  # of a scale whose every rating is shown with its weight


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


class Trials:
    """Runs arms on one dataset's folds. With a `memo` that keeps, arms share what they have in common."""

    def __init__(
        self, dataset: Dataset, folds: list[Fold], seed: int = 0, threads: int = 1, memo: Memo | None = None
    ) -> None:
        self.dataset, self.folds, self.seed, self.threads = dataset, folds, seed, threads
        self.memo = memo or Memo(keeps=False)

    def run(self, arm: Arm, scoring: Scoring) -> list[Trial]:
        trials: list[Trial] = []
        choices: dict[int, Choice] = {}
        for place, fold in enumerate(self.folds):
            if place and self._repeats_itself(arm, fold, self.folds[place - 1], scoring):
                trials.append(replace(trials[-1], seconds=dict.fromkeys(trials[-1].seconds, 0.0)))
                continue
            start, source = thread_time(), next((one for one in self.folds if one.index == fold.searched_on), fold)
            if arm.is_searched() and source.index not in choices:
                choices[source.index] = search(arm, self._evaluator(source, scoring, for_search=True), self.memo)
            trials.append(self._trial(arm, fold, scoring, choices.get(source.index, Choice()), thread_time() - start))
        return trials

    def _repeats_itself(self, arm: Arm, fold: Fold, before: Fold, scoring: Scoring) -> bool:
        """An arm that draws nothing needs no second run on the same rows."""
        is_random = arm.model.is_random or arm.transform.is_control or arm.transform.users_source is not None
        return scoring.for_recipe and not is_random and np.array_equal(fold.labels, before.labels)

    def _evaluator(self, fold: Fold, scoring: Scoring, for_search: bool) -> Evaluator:
        def make() -> Evaluator:
            dataset, history = self.dataset, self.dataset.history(fold.train)
            held_out = dataset.ratings(fold.validation if for_search else fold.test)
            if for_search:
                history = dataset.history(fold.fit, history.scale)
            if scoring.scored_users:
                held_out = held_out.select(held_out.for_rows(self._sample(scoring.scored_users)))
            if not len(held_out) or not len(history.ratings):
                raise Undefined(_nothing_to_score(for_search, scoring))
            context = Context(dataset.item_ids, self.seed, fold.index, self.threads)
            rankable = None if for_search else fold.rankable
            return Evaluator(history, held_out, context, scoring.top, scoring.candidates == "rated", rankable)

        key = (id(fold), self.seed, for_search, tuple(scoring.top), scoring.candidates, scoring.scored_users)
        return self.memo.get(lambda: key, make)

    def _sample(self, size: int) -> Bools:
        return draw_among(self.dataset.events.user_counts() > 0, size, generator(self.seed, "sample"))

    def _trial(self, arm: Arm, fold: Fold, scoring: Scoring, choice: Choice, searching: float) -> Trial:
        evaluator = self._evaluator(fold, scoring, for_search=False)
        history, context, train = evaluator.truth.history, evaluator.context, evaluator.train
        chosen, clock = arm.with_settings(choice.of_transform, choice.of_model), _Clock(searching)
        chosen.check(DeclaredScale((history.scale.low, history.scale.high), history.scale.like, history.scale.counts))
        training = chosen.transform.training(history, context.rng("transform"))
        trained = _recipe_facts(chosen, history, training, context) if scoring.for_recipe else None
        clock.lap("transform")
        more = [metric for metric in (arm.metric, *scoring.more) if not isinstance(metric, Rmse)]
        predicts_ratings = arm.predicts_ratings(history.scale.counts)

        def fit_and_score() -> dict[str, Scores]:
            fitted = chosen.model.train(training, context)
            clock.lap("fit")
            return evaluator.score(fitted, training, predicts_ratings, more)

        if trained:
            key = (evaluator, trained.digest, str(chosen.model.spec()), predicts_ratings, *(one.key for one in more))
            scores = self.memo.get(lambda: key, fit_and_score)
        else:
            scores = fit_and_score()
        clock.lap("score")

        facts = _rule_facts(train, training, history.scale)
        if choice.attempts:
            facts["on_edge"] = int(bool(choice.on_edge))
        scores = {protocol: replace(result, overall=result.overall | facts) for protocol, result in scores.items()}
        low, high = train.user_ranges()
        profile = {
            "test_rows": evaluator.test.user_counts(),
            "train_rows": train.user_counts(),
            "range_used": (high - low) / (history.scale.high - history.scale.low or 1),
        }
        users = evaluator.truth.users
        by_test_user = {name: values[users].astype(np.float64) for name, values in profile.items()}
        return Trial(users, by_test_user, scores, choice, chosen.transform.cutoff(history), clock.seconds, trained)


def _nothing_to_score(for_search: bool, scoring: Scoring) -> str:
    if for_search:
        return "There are too few ratings to hold some out for choosing settings."
    return "No sampled user has a test rating. Raise `scored_users`."


def _recipe_facts(arm: Arm, history: History, training: Training, context: Context) -> TrainingFacts:
    reads, ratings = arm.model.reads, history.ratings
    return TrainingFacts(
        history.scale,
        arm.transform.pinned(history).settings,
        mean_like(training) if reads is Reads.WEIGHTS else None,
        arm.transform.needs_history(),
        len(ratings) / int(np.count_nonzero(ratings.user_counts())),
        context.seed,
        context.model_seed(),
        input_digest(training, reads),
        _worth(history, model_input(training, reads)),
    )


def _worth(history: History, weights: Ratings) -> list[Worth]:
    values, by_row = history.ratings.values, np.zeros(len(history.ratings))
    by_row[np.searchsorted(history.ratings.pairs(), weights.pairs())] = weights.values
    levels = np.unique(values)
    if len(levels) <= _MOST_LEVELS:
        groups = np.searchsorted(levels, values)
    else:
        spaced = np.log1p(values) if history.scale.counts else values
        groups = np.digitize(spaced, np.linspace(spaced.min(), spaced.max(), _MOST_LEVELS)[1:-1])
    rows, ratings, weighed = (np.bincount(groups, summed) for summed in (None, values, by_row))
    return [
        Worth(round(float(ratings[k] / rows[k]), 4), round(float(weighed[k] / rows[k]), 4), int(rows[k]))
        for k in np.flatnonzero(rows)
    ]


def _rule_facts(train: Ratings, training: Training, scale: Scale) -> dict[str, float]:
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
    def __init__(self, searching: float) -> None:
        self.seconds = {"tune": searching, "transform": 0.0, "fit": 0.0, "score": 0.0}
        self._last = thread_time()

    def lap(self, stage: str) -> None:
        now = thread_time()
        self.seconds[stage], self._last = now - self._last, now

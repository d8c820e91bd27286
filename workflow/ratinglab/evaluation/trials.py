"""Trying an arm's settings on one holdout, with as little work as each change needs.

A new rule needs a new `TrainingSet`, a new model a new fit, and a new query only new `Queries`.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from weakref import proxy

import numpy as np

from ratinglab.components import Settings, Undefined
from ratinglab.data.folds import Holdout
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.data.scale import DeclaredScale
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.protocols import Evaluator, Fallback, Predictions
from ratinglab.evaluation.ranking import scores_of
from ratinglab.evaluation.reranking import renewed_lists
from ratinglab.machine import has_room_for
from ratinglab.models.base import Context, Fitted, Model, Size
from ratinglab.models.scorers.base import SameForAll
from ratinglab.recommender.model_scores import FixedBlend, KnownUsers, blended
from ratinglab.recommender.queries import Weighing, is_queried, queries_are_training_rows
from ratinglab.threads import Memo, cached_property
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.weights import Reads, input_digest, model_input, rows_digest


@dataclass(frozen=True)
class Candidate:
    """Settings to try."""

    of_transform: Settings
    of_model: Settings


class TrainingSet:
    """A rule's training weights on one holdout."""

    def __init__(
        self, rule: Transform, model: Model, holdout: Holdout, context: Context, training: Training | None = None
    ) -> None:
        """`training` is the rule's training set, if it has been made already."""
        self.holdout, self.context, self._model = holdout, context, model
        self.training: Training = training or rule.training(holdout.past, context.rng("transform"))
        self._rule = rule
        self._queries: tuple[str, Queries] | None = None

    @cached_property
    def digest(self) -> str:
        return input_digest(self.training, self._model.reads)

    @cached_property
    def trainer(self) -> Callable[[Model], Fitted]:
        """For the search. It holds the work that the model's trials share."""
        return self._model.trainer(self.training, self.context)

    @cached_property
    def weighing(self) -> Weighing:
        return Weighing.of(self._rule, self._model.reads, self.holdout.past, self.training)

    def queries(self, rule: Transform) -> "Queries":
        """`rule` may differ from the first in the settings that touch no fit."""
        key = str(rule.settings)
        if self._queries is None or self._queries[0] != key:
            self._queries = key, Queries(self, rule, self._model.reads)
        return self._queries[1]


class Queries:
    """The queries that a rule makes of the holdout's histories."""

    def __init__(self, training_set: TrainingSet, rule: Transform, reads: Reads) -> None:
        # Weakly, since a circle of references would keep every trial's matrices in memory.
        self._training_set: TrainingSet = proxy(training_set)
        self._rule, self._reads = rule, reads
        serve = training_set.holdout.serve
        self.is_queried, self._as_trained = is_queried(rule, reads, serve), queries_are_training_rows(rule, serve)

    @cached_property
    def weighing(self) -> Weighing:
        training_set = self._training_set
        return replace(training_set.weighing, rule=self._rule.pinned(training_set.holdout.past))

    @cached_property
    def rows(self) -> Ratings:
        training_set = self._training_set
        if self._as_trained:
            return model_input(training_set.training, self._reads)
        rng = training_set.context.rng("query")
        return training_set.holdout.queries(lambda history: self.weighing.query(history, rng))

    @cached_property
    def digest(self) -> str:
        return "" if self._as_trained else rows_digest(self.rows)

    @cached_property
    def _blend(self) -> FixedBlend | None:
        blend, holdout = self._rule.blend(), self._training_set.holdout
        return FixedBlend.fit(blend, holdout.past, holdout.target) if blend else None

    def reported(self, evaluator: Evaluator, model: Model, fitted: Fitted) -> Predictions:
        """Through the very scorer that would be saved and served."""
        if (
            model.is_renewed
            and evaluator.is_renewed
            and fitted.scorer
            and isinstance(one := fitted.scorer(), SameForAll)
        ):
            return renewed_lists(evaluator, model.settings["half_life"], type(one), self.rows)
        if not (self.is_queried or self._blend):
            return evaluator.predict(fitted)
        return evaluator.rank(fitted, scores_of(fitted, is_served=True), self._blend, self.rows)

    def tried(self, evaluator: Evaluator, fitted: Fitted) -> Fitted:
        """The same scores but for rounding, by the model's fast kernels."""
        for_query = fitted.for_query if self.is_queried else None
        scores = for_query(self.rows) if for_query else evaluator.of_trained_users(fitted.scores)
        return replace(
            fitted, scores=blended(KnownUsers(scores), self._blend).scores(self.rows) if self._blend else scores
        )


def declared_scale(evaluator: Evaluator) -> DeclaredScale:
    scale = evaluator.scale
    return DeclaredScale((scale.low, scale.high), scale.like, scale.counts)


class Trials:
    """One arm's trials on one holdout. A trial that changes only the query costs no refit."""

    def __init__(
        self,
        arm: Arm,
        evaluator: Evaluator,
        memo: Memo,
        fallback: Fallback = None,
        beside: Iterable["Trials"] = (),
    ) -> None:
        """`beside` are the arm's trials on all of its holdouts, whose fits take memory too."""
        self.arm, self.evaluator, self._memo, self._fallback = arm, evaluator, memo, fallback
        self._beside, self._size = beside, Size.of(evaluator.train)
        self._values: dict[str, Floats] = {}
        self._squares: dict[str, float] = {}
        self._training_set: tuple[str, TrainingSet] | None = None
        self._fitted: tuple[str, Fitted] | None = None

    def values(self, candidate: Candidate) -> Floats:
        """The arm's metric for each user, NaN where they have none."""
        if (key := str(candidate)) not in self._values:
            self._values[key] = self._score(candidate)
        return self._values[key]

    def training_set(self, candidate: Candidate) -> TrainingSet:
        rule, model = self._rule_and_model(candidate)
        if self._training_set is None or self._training_set[0] != _fit_key(rule):
            self.release()  # frees the last solver before the next is made
            self._training_set = (
                _fit_key(rule),
                TrainingSet(rule, model, self.evaluator.holdout, self.evaluator.context),
            )
        return self._training_set[1]

    def fitted(self, candidate: Candidate) -> tuple[Fitted, Queries]:
        (rule, model), training_set = self._rule_and_model(candidate), self.training_set(candidate)
        if self._fitted is None or self._fitted[0] != str(model.settings):
            self._fitted = None
            self.make_room()
            self._fitted = str(model.settings), training_set.trainer(model)
        return self._fitted[1], training_set.queries(rule)

    def adopt(self, candidate: Candidate, training_set: TrainingSet, fitted: Fitted) -> None:
        """A fit that was made elsewhere serves the trials that need no other."""
        rule, model = self._rule_and_model(candidate)
        self._training_set, self._fitted = (_fit_key(rule), training_set), (str(model.settings), fitted)

    def moved_along(self, candidate: Candidate, rule: Settings) -> Candidate:
        """The candidate with another rule. Weights that are less even need more regularization, in proportion."""
        moved = Candidate(rule, candidate.of_model)
        if _fit_key(self._rule_and_model(moved)[0]) == _fit_key(self._rule_and_model(candidate)[0]):
            return moved
        space = {key: values for key, values in self.arm.model_space().items() if values.with_squares}
        try:
            ratio = 1 / self._mean_square(candidate) * self._mean_square(moved) if space else 1.0
        except Undefined:  # its trial will record why
            return moved
        if abs(math.log(ratio)) < 0.2:  # too little to change a score
            return moved
        own = candidate.of_model
        return Candidate(rule, own | {key: values.nearest(own[key] * ratio) for key, values in space.items()})

    def release(self) -> None:
        self._training_set = self._fitted = None

    def make_room(self) -> None:
        """For a fit here, and one in another thread. The other holdouts' fits are then made again when needed."""
        holding = [one for one in self._beside if one is not self and one._training_set]
        if holding and not has_room_for(2 * self.arm.model.memory(self._size)):
            for one in holding:
                one.release()

    def _mean_square(self, candidate: Candidate) -> float:
        rule, model = self._rule_and_model(candidate)
        if (key := _fit_key(rule)) not in self._squares:
            weights = model_input(self.training_set(candidate).training, model.reads).values
            self._squares[key] = float(np.mean(np.square(weights, dtype=np.float64)))
        return self._squares[key]

    def _rule_and_model(self, candidate: Candidate) -> tuple[Transform, Model]:
        arm = self.arm.with_settings(candidate.of_transform, candidate.of_model)
        return arm.rule(), arm.model

    def _score(self, candidate: Candidate) -> Floats:
        rule, model = self._rule_and_model(candidate)
        training_set, metric = self.training_set(candidate), self.arm.metric
        queries = training_set.queries(rule)

        def score() -> Floats:
            evaluator, (fitted, _) = self.evaluator, self.fitted(candidate)
            if model.is_renewed and evaluator.is_renewed:
                return evaluator.values_of(queries.reported(evaluator, model, fitted), metric, self._fallback)
            return evaluator.values(queries.tried(evaluator, fitted), training_set.training, metric, self._fallback)

        return self._memo.get(
            lambda: (
                self.evaluator,
                self._fallback,
                training_set.digest,
                queries.digest,
                rule.blend(),
                str(model.spec()),
                str(metric.spec()),
            ),
            score,
        )


def _fit_key(rule: Transform) -> str:
    return str({name: value for name, value in rule.settings.items() if name not in rule.after_fit})

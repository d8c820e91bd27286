"""An arm's fit on one holdout, with its query and its blend: all that is needed to make its lists."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from weakref import proxy

from ratinglab.data.folds import Holdout
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.evaluation.protocols import Evaluator, Predictions
from ratinglab.evaluation.ranking import model_signal
from ratinglab.machine import has_room_for
from ratinglab.models.base import Context, Fitted, Model
from ratinglab.models.scorers.reached import Scores, SparseScores
from ratinglab.recommender.queries import Weighing, is_queried, queries_are_training_rows
from ratinglab.recommender.ranking import Ranker
from ratinglab.recommender.signals import KnownUsers, Signal, blend_signals
from ratinglab.threads import cached_property
from ratinglab.transforms.base import Blend, Training, Transform
from ratinglab.transforms.weights import Reads, input_digest, model_input, rows_digest

_KEPT_SCORES = 150_000_000  # float32s, for trials that change only the blend
_BLEND_SETTINGS = {one.name for one in fields(Blend)}


class Weighed:
    """A rule's training weights on one holdout."""

    def __init__(
        self, rule: Transform, model: Model, holdout: Holdout, context: Context, training: Training | None = None
    ) -> None:
        """`training` is the rule's training set, if it has been made already."""
        self.holdout, self.context, self._model = holdout, context, model
        self.training: Training = training or rule.training(holdout.past, context.rng("transform"))
        self._rule = rule
        self._queried: tuple[str, Queried] | None = None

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

    def queried(self, rule: Transform) -> "Queried":
        """`rule` may differ from the first in the settings that touch no fit."""
        key = str(
            {name: value for name, value in rule.settings.items() if name not in _BLEND_SETTINGS & rule.after_fit}
        )
        if self._queried is None or self._queried[0] != key:
            self._queried = key, Queried(self, rule, self._model.reads)
        return self._queried[1]


class Queried:
    """The queries that a rule makes of the holdout's histories."""

    def __init__(self, weighed: Weighed, rule: Transform, reads: Reads) -> None:
        # Weakly, since a circle of references would keep every trial's matrices in memory.
        self._weighed: Weighed = proxy(weighed)
        self._rule, self._reads = rule, reads
        serve = weighed.holdout.window.serve if weighed.holdout.window else None
        self.is_asked, self._as_trained = is_queried(rule, reads, serve), queries_are_training_rows(rule, serve)
        self._kept: tuple[Fitted, dict[tuple[int, int], Floats]] | None = None

    @cached_property
    def weighing(self) -> Weighing:
        weighed = self._weighed
        return replace(weighed.weighing, rule=self._rule.pinned(weighed.holdout.past))

    @cached_property
    def rows(self) -> Ratings:
        weighed = self._weighed
        if self._as_trained:
            return model_input(weighed.training, self._reads)
        return self.weighing.query(weighed.holdout.known_history, weighed.context.rng("query"))

    @cached_property
    def digest(self) -> str:
        return "" if self._as_trained else rows_digest(self.rows)

    def reported(self, evaluator: Evaluator, fitted: Fitted, blend: list[Signal]) -> Predictions:
        """Through the very signals that would be saved and served."""
        if not (self.is_asked or blend):
            return evaluator.predict(fitted)
        return evaluator.rank(fitted, model_signal(fitted, is_served=True), blend, self.rows)

    def tried(self, evaluator: Evaluator, fitted: Fitted, blend: list[Signal]) -> Fitted:
        """The same scores but for rounding, by the model's fast kernels."""
        scores = fitted.for_query(self.rows) if self.is_asked and fitted.for_query else fitted.scores
        if not blend:
            return replace(fitted, scores=scores)
        if self._kept is None or self._kept[0] is not fitted:
            self._kept = fitted, {}
        ranker = Ranker(_KeptScores(scores, kept=self._kept[1]), blend, evaluator.candidates, evaluator.ties)
        return replace(fitted, scores=ranker.scores(self.rows))


@dataclass(frozen=True, eq=False)
class _KeptScores(KnownUsers):
    """A model's scaled scores, kept for the trials that change only the blend."""

    kept: dict[tuple[int, int], Floats] = field(default_factory=dict)

    def scaled_scores(self, queries: Ratings) -> Scores:
        scaled = super().scaled_scores(queries)

        def scores(users: Ints) -> Floats:
            key = int(users[0]), len(users)
            if (block := self.kept.get(key)) is None:
                block = scaled(users)
                if (len(self.kept) + 1) * block.size <= _KEPT_SCORES and has_room_for(block.nbytes):
                    self.kept[key] = block
            return block

        return scaled if isinstance(scaled, SparseScores) else scores  # those are of too many items to be kept


def blend_of(rule: Transform, holdout: Holdout) -> list[Signal]:
    return blend_signals(rule.blend(), holdout.past, holdout.target)

"""An arm's fit on one holdout, with its query and its blend: all that is needed to make its lists."""

from collections.abc import Callable
from dataclasses import fields, replace
from weakref import proxy

from ratinglab.data.folds import Holdout
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.machine import has_room_for
from ratinglab.models.base import Context, Fitted, Model
from ratinglab.models.scorers.reached import SparseScores
from ratinglab.recommender.blending import Blending, unit_scores
from ratinglab.recommender.ranker import Ranker
from ratinglab.recommender.weighing import Weighing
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
        window = weighed.holdout.window
        # Else a model scores its training users from their training rows, as the papers' models do.
        self.is_asked = reads is not Reads.RATINGS and (window is not None or rule.has_own_query())
        self._as_trained = not rule.has_own_query() and (window is None or window.serve == "batch")
        self._unit: tuple[Fitted, dict[tuple[int, int], Floats]] | None = None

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

    def reported(self, fitted: Fitted, blending: Blending | None) -> Fitted:
        """Through the very object that would be saved and served."""
        if fitted.scorer is None or not (self.is_asked or blending):
            return self.tried(fitted, blending)
        ranker, rows = Ranker(self.weighing, fitted.scorer(), blending), self.rows
        return Fitted(ranker.for_query(rows), users_at_once=fitted.users_at_once)

    def tried(self, fitted: Fitted, blending: Blending | None) -> Fitted:
        """The same scores but for rounding, by the model's fast kernels."""
        model = fitted.for_query(self.rows) if self.is_asked and fitted.for_query else fitted.scores
        if blending is None:
            return replace(fitted, scores=model)
        if isinstance(model, SparseScores):  # of too many items for their scores to be kept
            return replace(fitted, scores=blending.blended(model, self.rows))
        if self._unit is None or self._unit[0] is not fitted:
            self._unit = fitted, {}
        kept, rows = self._unit[1], self.rows

        def scores(users: Ints) -> Floats:
            key = int(users[0]), len(users)
            if (unit := kept.get(key)) is None:
                unit = unit_scores(model(users))
                if (len(kept) + 1) * unit.size <= _KEPT_SCORES and has_room_for(unit.nbytes):
                    kept[key] = unit
            return blending.added_to(unit, rows, users)

        return replace(fitted, scores=scores)


def blending_of(rule: Transform, holdout: Holdout) -> Blending | None:
    blend = rule.blend()
    return Blending.of(blend, holdout.past, holdout.target) if blend else None

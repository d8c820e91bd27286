"""An arm trained on all the events, in the way in which a study trains it on a fold's past."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from ratinglab.data.fading import trending
from ratinglab.data.folds import Serve
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError
from ratinglab.models.base import Context, Fitted, Model, Size, refuse_too_large
from ratinglab.recommender.blending import Blending
from ratinglab.recommender.weighing import Weighing
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.weights import Reads, model_input


@dataclass(frozen=True)
class FinalArm:
    rule: Transform
    model: Model
    history: History
    training: Training
    context: Context
    target: Target = field(default_factory=Target)
    serve: Serve | None = None  # how it was tested, if on windows
    trend_half_life: float | None = None

    @cached_property
    def fitted(self) -> Fitted:
        if not self.training.likes().any():
            raise RatinglabError("None of these ratings counts as a like, so there is nothing to train on.")
        refuse_too_large([self.model], Size.of(self.history.ratings))
        return self.model.train(self.training, self.context)

    @cached_property
    def weighing(self) -> Weighing:
        return Weighing.of(self.rule, self.model.reads, self.history, self.training)

    @cached_property
    def blending(self) -> Blending | None:
        blend = self.rule.blend()
        return Blending.of(blend, self.history, self.target) if blend else None

    def trending(self) -> Floats:
        return trending(self.history.log, self.trend_half_life)

    def is_asked(self) -> bool:
        """Else the model scores its users from their training rows."""
        return self.model.reads is not Reads.RATINGS and (self.serve is not None or self.rule.has_own_query())

    def query(self) -> Ratings:
        if self.rule.has_own_query() or self.serve == "live":
            return self.weighing.query(self.history, self.context.rng("query"))
        return model_input(self.training, self.model.reads)

    def lists(self) -> Fitted:
        """The scores of the users that it was trained on."""
        fitted, blending = self.fitted, self.blending
        if not (self.is_asked() or blending):
            return fitted
        query = self.query()
        scores = fitted.scorer().for_query(query) if fitted.scorer else fitted.scores
        return replace(fitted, scores=blending.blended(scores, query) if blending else scores)

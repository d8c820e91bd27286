"""A weight for each rating, chosen on validation rows together with the model's settings."""

import numpy as np
from pydantic import Field

from ratinglab.components import Range, Settings
from ratinglab.data.history import History
from ratinglab.data.ratings import Floats
from ratinglab.data.scale import DeclaredScale, Scale
from ratinglab.transforms.base import Transform, Treatment
from ratinglab.transforms.cutoffs import cutoffs_to_try

_LEAST_LIKE = 1e-3
_NEXT_TO_NOTHING = 0.05  # a weight under the step that is nearer 0 drops its rating

_CURVE = {
    "bottom": Range(-3, 1, bounded=True),
    "below": Range(-2, 1, bounded=True),
    "top": Range(0.5, 5, log=True, bounded=True),
    "personal": Range(0, 1, bounded=True),
}


class Learned(Transform):
    """Two straight lines with a step between them.

    From the step up, the weight is 1 at θ and `top` at the top of the scale. Under it, the weight runs from `bottom`
    at the bottom of the scale to `below` at θ. The step lies at `step`, moved `personal` of the way toward the user's
    mean. So the family holds `none`, `presence`, `threshold`, `binarize` and `wcc`, and the search starts from them.

    A count c weighs (1 + c) to the power `exponent`.
    """

    name = "learned"
    meaning = "weigh each rating by what it proved to be worth on validation rows"
    on_scale = False
    is_searched = True
    tuned_starts = 3

    bottom: float = 0
    below: float = 0
    top: float = Field(default=1, gt=0)
    step: float | None = None
    personal: float = Field(default=0, ge=0, le=1)
    exponent: float = 1

    def needs_history(self) -> bool:
        return self.personal > 0

    def why_not(self, declared: DeclaredScale, ranks_only: bool) -> str:
        return "" if ranks_only else "'learned' gives weights for ranking, which a rating model cannot read."

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        if history.scale.counts:
            weights = (1 + history.ratings.values) ** self.exponent
            return Treatment(values=weights, scale=Scale(0, float(weights.max()), None, counts=True))
        weights = self._weights(history)
        bounds = Scale(float(weights.min()), float(weights.max()), like=_LEAST_LIKE)
        return Treatment(weights != 0, weights, bounds, weights < 0, weights, overrules_scale=True)

    def _weights(self, history: History) -> Floats:
        ratings, scale, anchor = history.ratings, history.scale, _anchor(history.scale)
        values = ratings.values.clip(scale.low, scale.high)
        upper = 1 + (self.top - 1) * (values - anchor) / (scale.high - anchor or 1)
        lower = np.interp(values, [scale.low, anchor], [self.bottom, self.below])
        lower[np.abs(lower) < _NEXT_TO_NOTHING] = 0
        step = anchor if self.step is None else self.step
        steps = (1 - self.personal) * step + self.personal * ratings.user_means()
        above = ratings.reach(steps) & ~scale.is_dislike(ratings.values)
        return np.where(above, upper.clip(_LEAST_LIKE), lower)

    def search_space(self, scale: Scale) -> dict[str, Range]:
        return {"exponent": Range(-0.5, 1.5, bounded=True)} if scale.counts else _CURVE

    def starts(self, history: History) -> list[Settings]:
        scale = history.scale
        if scale.counts:
            return [{"exponent": exponent} for exponent in (0.25, 1.0, 0.0)]
        anchor = _anchor(scale)
        at_bottom, at_anchor, at_top = scale.strengths(np.array([scale.low, anchor, scale.high])).tolist()
        step = anchor if scale.like is None else scale.like
        threshold = {"bottom": 0.0, "below": 0.0, "top": at_top / at_anchor, "step": step, "personal": 0.0}
        none = threshold | {"bottom": at_bottom / at_anchor, "below": 1.0}
        if scale.is_dislike(np.array([scale.low]))[0]:
            none = threshold | {"bottom": -1.0, "below": -1.0, "step": scale.low}
        presence, binarize = (threshold | {"bottom": vote, "below": vote, "top": 1.0} for vote in (1.0, -1.0))
        wcc = threshold | {"personal": 1.0}
        others = [threshold | {"step": cutoff} for cutoff in cutoffs_to_try(history, most=5)[1:] if cutoff > scale.low]
        ramp = threshold | {"bottom": -0.5, "below": 1.0, "top": 1.5}
        return [none, threshold, wcc, binarize, presence, *others, ramp]


def _anchor(scale: Scale) -> float:
    """Where the weight is 1: at θ, if that lies inside the scale."""
    return scale.like if scale.like is not None and scale.low < scale.like < scale.high else scale.up(0.75)

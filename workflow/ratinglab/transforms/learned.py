"""What each event is worth, chosen on validation rows together with the model's settings."""

import numpy as np
from pydantic import Field, NonNegativeFloat

from ratinglab.components import Range, Settings
from ratinglab.data.durations import Days
from ratinglab.data.fading import fades, half_lives
from ratinglab.data.log import REVERSAL, History, Log
from ratinglab.data.ratings import Floats
from ratinglab.data.scale import DeclaredScale, Scale
from ratinglab.data.target import Target, kind_counts
from ratinglab.transforms.base import Blend, Dial, RulePart, Situation, Transform, Treatment, cutoffs_to_try

_MOST_KINDS, _FEWEST_EVENTS = 10, 20  # a rarer kind keeps the weight that it starts with
_POWER = (0.0, 0.25, 0.5, 0.75, 1.0)
_SUMMED = {"repeats": 0.5}  # at 0 only the sign of the evidence is left, so no kind or amount could show
_LEAST_LIKE = 1e-3
_NEXT_TO_NOTHING = 0.05  # a weight under the step that is nearer 0 drops its rating
_CURVE = {
    "bottom": Range(-3, 1, bounded=True),
    "below": Range(-2, 1, bounded=True),
    "top": Range(0.5, 5, log=True, bounded=True),
    "personal": Range(0, 1, bounded=True),
}


def _doublings(first: int, last: int) -> tuple[float, ...]:
    return tuple(2.0**power for power in range(first, last + 1))


_WORTH = (*(-one for one in reversed(_doublings(-4, 3))), 0.0, *_doublings(-5, 5))
_OF_BLEND = frozenset({"own", "trend", "conversion"})


class Learned(Transform):
    """A pair's value, faded with age, for a model whose candidates a learned ranking then reorders.

        evidence   e = Σ over the pair's events of weight(kind) × amount^`amounts`
        value      v = sign(e) |e|^`repeats`
        training   v × fade(`half_life`) × (the item's users)^−`popularity`
        query      v × fade(`query_half_life`) × (1 + the user's later events)^−`recency` × the same

    A pair's fade is the mean of its events', by the size of their weights.

    A rating's value lies on two straight lines with a step between them. From the step up, it is 1 at θ and `top` at
    the top of the scale. Under it, it runs from `bottom` at the bottom of the scale to `below` at θ. The step lies at
    `step`, moved `personal` of the way toward the user's mean. So the family holds `none`, `presence`, `threshold`,
    `binarize` and `wcc`, and the search starts from them.

    Where `repeats` is not set, a count c is worth (1 + c)^`exponent`.
    """

    name = "learned"
    meaning = "weigh each rating by what it proved to be worth on validation rows"
    meaning_for_counts = "weigh each event by what it proved to be worth on validation rows"
    advice = "weigh the {values}: {worth}"
    learns_weights = True
    on_scale = False
    is_searched = True
    leads = True
    tuned_starts = 3
    after_fit = _OF_BLEND | {"query_half_life", "recency", "trend_half_life"}

    bottom: float = 0
    below: float = 0
    top: float = Field(default=1, gt=0)
    step: float | None = None
    personal: float = Field(default=0, ge=0, le=1)
    exponent: float = 1

    kinds: dict[str, float] = Field(default_factory=dict)  # one that is not named weighs 1, and a reversal 0
    amounts: NonNegativeFloat = 0
    repeats: NonNegativeFloat | None = None
    half_life: Days | None = None
    popularity: float = 0
    query_half_life: Days | None = None
    recency: NonNegativeFloat = 0
    own: NonNegativeFloat = 0
    trend: NonNegativeFloat = 0
    trend_half_life: Days | None = None
    conversion: NonNegativeFloat = 0

    def needs_history(self) -> bool:
        return self.personal > 0 or self.repeats is not None or self.has_own_query()

    def has_own_query(self) -> bool:
        return bool(self.half_life or self.popularity or self.query_half_life or self.recency)

    def blend(self) -> Blend | None:
        if not (self.own or self.trend or self.conversion):
            return None
        return Blend(self.own, self.trend, self.trend_half_life if self.trend else None, self.conversion)

    def learns_ranking(self) -> bool:
        return _OF_BLEND.isdisjoint(self.fixed)

    def item_factors(self, history: History) -> Floats | None:
        return np.maximum(history.ratings.item_counts(), 1.0) ** -self.popularity if self.popularity else None

    def why_not(self, declared: DeclaredScale, ranks_only: bool) -> str:
        return "" if ranks_only else "'learned' gives weights for ranking, which a rating model cannot read."

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        return self._treated(history, self.half_life, is_query=False)

    def treat_query(self, history: History, rng: np.random.Generator) -> Treatment:
        return self._treated(history, self.query_half_life, is_query=True)

    def _treated(self, history: History, half_life: float | None, is_query: bool) -> Treatment:
        counts = history.scale.counts
        by_evidence = counts and bool(self.repeats is not None or self.kinds or self.amounts)
        if by_evidence:
            by_event = self._event_weights(history.log)
            evidence = history.log.by_pair(np.add, by_event)
            values = np.sign(evidence) * np.abs(evidence) ** (1 if self.repeats is None else self.repeats)
        else:
            by_event = np.ones(1)
            values = (1 + history.ratings.values.clip(0)) ** self.exponent if counts else self._weights(history)
        faded = None if half_life is None else _pair_fades(history, half_life, by_event, by_user=is_query)
        if is_query and self.recency:
            recent = (1.0 + history.later_events) ** -self.recency
            faded = recent if faded is None else recent * faded
        bounds = Scale(float(values.min(initial=0)), float(values.max(initial=1)), _LEAST_LIKE, counts)
        overrules = by_evidence or not counts
        return Treatment(values != 0, values, bounds, values < 0, values, overrules_scale=overrules, fades=faded)

    def _event_weights(self, log: Log) -> Floats:
        named = {kind.casefold(): weight for kind, weight in self.kinds.items()}
        by_kind = np.array([named.get(kind.casefold(), float(kind != REVERSAL)) for kind in log.kind_names()])
        weights = by_kind[log.kind_codes()]
        return weights * log.amounts() ** self.amounts if self.amounts else weights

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

    def parts(self, history: History, situation: Situation) -> list[RulePart]:
        if not _has_parts(history, situation):
            return []
        if history.scale.counts:
            of_value = _evidence_parts(history, situation.target)
        else:
            of_value = [_curve_part(self._curves(history)[0])]
        of_time = _time_parts(history) if situation.is_forecast else []
        return [*of_time, *of_value, _popularity_part()]

    def starts(self, history: History, situation: Situation) -> list[Settings]:
        if not history.scale.counts:
            return self._curves(history)
        if not _has_parts(history, situation) or "exponent" in self.fixed:
            return [{"exponent": exponent} for exponent in (0.25, 1.0, 0.0)]
        presence: Settings = {"kinds": {}, "amounts": 0.0, "repeats": 0.0}
        values = history.log.kind_values
        unit = values.get(_unit_kind(history, situation.target), 1.0)
        by_hand = {kind: value / unit for kind, value in values.items()} if unit > 0 else dict(values)
        none = {"kinds": by_hand, "amounts": float(np.ptp(history.log.amounts()) > 0), "repeats": 1.0}
        return [presence, none | {"repeats": 0.25}, none]

    def _curves(self, history: History) -> list[Settings]:
        """Those of the fixed rules, `none` first."""
        scale = history.scale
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


def _pair_fades(history: History, half_life: float, weights: Floats, by_user: bool) -> Floats:
    """The mean of each pair's events' fades, by the size of their `weights`. A later rating replaces an earlier one."""
    log, faded = history.log, fades(history.log, half_life, by_user)
    if not history.scale.counts:
        return log.by_pair(np.maximum, faded)
    sizes = np.broadcast_to(np.abs(weights), faded.shape)
    totals = log.by_pair(np.add, sizes)
    return log.by_pair(np.add, sizes * faded) / np.where(totals > 0, totals, 1)


def _anchor(scale: Scale) -> float:
    """Where the weight is 1: at θ, if that lies inside the scale."""
    return scale.like if scale.like is not None and scale.low < scale.like < scale.high else scale.up(0.75)


# What the search may turn.


def _has_parts(history: History, situation: Situation) -> bool:
    """Without time, kinds or repeats to find, all that there is to learn is a curve."""
    return situation.is_forecast or bool(history.kinds) or situation.target.exclude != "seen"


def _unit_kind(history: History, target: Target) -> str:
    """The kind that weighs 1: the commonest target."""
    kinds = [kind for kind in kind_counts(history.log) if kind != REVERSAL] or [REVERSAL]
    return next((kind for kind in kinds if kind in target.kinds), kinds[0])


def _evidence_parts(history: History, target: Target) -> list[RulePart]:
    log, unit = history.log, _unit_kind(history, target)
    counts = kind_counts(log)
    others = [kind for kind in counts if kind != unit and counts[kind] >= _FEWEST_EVENTS][:_MOST_KINDS]
    kinds = tuple(
        Dial(
            "kinds",
            _WORTH,
            (-0.5, 1.0) if kind == REVERSAL else (0.25, 4.0, -0.5),
            float(kind != REVERSAL),
            kind,
            _SUMMED,
        )
        for kind in others
    )
    amounts = log.amounts()
    has_amounts, has_repeats = bool((amounts != amounts[0]).any()), len(log.events) > len(history.ratings)
    parts = [RulePart("kinds", kinds, {"kinds": {}})] if kinds else []
    if has_amounts:
        parts.append(RulePart("amounts", (Dial("amounts", _POWER, (0.5,), needs=_SUMMED),), {"amounts": 0.0}))
    if parts or has_repeats:
        parts.insert(0, RulePart("repeats", (Dial("repeats", _POWER, (0.5, 1.0)),), {"repeats": 0.0}))
    return parts


def _curve_part(as_rated: Settings) -> RulePart:
    """`as_rated` is the curve that weighs each rating by its value."""
    low = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0)
    ladders = {"top": (0.7, 1.0, 1.4, 2.0, 3.0, 4.5), "bottom": low, "below": low}
    return RulePart("ratings", tuple(Dial(key, ladder, rest=None) for key, ladder in ladders.items()), as_rated)


def _time_parts(history: History) -> list[RulePart]:
    if not (ladder := half_lives(history.log)):
        return []
    finer = half_lives(history.log, count=18)  # a visit's events may lie minutes apart
    of_query = (
        Dial("query_half_life", finer, (finer[-3], finer[-6], finer[-10]), rest=None),
        Dial("recency", (0.0, 0.15, 0.3, 0.5, 0.75, 1.0, 1.5), (0.3, 0.75)),
    )
    return [
        RulePart("recency", of_query, {"query_half_life": None, "recency": 0.0}),
        RulePart("age", (Dial("half_life", ladder, (ladder[-3], ladder[-6]), rest=None),), {"half_life": None}),
    ]


def _popularity_part() -> RulePart:
    ladder = (-0.3, -0.15, 0.0, 0.15, 0.3, 0.5)
    return RulePart("popularity", (Dial("popularity", ladder, (0.15, -0.15)),), {"popularity": 0.0})

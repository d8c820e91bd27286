"""The parts of `learned` that can matter on some events, and the values that each may take."""

from ratinglab.components import Settings
from ratinglab.data.fading import half_lives
from ratinglab.data.history import History
from ratinglab.data.log import REVERSAL
from ratinglab.data.target import Target, kind_counts
from ratinglab.transforms.parts import Dial, RulePart, Situation

BLEND, BLEND_PARTS = "blend", ("own items", "trend", "conversion")
_MOST_KINDS, _FEWEST_EVENTS = 10, 20  # a rarer kind keeps the weight that it starts with


def _doublings(first: int, last: int) -> tuple[float, ...]:
    return tuple(2.0**power for power in range(first, last + 1))


_WORTH = (*(-one for one in reversed(_doublings(-4, 3))), 0.0, *_doublings(-5, 5))
_SHARE = _doublings(-5, 6)
_POWER = (0.0, 0.25, 0.5, 0.75, 1.0)
_SUMMED = {"repeats": 0.5}  # at 0 only the sign of the evidence is left, so no kind or amount could show


def has_parts(history: History, situation: Situation) -> bool:
    """Without time, kinds or repeats to find, all that there is to learn is a curve."""
    return situation.is_forecast or bool(history.kinds) or situation.target.exclude != "seen"


def unit_kind(history: History, target: Target) -> str:
    """The kind that weighs 1: the commonest target."""
    kinds = [kind for kind in kind_counts(history.log) if kind != REVERSAL] or [REVERSAL]
    return next((kind for kind in kinds if kind in target.kinds), kinds[0])


def evidence_parts(history: History, target: Target) -> list[RulePart]:
    log, unit = history.log, unit_kind(history, target)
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


def curve_part(as_rated: Settings) -> RulePart:
    """`as_rated` is the curve that weighs each rating by its value."""
    low = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0)
    ladders = {"top": (0.7, 1.0, 1.4, 2.0, 3.0, 4.5), "bottom": low, "below": low}
    return RulePart("ratings", tuple(Dial(key, ladder, rest=None) for key, ladder in ladders.items()), as_rated)


def time_parts(history: History) -> list[RulePart]:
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


def blend_parts(history: History, situation: Situation) -> list[RulePart]:
    """Their highest probes are the simple lists themselves, with the model left to break ties."""
    target, parts = situation.target, []
    if target.exclude != "seen":
        parts.append(RulePart("own items", (Dial("own", _SHARE, (0.25, 2.0, 32.0)),), {"own": 0.0}))
    trend = [Dial("trend", _SHARE, (0.25, 2.0, 32.0), needs={"trend_half_life": situation.trend_half_life})]
    if situation.is_forecast:
        trend.append(Dial("trend_half_life", half_lives(history.log), rest=None))
    parts.append(RulePart("trend", tuple(trend), {"trend": 0.0}))
    if target.kinds and set(history.kinds) - {REVERSAL, *target.kinds}:
        parts.append(RulePart("conversion", (Dial("conversion", _SHARE, (0.125, 1.0)),), {"conversion": 0.0}))
    return parts


def popularity_part() -> RulePart:
    ladder = (-0.3, -0.15, 0.0, 0.15, 0.3, 0.5)
    return RulePart("popularity", (Dial("popularity", ladder, (0.15, -0.15)),), {"popularity": 0.0})

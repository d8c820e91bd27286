"""Transforms that keep every rating, and look at nothing but its value."""

import numpy as np

from ratinglab.components import Undefined
from ratinglab.data.log import History
from ratinglab.data.scale import DeclaredScale, Scale
from ratinglab.transforms.base import Transform, Treatment


class Unchanged(Transform):
    name = "none"
    meaning = "keep every rating, and weigh it by its value"
    meaning_for_counts = "weigh each of a user's items by the sum of its events and their amounts"
    changes_nothing = True
    is_plain = True

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        return Treatment()


class Presence(Transform):
    """1 for every rating, a thumbs-down too."""

    name = "presence"
    meaning = "count every rating as an equal like, whatever its value"
    meaning_for_counts = "count each user's items alike"
    on_scale = False
    is_plain = True

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        return Treatment.votes(np.ones(len(history.ratings), dtype=np.bool_), overrules_scale=True)

    def why_not(self, declared: DeclaredScale, ranks_only: bool) -> str:
        return "" if ranks_only else "'presence' makes every rating 1, which leaves a rating model nothing to learn."


class Log(Transform):
    """log(1 + r), for counts."""

    name = "log"
    meaning = "take the logarithm of each count"
    on_scale = False
    is_plain = True

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        scale, values = history.scale, history.ratings.values
        if history.kinds:  # a kind may have a negative weight
            values = np.sign(values) * np.log1p(np.abs(values))
            return Treatment(values=values, scale=Scale(0, 1, None, counts=True))
        if (lowest := min(scale.low, values.min(initial=np.inf))) < 0:
            raise Undefined(f"The transform 'log' is undefined for negative values, such as {lowest:g}.")
        like = None if scale.like is None else float(np.log1p(scale.like))
        logged = Scale(float(np.log1p(scale.low)), float(np.log1p(scale.high)), like, scale.counts)
        return Treatment(values=np.log1p(values), scale=logged)

    def suits(self, declared: DeclaredScale, ranks_only: bool) -> bool:
        return declared.counts

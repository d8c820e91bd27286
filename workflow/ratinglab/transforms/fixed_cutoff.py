"""Transforms with one cut-off for all users."""

from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from ratinglab.components import Settings, Undefined
from ratinglab.data.log import History
from ratinglab.data.ratings import at_least
from ratinglab.data.scale import DeclaredScale
from ratinglab.transforms.base import Situation, Transform, Treatment, cutoffs_to_try

_NO_THRESHOLD = "Counts have no like threshold of their own. Give one with --like."


class _FixedCutoff(Transform):
    # A rating, or a way up the scale such as "50%". By default the like threshold, θ.
    threshold: float | Annotated[str, Field(pattern=r"^\d+(\.\d+)?%$")] | None = None

    def why_not(self, declared: DeclaredScale, ranks_only: bool) -> str:
        needs_scale = isinstance(self.threshold, str) or (self.threshold is None and declared.like is None)
        return _NO_THRESHOLD if declared.counts and needs_scale else ""

    def cutoff(self, history: History) -> float:
        """A way up the scale is stated as the lowest rating that reaches it: 2 stars, not 1.625."""
        if isinstance(self.threshold, str):
            bound, values = history.scale.up(float(self.threshold.removesuffix("%")) / 100), history.ratings.values
            reaching = values[at_least(values, bound)]
            return float(reaching.min()) if len(reaching) else bound
        cutoff = history.scale.like if self.threshold is None else self.threshold
        if cutoff is None:
            raise Undefined(_NO_THRESHOLD)
        return cutoff

    def pinned(self, history: History) -> Self:
        return self.with_settings({"threshold": self.cutoff(history)})


class Threshold(_FixedCutoff):
    """Keep r ≥ θ."""

    name = "threshold"
    meaning = "keep what reaches a fixed threshold"
    advice = "keep only the {values} of {threshold:g} or more"
    is_plain = True

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        cutoff = self.cutoff(history)
        values, scale = history.ratings.values, history.scale
        return Treatment(
            keep=at_least(values, cutoff), scale=replace(scale, like=cutoff), weights=scale.strengths(values).clip(0)
        )


class Binarize(_FixedCutoff):
    """1 if r ≥ θ, else 0: the second paper's positive and non-positive votes."""

    name = "binarize"
    meaning = "count what reaches the threshold as a like, and the rest as a dislike"
    on_scale = False

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        return Treatment.votes(at_least(history.ratings.values, self.cutoff(history)))


class BestThreshold(Threshold):
    """`threshold`, with its cut-off chosen on validation rows."""

    name = "best-threshold"
    meaning = "keep what reaches the threshold that did best on validation rows"
    is_plain = False
    is_searched = True
    tuned_starts = 2

    def why_not(self, declared: DeclaredScale, ranks_only: bool) -> str:
        return ""

    def suits(self, declared: DeclaredScale, ranks_only: bool) -> bool:
        return ranks_only and not declared.counts

    def starts(self, history: History, situation: Situation) -> list[Settings]:
        return [{"threshold": cutoff} for cutoff in cutoffs_to_try(history, most=10)]

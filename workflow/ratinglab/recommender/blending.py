"""A model's scores, mixed with the user's own items and with what is the same for everyone."""

from dataclasses import dataclass

import numpy as np

from ratinglab.data.fading import trending
from ratinglab.data.history import History
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.target import Target
from ratinglab.transforms.base import Blend

_PRIOR_EVENTS = 20  # at the overall share of targets, added to each item's own


@dataclass(frozen=True)
class Blending:
    """A `Blend` with its terms taken from the training events."""

    own: float
    trend: Floats  # each item's term, and NaN for an item that training lacks
    conversion: Floats

    @classmethod
    def of(cls, blend: Blend, past: History, target: Target) -> "Blending":
        trend = np.float32(blend.trend) * trending(past.log, blend.trend_half_life)
        shares = _target_shares(past, target) if blend.conversion else np.zeros_like(trend)
        return cls(blend.own, trend, np.float32(blend.conversion) * shares)

    def added_to(self, unit: Floats, query: Ratings, users: Ints) -> Floats:
        """`unit` is the users' rows of `unit_scores`. The result is new."""
        scores = unit + (self.trend + self.conversion)
        if self.own:
            rows, owners = query.rows_of(users)
            scores[owners, query.items[rows]] += self.own_terms(query.values[rows], owners, len(users))
        return scores

    def own_terms(self, weights: Floats, owners: Ints, users: int) -> Floats:
        largest = np.zeros(users, dtype=np.float32)
        np.maximum.at(largest, owners, np.abs(weights))
        return np.float32(self.own) * (weights / largest[owners])


def largest_sizes(scores: Floats) -> Floats:
    """Of each row, or 1 where it has none above 0."""
    largest = np.fmax(np.fmax.reduce(scores, axis=-1), -np.fmin.reduce(scores, axis=-1))
    return np.where(largest > 0, largest, np.float32(1))


def unit_scores(scores: Floats) -> Floats:
    """In place: each row scaled to a largest size of 1, with 0 where the model cannot say."""
    scores /= largest_sizes(scores)[:, None]
    np.putmask(scores, np.isnan(scores), 0)
    return scores


def _target_shares(past: History, target: Target) -> Floats:
    """Each item's share of events that are targets, such as its purchases for each view. The highest is 1."""
    events, marks = past.log.events, target.marks(past.log, past.scale)
    targets = np.bincount(events.items, marks, events.n_items)
    shares = (targets + _PRIOR_EVENTS * marks.mean()) / (events.item_counts() + _PRIOR_EVENTS)
    return (shares / (shares[events.item_counts() > 0].max() or 1)).astype(np.float32)

"""A model's scores, mixed with the user's own items and with what is the same for everyone."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ratinglab.data.fading import trending
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.target import Target
from ratinglab.models.scorers.reached import Reached, SparseScores
from ratinglab.threads import cached_property
from ratinglab.transforms.base import Blend

_PRIOR_EVENTS = 20  # at the overall share of targets, added to each item's own
_LEAST_TREND = 1e-6  # it orders the items that no other term tells apart


@dataclass(frozen=True)
class Blending:
    """A `Blend` with its terms taken from the training events."""

    own: float
    trend: Floats  # each item's term, and NaN for an item that training lacks
    conversion: Floats

    @classmethod
    def of(cls, blend: Blend, past: History, target: Target) -> "Blending":
        trend = np.float32(max(blend.trend, _LEAST_TREND)) * trending(past.log, blend.trend_half_life)
        shares = _target_shares(past, target) if blend.conversion else np.zeros_like(trend)
        return cls(blend.own, trend, np.float32(blend.conversion) * shares)

    def added_to(self, unit: Floats, query: Ratings, users: Ints) -> Floats:
        """`unit` is the users' rows of `unit_scores`. The result is new."""
        scores = unit + self.common
        if self.own:
            rows, owners = query.rows_of(users)
            scores[owners, query.items[rows]] += self.own_terms(query.values[rows], owners, len(users))
        return scores

    def added_to_one(self, scores: Floats, items: Ints, weights: Floats) -> Floats:
        """In place, the bits of `added_to` from one user's model scores."""
        largest = max(np.fmax.reduce(scores), -np.fmin.reduce(scores))
        scores /= largest if largest > 0 else np.float32(1)
        np.putmask(scores, np.isnan(scores), 0)
        scores += self.common
        if self.own and len(items):
            scores[items] += np.float32(self.own) * (weights / np.abs(weights).max())
        return scores

    def among(self, items: Ints) -> "Blending":
        """For the scores of these items alone."""
        return Blending(self.own, self.trend.take(items), self.conversion.take(items))

    def added_to_reached(self, unit: Reached, query: Ratings, users: Ints) -> Reached:
        """The bits of `added_to`, from `unit_reached`. An item that is not reached scores `common`."""
        reached = unit.rows
        scores = reached.values + self.common.take(reached.items)
        if self.own:
            rows, owners = query.rows_of(users)
            places = rows + (reached.offsets[:-1] - query.offsets[users])[owners]
            scores[places] += self.own_terms(query.values[rows], owners, len(users))
        return Reached(replace(reached, values=scores), np.zeros(len(users), dtype=np.bool_))

    @cached_property
    def common(self) -> Floats:
        return self.trend + self.conversion

    def blended(self, model: Callable[[Ints], Floats], query: Ratings) -> Callable[[Ints], Floats]:
        """A model's scores for this query, with the blend. Sparse ones stay sparse."""

        def dense(users: Ints) -> Floats:
            return self.added_to(unit_scores(model(users)), query, users)

        if not isinstance(model, SparseScores):
            return dense
        return SparseScores(
            dense, lambda users: self.added_to_reached(unit_reached(model.reached(users)), query, users), self.common
        )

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


def unit_reached(reached: Reached) -> Reached:
    """`unit_scores` for sparse scores."""
    rows = reached.rows
    np.putmask(rows.values, np.isnan(rows.values), 0)
    largest = rows.reduce_by_user(np.maximum, np.abs(rows.values), empty=0).astype(np.float32)
    np.divide(rows.values, rows.for_rows(np.where(largest > 0, largest, np.float32(1))), out=rows.values)
    return reached


def _target_shares(past: History, target: Target) -> Floats:
    """Each item's share of events that are targets, such as its purchases for each view. The highest is 1."""
    events, marks = past.log.events, target.marks(past.log, past.scale)
    targets = np.bincount(events.items, marks, events.n_items)
    shares = (targets + _PRIOR_EVENTS * marks.mean()) / (events.item_counts() + _PRIOR_EVENTS)
    return (shares / (shares[events.item_counts() > 0].max() or 1)).astype(np.float32)

"""Signals: each scores items, says what it adds to a score, and gives its arrays to be saved.

A new signal is a subclass of `ItemSignal`, `HistorySignal` or `QuerySignal` with a method `fit`, named in `SIGNALS`.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ratinglab.data.fading import trending
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.target import Target
from ratinglab.models.scorers.base import MODEL, TRENDING, Arrays, Scorer
from ratinglab.models.scorers.reached import Reached, Scores, SparseScores
from ratinglab.threads import cached_property
from ratinglab.transforms.base import Blend

_PRIOR_USERS = 20  # at the overall share of targets, added to each item's own
_LEAST_TREND = 1e-6  # it orders the items that no other signal tells apart
_ZERO = np.float32(0)


class Parts(NamedTuple):
    """What a signal adds to the scores of one user's listed items."""

    by_history: Floats | np.float32  # the query's items × the listed items
    rest: Floats | np.float32  # for each listed item, what no item of the query accounts for


@dataclass(frozen=True, eq=False, kw_only=True)
class Signal:
    """Its values have a largest size of 1, so that weights can be compared. Its other fields are its arrays."""

    name: ClassVar[str]  # in a saved file
    weight: float = 1.0

    @classmethod
    def fit(cls, blend: Blend, past: History, target: Target) -> Self | None:
        """From the training events, or None if the blend has no use for it."""
        raise NotImplementedError

    @property
    def cause(self) -> str:
        """What an explanation calls it."""
        return self.name

    def parts(self, query: Ratings, user: int, listed: Ints) -> Parts:
        """Before its weight. `query` holds this user alone, and `user` is their number in the batch."""
        raise NotImplementedError

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "weight"}


@dataclass(frozen=True, eq=False)
class ItemSignal(Signal):
    """A value for each item, which is the same for everyone."""

    by_item: Floats

    def parts(self, query: Ratings, user: int, listed: Ints) -> Parts:
        return Parts(_ZERO, self.by_item[listed])


class HistorySignal(Signal):
    """A value for each of the user's own items, and 0 for all others."""

    def values(self, queries: Ratings) -> Floats:
        """In float32, for each row."""
        raise NotImplementedError

    def parts(self, query: Ratings, user: int, listed: Ints) -> Parts:
        return Parts(self.values(query)[:, None] * (query.items[:, None] == listed), _ZERO)


class QuerySignal(Signal):
    """A score for any item, which depends on the query. Beside other signals, each user's scores are scaled."""

    def scores(self, queries: Ratings) -> Scores:
        raise NotImplementedError

    def scaled_scores(self, queries: Ratings) -> Scores:
        """With a largest size of 1 for each user, and 0 where it cannot say or does not reach."""
        scores = self.scores(queries)

        def dense(users: Ints) -> Floats:
            block = scores(users)
            block /= _largest_sizes(block)
            np.putmask(block, np.isnan(block), 0)
            return block

        if not isinstance(scores, SparseScores):
            return dense
        return SparseScores(dense, lambda users: _scaled(scores.reached(users)), scores.rest)

    def parts(self, query: Ratings, user: int, listed: Ints) -> Parts:
        scores = self.scores_of(query, user)
        parts, largest = self.parts_of(query, listed, np.nan_to_num(scores[listed])), _largest_sizes(scores)
        return Parts(parts.by_history / largest, parts.rest / largest)

    def scores_of(self, query: Ratings, user: int) -> Floats:
        return self.scores(query)(np.zeros(1, dtype=np.intp))[0]

    def parts_of(self, query: Ratings, listed: Ints, scores: Floats) -> Parts:
        """Of the listed items' `scores`, which are not scaled."""
        return Parts(_ZERO, scores)


def _largest_sizes(scores: Floats) -> Floats:
    """Of each row, or 1 where it has none above 0."""
    largest = np.fmax.reduce(np.abs(scores), -1, keepdims=True, initial=0)
    return largest + (largest == 0)


def _scaled(reached: Reached) -> Reached:
    rows = reached.rows
    np.putmask(rows.values, np.isnan(rows.values), 0)
    largest = rows.reduce_by_user(np.maximum, np.abs(rows.values), empty=0).astype(np.float32)
    np.divide(rows.values, rows.for_rows(largest + (largest == 0)), out=rows.values)
    return reached


@dataclass(frozen=True, eq=False)
class ModelSignal(QuerySignal):
    """A fitted model, asked about any history."""

    name = MODEL

    scorer: Scorer

    @property
    def cause(self) -> str:
        return self.scorer.cause

    def scores(self, queries: Ratings) -> Scores:
        return self.scorer.for_query(queries)

    def parts_of(self, query: Ratings, listed: Ints, scores: Floats) -> Parts:
        return Parts(*self.scorer.explain(query.items, query.values, listed, scores))

    def arrays(self) -> Arrays:
        return self.scorer.arrays()


@dataclass(frozen=True, eq=False)
class KnownUsers(QuerySignal):
    """Scores by the user's number, such as from their trained factors. It reads no query, and cannot be saved."""

    name = MODEL

    by_user: Scores
    make_scorer: Callable[[], Scorer] | None = None  # of the same fit, to explain with

    @cached_property
    def _scorer(self) -> Scorer | None:
        return self.make_scorer() if self.make_scorer else None

    @property
    def cause(self) -> str:
        return self._scorer.cause if self._scorer else MODEL

    def scores(self, queries: Ratings) -> Scores:
        return self.by_user

    def scores_of(self, query: Ratings, user: int) -> Floats:
        return self.by_user(np.array([user]))[0]

    def parts_of(self, query: Ratings, listed: Ints, scores: Floats) -> Parts:
        if self._scorer is None:
            return Parts(_ZERO, scores)
        by_history, _ = self._scorer.explain(query.items, query.values, listed, scores)
        rest = scores - by_history.sum(axis=0)
        is_rounding = np.abs(rest) < 1e-4 * np.abs(by_history).sum(axis=0)
        return Parts(by_history, np.where(is_rounding, _ZERO, rest))


class OwnItems(HistorySignal):
    """The weight that the query gives an item."""

    name = "own"

    @classmethod
    def fit(cls, blend: Blend, past: History, target: Target) -> Self | None:
        return cls(weight=blend.own) if blend.own else None

    def values(self, queries: Ratings) -> Floats:
        largest = queries.reduce_by_user(np.maximum, np.abs(queries.values), empty=1).astype(np.float32)
        return queries.values / queries.for_rows(largest)


class Trend(ItemSignal):
    """An item's events, faded with age. NaN for an item that training lacks."""

    name = TRENDING

    @classmethod
    def fit(cls, blend: Blend, past: History, target: Target) -> Self:
        return cls(trending(past.log, blend.trend_half_life), weight=max(blend.trend, _LEAST_TREND))


class Conversion(ItemSignal):
    """The share of an item's users who had a target event with it, such as its buyers for each viewer."""

    name = "conversion"

    @classmethod
    def fit(cls, blend: Blend, past: History, target: Target) -> Self | None:
        if not blend.conversion:
            return None
        log, pairs = past.log, past.ratings
        marks = target.marks(log, past.scale).astype(np.float64)
        targets, counts = (
            np.bincount(pairs.items, log.votes(by_event), pairs.n_items) for by_event in (marks, np.ones(len(marks)))
        )
        shares = (targets + _PRIOR_USERS * (targets.sum() / counts.sum())) / (counts + _PRIOR_USERS)
        return cls((shares / (shares[counts > 0].max() or 1)).astype(np.float32), weight=blend.conversion)


SIGNALS: dict[str, Any] = {signal.name: signal for signal in (OwnItems, Trend, Conversion)}


def blend_signals(blend: Blend | None, past: History, target: Target) -> list[Signal]:
    """Those that a rule's blend adds to the model."""
    fitted = (signal.fit(blend, past, target) for signal in SIGNALS.values()) if blend else ()
    return [signal for signal in fitted if signal is not None]

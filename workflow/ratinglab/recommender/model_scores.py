"""A model's scores for a batch of queries, and what each is made of."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ratinglab.data.fading import trending
from ratinglab.data.items import padded
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.target import Target
from ratinglab.models.scorers.base import MODEL, TRENDING, Scorer
from ratinglab.models.scorers.reached import Reached, Scores, SparseScores
from ratinglab.threads import cached_property
from ratinglab.transforms.base import Blend

_PRIOR_USERS = 20  # at the overall share of targets, added to each item's own
_LEAST_TREND = 1e-6  # it orders the items that nothing else tells apart


class Causes(NamedTuple):
    """What adds up to the scores of one user's listed items."""

    by_history: Floats  # the query's items × the listed items
    by_name: dict[str, Floats]  # the rest


class ModelScores:
    reads_queries = True

    def scores(self, queries: Ratings) -> Scores:
        raise NotImplementedError

    def causes(self, query: Ratings, user: int, listed: Ints, scores: Floats) -> Causes:
        """Of the listed items' `scores`. `query` holds this user alone, and `user` is their number in the batch."""
        raise NotImplementedError

    def scaled_causes(self, query: Ratings, user: int, listed: Ints) -> Causes:
        """Of scores whose largest size is 1."""
        scores = self.scores(query)(np.array([0 if self.reads_queries else user]))[0]
        largest, found = largest_sizes(scores), self.causes(query, user, listed, np.nan_to_num(scores[listed]))
        return Causes(found.by_history / largest, {name: rest / largest for name, rest in found.by_name.items()})


@dataclass(frozen=True, eq=False)
class AnyHistory(ModelScores):
    """A fitted model, asked about any history."""

    scorer: Scorer

    def scores(self, queries: Ratings) -> Scores:
        return self.scorer.for_query(queries)

    def causes(self, query: Ratings, user: int, listed: Ints, scores: Floats) -> Causes:
        by_history, rest = self.scorer.explain(query.items, query.values, listed, scores)
        return Causes(by_history, {self.scorer.cause: rest})


@dataclass(frozen=True, eq=False)
class KnownUsers(ModelScores):
    """Scores by the user's number, such as from their trained factors. It cannot be saved."""

    reads_queries = False

    by_user: Scores
    make_scorer: Callable[[], Scorer] | None = None  # of the same fit, to explain with

    @cached_property
    def _scorer(self) -> Scorer | None:
        return self.make_scorer() if self.make_scorer else None

    def scores(self, queries: Ratings) -> Scores:
        return self.by_user

    def causes(self, query: Ratings, user: int, listed: Ints, scores: Floats) -> Causes:
        if self._scorer is None:
            return Causes(np.zeros((len(query), len(listed)), dtype=np.float32), {MODEL: scores})
        by_history, _ = self._scorer.explain(query.items, query.values, listed, scores)
        rest = scores - by_history.sum(axis=0)
        is_rounding = np.abs(rest) < 1e-4 * np.abs(by_history).sum(axis=0)
        return Causes(by_history, {self._scorer.cause: np.where(is_rounding, np.float32(0), rest)})


@dataclass(frozen=True, eq=False)
class FixedBlend:
    """What a `Blend` adds to the model's scores, where its weights were set by hand or by an earlier release."""

    own: float
    by_item: dict[str, tuple[float, Floats]]  # each term's weight and values

    @classmethod
    def fit(cls, blend: Blend, past: History, target: Target) -> "FixedBlend":
        log, pairs = past.log, past.ratings
        by_item = {TRENDING: (max(blend.trend, _LEAST_TREND), trending(log, blend.trend_half_life))}
        if blend.conversion:
            marks = target.marks(log, past.scale).astype(np.float64)
            targets, counts = (np.bincount(pairs.items, log.votes(one), pairs.n_items) for one in (marks, marks**0))
            shares = (targets + _PRIOR_USERS * (targets.sum() / counts.sum())) / (counts + _PRIOR_USERS)
            by_item["conversion"] = blend.conversion, (shares / (shares[counts > 0].max() or 1)).astype(np.float32)
        return cls(blend.own, by_item)

    def widened(self, count: int) -> "FixedBlend":
        terms = {name: (weight, padded(values, count, np.nan)) for name, (weight, values) in self.by_item.items()}
        return replace(self, by_item=terms)

    @cached_property
    def common(self) -> Floats:
        return np.sum([np.float32(weight) * values for weight, values in self.by_item.values()], axis=0)

    def of_own(self, queries: Ratings) -> Floats:
        largest = queries.reduce_by_user(np.maximum, np.abs(queries.values), empty=1).astype(np.float32)
        return np.float32(self.own) * (queries.values / queries.for_rows(largest))


@dataclass(frozen=True, eq=False)
class Blended(ModelScores):
    """A model's scores, scaled to a largest size of 1, plus a fixed blend. Sparse scores stay sparse."""

    model: ModelScores
    blend: FixedBlend

    def scores(self, queries: Ratings) -> Scores:
        model, common = self.model.scores(queries), self.blend.common

        def dense(users: Ints) -> Floats:
            block, own = scaled_block(model(users)), queries.of_users(users)
            block = np.add(block, common, order="C")
            block.reshape(-1)[own.pairs()] += self.blend.of_own(own)
            return block

        if not isinstance(model, SparseScores):
            return dense

        def reached(users: Ints) -> Reached:
            rows, own = scaled_rows(model.reached(users).rows), queries.of_users(users)
            np.add(rows.values, common.take(rows.items), out=rows.values)
            # A user's own items are the first that they reach.
            rows.values[np.arange(len(own)) + own.for_rows(rows.offsets[:-1] - own.offsets[:-1])] += self.blend.of_own(
                own
            )
            return Reached(rows, np.zeros(len(users), dtype=np.bool_))

        return SparseScores(dense, reached, common)

    def causes(self, query: Ratings, user: int, listed: Ints, scores: Floats) -> Causes:
        by_history, by_name = self.model.scaled_causes(query, user, listed)
        for name, (weight, values) in self.blend.by_item.items():
            by_name[name] = by_name.get(name, 0) + np.float32(weight) * values[listed]
        return Causes(by_history + self.blend.of_own(query)[:, None] * (query.items[:, None] == listed), by_name)


def blended(model: ModelScores, blend: FixedBlend | None) -> ModelScores:
    return Blended(model, blend) if blend else model


def largest_sizes(scores: Floats) -> Floats:
    """Of each row, or 1 where it has none above 0."""
    largest = np.fmax.reduce(np.abs(scores), -1, keepdims=True, initial=0)
    return largest + (largest == 0)


def scaled_block(block: Floats) -> Floats:
    """In place: with a largest size of 1 for each user, and 0 where the model cannot say."""
    block /= largest_sizes(block)
    np.putmask(block, np.isnan(block), 0)
    return block


def scaled_rows(rows: Ratings) -> Ratings:
    """Likewise."""
    np.putmask(rows.values, np.isnan(rows.values), 0)
    largest = rows.reduce_by_user(np.maximum, np.abs(rows.values), empty=0).astype(np.float32)
    np.divide(rows.values, rows.for_rows(largest + (largest == 0)), out=rows.values)
    return rows

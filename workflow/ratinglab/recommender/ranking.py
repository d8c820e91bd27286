"""The learned ranking: signals propose candidates and describe them, and a small learned function scores those.

    score = weights · x + Σ over hidden units of output × max(0, inputs · x + bias)

x holds the signals' columns, each clipped to the range that was learned from, and divided by its spread. Columns and
weights are rounded to multiples of a power of two, so that every sum is exact, in whatever order BLAS adds. So no score
depends on which other lists are made with it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from ratinglab.data.items import Catalogue
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings, look_up
from ratinglab.models.scorers.base import MODEL, TRENDING
from ratinglab.recommender.candidates import Asked, Design, Pool, distinct
from ratinglab.recommender.counters import Changes
from ratinglab.recommender.lists import NO_ITEM, OUT, Batch, Lists
from ratinglab.recommender.model_scores import Causes, ModelScores
from ratinglab.recommender.signals import Own, Signal, Trend
from ratinglab.threads import cached_property

COLUMN_STEP, WEIGHT_STEP = 2.0**-10, 2.0**-12
BASE = "base"  # in an explanation, the part of a score that comes from the biases
_LISTS_AT_ONCE, _SCORES_AT_ONCE = 64, 2**22


@dataclass(frozen=True)
class Ranking:
    """All that was learned, as a recipe stores it."""

    design: Design
    signals: dict[str, int]  # how many columns each has, in order
    lowest: list[float]  # of each column
    highest: list[float]
    means: list[float]
    spreads: list[float]
    weights: list[float]
    hidden: list[list[float]] = field(default_factory=list)  # each unit's inputs, bias and output

    def __post_init__(self) -> None:
        rows = [self.lowest, self.highest, self.means, self.spreads, self.weights, *(unit[2:] for unit in self.hidden)]
        if {len(row) for row in rows} != {sum(self.signals.values())}:
            raise ValueError("its ranking's parts differ in their numbers of columns")


class Network:
    """A ranking's arrays."""

    def __init__(self, ranking: Ranking) -> None:
        self._lowest, self._highest, self._spreads = (
            np.array(one, dtype=np.float32)[:, None] for one in (ranking.lowest, ranking.highest, ranking.spreads)
        )
        self._means = np.array(ranking.means)[:, None] / self._spreads
        hidden = np.array(ranking.hidden).reshape(-1, len(ranking.weights) + 2)
        self._layer, self._biases = np.vstack([ranking.weights, hidden[:, :-2]]), hidden[:, -2, None]
        self._outputs, ends = np.append(1, hidden[:, -1]), np.cumsum(list(ranking.signals.values()))
        self.rows = {
            name: slice(end - count, end) for (name, count), end in zip(ranking.signals.items(), ends, strict=True)
        }

    def inputs(self, columns: Floats) -> Floats:
        scaled = columns.clip(self._lowest, self._highest)
        scaled /= self._spreads * np.float32(COLUMN_STEP)
        return np.multiply(np.rint(scaled, out=scaled), COLUMN_STEP, dtype=np.float64)

    def scores(self, inputs: Floats) -> Floats:
        sums = self._layer @ inputs
        np.maximum(sums[1:] + self._biases, 0, out=sums[1:])
        return (self._outputs @ sums).astype(np.float32)

    def without_each(self, inputs: Floats) -> dict[str, Floats]:
        """By signal: the scores with its inputs at their means, so that it tells no candidates apart."""
        sums, centred, found = self._layer @ inputs, inputs - self._means, {}
        sums[1:] += self._biases
        for name, rows in self.rows.items():
            fewer = sums - self._layer[:, rows] @ centred[rows]
            np.maximum(fewer[1:], 0, out=fewer[1:])
            found[name] = (self._outputs @ fewer).astype(np.float32)
        return found

    def slopes(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Near each candidate the function is linear: a slope for each input, and a constant."""
        outputs = self._outputs[1:, None] * (self._layer[1:] @ inputs + self._biases > 0)
        return self._layer[0, :, None] + self._layer[1:].T @ outputs, (self._biases * outputs).sum(axis=0)


class Described(NamedTuple):
    """The candidates of some lists of a batch."""

    places: slice  # of those lists among the batch's users
    pool: Pool
    columns: Floats  # columns × the pool's keys
    widths: list[int]  # how many of them each signal gave
    is_candidate: Bools  # the others were only asked for

    def best(self, scores: Floats, length: int, ties: Ints) -> Lists:
        owners, items = self.pool.owners[self.is_candidate], self.pool.items[self.is_candidate]
        count = self.places.stop - self.places.start
        ranks = np.arange(len(owners)) - owners.searchsorted(np.arange(count))[owners]
        lists = Lists.empty(count, max(ranks.max(initial=0) + 1, length))
        lists.items[owners, ranks], lists.scores[owners, ranks] = items, scores[self.is_candidate]
        # One number for each: a float's bits, made to fall as it rises, and then the tie's.
        bits = lists.scores.view(np.int32).astype(np.int64)
        order = np.argsort(-(bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | ties[lists.items])[:, :length]
        items, scores = (np.take_along_axis(one, order, 1) for one in (lists.items, lists.scores))
        return Lists(np.where(scores == OUT, np.int32(NO_ITEM), items), scores)


@dataclass(frozen=True, eq=False)
class Describer:
    """Fitted signals, and the items as of one time."""

    signals: Sequence[Signal]
    design: Design
    catalogue: Catalogue

    def renewed(self, changes: Changes, catalogue: Catalogue) -> Self:
        signals = [signal.renewed(changes, len(catalogue.since)) for signal in self.signals]
        return replace(self, signals=signals, catalogue=catalogue)

    def described(
        self, model: ModelScores, batch: Batch, candidates: Bools, length: int, wanted: Ratings | None = None
    ) -> Iterator[Described]:
        """A few lists at a time. The `wanted` items of each are described too, but are no candidates for that."""
        words = 0 if self.catalogue.vectors is None else self.catalogue.vectors.n_items
        step = min(max(_SCORES_AT_ONCE // max(len(candidates), 2 * words), 8), _LISTS_AT_ONCE)
        for first in range(0, len(batch.users), step):
            users = batch.users[first : first + step]
            asked = Asked(model, batch, users, self.catalogue, self.design, candidates, length)
            keys = proposed = distinct(
                np.concatenate([one for signal in self.signals for one in signal.proposals(asked)])
            )
            if wanted is not None:
                keys = distinct(np.append(keys, wanted.of_users(users).pairs()))
            pool = Pool(keys, len(candidates))
            is_candidate = np.ones(len(keys), dtype=np.bool_) if wanted is None else look_up(proposed, keys)[1]
            yield Described(slice(first, first + len(users)), pool, *self.columns(asked, pool), is_candidate)

    def columns(self, asked: Asked, pool: Pool) -> tuple[Floats, list[int]]:
        each = [signal.columns(asked, pool) for signal in self.signals]
        return np.array([column for columns in each for column in columns], dtype=np.float32), list(map(len, each))


@dataclass(frozen=True, eq=False)
class Reranker:
    describer: Describer
    ranking: Ranking

    @cached_property
    def network(self) -> Network:
        return Network(self.ranking)

    def lists(self, model: ModelScores, batch: Batch, candidates: Bools, length: int, ties: Ints) -> Lists:
        lists = Lists.empty(len(batch.users), length)
        for some in self.describer.described(model, batch, candidates, length):
            best = some.best(self.network.scores(self.network.inputs(some.columns)), length, ties)
            lists.items[some.places], lists.scores[some.places] = best.items, best.scores
        return lists

    def causes(self, model: ModelScores, batch: Batch, query: Ratings, user: int, listed: Ints) -> Causes:
        """Each signal adds its inputs times their slopes. The model's part is shared out among the history's items."""
        describer, network, back = self.describer, self.network, np.argsort(np.argsort(listed))
        asked = Asked(model, batch, np.array([user]), describer.catalogue, describer.design, describer.catalogue.known)
        inputs = network.inputs(describer.columns(asked, Pool(np.sort(listed), asked.n_items))[0])[:, back]
        slopes, base = network.slopes(inputs)
        adds = {name: (slopes * inputs)[rows].sum(axis=0) for name, rows in network.rows.items()}
        parts = model.scaled_causes(query, user, listed).by_history
        sizes = np.abs(parts).sum(axis=0).clip(1e-30)  # parts that cancel out explain no more than is left of them
        by_history = parts * np.sign(parts.sum(axis=0)) / sizes * adds[MODEL]
        adds[MODEL] = np.round(adds[MODEL] - by_history.sum(axis=0), 5)
        if Own.name in adds:
            by_history += (is_own := query.items[:, None] == listed) * adds[Own.name]
            adds[Own.name] *= ~is_own.any(axis=0)
        return Causes(
            by_history, {TRENDING if name == Trend.name else name: one for name, one in adds.items()} | {BASE: base}
        )

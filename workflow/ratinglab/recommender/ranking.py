"""The one way to make lists: sum the signals, hide, filter, break ties and fall back. It needs NumPy alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.models.scorers.base import TRENDING, OneUser, row_of
from ratinglab.models.scorers.reached import LARGE_CATALOGUE, Reached, SameScores, Scores, SparseScores
from ratinglab.recommender.signals import HistorySignal, ItemSignal, Parts, QuerySignal, Signal
from ratinglab.threads import cached_property

NO_ITEM = -1  # fills a list that ran out of candidates
_OUT = np.float32(-np.inf)  # the score of an item that a list may not hold
_SCORES_AT_ONCE, _FEWEST_USERS, _SPARSE_USERS = 2**19, 16, 64

_Row = tuple[Ints, Floats]  # one user's items and their scores
Reasons = dict[Any, float]  # what each cause adds to a score, the most first


class Batch(NamedTuple):
    """The users to rank for. `queries` and `hidden` may hold others too."""

    queries: Ratings  # signed float32 weights, each user's items ascending
    hidden: Ratings  # what each user's list may not hold
    users: Ints
    new_users: Sequence[int] = ()  # the places in `users` of those with no history
    met: Ratings | None = None  # all of each user's items, which a ranker with `max_repeats` needs


class Filter(NamedTuple):
    """The items that a caller allows. The code after the last stands for any unknown item."""

    only: Ints | None = None
    without: Ints | None = None

    def among(self, candidates: Bools) -> Bools:
        allowed = np.zeros(len(candidates) + 1, dtype=np.bool_)
        if self.only is None:
            allowed[:-1] = candidates
        else:
            allowed[self.only] = True
            allowed[:-1] &= candidates
        if self.without is not None:
            allowed[self.without] = False
        return allowed[:-1]


@dataclass(frozen=True)
class Lists:
    """One row for each user asked for, best item first."""

    items: Ints
    scores: Floats

    @classmethod
    def empty(cls, users: int, length: int) -> "Lists":
        return cls(np.full((users, length), NO_ITEM, np.int32), np.full((users, length), _OUT, np.float32))

    @classmethod
    def of(cls, rows: list[_Row], length: int) -> "Lists":
        if len(rows) == 1 and len(rows[0][0]) == length:
            return cls(rows[0][0][None], rows[0][1][None])
        lists = cls.empty(len(rows), length)
        for place, (items, scores) in enumerate(rows):
            lists.items[place, : len(items)], lists.scores[place, : len(items)] = items, scores
        return lists


class Ranked(NamedTuple):
    """A batch's lists, with what is needed to explain them."""

    lists: Lists
    fallback_from: dict[int, int]  # by a list's place, the rank from which its items are the fallback's
    batch: Batch
    ranker: "Ranker"

    def reasons(self, ids: Sequence[Any]) -> Iterator[Reasons]:
        """For each listed item of each user in turn. A cause is the id of an item of the history, or a signal."""
        for place, user in enumerate(self.batch.users.tolist()):
            items, scores = self.lists.items[place], self.lists.scores[place]
            length = int(np.count_nonzero(items != NO_ITEM))
            if ranked := self.fallback_from.get(place, length):
                query = OneUser.of(*row_of(self.batch.queries, user), self.batch.queries.n_items)
                yield from self.ranker.explain(query, user, items[:ranked], scores[:ranked], ids)
            yield from ({TRENDING: score} for score in scores[ranked:length].tolist())


# The users' best items among the candidates that are not hidden from them: (scores, users, hidden, candidates, length,
# ties). `TopItems` is the plain form. A study gives a compiled one, which a test holds to the same lists.
Select = Callable[[Scores, Ints, Ratings, Bools, int, Ints], Lists]


class TopItems:
    """A `Select` in NumPy. On a large catalogue it reads little more than what sparse scores reach."""

    def __init__(self) -> None:
        self._orders: dict[int, tuple[Floats, Ints]] = {}  # threads may share it, since each would add the same
        self._last: tuple[Bools | None, Bools | None] = None, None

    def __call__(
        self, scores: Scores, users: Ints, hidden: Ratings, candidates: Bools, length: int, ties: Ints
    ) -> Lists:
        rows: list[_Row] = []
        if isinstance(scores, SameScores):
            for user in users.tolist():
                items = self._first(scores.by_item, row_of(hidden, user)[0], candidates, length, ties)
                rows.append((items, scores.by_item[items]))
        elif isinstance(scores, SparseScores) and len(ties) > LARGE_CATALOGUE:
            for first in range(0, len(users), _SPARSE_USERS):
                rows += self._of_sparse(scores, users[first : first + _SPARSE_USERS], hidden, candidates, length, ties)
        else:
            step, closed = max(_SCORES_AT_ONCE // len(ties), _FEWEST_USERS), self._outside(candidates)
            for first in range(0, len(users), step):
                rows += _of_dense(scores, users[first : first + step], hidden, closed, length, ties)
        return Lists.of(rows, length)

    def _outside(self, candidates: Bools) -> Bools | None:
        """None if every item is a candidate. Most calls have the same ones."""
        if (last := self._last)[0] is not candidates:
            last = self._last = candidates, None if candidates.all() else ~candidates
        return last[1]

    def _of_sparse(
        self, scores: SparseScores, users: Ints, hidden: Ratings, candidates: Bools, length: int, ties: Ints
    ) -> Iterator[_Row]:
        reached, rest = scores.reached(users), scores.rest
        for place, user in enumerate(users.tolist()):
            (items, theirs), own = row_of(reached.rows, place), row_of(hidden, user)[0]
            if reached.silent[place]:
                yield items[:0], theirs[:0]
                continue
            is_open = candidates.copy()
            is_open[own] = False
            np.putmask(theirs, ~is_open.take(items), _OUT)
            best, others = _highest(theirs, length), self._first(rest, items, is_open, length, ties)
            items, theirs = np.concatenate([items[best], others]), np.concatenate([theirs[best], rest[others]])
            yield _in_order(items, theirs, length, ties)

    def _first(self, by_item: Floats, closed: Ints, candidates: Bools, length: int, ties: Ints) -> Ints:
        """The best candidates that are not `closed`, by scores that are the same for everyone and so sorted once."""
        if id(by_item) not in self._orders:
            items = np.flatnonzero(by_item > _OUT)
            self._orders[id(by_item)] = by_item, _in_order(items, by_item[items], len(items), ties)[0]
        order, is_open = self._orders[id(by_item)][1], candidates.copy()
        is_open[closed] = False
        count = 8 * length
        while len(found := order[:count][is_open.take(order[:count])]) < length and count < len(order):
            count *= 8
        return found[:length]


def _of_dense(
    scores: Scores, users: Ints, hidden: Ratings, closed: Bools | None, length: int, ties: Ints
) -> list[_Row]:
    block, rows = scores(users), []
    if closed is not None:
        np.copyto(block, _OUT, where=closed)
    for place, user in enumerate(users.tolist()):
        row = block[place]
        row[row_of(hidden, user)[0]] = _OUT
        best = _highest(row, length)
        rows.append(_in_order(best, row[best], length, ties))
    return rows


def _in_order(items: Ints, scores: Floats, length: int, ties: Ints) -> _Row:
    order = np.lexsort((ties[items], -scores))[:length]
    return items[order], scores[order]


def _highest(scores: Floats, count: int) -> Ints:
    """The places of the `count` highest scores and of their equals, and perhaps a few more. NaN and −∞ have none."""
    bar, size = _OUT, len(scores)
    if count < size:  # the peaks of `count` groups reach the bar, so no score under it is needed
        groups = min(8 * count, size)
        peaks = np.fmax.reduce(scores[: size - size % groups].reshape(-1, groups), initial=_OUT)
        peaks.partition(groups - count)
        bar = peaks[groups - count]
    return (scores >= bar if bar > _OUT else scores > _OUT).nonzero()[0]


def with_few_repeats(best: Lists, new: Lists, users: Ints, met: Ratings, most: int) -> Lists:
    """`best`, with only its first `most` items that the user has `met`. `new` are the best lists without any."""
    return _merged(best, new, users, met, most)[0]


def _merged(best: Lists, new: Lists, users: Ints, met: Ratings, most: int) -> tuple[Lists, Ints]:
    """With the place that each item had in the two lists, laid end to end."""
    length, is_listed = best.items.shape[1], best.items != NO_ITEM
    is_repeat = np.isin(users[:, None].astype(np.int64) * met.n_items + best.items, met.pairs()) & is_listed
    stays = is_listed & ~(is_repeat & (is_repeat.cumsum(axis=1) > most))
    joins = (new.items != NO_ITEM) & (np.arange(length) >= np.count_nonzero(is_listed & ~is_repeat, axis=1)[:, None])
    keep = np.hstack([stays, joins])  # the new items of `best` are the first of `new`
    ranks = np.argsort(~keep, axis=1, kind="stable")[:, :length]
    items = np.where(keep, np.hstack([best.items, new.items]), NO_ITEM)
    scores = np.where(keep, np.hstack([best.scores, new.scores]), _OUT)
    return Lists(np.take_along_axis(items, ranks, 1), np.take_along_axis(scores, ranks, 1)), ranks


@dataclass(frozen=True, eq=False)
class Ranker:
    """A model and the signals that are blended with it. A study scores this object, and a recommender saves it."""

    model: QuerySignal
    blend: Sequence[Signal]
    candidates: Bools  # the items that a list may hold
    ties: Ints  # of two items with one score, the lower here wins
    fallback: Floats | None = None  # each item's score for a user who cannot be ranked for
    select: Select = field(default_factory=TopItems)
    max_repeats: int | None = None  # the most items of a list that its user has met before

    def rank(self, batch: Batch, top: int, allowed: Filter | None = None) -> Ranked:
        """Each user's `top` items. No list depends on who else is in the batch."""
        if self.max_repeats is None or self.max_repeats >= top:
            return self._rank(batch, top, allowed)
        assert batch.met is not None
        new, best = self._rank(batch._replace(hidden=batch.met), top, allowed), self._rank(batch, top, allowed)
        lists, ranks = _merged(best.lists, new.lists, batch.users, batch.met, self.max_repeats)
        length, starts = ranks.shape[1], {}
        for place in best.fallback_from.keys() | new.fallback_from.keys():
            of_best, of_new = (one.fallback_from.get(place, length) for one in (best, new))
            is_ranked = np.where(ranks[place] < length, ranks[place] < of_best, ranks[place] - length < of_new)
            starts[place] = int(np.count_nonzero(is_ranked & (lists.items[place] != NO_ITEM)))
        return Ranked(lists, starts, batch, self)

    def _rank(self, batch: Batch, top: int, allowed: Filter | None) -> Ranked:
        users, length = batch.users, min(top, len(self.ties))
        candidates = self.candidates if allowed is None else allowed.among(self.candidates)
        if self.fallback is not None and len(batch.new_users) == len(users):
            lists = self._fallback_lists(self.fallback, users, batch.hidden, candidates, length)
            return Ranked(lists, dict.fromkeys(batch.new_users, 0), batch, self)
        lists = self.select(self.scores(batch.queries), users, batch.hidden, candidates, length, self.ties)
        # A filter may leave too few items that the model can score. Without one, only an empty list is filled.
        ends = lists.items[:, 0 if allowed is None else -1].tolist()
        if self.fallback is None or not (NO_ITEM in ends or batch.new_users):
            return Ranked(lists, {}, batch, self)
        counts = np.count_nonzero(lists.items != NO_ITEM, axis=1).tolist()
        starts = {place: counts[place] for place, item in enumerate(ends) if item == NO_ITEM}
        starts |= dict.fromkeys(batch.new_users, 0)
        more = self._fallback_lists(self.fallback, users[list(starts)], batch.hidden, candidates, length)
        for (place, start), items, scores in zip(starts.items(), more.items, more.scores, strict=True):
            is_new = np.isin(items, lists.items[place, :start], invert=True) if start else slice(None)
            lists.items[place, start:] = items[is_new][: length - start]
            lists.scores[place, start:] = scores[is_new][: length - start]
        return Ranked(lists, starts, batch, self)

    def _fallback_lists(self, scores: Floats, users: Ints, hidden: Ratings, candidates: Bools, length: int) -> Lists:
        return self._top_items(SameScores(scores), users, hidden, candidates, length, self.ties)

    @cached_property
    def _top_items(self) -> TopItems:
        return TopItems()

    def scores(self, queries: Ratings) -> Scores:
        """The weighted sum of the signals, or without a blend the model's own scores. Sparse scores stay sparse."""
        if not self.blend:
            return self.model.scores(queries)
        model, common, of_history = self.model.scaled_scores(queries), self._common, self._of_history
        others = [(signal.weight, signal.scaled_scores(queries)) for signal in self._of_query]

        def dense(users: Ints) -> Floats:
            block = np.add(model(users), common, order="C")
            for weight, scores in others:
                block += np.float32(weight) * scores(users)
            for signal in of_history:
                own = _rows_of(queries, users)
                block.reshape(-1)[own.pairs()] += np.float32(signal.weight) * signal.values(own)
            return block

        if others or not isinstance(model, SparseScores):
            return dense

        def reached(users: Ints) -> Reached:
            rows = model.reached(users).rows
            np.add(rows.values, common.take(rows.items), out=rows.values)
            for signal in of_history:
                own = _rows_of(queries, users)  # a user's own items are the first that they reach
                places = np.arange(len(own)) + own.for_rows(rows.offsets[:-1] - own.offsets[:-1])
                rows.values[places] += np.float32(signal.weight) * signal.values(own)
            return Reached(rows, np.zeros(len(users), dtype=np.bool_))

        return SparseScores(dense, reached, common)

    @cached_property
    def _common(self) -> Floats:
        """The sum of the signals that are the same for everyone."""
        terms = (np.float32(signal.weight) * signal.by_item for signal in self.blend if isinstance(signal, ItemSignal))
        return sum(terms, np.zeros(len(self.ties), dtype=np.float32))

    @cached_property
    def _of_history(self) -> list[HistorySignal]:
        return [signal for signal in self.blend if isinstance(signal, HistorySignal)]

    @cached_property
    def _of_query(self) -> list[QuerySignal]:
        return [signal for signal in self.blend if isinstance(signal, QuerySignal)]

    def explain(self, query: Ratings, user: int, listed: Ints, scores: Floats, ids: Sequence[Any]) -> list[Reasons]:
        """Why each of one user's `listed` items has its score. A score's causes add up to it."""
        parts: list[tuple[Signal, Parts]]
        if self.blend:
            parts = [(signal, signal.parts(query, user, listed)) for signal in (self.model, *self.blend)]
        else:
            parts = [(self.model, self.model.parts_of(query, listed, scores))]
        names = list(dict.fromkeys(signal.cause for signal, _ in parts))
        adds = np.zeros((len(query) + len(names), len(listed)), dtype=scores.dtype)
        for signal, (by_history, rest) in parts:
            adds[: len(query)] += np.float32(signal.weight) * by_history
            adds[len(query) + names.index(signal.cause)] += np.float32(signal.weight) * rest
        causes = [*(ids[item] for item in query.items.tolist()), *names]
        order = np.argsort(-adds, axis=0, kind="stable")
        return [
            {causes[cause]: amount for cause, amount in zip(places, amounts, strict=True) if amount}
            for places, amounts in zip(order.T.tolist(), np.take_along_axis(adds, order, 0).T.tolist(), strict=True)
        ]


def _rows_of(queries: Ratings, users: Ints) -> Ratings:
    if isinstance(queries, OneUser):
        return queries
    rows, owners = queries.rows_of(users)
    offsets = np.searchsorted(owners, np.arange(len(users) + 1))
    return Ratings(offsets, queries.items[rows], queries.values[rows], queries.n_items)

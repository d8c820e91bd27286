"""Lists, what they are asked for with, and how the best items are picked from scores. It needs NumPy alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.target import Target
from ratinglab.models.scorers.base import row_of
from ratinglab.models.scorers.reached import LARGE_CATALOGUE, SameScores, Scores, SparseScores

NO_ITEM = -1  # fills a list that ran out of candidates
OUT = np.float32(-np.inf)  # the score of an item that a list may not hold
_SCORES_AT_ONCE, _FEWEST_USERS, _SPARSE_USERS = 2**19, 16, 64

_Row = tuple[Ints, Floats]  # one user's items and their scores


class Events(NamedTuple):
    """Histories event by event, as signals read them. They are sorted by user, then item."""

    rows: Ratings  # the values are the times, or 0
    steps_back: Ints
    kinds: Ints  # places among the ranking's kinds, or −1
    is_target: Bools
    now: Floats  # for each user; NaN where it was not given

    @classmethod
    def of(cls, history: History, target: Target, kinds: Sequence[str]) -> Self:
        log, places = history.log, {kind: place for place, kind in enumerate(kinds)}
        codes = np.array([places.get(kind.casefold(), -1) for kind in log.kind_names()], dtype=np.int8)
        rows = log.events.with_values(np.zeros(len(log.events)) if log.times is None else log.times)
        now = np.full(rows.n_users, np.nan if history.now is None or log.times is None else history.now)
        return cls(rows, log.steps_back, codes[log.kind_codes()], target.marks(log, history.scale), now)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        rows, *columns = zip(*parts, strict=True)
        return cls(Ratings.stacked(rows), *map(np.concatenate, columns))

    def recoded(self, codes: Ints, n_items: int) -> "Events":
        rows = type(self.rows)(self.rows.offsets, codes[self.rows.items], self.rows.values, n_items)
        order = np.argsort(rows.pairs(), kind="stable")
        rows = type(rows)(rows.offsets, rows.items[order], rows.values[order], n_items)
        return Events(rows, self.steps_back[order], self.kinds[order], self.is_target[order], self.now)


class Batch(NamedTuple):
    """The users to rank for. `queries` and `hidden` may hold others too."""

    queries: Ratings  # signed float32 weights, each user's items ascending
    hidden: Ratings  # what each user's list may not hold
    users: Ints
    new_users: Sequence[int] = ()  # the places in `users` of those with no history
    met: Ratings | None = None  # all of each user's items, which a ranker with `max_repeats` needs
    events: Events | None = None  # which a learned ranking needs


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


@dataclass
class Lists:
    """One row for each user asked for, best item first."""

    items: Ints
    scores: Floats

    @classmethod
    def empty(cls, users: int, length: int) -> "Lists":
        return cls(np.full((users, length), NO_ITEM, np.int32), np.full((users, length), OUT, np.float32))

    @classmethod
    def stacked(cls, parts: Sequence["Lists"]) -> "Lists":
        return cls(np.vstack([one.items for one in parts]), np.vstack([one.scores for one in parts]))

    @classmethod
    def of(cls, rows: list[_Row], length: int) -> "Lists":
        if len(rows) == 1 and len(rows[0][0]) == length:
            return cls(rows[0][0][None], rows[0][1][None])
        lists = cls.empty(len(rows), length)
        for place, (items, scores) in enumerate(rows):
            lists.items[place, : len(items)], lists.scores[place, : len(items)] = items, scores
        return lists


# The users' best items among the candidates that are not hidden from them: (scores, users, hidden, candidates, length,
# ties). `TopItems` is the plain form. Training gives compiled ones, which a test holds to the same lists.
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
            if len(users) <= step:
                return self._of_dense(scores(users), users, hidden, closed, length, ties)
            blocks = np.split(users, range(step, len(users), step))
            return Lists.stacked([self._of_dense(scores(some), some, hidden, closed, length, ties) for some in blocks])
        return Lists.of(rows, length)

    def _of_dense(
        self, block: Floats, users: Ints, hidden: Ratings, closed: Bools | None, length: int, ties: Ints
    ) -> Lists:
        if closed is not None:
            np.copyto(block, OUT, where=closed)
        rows = []
        for place, user in enumerate(users.tolist()):
            row = block[place]
            row[row_of(hidden, user)[0]] = OUT
            best = _highest(row, length)
            rows.append(_in_order(best, row[best], length, ties))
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
            np.putmask(theirs, ~is_open.take(items), OUT)
            best, others = _highest(theirs, length), self._first(rest, items, is_open, length, ties)
            items, theirs = np.concatenate([items[best], others]), np.concatenate([theirs[best], rest[others]])
            yield _in_order(items, theirs, length, ties)

    def _first(self, by_item: Floats, closed: Ints, candidates: Bools, length: int, ties: Ints) -> Ints:
        """The best candidates that are not `closed`, by scores that are the same for everyone and so sorted once."""
        if id(by_item) not in self._orders:
            items = np.flatnonzero(by_item > OUT)
            self._orders[id(by_item)] = by_item, _in_order(items, by_item[items], len(items), ties)[0]
        order, is_open = self._orders[id(by_item)][1], candidates.copy()
        is_open[closed] = False
        count = 8 * length
        while len(found := order[:count][is_open.take(order[:count])]) < length and count < len(order):
            count *= 8
        return found[:length]


def _in_order(items: Ints, scores: Floats, length: int, ties: Ints) -> _Row:
    order = np.lexsort((ties[items], -scores))[:length]
    return items[order], scores[order]


def _highest(scores: Floats, count: int) -> Ints:
    """The places of the `count` highest scores and of their equals, and perhaps a few more. NaN and −∞ have none."""
    bar, size = OUT, len(scores)
    if count < size:  # the peaks of `count` groups reach the bar, so no score under it is needed
        groups = min(8 * count, size)
        peaks = np.fmax.reduce(scores[: size - size % groups].reshape(-1, groups), initial=OUT)
        peaks.partition(groups - count)
        bar = peaks[groups - count]
    return (scores >= bar if bar > OUT else scores > OUT).nonzero()[0]


def with_few_repeats(best: Lists, new: Lists, users: Ints, met: Ratings, most: int) -> Lists:
    """`best`, with only its first `most` items that the user has `met`. `new` are the best lists without any."""
    return merged(best, new, users, met, most)[0]


def merged(best: Lists, new: Lists, users: Ints, met: Ratings, most: int) -> tuple[Lists, Ints]:
    """With the place that each item had in the two lists, laid end to end."""
    length, is_listed = best.items.shape[1], best.items != NO_ITEM
    is_repeat = np.isin(users[:, None].astype(np.int64) * met.n_items + best.items, met.pairs()) & is_listed
    stays = is_listed & ~(is_repeat & (is_repeat.cumsum(axis=1) > most))
    joins = (new.items != NO_ITEM) & (np.arange(length) >= np.count_nonzero(is_listed & ~is_repeat, axis=1)[:, None])
    keep = np.hstack([stays, joins])  # the new items of `best` are the first of `new`
    ranks = np.argsort(~keep, axis=1, kind="stable")[:, :length]
    items = np.where(keep, np.hstack([best.items, new.items]), NO_ITEM)
    scores = np.where(keep, np.hstack([best.scores, new.scores]), OUT)
    return Lists(np.take_along_axis(items, ranks, 1), np.take_along_axis(scores, ranks, 1)), ranks

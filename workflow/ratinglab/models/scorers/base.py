"""What a fitted model must offer to be served and saved, and the scorers of the simple lists."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ratinglab.data.items import padded
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.models.scorers.reached import Reached, SameScores, Scores, SparseScores

Arrays = dict[str, NDArray[Any]]

MODEL, TRENDING = "model", "trending"  # causes in an explanation
_FIRST = np.zeros(1, dtype=np.intp)


class OneUser(Ratings):
    """The rows of a single user. They give the same bits as those of many, in far fewer NumPy calls."""

    @classmethod
    def of(cls, items: Ints, values: Floats, n_items: int) -> Self:
        return cls(np.array([0, len(items)]), items, values, n_items)

    def user_counts(self) -> Ints:
        return self.offsets[1:]

    def for_rows(self, by_user: NDArray[Any]) -> NDArray[Any]:
        return by_user.repeat(len(self.items))

    def reduce_by_user(self, operation: np.ufunc, by_row: NDArray[Any], empty: float) -> Floats:
        reduced = operation.reduceat(by_row, _FIRST) if len(by_row) else np.array([empty])
        return reduced.astype(np.float64, copy=False)

    def select(self, keep: Bools) -> Self:
        return self.of(self.items[keep], self.values[keep], self.n_items)

    def with_values(self, values: NDArray[Any]) -> Self:
        return type(self)(self.offsets, self.items, values.astype(np.float64, copy=False), self.n_items)

    def rows_of(self, users: Ints) -> tuple[Ints, Ints]:
        return np.arange(len(self.items)), np.zeros(len(self.items), dtype=np.int64)

    def of_users(self, users: Ints) -> Self:
        return self

    def pairs(self) -> Ints:
        return self.items


class Scorer:
    """Scores one query at a time, so no list depends on who else was asked for. It holds no user's history.

    A query is a user's item codes, ascending and distinct, with their float32 weights. It may hold items that the
    model does not know, which count for nothing. Calls from several threads are safe.
    """

    kind: ClassVar[str]  # its name in a file, and in `SCORERS`
    cause: ClassVar[str] = MODEL  # what an explanation calls the part of a score that no item of the query gives
    relates_items: ClassVar[bool] = True  # so it has `similarities`

    def scores(self, items: Ints, weights: Floats) -> Floats:
        """A new float32 array with a score for every item, and NaN where the model cannot say."""
        raise NotImplementedError

    def block(self, query: Ratings, users: Ints) -> Floats:
        """The very bits of `scores`, in a row for each of these users. Factor models are far quicker this way."""
        scores = np.empty((len(users), query.n_items), dtype=np.float32)
        for row, user in zip(scores, users, strict=True):
            row[:] = self.scores(*row_of(query, user))
        return scores

    def for_query(self, query: Ratings) -> Scores:
        """`block` as a function of the users. A sparse model of a large catalogue gives `SparseScores`."""
        if isinstance(query, OneUser):
            return lambda users: self.scores(query.items, query.values)[None]
        return lambda users: self.block(query, users)

    def parts(self, items: Ints, weights: Floats, listed: Ints) -> Floats | None:
        """items × listed: what each item of the query adds to each listed item's score. None if it cannot tell."""
        return None

    def explain(self, items: Ints, weights: Floats, listed: Ints, scores: Floats) -> tuple[Floats, Floats]:
        """The `parts` of the listed items' `scores`, and what is left of each."""
        parts = self.parts(items, weights, listed)
        if parts is None:
            return np.zeros((len(items), len(listed)), dtype=np.float32), scores
        return parts, np.zeros_like(scores)

    def similarities(self, item: int) -> Floats:
        """A new float32 array: how near every item is to this one, and NaN where the model cannot say."""
        return self.scores(np.array([item], dtype=np.int32), np.ones(1, dtype=np.float32))

    def widened(self, count: int) -> Self:
        """For a catalogue that has grown to `count` items. It cannot score the new ones."""
        raise NotImplementedError

    def arrays(self) -> Arrays:
        """All that it needs. Numbers only."""
        raise NotImplementedError

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class ArrayScorer(Scorer):
    """Its fields are its arrays."""

    def widened(self, count: int) -> Self:
        arrays = self.arrays()
        return self.restored(arrays | {"known": padded(arrays["known"], count, False)})

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})


@dataclass(frozen=True, eq=False)
class SameForAll(ArrayScorer):
    """One score for each item, whatever the query."""

    kind = "same-for-all"
    cause = TRENDING
    relates_items = False

    by_item: Floats

    def scores(self, items: Ints, weights: Floats) -> Floats:
        return self.by_item.copy()

    def widened(self, count: int) -> Self:
        return type(self)(padded(self.by_item, count, np.nan))

    def for_query(self, query: Ratings) -> Scores:
        return SameScores(self.by_item)


class OwnFirst(SameForAll):
    """`by_item` is at most 1. An own item scores its rank by weight, from 2 up, with `by_item` breaking ties."""

    kind = "own-first"

    def scores(self, items: Ints, weights: Floats) -> Floats:
        scores = self.by_item.copy()
        scores[items] = self._of_own(items, weights)
        return scores

    def for_query(self, query: Ratings) -> Scores:
        def reached(users: Ints) -> Reached:
            own = [row_of(query, user) for user in users]
            offsets = np.cumsum([0, *(len(items) for items, _ in own)])
            items = np.concatenate([items for items, _ in own], dtype=np.int32)
            scores = np.concatenate([self._of_own(*one) for one in own])
            return Reached(Ratings(offsets, items, scores, query.n_items), np.zeros(len(users), dtype=np.bool_))

        return SparseScores(Scorer.for_query(self, query), reached, self.by_item)

    def explain(self, items: Ints, weights: Floats, listed: Ints, scores: Floats) -> tuple[Floats, Floats]:
        is_own = items[:, None] == listed
        return is_own * scores, np.where(is_own.any(axis=0), np.float32(0), scores)

    def _of_own(self, items: Ints, weights: Floats) -> Floats:
        scores = self.by_item[items]
        known = ~np.isnan(scores)
        scores[known] = 2 + np.unique(weights[known] + 1j * scores[known], return_inverse=True)[1]
        return scores


def row_of(query: Ratings, user: int) -> tuple[Ints, Floats]:
    if isinstance(query, OneUser):
        return query.items, query.values
    rows = slice(query.offsets[user], query.offsets[user + 1])
    return query.items[rows], query.values[rows]


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> Floats:
    """An array that starts on a cache line, since a load across two lines costs double."""
    size = int(np.prod(shape))
    spare = np.zeros(size + 16, dtype)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size].reshape(shape)


class ItemRows:
    """Between item codes and the rows of a scorer's arrays, which hold the known items alone."""

    def __init__(self, known: Bools, telling: Bools | None = None) -> None:
        """`telling` marks the rows that say anything of another item; by default all."""
        self.codes, self._known = np.flatnonzero(known), known
        self._places = np.maximum(np.cumsum(known) - 1, 0)
        self._blank = np.where(known, 0, np.nan).astype(np.float32)
        self.by_code = np.full(len(known) + 1, -1)  # the spare last place answers for any later code
        self.by_code[self.codes] = np.where(True if telling is None else telling, np.arange(len(self.codes)), -1)

    def of(self, items: Ints, weights: Floats) -> tuple[Ints, Floats]:
        """The rows and weights of the query's items that count."""
        rows = self.by_code.take(items, mode="clip")
        if 0 < np.count_nonzero(weights) == len(rows) and rows[rows.argmin()] >= 0:  # `min` takes thrice as long
            return rows, weights
        used = (rows >= 0) & (weights != 0)
        return rows[used], weights[used]

    def knows(self, items: Ints) -> Bools:
        return self._known.take(items, mode="clip") & (items < len(self._known))

    def places(self, items: Ints) -> Ints:
        """Their rows. That of an unknown item is any."""
        return self._places[items]

    def nothing(self) -> Floats:
        return np.full(len(self._known), np.nan, dtype=np.float32)

    def spread(self, by_row: Floats) -> Floats:
        if len(by_row) == len(self._known):
            return by_row
        scores = by_row.astype(np.float32, copy=False).take(self._places, mode="clip")
        scores += self._blank
        return scores

    def spread_parts(self, by_row: Floats, items: Ints, weights: Floats, listed: Ints) -> Floats:
        """Zeros for the query's items that do not count, and for unknown listed ones."""
        parts = np.zeros((len(items), len(listed)), dtype=np.float32)
        parts[(self.by_code.take(items, mode="clip") >= 0) & (weights != 0)] = by_row * self._known[listed]
        return parts

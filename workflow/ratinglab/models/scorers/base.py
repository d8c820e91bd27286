"""What a fitted model must offer to be served and saved."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.models.scorers.reached import SameScores

Arrays = dict[str, NDArray[Any]]


class Scorer:
    """Scores one query at a time, so no list depends on who else was asked for. It holds no user's history.

    A query is a user's item codes, ascending and distinct, with their float32 weights. It may hold items that the
    model does not know, which count for nothing. Calls from several threads are safe.
    """

    kind: ClassVar[str]  # its name in a file, and in `table.SCORERS`

    def scores(self, items: Ints, weights: Floats) -> Floats:
        """A new float32 array with a score for every item, and NaN where the model cannot say."""
        raise NotImplementedError

    def block(self, query: Ratings, users: Ints) -> Floats:
        """The very bits of `scores`, in a row for each of these users. Factor models are far quicker this way."""
        scores = np.empty((len(users), query.n_items), dtype=np.float32)
        for row, user in zip(scores, users, strict=True):
            row[:] = self.scores(*row_of(query, user))
        return scores

    def for_query(self, query: Ratings) -> Callable[[Ints], Floats]:
        """`block` as a function of the users. A sparse model of a large catalogue gives `SparseScores`."""
        return lambda users: self.block(query, users)

    def parts(self, items: Ints, weights: Floats, listed: Ints) -> Floats | None:
        """items × listed: what each item of the query adds to each listed item's score. None if it cannot tell."""
        return None

    def similarities(self, item: int) -> Floats:
        """A new float32 array: how near every item is to this one, and NaN where the model cannot say."""
        return self.scores(np.array([item], dtype=np.int32), np.ones(1, dtype=np.float32))

    def arrays(self) -> Arrays:
        """All that it needs. Numbers only."""
        raise NotImplementedError

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class ArrayScorer(Scorer):
    """Its fields are its arrays."""

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})


@dataclass(frozen=True, eq=False)
class SameForAll(ArrayScorer):
    """One score for each item, whatever the query."""

    kind = "same-for-all"

    by_item: Floats

    def scores(self, items: Ints, weights: Floats) -> Floats:
        return self.by_item.copy()

    def for_query(self, query: Ratings) -> Callable[[Ints], Floats]:
        return SameScores(self.by_item)


def row_of(query: Ratings, user: int) -> tuple[Ints, Floats]:
    rows = slice(query.offsets[user], query.offsets[user + 1])
    return query.items[rows], query.values[rows]


class ItemRows:
    """Between item codes and the rows of a scorer's arrays, which hold the known items alone."""

    def __init__(self, known: Bools, telling: Bools | None = None) -> None:
        """`telling` marks the rows that say anything of another item; by default all."""
        self.codes, self._known = np.flatnonzero(known), known
        self._places = np.maximum(np.cumsum(known) - 1, 0)
        self._blank = np.where(known, 0, np.nan).astype(np.float32)
        self._rows = np.full(len(known) + 1, -1)  # the spare last place answers for any later code
        self._rows[self.codes] = np.where(True if telling is None else telling, np.arange(len(self.codes)), -1)

    def of(self, items: Ints, weights: Floats) -> tuple[Ints, Floats]:
        """The rows and weights of the query's items that count."""
        rows = self._rows.take(items, mode="clip")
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
        parts[(self._rows.take(items, mode="clip") >= 0) & (weights != 0)] = by_row * self._known[listed]
        return parts

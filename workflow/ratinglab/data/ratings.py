"""The sparse user-by-item matrix that transforms, models and metrics all work on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[Any]  # float32 or float64
Ints = NDArray[Any]  # codes are int32, and row numbers int64

_ROWS_IN_A_BLOCK = 2**20
_SORTED_AT_ONCE = 1024  # rows, of whole users. One sort of all rows would leave the cache
TABLE_A_KEY, _LARGEST_TABLE = 16, 2**20  # places. Up to there, a table of all numbers is quicker than a search or sort


@dataclass(frozen=True)
class Ratings:
    """Rows sorted by user, then item. User u owns the rows from `offsets[u]` up to `offsets[u + 1]`.

    Users and items are codes from 0. A stored 0 is a rating, not a gap.
    """

    offsets: Ints
    items: Ints
    values: Floats
    n_items: int

    @staticmethod
    def stacked(parts: Sequence["Ratings"]) -> "Ratings":
        """The users of each part are numbered on from those of the last."""
        if len(parts) == 1:
            return parts[0]
        offsets = np.concatenate([[0], *(part.user_counts() for part in parts)]).cumsum()
        items, values = np.concatenate([one.items for one in parts]), np.concatenate([one.values for one in parts])
        return Ratings(offsets, items, values, parts[0].n_items)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def n_users(self) -> int:
        return len(self.offsets) - 1

    def user_counts(self) -> Ints:
        return np.diff(self.offsets)

    def item_counts(self) -> Ints:
        counts = np.zeros(self.n_items, dtype=np.int64)
        np.add.at(counts, self.items, 1)  # `bincount` would copy the items
        return counts

    def users(self) -> Ints:
        """Each row's user."""
        return self.for_rows(np.arange(self.n_users, dtype=np.int32))

    def for_rows(self, by_user: NDArray[Any]) -> NDArray[Any]:
        """Each user's value, repeated for each of their rows."""
        return np.repeat(by_user, self.user_counts())

    def reduce_by_user(self, operation: np.ufunc, by_row: NDArray[Any], empty: float) -> Floats:
        present = self.user_counts() > 0
        reduced = np.full(self.n_users, empty, dtype=np.float64)
        reduced[present] = operation.reduceat(by_row, self.offsets[:-1][present])
        return reduced

    def user_sums(self, by_row: NDArray[Any]) -> Floats:
        return self.reduce_by_user(np.add, by_row, empty=0)

    def user_means(self) -> Floats:
        """NaN for a user with no rating."""
        return ratio(self.user_sums(self.values), self.user_counts())

    def item_means(self) -> Floats:
        """NaN for an item with no rating."""
        return ratio(np.bincount(self.items, self.values, self.n_items), self.item_counts())

    def user_ranges(self) -> tuple[Floats, Floats]:
        """Each user's lowest and highest rating."""
        return (
            self.reduce_by_user(np.minimum, self.values, empty=np.nan),
            self.reduce_by_user(np.maximum, self.values, empty=np.nan),
        )

    def reach(self, by_user: Floats) -> Bools:
        """Marks the rows that are at least their user's cut-off."""
        return self.values >= self.for_rows(_lowered(by_user))

    def select(self, keep: Bools) -> Self:
        """The rows marked in `keep`. Users and items keep their codes."""
        return self.take(np.flatnonzero(keep))

    def take(self, rows: Ints) -> Self:
        """Likewise, by ascending row numbers."""
        offsets = np.searchsorted(rows, self.offsets)
        return replace(self, offsets=offsets, items=self.items.take(rows), values=self.values.take(rows))

    def order_within_users(self, *keys: NDArray[Any]) -> Ints:
        """The row numbers by user, then by the last key, and so on to the first."""
        order, keys = np.empty(len(self), dtype=np.int64), (*keys, self.users())
        firsts = self.offsets[np.searchsorted(self.offsets, np.arange(0, len(self), _SORTED_AT_ONCE))]
        for begin, end in pairwise([*firsts.tolist(), len(self)]):
            order[begin:end] = begin + np.lexsort([key[begin:end] for key in keys])
        return order

    def with_values(self, values: NDArray[Any]) -> Self:
        return replace(self, values=values.astype(np.float64, copy=False))

    def is_among(self, other: "Ratings") -> Bools:
        """Marks the rows whose user and item `other` has too."""
        return np.concatenate([look_up(theirs.pairs(), own.pairs())[1] for theirs, own in other.in_blocks(self)])

    def in_blocks(self, *others: "Ratings") -> Iterator[list["Ratings"]]:
        """Its rows and those of `others`, for some of the users at a time, so that no step copies a whole large log."""
        cuts = np.searchsorted(self.offsets, np.arange(_ROWS_IN_A_BLOCK, len(self), _ROWS_IN_A_BLOCK)).tolist()
        for first, last in pairwise([0, *cuts, None]):
            yield [one._of_stretch(first, last) for one in (self, *others)]

    def _of_stretch(self, first: int | None, last: int | None) -> "Ratings":
        offsets = self.offsets[first : None if last is None else last + 1]
        rows = slice(offsets[0], offsets[-1])
        return Ratings(offsets - offsets[0], self.items[rows], self.values[rows], self.n_items)

    def rows_of(self, users: Ints) -> tuple[Ints, Ints]:
        """The rows of `users`, and each row's place in `users`."""
        counts = self.offsets[users + 1] - self.offsets[users]
        owners = np.repeat(np.arange(len(users)), counts)
        return np.arange(len(owners)) + (self.offsets[users] - np.cumsum(counts) + counts)[owners], owners

    def of_users(self, users: Ints) -> "Ratings":
        """Their rows alone. A user's code is their place in `users`."""
        rows, owners = self.rows_of(users)
        offsets = np.searchsorted(owners, np.arange(len(users) + 1))
        return Ratings(offsets, self.items[rows], self.values[rows], self.n_items)

    def pairs(self) -> Ints:
        """One ascending number for each row's user and item."""
        return self.for_rows(np.arange(self.n_users, dtype=np.int64) * self.n_items) + self.items


def look_up(ascending: Ints, keys: Ints) -> tuple[Ints, Bools]:
    """Each key's place, where it has one, and whether it has. No number is negative."""
    if not len(ascending):
        return np.zeros(keys.shape, dtype=np.intp), np.zeros(keys.shape, dtype=np.bool_)
    if ascending[-1] < min(TABLE_A_KEY * keys.size, _LARGEST_TABLE):
        table = np.zeros(ascending[-1] + 1, dtype=np.intp)
        table[ascending] = np.arange(len(ascending))
        places = table.take(keys, mode="clip")
    else:
        places = np.minimum(ascending.searchsorted(keys), len(ascending) - 1)
    return places, ascending.take(places) == keys


def ratio(numerator: NDArray[Any], denominator: NDArray[Any]) -> Floats:
    """The quotient, or NaN where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def at_least(values: Floats, bound: Floats | float) -> Bools:
    """values ≥ bound, forgiving the bound's rounding: in floats, the mean of three 0.1s exceeds 0.1."""
    return values >= _lowered(bound)


def _lowered(bound: Floats | float) -> Floats:
    return bound - 1e-12 * (1 + np.abs(bound))

"""The ratings by item as well as by user, and without the users or items that a solver leaves out."""

from itertools import pairwise
from typing import Any

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.kernels import kernel, run_all


def with_items(ratings: Ratings, kept: Bools) -> Ratings:
    """The float32 ratings of the `kept` items, which get new codes in the same order."""
    rows = kept[ratings.items]
    if not rows.all():
        ratings = ratings.select(rows)
    items = (np.cumsum(kept, dtype=np.int32) - 1)[ratings.items]
    return Ratings(ratings.offsets, items, ratings.values.astype(np.float32, copy=False), int(kept.sum()))


def without_empty_users(ratings: Ratings) -> Ratings:
    """The users who have rows get new codes in the same order."""
    return Ratings(np.unique(ratings.offsets), ratings.items, ratings.values, ratings.n_items)


def _stretches(ratings: Ratings, count: int) -> list[tuple[int, int]]:
    """At most `count` ranges of users, with about as many ratings in each."""
    cuts = np.searchsorted(ratings.offsets, np.linspace(0, len(ratings), count, endpoint=False)).tolist()
    return list(pairwise(sorted({*cuts, ratings.n_users})))


def transposed(ratings: Ratings, threads: int, dtype: Any = np.float64) -> Ratings:
    """The same ratings with the roles swapped: each item owns its rows, and `items` holds users."""
    parts = list(enumerate(_stretches(ratings, threads)))
    counts = np.zeros((len(parts), ratings.n_items), dtype=np.int64)
    run_all(lambda part: _count(ratings.offsets, ratings.items, *part[1], counts[part[0]]), parts, threads)
    offsets = np.concatenate([[0], np.cumsum(counts.sum(axis=0))])
    cursors = offsets[:-1] + np.cumsum(counts, axis=0) - counts
    users, values = np.empty(len(ratings), dtype=np.int32), np.empty(len(ratings), dtype=dtype)
    source = (ratings.offsets, ratings.items, ratings.values)
    run_all(lambda part: _scatter(*source, *part[1], cursors[part[0]], users, values), parts, threads)
    return Ratings(offsets, users, values, ratings.n_users)


@kernel
def _count(offsets: Ints, items: Ints, first: int, last: int, counts: Ints) -> None:
    for item in items[offsets[first] : offsets[last]]:
        counts[np.uint32(item)] += 1  # unsigned, which spares the test for a negative index


@kernel
def _scatter(
    offsets: Ints, items: Ints, values: Floats, first: int, last: int, cursors: Ints, users: Ints, moved: Floats
) -> None:
    for user in range(first, last):
        for row in range(np.uint64(offsets[user]), np.uint64(offsets[user + 1])):
            item = np.uint32(items[row])
            place = np.uint64(cursors[item])
            users[place], moved[place] = user, values[row]
            cursors[item] += 1

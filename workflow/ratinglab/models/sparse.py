"""The ratings by item as well as by user, cut into stretches of equal work."""

from itertools import pairwise
from typing import Any

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import kernel, run_all


def stretches(ratings: Ratings, count: int, cost_of_user: int = 0) -> list[tuple[int, int]]:
    """At most `count` ranges of users, of about equal work. A rating costs 1."""
    work = ratings.offsets + cost_of_user * np.arange(ratings.n_users + 1)
    cuts = np.searchsorted(work, np.linspace(0, work[-1], count, endpoint=False)).tolist()
    return list(pairwise(sorted({*cuts, ratings.n_users})))


def transposed(ratings: Ratings, threads: int, dtype: Any = np.float64) -> Ratings:
    """The same ratings with the roles swapped: each item owns its rows, and `items` holds users."""
    parts = list(enumerate(stretches(ratings, threads)))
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
        counts[item] += 1


@kernel
def _scatter(
    offsets: Ints, items: Ints, values: Floats, first: int, last: int, cursors: Ints, users: Ints, moved: Floats
) -> None:
    for user in range(first, last):
        for row in range(offsets[user], offsets[user + 1]):
            place = cursors[items[row]]
            users[place], moved[place] = user, values[row]
            cursors[items[row]] = place + 1

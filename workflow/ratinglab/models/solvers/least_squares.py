"""The half step of alternating least squares: p_u = (Σ q qᵀ + λ n_u I)⁻¹ Σ r q for every user.

Σ q qᵀ is summed in a few passes over a user's ratings, each for as much of it as stays in registers. Several users'
systems are then solved at once, one in each lane. Lanes never mix, so a user's result does not depend on the batch
or the thread that it fell to.
"""

from functools import cache

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import claim_next, kernel, run_all
from ratinglab.models.scorers.base import aligned_zeros
from ratinglab.models.solvers.simd import LANES, MOST_SUMS, add_outer, load, splat, sqrt, store

_RUN = 1024  # ratings summed at a time, which keeps float32 sums exact enough and vectors in cache


class HalfStep:
    """Solves the factors of one side, whose rows of float32 ratings are `ratings`."""

    def __init__(self, ratings: Ratings, features: int, regularization: float, threads: int) -> None:
        self.ratings, self.features, self.regularization, self.threads = ratings, features, regularization, threads
        self.factors = _empty_factors(ratings.n_users, features)

    def solve(self, fixed: Floats, targets: Floats | None = None) -> None:
        """Fit the ratings, or else `targets`, given the other side's `factors`. A row with no rating gets NaN."""
        rows = (self.ratings.offsets, self.ratings.items, self.ratings.values if targets is None else targets)
        system, batches = (*_plan(self.features), self.regularization), np.zeros(1, dtype=np.int64)
        run_all(lambda _: _solve(*rows, fixed, *system, batches, self.factors), range(self.threads), self.threads)


def _empty_factors(rows: int, features: int) -> Floats:
    """Zeros, with rows padded to a multiple of four. A pass may read past the last row, so there is room after it."""
    width = -(-features // 4) * 4
    return aligned_zeros(rows * width + LANES)[: rows * width].reshape(rows, width)


@cache
def _plan(features: int) -> tuple[Ints, Ints]:
    """Each pass as (left, top, height, at), and where they leave the elements of Σ q qᵀ, with Σ r q as a last row."""
    passes, at = [], 0
    places = np.zeros((features + 1, features + LANES), dtype=np.uint32)
    for left in range(0, features, LANES):
        for rows in np.array_split(np.arange(left, features), -(-(features - left) // MOST_SUMS)):
            passes.append((left, rows[0], len(rows), at))
            filled = np.arange(at, at + (len(rows) + 1) * LANES)
            places[[*rows, features], left : left + LANES], at = filled.reshape(-1, LANES), filled[-1] + 1
    return np.array(passes, dtype=np.int64), places[:, :features].copy()


@kernel
def _solve(
    offsets: Ints,
    items: Ints,
    targets: Floats,
    fixed: Floats,
    passes: Ints,
    places: Ints,
    regularization: float,
    batches: Ints,
    solved: Floats,
) -> None:
    """Solve batch after batch, until this thread and the others that share `batches` have claimed all."""
    features = places.shape[1]
    sums = np.zeros(passes[-1, 3] + (passes[-1, 2] + 1) * LANES, dtype=np.float32)
    systems = np.zeros((features + 1, features, LANES), dtype=np.float32)
    while True:
        first = claim_next(batches) * LANES
        if first >= len(solved):
            return
        size = min(LANES, len(solved) - first)
        for lane in range(size):
            begin, end = offsets[first + lane], offsets[first + lane + 1]
            sums[:] = 0
            for run in range(begin, end, _RUN):
                for k in range(len(passes)):
                    place = (passes[k, 0], passes[k, 1], passes[k, 2])
                    add_outer(fixed, items, targets, (run, min(run + _RUN, end)), place, sums, passes[k, 3])
            penalty = np.float32(regularization * (end - begin) if end > begin else np.nan)
            for row in range(features):
                for column in range(row):
                    systems[row, column, lane] = sums[places[row, column]]
                systems[row, row, lane] = sums[places[row, row]] + penalty
                systems[features, row, lane] = sums[places[features, row]]
        _cholesky_solve(systems, features)
        for lane in range(size):
            for feature in range(features):
                solved[first + lane, feature] = systems[features, feature, lane]


@kernel
def _cholesky_solve(systems: Floats, size: int) -> None:
    """Replace the last row, b, by the x of A x = b. The rows above it hold A's lower triangle.

    Factoring A = L Lᵀ with b as one more row also solves L y = b. The diagonal is kept as its reciprocal.
    """
    stride = size * LANES
    for column in range(size):
        pivot = splat(0)
        for row in range(column, size + 1):
            rest = load(systems, row * stride + column * LANES)
            for earlier in range(0, column * LANES, LANES):
                rest -= load(systems, row * stride + earlier) * load(systems, column * stride + earlier)
            if row == column:
                pivot = splat(1) / sqrt(rest)
            store(systems, row * stride + column * LANES, pivot if row == column else rest * pivot)
    for row in range(size - 1, -1, -1):
        x = load(systems, size * stride + row * LANES) * load(systems, row * stride + row * LANES)
        store(systems, size * stride + row * LANES, x)
        for earlier in range(0, row * LANES, LANES):
            at = size * stride + earlier
            store(systems, at, load(systems, at) - x * load(systems, row * stride + earlier))

"""The half step of alternating least squares: p_u = (Σ q qᵀ + λ n_u I)⁻¹ Σ r q for every user.

Sums are taken in tiles that stay in registers. Sixteen users' systems are then solved at once, one in each lane.
Lanes never mix, so a user's result does not depend on the batch or the thread that it fell to.
"""

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import kernel, run_all
from ratinglab.models.simd import LANES, load, splat, splat_at, sqrt, store
from ratinglab.models.sparse import stretches

_TILE = 8  # rows of Σ q qᵀ summed in one pass: enough independent sums to hide the adder's latency
_RUN = 256  # ratings summed at a time, so that their vectors stay in cache from one tile to the next


def empty_factors(rows: int, features: int) -> Floats:
    """Zeros, with each row padded to whole vectors and starting on a cache line."""
    width = -(-features // LANES) * LANES
    spare = np.zeros((rows + 1) * width, dtype=np.float32)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + rows * width].reshape(rows, width)


class HalfStep:
    """Solves the factors of one side, whose rows of float32 ratings are `ratings`."""

    def __init__(self, ratings: Ratings, features: int, regularization: float, threads: int) -> None:
        self.ratings, self.features, self.regularization, self.threads = ratings, features, regularization, threads
        self.factors = empty_factors(ratings.n_users, features)
        self._stretches = stretches(ratings, threads, cost_of_user=10 + features)

    def solve(self, fixed: Floats, targets: Floats | None = None) -> None:
        """Fit the ratings, or else `targets`, given the other side's factors. A row with no rating gets NaN."""
        rows = (self.ratings.offsets, self.ratings.items, self.ratings.values if targets is None else targets)
        settings = (self.features, self.regularization)
        run_all(lambda part: _solve(*rows, fixed, *settings, *part, self.factors), self._stretches, self.threads)


@kernel
def _solve(
    offsets: Ints,
    items: Ints,
    targets: Floats,
    fixed: Floats,
    features: int,
    regularization: float,
    first: int,
    last: int,
    solved: Floats,
) -> None:
    width = fixed.shape[1]
    sums = np.zeros((width + 1, width), dtype=np.float32)  # Σ q qᵀ, and Σ r q as its last row
    systems = np.zeros((features + 1, features, LANES), dtype=np.float32)
    for batch in range(first, last, LANES):
        size = min(LANES, last - batch)
        for lane in range(size):
            begin, end = offsets[batch + lane], offsets[batch + lane + 1]
            for run in range(begin, end, _RUN):
                _add_products(items, targets, run, min(run + _RUN, end), fixed, features, sums, run == begin)
            penalty = regularization * (end - begin) if end > begin else np.nan
            for row in range(features):
                for column in range(row):
                    systems[row, column, lane] = sums[row, column]
                systems[row, row, lane] = sums[row, row] + penalty
                systems[features, row, lane] = sums[width, row]
        _cholesky_solve(systems, features)
        for lane in range(size):
            for feature in range(features):
                solved[batch + lane, feature] = systems[features, feature, lane]


@kernel
def _add_products(
    items: Ints, targets: Floats, begin: int, end: int, fixed: Floats, features: int, sums: Floats, fresh: bool
) -> None:
    """Add the ratings from `begin` to `end` to the lower triangle of `sums`, or with `fresh` start it anew."""
    width = fixed.shape[1]
    for left in range(0, features, LANES):
        for top in range(left, features, _TILE):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = weighted = splat(0)
            for rating in range(begin, end):
                q = items[np.uint64(rating)] * width  # unsigned, which spares the test for a negative index
                columns = load(fixed, q + left)
                weighted += splat_at(targets, rating) * columns
                s0 += splat_at(fixed, q + top) * columns
                s1 += splat_at(fixed, q + top + 1) * columns
                s2 += splat_at(fixed, q + top + 2) * columns
                s3 += splat_at(fixed, q + top + 3) * columns
                s4 += splat_at(fixed, q + top + 4) * columns
                s5 += splat_at(fixed, q + top + 5) * columns
                s6 += splat_at(fixed, q + top + 6) * columns
                s7 += splat_at(fixed, q + top + 7) * columns
            tile = (s0, s1, s2, s3, s4, s5, s6, s7)
            for row in range(_TILE):
                at = (top + row) * width + left
                store(sums, at, tile[row] if fresh else tile[row] + load(sums, at))
            if top == left:
                at = width * width + left
                store(sums, at, weighted if fresh else weighted + load(sums, at))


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

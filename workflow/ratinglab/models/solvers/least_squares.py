"""The half step of alternating least squares: p_u = (Σ q qᵀ + λ n_u I)⁻¹ Σ r q for every user.

Σ q qᵀ is summed in blocks of 4 × 4, each of which is one vector and stays in a register. Sixteen users' systems
are then solved at once, one in each lane. Lanes never mix, so a user's result does not depend on the batch or
the thread that it fell to.
"""

from functools import cache

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import claim_next, kernel, run_all
from ratinglab.models.solvers.simd import LANES, across, add_each, down, load, splat, splat_at, sqrt, store

_TILE = 24  # features in one pass over a user's ratings: 21 blocks on and below the diagonal
_BLOCKS = 23  # what a pass stores: those 21, and two vectors of Σ r q
_RUN = 1024  # ratings summed at a time, which keeps float32 sums exact enough and vectors in cache


class HalfStep:
    """Solves the factors of one side, whose rows of float32 ratings are `ratings`."""

    def __init__(self, ratings: Ratings, features: int, regularization: float, threads: int) -> None:
        self.ratings, self.features, self.regularization, self.threads = ratings, features, regularization, threads
        self.factors = _empty_factors(ratings.n_users, features)

    def solve(self, fixed: Floats, targets: Floats | None = None) -> None:
        """Fit the ratings, or else `targets`, given the other side's `factors`. A row with no rating gets NaN."""
        rows = (self.ratings.offsets, self.ratings.items, self.ratings.values if targets is None else targets)
        system, batches = (_places(self.features), self.regularization), np.zeros(1, dtype=np.int64)
        run_all(lambda _: _solve(*rows, fixed, *system, batches, self.factors), range(self.threads), self.threads)


def _empty_factors(rows: int, features: int) -> Floats:
    """Zeros, with rows padded to whole blocks. A pass may read past the last row, so there is room after it."""
    width = -(-features // 4) * 4
    spare = np.zeros(rows * width + 4 * LANES, dtype=np.float32)
    start = -spare.ctypes.data % 64 // spare.itemsize  # on a cache line
    return spare[start : start + rows * width].reshape(rows, width)


@cache
def _places(features: int) -> Ints:
    """Where `_add_products` leaves each element of Σ q qᵀ, and in one more row each of Σ r q."""
    tiles = -(-features // _TILE)
    tile, within = np.divmod(np.arange(features), _TILE)
    block, lane = np.divmod(within, 4)
    passes, blocks = tile[:, None] * tiles + tile, (block * (block + 1) // 2)[:, None] + block
    products = (passes * _BLOCKS + blocks) * LANES + lane[:, None] * 4 + lane
    products = np.where(block[:, None] >= block, products, products.T)  # a block above a pass's diagonal is mirrored
    return np.vstack([products, (passes.diagonal() * _BLOCKS + 21) * LANES + within]).astype(np.uint32)


@kernel
def _solve(
    offsets: Ints,
    items: Ints,
    targets: Floats,
    fixed: Floats,
    places: Ints,
    regularization: float,
    batches: Ints,
    solved: Floats,
) -> None:
    """Solve batch after batch, until this thread and the others that share `batches` have claimed all."""
    features = places.shape[1]
    sums = np.zeros((-(-features // _TILE)) ** 2 * _BLOCKS * LANES, dtype=np.float32)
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
                _add_products(items, targets, run, min(run + _RUN, end), fixed, sums)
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
def _add_products(items: Ints, targets: Floats, begin: int, end: int, fixed: Floats, sums: Floats) -> None:
    """Add the ratings from `begin` to `end` to `sums`, in one pass for each pair of tiles."""
    width, at, zero = fixed.shape[1], 0, splat(0)
    for top in range(0, width, _TILE):
        for left in range(0, width, _TILE):
            height = width - top
            row0, row1, row2 = (zero,), (zero, zero), (zero, zero, zero)
            row3, row4, row5 = row1 + row1, row1 + row2, row2 + row2
            rated0 = rated1 = zero
            for rating in range(begin, end):
                q = items[np.uint64(rating)] * width  # unsigned, which spares the test for a negative index
                rows, columns, r = q + top, q + left, splat_at(targets, rating)
                rated0 += r * load(fixed, columns)
                q0 = across(fixed, columns)
                row0 = add_each(row0, down(fixed, rows), (q0,))
                if height <= 4:  # the same way for every rating, so these branches are nearly free
                    continue
                q1 = across(fixed, columns + 4)
                row1 = add_each(row1, down(fixed, rows + 4), (q0, q1))
                if height <= 8:
                    continue
                q2 = across(fixed, columns + 8)
                row2 = add_each(row2, down(fixed, rows + 8), (q0, q1, q2))
                if height <= 12:
                    continue
                q3 = across(fixed, columns + 12)
                row3 = add_each(row3, down(fixed, rows + 12), (q0, q1, q2, q3))
                if height <= 16:
                    continue
                rated1 += r * load(fixed, columns + LANES)
                q4 = across(fixed, columns + 16)
                row4 = add_each(row4, down(fixed, rows + 16), (q0, q1, q2, q3, q4))
                if height <= 20:
                    continue
                row5 = add_each(row5, down(fixed, rows + 20), (q0, q1, q2, q3, q4, across(fixed, columns + 20)))
            for block in row0 + row1 + row2 + row3 + row4 + row5 + (rated0, rated1):
                store(sums, at, load(sums, at) + block)
                at += LANES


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

"""The ALS of Hu, Koren and Volinsky by three conjugate-gradient steps, as the `implicit` package runs it.

With confidences c = alpha × weight, a user's x approaches the solution of

    (YᵀY + λI + Σ (|c| − 1) y yᵀ) x = Σ max(c, 0) y,

summed over the user's items. A batch of users takes each step together, so that their products with YᵀY are one
matrix product. The batches are fixed beforehand, so no result depends on the thread that a batch fell to.
"""

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import claim_next, kernel, run_all
from ratinglab.models.solvers.simd import (
    LANES,
    add_each,
    add_weighted,
    aligned_zeros,
    eight,
    first_lane,
    load,
    load_each,
    splat,
    splat_each,
    store,
    totals,
)
from ratinglab.models.solvers.sparse import transposed, with_items, without_empty_users

_STEPS = 3
_SOLVED = 1e-20  # a squared residual at which `implicit` stops early
_GROUP = 8  # rows whose dot products are summed together
_BATCH_USERS = 24
_BATCH_FLOATS = 2**16  # of the vectors that a batch reads, so that they stay in the second cache between steps
_RUN_FLOATS = 2**12  # of the vectors that are read twice in a row, so that they stay in the first cache


class ImplicitSolver:
    """Fits factors to signed weights, for any number of settings."""

    def __init__(self, weights: Ratings, threads: int) -> None:
        self._known_users, self._known_items = weights.user_counts() > 0, weights.item_counts() > 0
        known = without_empty_users(with_items(weights, self._known_items))
        self._by_user, self._by_item = _in_groups(known), _in_groups(transposed(known, threads, np.float32))
        self._threads = threads

    def factors(
        self, features: int, regularization: float, alpha: float, iterations: int, seed: int
    ) -> tuple[Floats, Floats]:
        """The users' and the items' float32 factors: zeros for those without rows, and not finite if it diverged."""
        rng = np.random.default_rng(seed)
        users, items = _Side(self._by_user, features, alpha, rng), _Side(self._by_item, features, alpha, rng)
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(iterations):
                users.improve(items.factors, regularization, self._threads)
                items.improve(users.factors, regularization, self._threads)
        user_factors = np.zeros((len(self._known_users), features), dtype=np.float32)
        item_factors = np.zeros((len(self._known_items), features), dtype=np.float32)
        user_factors[self._known_users] = users.factors[:-1, :features]
        item_factors[self._known_items] = items.factors[:-1, :features]
        return user_factors, item_factors


def _in_groups(weights: Ratings) -> Ratings:
    """Each user's rows, filled up to whole groups with an item past the last, whose factors are zeros."""
    offsets = np.concatenate([[0], np.cumsum(-(-weights.user_counts() // _GROUP) * _GROUP)])
    places = np.arange(len(weights)) + weights.for_rows((offsets - weights.offsets)[:-1])
    size = offsets[-1] + LANES  # a load may reach past the last group
    items, values = np.full(size, weights.n_items, dtype=np.int32), np.zeros(size, dtype=np.float32)
    items[places], values[places] = weights.items, weights.values
    return Ratings(offsets, items, values, weights.n_items + 1)


class _Side:
    """The users, or the items, during one fit. Factors are padded with zeros to whole vectors, and by one row."""

    def __init__(self, rows: Ratings, features: int, alpha: float, rng: np.random.Generator) -> None:
        width = -(-features // LANES) * LANES
        self.factors = aligned_zeros(rows.n_users + 1, width)
        self.factors[:-1, :features] = rng.random((rows.n_users, features), dtype=np.float32) * 0.01
        confidences = np.float32(alpha) * rows.values
        starts = np.multiply(rows.items, width, dtype=np.int64)
        self._rows = (rows.offsets, starts, np.abs(confidences) - 1, np.maximum(confidences, 0))
        self._batches = _batches(rows.offsets, max(_BATCH_FLOATS // width, 4 * width))

    def improve(self, fixed: Floats, regularization: float, threads: int) -> None:
        width = fixed.shape[1]
        gram = aligned_zeros(width, width)
        np.matmul(fixed.T, fixed, out=gram)
        gram.flat[:: width + 1] += regularization
        claimed = np.zeros(1, dtype=np.int64)

        def work(_: int) -> None:
            residuals, directions, products = aligned_zeros(3, _BATCH_USERS, width)
            _improve(*self._rows, fixed, gram, self._batches, claimed, residuals, directions, products, self.factors)

        run_all(work, range(threads), threads)


@kernel
def _batches(offsets: Ints, most_rows: int) -> Ints:
    """Each batch's first user, and then the number of users."""
    users = len(offsets) - 1
    firsts, count = np.empty(users + 1, dtype=np.int64), 0
    firsts[0] = 0
    for user in range(1, users + 1):
        first = firsts[count]
        if user == users or user - first == _BATCH_USERS or offsets[user] - offsets[first] >= most_rows:
            count += 1
            firsts[count] = user
    return firsts[: count + 1]


@kernel
def _improve(
    offsets: Ints,
    starts: Ints,
    extras: Floats,
    targets: Floats,
    fixed: Floats,
    gram: Floats,
    batches: Ints,
    claimed: Ints,
    residuals: Floats,
    directions: Floats,
    products: Floats,
    factors: Floats,
) -> None:
    """Improve batch after batch, until this thread and the others that share `claimed` have claimed all."""
    width = fixed.shape[1]
    run = max(_RUN_FLOATS // width // _GROUP, 1) * _GROUP
    shares, norms = np.empty(run + LANES, dtype=np.float32), np.empty(_BATCH_USERS, dtype=np.float32)
    while True:
        batch = claim_next(claimed)
        if batch >= len(batches) - 1:
            return
        first, size = batches[batch], batches[batch + 1] - batches[batch]
        for at in range(0, size * width, LANES):
            store(directions, at, load(factors, first * width + at))
        for step in range(_STEPS + 1):  # step 0 finds the residual of the factors as they are
            np.dot(directions[:size], gram, products[:size])
            for k in range(size):
                if step > 0 and norms[k] < _SOLVED:
                    continue
                at, end = k * width, offsets[first + k + 1]
                curvature = splat(0)
                for begin in range(offsets[first + k], end, run):
                    stop = min(begin + run, end)
                    for row in range(begin, stop, _GROUP):
                        dots = _dots(fixed, eight(starts, row), directions, at)
                        share = load(extras, row) * dots
                        curvature += share * dots
                        store(shares, row - begin, share - load(targets, row) if step == 0 else share)
                    if step < _STEPS:  # the last step needs no new residual
                        for row in range(begin, stop, _GROUP):
                            _add_rows(fixed, eight(starts, row), eight(shares, row - begin), products, at)
                if step == 0:
                    norms[k] = _start(products, residuals, directions, at)
                    continue
                bend = _dot(directions, products, at)
                if step == _STEPS:
                    store(shares, 0, curvature)
                    for lane in range(_GROUP):
                        bend += shares[lane]
                length = splat(norms[k] / bend)
                for column in range(at, at + width, LANES):
                    place = first * width + column
                    store(factors, place, load(factors, place) + length * load(directions, column))
                if step < _STEPS:
                    norms[k] = _turn(products, residuals, directions, at, length, norms[k])


@kernel
def _dots(fixed: Floats, starts: Ints, vectors: Floats, at: int) -> Floats:
    """In the first eight lanes, the products of eight rows of `fixed` with the vector at `at`."""
    zero = splat(0)
    sums = (zero, zero, zero, zero, zero, zero, zero, zero)
    for column in range(0, fixed.shape[1], LANES):
        sums = add_each(sums, load(vectors, at + column), load_each(fixed, starts, column))
    return totals(sums)


@kernel
def _add_rows(fixed: Floats, starts: Ints, shares: Floats, vectors: Floats, at: int) -> None:
    """Add eight rows of `fixed`, each times its share, to the vector at `at`."""
    factors = splat_each(shares)
    for column in range(0, fixed.shape[1], LANES):
        store(vectors, at + column, add_weighted(load(vectors, at + column), factors, load_each(fixed, starts, column)))


@kernel
def _dot(left: Floats, right: Floats, at: int) -> float:
    sums = splat(0)
    for column in range(at, at + left.shape[1], LANES):
        sums += load(left, column) * load(right, column)
    return first_lane(totals((sums,)))


@kernel
def _start(products: Floats, residuals: Floats, directions: Floats, at: int) -> float:
    """Set out along the residual, and return its squared norm."""
    for column in range(at, at + products.shape[1], LANES):
        residual = splat(0) - load(products, column)
        store(residuals, column, residual)
        store(directions, column, residual)
    return _dot(residuals, residuals, at)


@kernel
def _turn(products: Floats, residuals: Floats, directions: Floats, at: int, length: Floats, norm: float) -> float:
    """After a step of `length`, find the next direction, and return the new residual's squared norm."""
    end = at + products.shape[1]
    for column in range(at, end, LANES):
        store(residuals, column, load(residuals, column) - length * load(products, column))
    new_norm = _dot(residuals, residuals, at)
    kept = splat(new_norm / norm)
    for column in range(at, end, LANES):
        store(directions, column, load(residuals, column) + kept * load(directions, column))
    return new_norm

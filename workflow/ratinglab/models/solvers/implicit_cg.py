"""The ALS of Hu, Koren and Volinsky by three conjugate-gradient steps, as the `implicit` package runs it.

With confidences c = alpha × weight, a user's x approaches the solution of

    (YᵀY + λI + Σ (|c| − 1) y yᵀ) x = Σ max(c, 0) y,

summed over the user's items. A batch of users takes each step together, so that their products with YᵀY are one
matrix product. The batches are fixed beforehand, so no result depends on the thread that a batch fell to.

Where one side is much the larger, both sides are first turned into the eigenbasis of its YᵀY. That changes no step,
and one product for each row then replaces four.
"""

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import claim_next, kernel, run_all
from ratinglab.models.scorers.base import aligned_zeros
from ratinglab.models.scorers.factors import confidences
from ratinglab.models.solvers.simd import (
    LANES,
    add_each,
    add_weighted,
    eight,
    load,
    load_each,
    splat,
    splat_each,
    store,
    total,
    totals,
)
from ratinglab.models.solvers.sparse import transposed, with_items, without_empty_users

_STEPS = 3
_SOLVED = 1e-20  # a squared residual at which `implicit` stops early
# Of YᵀY beside λ. A large λ shrinks the factors until their products are denormal numbers, which are 30 times slower.
_NEGLIGIBLE = 1e-14
_GROUP = 8  # rows whose dot products are summed together
_BATCH_USERS = 24
_BATCH_FLOATS = 2**16  # of the vectors that a batch reads, so that they stay in the second cache between steps
_EIGENVECTOR_ROWS = 10_000  # products of a row with YᵀY that take as long as finding its eigenvectors
_TURNED_AT_ONCE = 512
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
        users, items = (_Factors(rows, features, alpha, rng, self._threads) for rows in (self._by_user, self._by_item))
        basis = None
        with np.errstate(over="ignore", invalid="ignore"):
            for side, fixed in [(users, items), (items, users)] * iterations:
                gram = fixed.gram(regularization)
                if _turning_pays(len(side.factors), len(fixed.factors), features) and np.isfinite(gram).all():
                    turn, gram = _diagonalized(gram, features)
                    side.turn(turn)
                    fixed.turn(turn)
                    basis = turn if basis is None else basis @ turn
                side.improve(fixed.factors, gram)
            if basis is not None:
                users.turn(basis.T)
                items.turn(basis.T)
        user_factors = np.zeros((len(self._known_users), features), dtype=np.float32)
        item_factors = np.zeros((len(self._known_items), features), dtype=np.float32)
        user_factors[self._known_users] = users.factors[:-1, :features]
        item_factors[self._known_items] = items.factors[:-1, :features]
        return user_factors, item_factors


def _turning_pays(rows: int, fixed_rows: int, features: int) -> bool:
    return features > 32 and _STEPS * rows - fixed_rows > _EIGENVECTOR_ROWS


def _diagonalized(gram: Floats, features: int) -> tuple[Floats, Floats]:
    """The eigenvectors, and the eigenvalues as a matrix of one row. The padding stays where it is."""
    vectors, values = np.eye(len(gram)), aligned_zeros(1, len(gram))
    values[0, :features], vectors[:features, :features] = np.linalg.eigh(gram[:features, :features].astype(np.float64))
    return vectors, values


def _in_groups(weights: Ratings) -> Ratings:
    """Each user's rows, filled up to whole groups with an item past the last, whose factors are zeros."""
    offsets = np.concatenate([[0], np.cumsum(-(-weights.user_counts() // _GROUP) * _GROUP)])
    places = np.arange(len(weights)) + weights.for_rows((offsets - weights.offsets)[:-1])
    size = offsets[-1] + LANES  # a load may reach past the last group
    items, values = np.full(size, weights.n_items, dtype=np.int32), np.zeros(size, dtype=np.float32)
    items[places], values[places] = weights.items, weights.values
    return Ratings(offsets, items, values, weights.n_items + 1)


class _Factors:
    """The users, or the items, during one fit. Factors are padded with zeros to whole vectors, and by one row."""

    def __init__(self, rows: Ratings, features: int, alpha: float, rng: np.random.Generator, threads: int) -> None:
        width = -(-features // LANES) * LANES
        self.factors = aligned_zeros(rows.n_users + 1, width)
        self.factors[:-1, :features] = rng.random((rows.n_users, features), dtype=np.float32) * 0.01
        signed = confidences(rows.values, alpha)
        starts = np.multiply(rows.items, width, dtype=np.int64)
        self._rows = (rows.offsets, starts, np.abs(signed) - 1, np.maximum(signed, 0))
        self._batches = _batches(rows.offsets, max(_BATCH_FLOATS // width, 4 * width))
        self._scratch = [
            (*aligned_zeros(4, _BATCH_USERS, width), aligned_zeros(_RUN_FLOATS), aligned_zeros(_BATCH_USERS))
            for _ in range(threads)
        ]

    def gram(self, regularization: float) -> Floats:
        width = self.factors.shape[1]
        gram = aligned_zeros(width, width)
        np.matmul(self.factors.T, self.factors, out=gram)
        gram[np.abs(gram) < regularization * _NEGLIGIBLE] = 0
        gram.flat[:: width + 1] += regularization
        return gram

    def turn(self, basis: Floats) -> None:
        basis = basis.astype(np.float32, order="C")
        for first in range(0, len(self.factors), _TURNED_AT_ONCE):
            some = self.factors[first : first + _TURNED_AT_ONCE]
            some[:] = some @ basis

    def improve(self, fixed: Floats, gram: Floats) -> None:
        """A `gram` of one row is a diagonal."""
        claimed = np.zeros(1, dtype=np.int64)

        def work(scratch: tuple[Floats, ...]) -> None:
            _improve(*self._rows, fixed, gram, self._batches, claimed, scratch, self.factors)

        run_all(work, self._scratch, len(self._scratch))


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
    scratch: tuple[Floats, ...],
    factors: Floats,
) -> None:
    """Improve batch after batch, until this thread and the others that share `claimed` have claimed all."""
    residuals, directions, products, curvatures, shares, norms = scratch
    width = fixed.shape[1]
    run = max(_RUN_FLOATS // width // _GROUP, 1) * _GROUP
    while True:
        batch = claim_next(claimed)
        if batch >= len(batches) - 1:
            return
        first, size = batches[batch], batches[batch + 1] - batches[batch]
        for at in range(0, size * width, LANES):
            store(directions, at, load(factors, first * width + at))
        for step in range(_STEPS + 1):  # step 0 finds the residual of the factors as they are
            if len(gram) > 1:
                np.dot(directions[:size], gram, products[:size])
            for k in range(size):
                if step and norms[k] < _SOLVED:
                    continue
                at, begin, end = k * width, offsets[first + k], offsets[first + k + 1]
                if len(gram) == 1:
                    for column in range(0, width, LANES):
                        store(products, at + column, load(directions, at + column) * load(gram, column))
                curvature = splat(0)
                while begin < end:
                    stop = min(begin + run, end)
                    for row in range(begin, stop, _GROUP):
                        dots = _dots(fixed, eight(starts, row), directions, at)
                        share = load(extras, row) * dots
                        curvature += share * dots
                        store(shares, row - begin, share - load(targets, row) if step == 0 else share)
                    if step < _STEPS:
                        for row in range(begin, stop, _GROUP):
                            _add_rows(fixed, eight(starts, row), eight(shares, row - begin), products, at)
                    begin = stop
                # The last step needs no new residual, and so only the rows' part of the curvature.
                store(curvatures, k * LANES, curvature)
            _take_step(step, first, size, products, curvatures, residuals, directions, norms, factors)


@kernel
def _dots(fixed: Floats, starts: Ints, vectors: Floats, at: int) -> Floats:
    """The products of eight rows of `fixed` with the vector at `at`, and zeros in any other lanes."""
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
def _take_step(
    step: int,
    first: int,
    size: int,
    products: Floats,
    curvatures: Floats,
    residuals: Floats,
    directions: Floats,
    norms: Floats,
    factors: Floats,
) -> None:
    """Move the factors of a batch along their directions, and find the next directions."""
    width = factors.shape[1]
    for k in range(size):
        begin, end, squares = k * width, (k + 1) * width, splat(0)
        if step == 0:
            for at in range(begin, end, LANES):
                residual = splat(0) - load(products, at)
                store(residuals, at, residual)
                store(directions, at, residual)
                squares += residual * residual
            norms[k] = total(squares)
        elif not norms[k] < _SOLVED:
            curvature = load(curvatures, k * LANES) if step == _STEPS else splat(0)
            for at in range(begin, end, LANES):
                curvature += load(directions, at) * load(products, at)
            length = splat(norms[k] / total(curvature))
            for at in range(begin, end, LANES):
                store(factors, first * width + at, load(factors, first * width + at) + length * load(directions, at))
            if step < _STEPS:
                for at in range(begin, end, LANES):
                    residual = load(residuals, at) - length * load(products, at)
                    store(residuals, at, residual)
                    squares += residual * residual
                norm = total(squares)
                kept, norms[k] = splat(norm / norms[k]), norm
                for at in range(begin, end, LANES):
                    store(directions, at, load(residuals, at) + kept * load(directions, at))

"""Steck's EASE: the scores X B, where P = (XᵀX + λI)⁻¹ and B = I − P / diag(P) by column.

Inverting costs the cube of the matrix's side, so of two exact forms the one with the smaller matrix is used.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import kernel
from ratinglab.models.solvers.inverse import invert
from ratinglab.models.solvers.panels import PANEL, USERS_AT_ONCE, empty_panels, panel_scores
from ratinglab.models.solvers.sparse import transposed, with_items, without_empty_users

__all__ = ["USERS_AT_ONCE", "EaseSolver", "bytes_needed"]

Scorer = Callable[[Ints], Floats]

_FLOAT32_LIMIT = 300  # of the Gram matrix's largest entry over λ
_FEW_LONE_ITEMS = 0.03  # a share of the items that is not worth taking out of the matrix
_CANCELLED = 1e-6  # a difference from 1 that has lost too many digits, as it does with large counts
_TILE = 16


def bytes_needed(users: int, items: int, rows: int, max_items: int) -> int:
    """The peak of a solver, one scorer in the making or in use, and one call for `USERS_AT_ONCE` users."""
    side = min(users, items, max_items)
    columns = items if min(users, items) <= max_items else max_items
    return 16 * side**2 + 4 * side * columns + 8 * USERS_AT_ONCE * items + 64 * (rows + users + items) + 2**25


class EaseSolver:
    """Holds what does not depend on λ. If users and items both exceed `max_items`, the most rated items are kept."""

    def __init__(self, weights: Ratings, max_items: int) -> None:
        counts = weights.item_counts()
        kept, users = counts > 0, np.count_nonzero(weights.user_counts())
        if users > max_items:
            kept[np.argsort(-counts, kind="stable")[max_items:]] = False
        known, codes = with_items(weights, kept), np.flatnonzero(kept)
        self._known_users = known.user_counts() > 0
        form = _ByUsers if np.count_nonzero(self._known_users) < np.count_nonzero(counts[kept] > 1) else _ByItems
        self._form = form(known, codes, weights.n_items)

    def scorer(self, regularization: float) -> Scorer:
        """From user codes to their scores for every item, with NaN for unknown users and items."""
        if not regularization > 0:
            raise np.linalg.LinAlgError("The regularization must be above 0.")
        score_known = self._form.scorer(float(regularization))

        def score(users: Ints) -> Floats:
            scores = score_known(users)
            scores[~self._known_users[users]] = np.nan
            return scores

        return score


class _ByUsers:
    """With Q = (XXᵀ + λI)⁻¹, the scores are X − Q X / d by column, where d_j = (1 − x_jᵀ Q x_j) / λ."""

    def __init__(self, weights: Ratings, codes: Ints, n_items: int) -> None:
        self._weights = Ratings(weights.offsets, codes[weights.items].astype(np.int32), weights.values, n_items)
        self._places = np.maximum(np.cumsum(weights.user_counts() > 0) - 1, 0)
        self._by_item = transposed(without_empty_users(self._weights), 1, np.float32)
        self._gram = np.zeros((self._by_item.n_items,) * 2)
        _add_gram(self._by_item, np.ones(n_items), self._gram)
        self._largest = self._by_item.user_sums(np.square(self._by_item.values, dtype=np.float64)).max()

    def scorer(self, regularization: float) -> Scorer:
        weights, by_item = self._weights, self._by_item
        inverse: Floats = self._gram.astype(_precision(max(self._largest, self._gram.diagonal().max()), regularization))
        _invert_regularized(inverse, regularization)
        unexplained = 1 - _quadratic_forms(by_item.offsets, by_item.items, by_item.values, inverse)
        cancelled = np.flatnonzero(unexplained < _CANCELLED)
        for first in range(0, len(cancelled), PANEL):
            items = cancelled[first : first + PANEL]
            unexplained[items] = self._unexplained(items, inverse, regularization)
        scales = np.where(by_item.user_counts() > 0, -regularization / unexplained, np.nan)

        def score(users: Ints) -> Floats:
            scores = np.empty((len(users), weights.n_items), dtype=np.float32)
            for first in range(0, len(users), PANEL):
                some = slice(first, first + PANEL)
                columns = np.ascontiguousarray(inverse[self._places[users[some]]].T)
                _multiply_transposed(by_item.offsets, by_item.items, by_item.values, scales, columns, scores[some])
            rows, owners = _rows_of(weights, users)
            scores[owners, weights.items[rows]] += weights.values[rows]
            return scores

        return score

    def _unexplained(self, items: Ints, inverse: Floats, regularization: float) -> Floats:
        """1 − x_jᵀ z for z = Q x_j, as ‖e_j − Xᵀ z‖² + λ ‖z‖²: slower, but a sum in which no digits cancel."""
        by_item = self._by_item
        rows = (by_item.values.astype(np.float64), by_item.items, by_item.offsets)
        matrix = csr_matrix(rows, (by_item.n_users, by_item.n_items))
        solved = (matrix[items] @ inverse).T
        residuals = matrix @ solved
        residuals[items, np.arange(len(items))] -= 1
        return np.einsum("ij,ij->j", residuals, residuals) + regularization * np.square(solved).sum(axis=0)


class _ByItems:
    """The items × items form, with the lone items, which have one rating, eliminated from the matrix.

    Let s_u be the sum of the squares of a user's lone weights, and D_u = λ / (λ + s_u). Over the other items,
    P = (XᵀDX + λI)⁻¹, and a user scores D_u x_u B. For an item that only v rated, with weight w, B's column is
    P x_v λ w / (λ + s_v − w² + w² D_v x_vᵀ P x_v).
    """

    def __init__(self, weights: Ratings, codes: Ints, n_items: int) -> None:
        self._weights, self._codes, self._n_items = weights, codes, n_items
        self._lone = weights.item_counts() == 1
        if self._lone.sum() < _FEW_LONE_ITEMS * len(codes):
            self._lone[:] = False
        self._shared = shared = with_items(weights, ~self._lone)
        lone = transposed(with_items(weights, self._lone), 1, np.float32)
        self._raters, self._lone_weights = lone.items, lone.values.astype(np.float64)
        self._lone_squares = np.bincount(self._raters, self._lone_weights**2, weights.n_users)
        damped = shared.for_rows(self._lone_squares > 0)
        self._damped_rows = shared.select(damped)
        self._gram = np.zeros((shared.n_items,) * 2)
        _add_gram(shared.select(~damped), np.ones(weights.n_users), self._gram)
        self._largest = np.bincount(weights.items, np.square(weights.values, dtype=np.float64)).max(initial=0)
        self._sources = self._column_sources()

    def _column_sources(self) -> Ratings:
        """For each item, the x whose P x is B's column but for a factor: a unit vector, or the lone rater's weights."""
        shared, lone = self._shared, self._lone
        counts = np.ones(len(lone), dtype=np.int64)
        counts[lone] = shared.user_counts()[self._raters]
        items, values = np.empty(counts.sum(), dtype=np.int32), np.ones(counts.sum(), dtype=np.float32)
        is_lone, rows = np.repeat(lone, counts), _rows_of(shared, self._raters)[0]
        items[~is_lone], items[is_lone] = np.arange(shared.n_items), shared.items[rows]
        values[is_lone] = shared.values[rows]
        return Ratings(np.concatenate([[0], np.cumsum(counts)]), items, values, shared.n_items)

    def scorer(self, regularization: float) -> Scorer:
        shared, sources, lone = self._shared, self._sources, self._lone
        damping = regularization / (regularization + self._lone_squares)
        inverse: Floats = self._gram.astype(_precision(self._largest, regularization))
        _add_gram(self._damped_rows, damping, inverse)
        _invert_regularized(inverse, regularization)

        forms = _quadratic_forms(sources.offsets, sources.items, sources.values, inverse)
        weight, leverage = self._lone_weights, damping[self._raters] * forms[lone]
        others = self._lone_squares[self._raters] - weight**2 + weight**2 * leverage
        scales = np.empty(len(lone))
        scales[~lone], scales[lone] = -1 / forms[~lone], regularization * weight / (regularization + others)
        panels = empty_panels(shared.n_items, len(lone))
        for panel, first in zip(panels, range(0, len(lone), PANEL), strict=True):
            offsets = sources.offsets[first : first + PANEL + 1]
            _multiply_transposed(offsets, sources.items, sources.values, scales[first:], inverse, panel)
        diagonal = np.flatnonzero(~lone)
        panels[diagonal // PANEL, np.arange(shared.n_items), diagonal % PANEL] = 0

        # What D_u x_u B lacks at the user's own items.
        weights, own = self._weights, np.zeros(len(lone))
        own[lone] = weight * others / (regularization + others)
        rest = own[weights.items] + np.where(lone[weights.items], 0, weights.for_rows(1 - damping) * weights.values)
        missing = weights.with_values(rest).select(rest != 0)
        inputs = (shared.for_rows(damping) * shared.values).astype(np.float32)
        damped = Ratings(shared.offsets, shared.items, inputs, shared.n_items)

        def score(users: Ints) -> Floats:
            scores = panel_scores(damped, users, panels, self._codes, self._n_items)
            rows, owners = _rows_of(missing, users)
            scores[owners, self._codes[missing.items[rows]]] += missing.values[rows]
            return scores

        return score


def _precision(largest: float, regularization: float) -> type:
    return np.float32 if largest <= _FLOAT32_LIMIT * regularization else np.float64


def _invert_regularized(gram: Floats, regularization: float) -> None:
    gram.flat[:: len(gram) + 1] += regularization
    invert(gram)


def _rows_of(ratings: Ratings, users: Ints) -> tuple[Ints, Ints]:
    """The rows of `users`, and each row's place in `users`."""
    counts = ratings.offsets[users + 1] - ratings.offsets[users]
    owners = np.repeat(np.arange(len(users)), counts)
    return np.arange(len(owners)) + (ratings.offsets[users] - np.cumsum(counts) + counts)[owners], owners


def _add_gram(weights: Ratings, factors: Floats, gram: Floats) -> None:
    """Add Σ factor · x xᵀ over the users to the lower triangle."""
    by_item = transposed(weights, 1, np.float32)
    columns = (by_item.offsets, by_item.items, by_item.values)
    _add_products(weights.offsets, weights.items, weights.values, *columns, factors, gram)


@kernel
def _add_products(
    offsets: Ints,
    items: Ints,
    values: Floats,
    item_offsets: Ints,
    users: Ints,
    item_values: Floats,
    factors: Floats,
    gram: Floats,
) -> None:
    for item in range(len(gram)):
        for entry in range(item_offsets[item], item_offsets[item + 1]):
            user = users[entry]
            factor = factors[user] * item_values[entry]
            for row in range(np.uint64(offsets[user]), np.uint64(offsets[user + 1])):
                other = np.uint32(items[row])  # unsigned, which spares the test for a negative index
                if other > item:
                    break
                gram[item, other] += factor * values[row]


@kernel
def _quadratic_forms(offsets: Ints, columns: Ints, values: Floats, matrix: Floats) -> Floats:
    """xᵀ M x for each sparse row x, and a symmetric M."""
    forms = np.empty(len(offsets) - 1, dtype=np.float64)
    for k in range(len(forms)):
        form = 0.0
        for entry in range(offsets[k], offsets[k + 1]):
            column, value, earlier = columns[entry], np.float64(values[entry]), 0.0
            for other in range(np.uint64(offsets[k]), np.uint64(entry)):
                earlier += np.float64(values[other]) * matrix[column, np.uint32(columns[other])]
            form += value * (2 * earlier + value * matrix[column, column])
        forms[k] = form
    return forms


@kernel
def _multiply_transposed(
    offsets: Ints, columns: Ints, values: Floats, scales: Floats, matrix: Floats, result: Floats
) -> None:
    """Column k of `result` becomes scales[k] · x M, for each sparse row x."""
    count, width = len(offsets) - 1, matrix.shape[1]
    tile = np.empty((_TILE, width), dtype=matrix.dtype)
    for first in range(0, count, _TILE):
        size = min(_TILE, count - first)
        for k in range(size):
            for at in range(width):
                tile[k, at] = 0
            for entry in range(offsets[first + k], offsets[first + k + 1]):
                column, value = np.uint32(columns[entry]), values[entry]
                for at in range(width):
                    tile[k, at] += value * matrix[column, at]
            scale = scales[first + k]
            for at in range(width):
                tile[k, at] *= scale
        for at in range(width):
            for k in range(size):
                result[at, np.uint64(first + k)] = tile[k, at]

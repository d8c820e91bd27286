"""Steck's EASE: the scores X B, where P = (XᵀX + λI)⁻¹ and B = I − P / diag(P) by column.

Inverting costs the cube of the matrix's side, so of two exact forms one by users is used where they are fewer.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from math import ceil

import numpy as np
from scipy.sparse import csr_matrix

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.kernels import kernel, one_blas_thread
from ratinglab.models.base import Fitted
from ratinglab.models.scorers.base import Scorer
from ratinglab.models.scorers.linear import DenseLinear
from ratinglab.models.solvers.ease_low_rank import low_rank_ease
from ratinglab.models.solvers.inverse import invert
from ratinglab.models.solvers.panels import FAINTEST, PANEL, USERS_AT_ONCE, empty_panels, panel_scores
from ratinglab.models.solvers.sparse import transposed, with_items, without_empty_users
from ratinglab.transforms.weights import as_matrix

Scores = Callable[[Ints], Floats]
Scoring = tuple[Scores, Callable[[Ratings], Scores]]  # of the training users, and of a query of the known items

_FLOAT32_LIMIT = 300  # of the Gram matrix's largest entry over λ
_FEW_LONE_ITEMS = 0.03  # a share of the items that is not worth taking out of the matrix
_CANCELLED = 1e-6  # a difference from 1 that has lost too many digits, as it does with large counts
_FAINT = 1e-18  # of a product of two weights over λ. In float32, the product of two such would be denormal
_DENSE_SCORER_ITEMS = 4096
_TILE = 16
_DENSE_GAIN = 16  # products of a dense matrix that take as long as one of a sparse matrix
_FEWER_USERS = 0.8  # of the items. With more, the form by users loses in scoring what it saves in inverting


def dense_bytes(users: int, items: int, rows: int) -> int:
    """The peak of a solver, one fit with its scorer, and one call for `USERS_AT_ONCE` users."""
    side = min(ceil(users / _FEWER_USERS), items)
    scorer = 4 * items * (users if _is_low_rank(users, items) else items)
    return 16 * side**2 + 4 * side * items + scorer + 8 * USERS_AT_ONCE * items + 64 * (rows + users + items) + 2**25


def _is_low_rank(users: int, items: int) -> bool:
    """B itself is much the quicker scorer, so it is taken unless it is large, and over twice the low-rank form."""
    return items > max(_DENSE_SCORER_ITEMS, 2 * users)


class EaseSolver:
    """Holds what does not depend on λ, for the items that are `kept`. Each of them has a row."""

    def __init__(self, weights: Ratings, kept: Bools) -> None:
        counts = weights.item_counts()
        known, codes = with_items(weights, kept), np.flatnonzero(kept)
        self._weights, self._kept = known, kept
        users, shared = np.count_nonzero(known.user_counts()), np.count_nonzero(counts[kept] > 1)
        form = _ByUsers if users < _FEWER_USERS * shared else _ByItems
        self._form = form(known, codes, weights.n_items)

    def fit(self, regularization: float) -> "DenseEase":
        if not regularization > 0:
            raise np.linalg.LinAlgError("The regularization must be above 0.")
        return DenseEase(self._weights, self._kept, float(regularization), self._form.scoring(float(regularization)))


@dataclass(frozen=True)
class DenseEase:
    """A fit. Its scores are NaN for unknown items, and for a user with no known one."""

    weights: Ratings  # of the known items
    known: Bools
    regularization: float
    scoring: Scoring

    def fitted(self) -> Fitted:
        return Fitted(self.scores, users_at_once=USERS_AT_ONCE, for_query=self.for_query, scorer=self.scorer)

    def scores(self, users: Ints) -> Floats:
        return _or_nothing(self.scoring[0], self.weights, users)

    def for_query(self, query: Ratings) -> Scores:
        query = with_items(query.select(query.values != 0), self.known)
        score = self.scoring[1](query)
        return lambda users: _or_nothing(score, query, users)

    def scorer(self) -> Scorer:
        trained, count = without_empty_users(self.weights), self.weights.n_items
        if _is_low_rank(trained.n_users, count):
            return low_rank_ease(trained, self.known, self.regularization)
        rows, matrix = np.arange(count), np.empty((count, count), dtype=np.float32)
        score = self.scoring[1](Ratings(np.arange(count + 1), rows.astype(np.int32), np.ones(count, np.float32), count))
        with one_blas_thread():
            for first in range(0, count, USERS_AT_ONCE):
                block = matrix[first : first + USERS_AT_ONCE]
                np.compress(self.known, score(rows[first : first + USERS_AT_ONCE]), axis=1, out=block)
                block[np.abs(block) < FAINTEST] = 0
        matrix[rows, rows] = 0
        return DenseLinear(self.known, matrix)


def _or_nothing(score: Scores, weights: Ratings, users: Ints) -> Floats:
    scores = score(users)
    scores[weights.offsets[users] == weights.offsets[users + 1]] = np.nan
    return scores


class _ByUsers:
    """With Q = (XXᵀ + λI)⁻¹, the scores are X − Q X / d by column, where d_j = (1 − x_jᵀ Q x_j) / λ."""

    def __init__(self, weights: Ratings, codes: Ints, n_items: int) -> None:
        self._weights = Ratings(weights.offsets, codes[weights.items].astype(np.int32), weights.values, n_items)
        self._places = np.maximum(np.cumsum(weights.user_counts() > 0) - 1, 0)
        self._by_user = without_empty_users(self._weights)
        self._by_item = transposed(self._by_user, 1, np.float32)
        self._gram = np.zeros((self._by_item.n_items,) * 2)
        _add_gram(self._by_item, np.ones(n_items), self._gram)
        self._largest = self._by_item.user_sums(np.square(self._by_item.values, dtype=np.float64)).max()
        self._faintest, self._codes = _faintest(weights), codes

    def scoring(self, regularization: float) -> Scoring:
        weights, by_item = self._weights, self._by_item
        largest = max(self._largest, self._gram.diagonal().max())
        inverse: Floats = self._gram.astype(_precision(largest, self._faintest, regularization))
        _invert_regularized(inverse, regularization)
        unexplained = 1 - _quadratic_forms(by_item, self._by_user, inverse)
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
            rows, owners = weights.rows_of(users)
            scores[owners, weights.items[rows]] += weights.values[rows]
            return scores

        def for_query(query: Ratings) -> Scores:
            """q B = q + (q Xᵀ Q X − q) / (λ d)."""
            query, gains = (
                replace(query, items=self._codes[query.items], n_items=weights.n_items),
                scales / -regularization,
            )

            def score_query(users: Ints) -> Floats:
                scores = np.empty((len(users), weights.n_items), dtype=np.float32)
                for first in range(0, len(users), PANEL):
                    rows, owners = query.rows_of(some := users[first : first + PANEL])
                    items, values = query.items[rows], query.values[rows].astype(np.float64)
                    columns = (by_item.offsets, by_item.items, by_item.values)
                    overlaps = np.zeros((len(some), len(inverse)))
                    _add_rows(*columns, items, values, owners, overlaps)
                    block = np.empty((len(some), weights.n_items), inverse.dtype)  # a large gain cancels many digits
                    _multiply_transposed(*columns, gains, _solved(inverse, overlaps.astype(inverse.dtype)), block)
                    block[owners, items] += values * (1 - gains[items])
                    scores[first : first + PANEL] = block
                return scores

            return score_query

        return score, for_query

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
        self._sources, self._faintest = self._column_sources(), _faintest(weights)
        self._source_columns = transposed(self._sources, 1, np.float32)

    def _column_sources(self) -> Ratings:
        """For each item, the x whose P x is B's column but for a factor: a unit vector, or the lone rater's weights."""
        shared, lone = self._shared, self._lone
        counts = np.ones(len(lone), dtype=np.int64)
        counts[lone] = shared.user_counts()[self._raters]
        items, values = np.empty(counts.sum(), dtype=np.int32), np.ones(counts.sum(), dtype=np.float32)
        is_lone, rows = np.repeat(lone, counts), shared.rows_of(self._raters)[0]
        items[~is_lone], items[is_lone] = np.arange(shared.n_items), shared.items[rows]
        values[is_lone] = shared.values[rows]
        return Ratings(np.concatenate([[0], np.cumsum(counts)]), items, values, shared.n_items)

    def scoring(self, regularization: float) -> Scoring:
        shared, sources, lone = self._shared, self._sources, self._lone
        damping = regularization / (regularization + self._lone_squares)
        inverse: Floats = self._gram.astype(_precision(self._largest, self._faintest, regularization))
        _add_gram(self._damped_rows, damping, inverse)
        _invert_regularized(inverse, regularization)

        forms = _quadratic_forms(sources, self._source_columns, inverse)
        weight, leverage = self._lone_weights, damping[self._raters] * forms[lone]
        others = self._lone_squares[self._raters] - weight**2 + weight**2 * leverage
        scales = np.empty(len(lone))
        scales[~lone], scales[lone] = -1 / forms[~lone], regularization * weight / (regularization + others)
        panels = empty_panels(shared.n_items, len(lone))
        for panel, first in zip(panels, range(0, len(lone), PANEL), strict=True):
            offsets = sources.offsets[first : first + PANEL + 1]
            _multiply_transposed(offsets, sources.items, sources.values, scales[first:], inverse, panel)
            panel[np.abs(panel) < FAINTEST] = 0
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
            rows, owners = missing.rows_of(users)
            scores[owners, self._codes[missing.items[rows]]] += missing.values[rows]
            return scores

        @cache
        def eliminated() -> tuple[csr_matrix, csr_matrix, csr_matrix, Floats]:
            """From q to τ; from τ to what q loses, and to what the scores gain; and q's own share in the scores."""
            totals, places = regularization + self._lone_squares[self._raters], np.flatnonzero(lone)
            gains, shape = totals / (regularization + others), (len(lone), weights.n_users)
            kept, gained = np.zeros(len(lone)), weights.values.astype(np.float64)
            kept[lone] = gains
            gained *= np.where(lone, kept, 1)[weights.items]
            to_users = csr_matrix((weight / totals, (places, self._raters)), shape)
            return to_users, as_matrix(shared), as_matrix(weights.with_values(gained)), np.where(lone, 1 - kept, 0)

        def for_query(query: Ratings) -> Scores:
            """A lone item acts through its rater v: with τ_v = Σ q w / (λ + s_v), the others' q loses Σ τ_v x_v."""
            if not lone.any():
                return lambda users: panel_scores(query, users, panels, self._codes, self._n_items)
            to_users, lost, gained, own_share = eliminated()
            whole, of_shared = as_matrix(query), as_matrix(with_items(query, ~lone))

            def score_query(users: Ints) -> Floats:
                through = whole[users] @ to_users
                rest = of_shared[users] - through @ lost
                inputs = Ratings(
                    rest.indptr.astype(np.int64), rest.indices, rest.data.astype(np.float32), shared.n_items
                )
                scores = panel_scores(inputs, np.arange(len(users)), panels, self._codes, self._n_items)
                added = (through @ gained + whole[users].multiply(own_share).tocsr()).tocoo()
                scores[added.row, self._codes[added.col]] += added.data
                return scores

            return score_query

        return score, for_query


def _solved(inverse: Floats, rows: Floats) -> Floats:
    """`inverse @ rows.T`. The rows of a query of one item, of which a scorer makes many, are nearly all zeros."""
    if _DENSE_GAIN * np.count_nonzero(is_set := rows != 0) > rows.size:
        return inverse @ rows.T
    offsets, solved = np.append(0, is_set.sum(axis=1).cumsum()), np.empty(rows.shape[::-1], inverse.dtype)
    columns = (np.flatnonzero(is_set) % len(inverse)).astype(np.int32)
    _multiply_transposed(offsets, columns, rows[is_set], np.ones(len(rows)), inverse, solved)
    return solved


def _faintest(weights: Ratings) -> float:
    return float(np.abs(weights.values).min(initial=np.inf, where=weights.values != 0))


def _precision(largest: float, faintest: float, regularization: float) -> type:
    enough = largest <= _FLOAT32_LIMIT * regularization and faintest**2 >= _FAINT * regularization
    return np.float32 if enough else np.float64


def _invert_regularized(gram: Floats, regularization: float) -> None:
    gram.flat[:: len(gram) + 1] += regularization
    invert(gram)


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
def _add_rows(
    offsets: Ints, columns: Ints, values: Floats, rows: Ints, factors: Floats, owners: Ints, sums: Floats
) -> None:
    """Add each of the sparse `rows`, times its factor, to its owner's row of `sums`."""
    for k, row in enumerate(rows):
        owner, factor = np.uint64(owners[k]), factors[k]
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            sums[owner, np.uint32(columns[entry])] += factor * values[entry]


def _quadratic_forms(rows: Ratings, columns: Ratings, matrix: Floats) -> Floats:
    """xᵀ M x for each sparse row x, and a symmetric M. `columns` is the rows' transpose."""
    forms = np.zeros(rows.n_users)
    _add_forms(rows.offsets, rows.items, rows.values, columns.offsets, columns.items, matrix, forms)
    return forms


@kernel
def _add_forms(
    offsets: Ints, columns: Ints, values: Floats, column_offsets: Ints, rows: Ints, matrix: Floats, forms: Floats
) -> None:
    """Column by column, so that M is read once, and its row stays in the cache."""
    cursors = offsets[:-1].copy()
    for column in range(len(matrix)):
        for row in rows[column_offsets[column] : column_offsets[column + 1]]:
            value, earlier = np.float64(values[cursors[row]]), 0.0
            for other in range(np.uint64(offsets[row]), np.uint64(cursors[row])):
                earlier += np.float64(values[other]) * matrix[np.uint64(column), np.uint32(columns[other])]
            forms[row] += value * (2 * earlier + value * matrix[column, column])
            cursors[row] += 1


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

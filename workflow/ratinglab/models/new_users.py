"""Scores for any query from a model's item factors, with no refit."""

from collections.abc import Callable

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import one_blas_thread
from ratinglab.models.scorers.base import Scorer, aligned_zeros
from ratinglab.models.scorers.factors import RegressedFactors, SolvedFactors, as_directions, confidences
from ratinglab.models.solvers.fold_in import fold_in
from ratinglab.models.solvers.simd import LANES
from ratinglab.models.solvers.sparse import with_items
from ratinglab.threads import cached_property
from ratinglab.transforms.weights import as_matrix

_LEAST_PENALTY = 1e-6  # as a share of an eigenvalue, so that a fit with no regularization has a solution too
_NEGLIGIBLE = 1e-15  # a factor whose square would be a denormal number
_RIDGE = 1e-3  # as a share of the means' average variance


class Solving:
    """iALS's own half step for a user, solved to the end."""

    def __init__(self, items: Floats, weights: Ratings, regularization: float, alpha: float) -> None:
        self._items, self._known = items, weights.item_counts() > 0
        self._regularization, self._alpha = regularization, alpha

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats]:
        """The known items' factors in the basis in which YᵀY + λI is I, and that matrix's eigenvalues."""
        items = self._items[self._known].astype(np.float64)
        with one_blas_thread():
            values, vectors = np.linalg.eigh(items.T @ items)
            values = np.maximum(values, 1e-12 * values[-1]) + 1e-300
            values += np.maximum(self._regularization, _LEAST_PENALTY * values)
            return items @ (vectors / np.sqrt(values)), values

    @cached_property
    def _padded(self) -> tuple[Floats, Floats]:
        """By item with zeros for the unknown, and by feature with NaN."""
        whitened = self._whitened[0]
        by_item = aligned_zeros(len(self._known), -(-whitened.shape[1] // LANES) * LANES)
        by_item[self._known, : whitened.shape[1]] = np.where(np.abs(whitened) < _NEGLIGIBLE, 0, whitened)
        return by_item, np.ascontiguousarray(np.where(self._known, by_item.T, np.float32(np.nan)))

    def for_query(self, query: Ratings) -> Callable[[Ints], Floats]:
        (by_item, by_feature), query = self._padded, query.select(query.values != 0)
        signed = confidences(query.values.astype(np.float32), self._alpha)

        def scores(users: Ints) -> Floats:
            solved = np.zeros((len(users), len(by_feature)), dtype=np.float32)
            fold_in(query.offsets[users], query.offsets[users + 1], query.items, signed, by_item, solved)
            return solved @ by_feature

        return scores

    def scorer(self) -> Scorer:
        whitened, eigenvalues = self._whitened
        return SolvedFactors(self._known, *as_directions(whitened), np.array([self._alpha], np.float64), eigenvalues)


class Regressing:
    """A user's factors from the mean of their likes' factors, by a ridge regression over the training users."""

    def __init__(self, users: Floats, items: Floats, weights: Ratings) -> None:
        self._users, self._weights, self._known = users, weights, weights.item_counts() > 0
        self._items = items[self._known]

    def _likes(self, query: Ratings) -> Ratings:
        """Each user's weights add up to 1."""
        likes = with_items(query.select(query.values > 0), self._known)
        return likes.with_values(likes.values / likes.for_rows(likes.user_sums(likes.values.astype(np.float64))))

    @cached_property
    def _line(self) -> tuple[Floats, Floats]:
        likes = self._likes(self._weights)
        trained = likes.user_counts() > 0
        means, users = (as_matrix(likes) @ self._items)[trained], self._users[trained]
        centred = means - means.mean(axis=0)
        with one_blas_thread():
            gram = centred.T @ centred
            gram.flat[:: len(gram) + 1] += _RIDGE * gram.diagonal().mean() + 1e-30
            slopes = np.linalg.solve(gram, centred.T @ (users - users.mean(axis=0)))
            return slopes, users.mean(axis=0) - means.mean(axis=0) @ slopes

    def for_query(self, query: Ratings) -> Callable[[Ints], Floats]:
        likes, (slopes, intercept) = self._likes(query), self._line
        matrix, silent = as_matrix(likes), likes.user_counts() == 0
        by_feature = np.full((len(slopes), len(self._known)), np.nan, dtype=np.float32)
        by_feature[:, self._known] = self._items.T

        def scores(users: Ints) -> Floats:
            vectors = (matrix[users] @ self._items @ slopes + intercept).astype(np.float32)
            vectors[silent[users]] = np.nan
            return vectors @ by_feature

        return scores

    def scorer(self) -> Scorer:
        return RegressedFactors(self._known, *as_directions(self._items), *self._line)

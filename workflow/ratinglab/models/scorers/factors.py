"""Scores p · y for each item's factors y, where the vector p is found from the query.

BLAS adds in an order that depends on its threads, and on how many users are scored together. So both sides are
rounded to whole numbers, small enough that every sum of their products is exact in float64, in any order.
"""

from dataclasses import dataclass
from math import frexp, sqrt

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.models.scorers.base import ArrayScorer, ItemRows, aligned_zeros, row_of
from ratinglab.threads import cached_property

_ITEM_BITS = 24  # of the length of an item's direction. float32 holds such whole numbers
_QUERY_BITS = 24  # so coarse that the last bits of a float64 solve do not show
_FLOATS_AT_ONCE = 2**17  # that are widened to float64, for each user of a call
_KEPT_WIDE = 2**22  # the most floats of which a float64 copy is kept


def as_directions(factors: Floats) -> tuple[Floats, Floats]:
    """Rows of whole numbers, and what each is multiplied by to give the row of `factors`."""
    units = np.sqrt(np.einsum("ij,ij->i", factors, factors, dtype=np.float64)) / 2**_ITEM_BITS
    return np.rint(factors / np.where(units > 0, units, 1)[:, None]).astype(np.float32, order="C"), units


def confidences(weights: Floats, alpha: float) -> Floats:
    """iALS is sure to degree 1 that an item with no rating is not liked, and so no less sure of a dislike."""
    scaled = weights * weights.dtype.type(alpha)
    return np.minimum(scaled, -1, out=scaled, where=weights < 0)


@dataclass(frozen=True, eq=False)
class _FactorScorer(ArrayScorer):
    known: Ints  # marks the items that have factors
    directions: Floats
    units: Floats

    def _vector(self, rows: Ints, weights: Floats) -> Floats | None:
        """The query's float64 vector, or None if the query says nothing."""
        raise NotImplementedError

    def _amend(self, scores: Floats, rows: Ints, weights: Floats) -> None:
        """Change the known items' scores where they are not the product alone."""

    @cached_property
    def _rows(self) -> ItemRows:
        return ItemRows(self.known)

    @cached_property
    def _wide(self) -> Floats:
        wide = aligned_zeros(*self.directions.shape, dtype=np.float64)
        wide[:] = self.directions
        return wide

    def _factors(self, rows: Ints) -> Floats:
        return self.directions.take(rows, axis=0) * self.units.take(rows)[:, None]

    def scores(self, items: Ints, weights: Floats) -> Floats:
        query = self._rows.of(items, weights)
        vector = self._vector(*query) if len(query[0]) else None
        if vector is None:
            return self._rows.nothing()
        return self._finished(self._products(_rounded(vector)[None])[0], query)

    def block(self, query: Ratings, users: Ints) -> Floats:
        scores = np.full((len(users), len(self.known)), np.nan, dtype=np.float32)
        queries = [self._rows.of(*row_of(query, user)) for user in users]
        vectors = {k: self._vector(*one) for k, one in enumerate(queries) if len(one[0])}
        if rounded := {k: _rounded(vector) for k, vector in vectors.items() if vector is not None}:
            for k, row in zip(rounded, self._products(np.array(list(rounded.values()))), strict=True):
                scores[k] = self._finished(row, queries[k])
        return scores

    def _products(self, vectors: Floats) -> Floats:
        if self.directions.size <= _KEPT_WIDE:
            return vectors @ self._wide.T
        products = np.empty((len(vectors), len(self.directions)))
        step = max(_FLOATS_AT_ONCE * min(len(vectors), 8) // vectors.shape[1], 1)
        for first in range(0, len(self.directions), step):
            products[:, first : first + step] = vectors @ self.directions[first : first + step].astype(np.float64).T
        return products

    def _finished(self, products: Floats, query: tuple[Ints, Floats]) -> Floats:
        products *= self.units
        self._amend(products, *query)
        return self._rows.spread(products.astype(np.float32))

    def _cosines(self, item: int, squares: Floats) -> Floats:
        """Each feature counts by its one of `squares`."""
        rows, _ = self._rows.of(np.array([item]), np.ones(1, dtype=np.float32))
        if not len(rows) or not self.directions[rows[0]].any():
            return self._rows.nothing()
        directions, squares = self.directions, (squares / squares.max()).astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij,j->i", directions, directions, squares))
        dots = np.einsum("ij,j->i", directions, directions[rows[0]] * squares)
        return self._rows.spread(dots / np.where(lengths > 0, lengths * lengths[rows[0]], np.float32(np.nan)))


def _rounded(vector: Floats) -> Floats:
    """To whole multiples of a power of two, whose sums are as exact as those of whole numbers."""
    unit = 2.0 ** (frexp(sqrt(vector.dot(vector)))[1] - _QUERY_BITS)
    return np.rint(vector / unit) * unit


@dataclass(frozen=True, eq=False)
class LowRankLinear(_FactorScorer):
    """EASE from few users: B_ij = gain_j · y_i · y_j, and 0 on the diagonal.

    A large gain would magnify rounding, so the `sharp` items' columns of B are held as they are.
    """

    kind = "low-rank-linear"

    gains: Floats
    sharp: Ints
    sharp_columns: Floats

    def _vector(self, rows: Ints, weights: Floats) -> Floats:
        return np.einsum("i,ij->j", weights * self.units[rows], self.directions[rows].astype(np.float64))

    def _amend(self, scores: Floats, rows: Ints, weights: Floats) -> None:
        scores[rows] -= weights * np.square(self.units[rows] * 2**_ITEM_BITS)
        scores *= self.gains
        scores[self.sharp] = np.einsum("i,ij->j", weights, self.sharp_columns[rows])

    def parts(self, items: Ints, weights: Floats, listed: Ints) -> Floats:
        (rows, used), columns = self._rows.of(items, weights), self._rows.places(listed)
        matrix = np.einsum("ik,jk->ij", self._factors(rows), self._factors(columns)) * self.gains[columns]
        matrix[rows[:, None] == columns] = 0
        sharp = np.isin(columns, self.sharp)
        matrix[:, sharp] = self.sharp_columns[np.ix_(rows, np.searchsorted(self.sharp, columns[sharp]))]
        return self._rows.spread_parts(used[:, None] * matrix, items, weights, listed)


@dataclass(frozen=True, eq=False)
class SolvedFactors(_FactorScorer):
    """iALS: p solves (I + Σ (|c| − 1) y yᵀ) p = Σ max(c, 0) y over the query's items, with their confidences c.

    The factors are in the basis in which YᵀY + λI is I. `eigenvalues` are that matrix's in the model's own basis.
    """

    kind = "solved-factors"

    alpha: Floats  # one number
    eigenvalues: Floats

    def _vector(self, rows: Ints, weights: Floats) -> Floats | None:
        if not weights[weights.argmax()] > 0:  # dislikes alone solve to a zero vector, which ranks nothing
            return None
        factors, (extras, targets) = self._factors(rows), self._terms(weights)
        weighted, few = factors * extras[:, None], len(factors) < factors.shape[1]
        system = weighted @ factors.T if few else factors.T @ weighted
        system.ravel()[:: len(system) + 1] += 1
        return np.linalg.solve(system, targets) @ factors if few else np.linalg.solve(system, targets @ factors)

    def _terms(self, weights: Floats) -> tuple[Floats, Floats]:
        signed = confidences(weights.astype(np.float64), self.alpha.item())
        return np.abs(signed) - 1, np.maximum(signed, 0)

    def parts(self, items: Ints, weights: Floats, listed: Ints) -> Floats | None:
        """p is a weighted sum of the query's own factors, so a score is a sum over them too."""
        rows, used = self._rows.of(items, weights)
        if not len(rows) or (vector := self._vector(rows, used)) is None:
            return None
        factors, (extras, targets) = self._factors(rows), self._terms(used)
        shares = targets - extras * (factors @ vector)
        parts = shares[:, None] * (factors @ self._factors(self._rows.places(listed)).T)
        return self._rows.spread_parts(parts, items, weights, listed)

    def similarities(self, item: int) -> Floats:
        return self._cosines(item, self.eigenvalues)


@dataclass(frozen=True, eq=False)
class RegressedFactors(_FactorScorer):
    """For a model with no formula for a new user: p = m `slopes` + `intercept`, for the mean m of their likes' y."""

    kind = "regressed-factors"

    slopes: Floats
    intercept: Floats

    def _vector(self, rows: Ints, weights: Floats) -> Floats | None:
        likes = np.maximum(weights, 0, dtype=np.float64)
        if not likes.any():
            return None
        mean = np.einsum("i,ij->j", likes / likes.sum(), self._factors(rows))
        return np.einsum("i,ij->j", mean, self.slopes) + self.intercept

    def similarities(self, item: int) -> Floats:
        return self._cosines(item, np.ones(len(self.slopes)))

"""EASE in the eigenbasis of XᵀX, which has only as many dimensions as there are users, and shows none of them."""

import numpy as np
from scipy.linalg import eigh

from ratinglab.data.ratings import Bools, Ratings
from ratinglab.kernels import one_blas_thread
from ratinglab.models.scorers.factors import LowRankLinear, as_directions
from ratinglab.transforms.weights import as_matrix

_SHARP = 1e-3  # 1 / gain, under which float32 factors would not give an item's scores to four digits
_AT_ONCE = 2048


def low_rank_ease(weights: Ratings, known: Bools, regularization: float) -> LowRankLinear:
    """With XXᵀ = U S Uᵀ and Y = Xᵀ U (S + λ)^−½, λP is I − Y Yᵀ. `weights` has the known users and items alone."""
    by_item = as_matrix(weights).astype(np.float64).T.tocsr()
    with one_blas_thread():
        values, basis = eigh((by_item.T @ by_item).toarray(), overwrite_a=True, driver="evd")
        basis = np.ascontiguousarray(basis / np.sqrt(np.maximum(values, 0) + regularization))
        directions, units = np.empty((weights.n_items, len(basis)), dtype=np.float32), np.empty(weights.n_items)
        unexplained = np.empty(weights.n_items)
        for first in range(0, weights.n_items, _AT_ONCE):
            some = slice(first, first + _AT_ONCE)
            factors = by_item[some] @ basis
            directions[some], units[some] = as_directions(factors)
            unexplained[some] = 1 - np.einsum("ij,ij->i", factors, factors)
        sharp = np.flatnonzero(unexplained < _SHARP)
        solved = basis @ (by_item[sharp] @ basis).T
    # 1 − ‖y‖² again, as a sum in which no digits cancel.
    columns, own = by_item @ solved, (sharp, np.arange(len(sharp)))
    columns[own] -= 1
    unexplained[sharp] = np.square(columns).sum(axis=0) + regularization * np.square(solved).sum(axis=0)
    columns[own] = 0
    sharp_columns = (columns / unexplained[sharp]).astype(np.float32)
    return LowRankLinear(known, directions, units, 1 / unexplained, sharp, sharp_columns)

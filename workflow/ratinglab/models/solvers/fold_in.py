"""iALS's factors for users that it was not trained on, by conjugate gradients run to the end."""

import numpy as np

from ratinglab.data.ratings import Floats, Ints
from ratinglab.kernels import kernel
from ratinglab.models.solvers.simd import LANES, load, splat, store, total

_SOLVED = 1e-11  # the squared residual, as a share of the first
_MOST_STEPS = 200


@kernel
def fold_in(begins: Ints, ends: Ints, items: Ints, confidences: Floats, fixed: Floats, solved: Floats) -> None:
    """Row k of `solved`, zeros at first, gets the p of (I + Σ (|c| − 1) y yᵀ) p = Σ max(c, 0) y. NaN with no like.

    The rows y of `fixed` are padded to whole vectors.
    """
    width = fixed.shape[1]
    residual, direction = np.empty(width, dtype=np.float32), np.empty(width, dtype=np.float32)
    product = np.empty(width, dtype=np.float32)
    for k in range(len(begins)):
        residual[:] = 0
        for row in range(begins[k], ends[k]):
            if confidences[row] > 0:
                _add(residual, confidences[row], fixed, items[row] * width)
        size = np.float32(0)
        for value in residual:
            size = max(size, abs(value))
        if not size > 0:
            solved[k] = np.nan
            continue
        for at in range(width):  # scaled, so that a faint query's squares do not underflow
            residual[at] /= size
            direction[at] = residual[at]
        norm = first = _dot(residual, residual, 0)
        for _ in range(_MOST_STEPS):
            for at in range(width):
                product[at] = direction[at]
            for row in range(begins[k], ends[k]):
                start = items[row] * width
                _add(product, (abs(confidences[row]) - np.float32(1)) * _dot(direction, fixed, start), fixed, start)
            curvature = _dot(direction, product, 0)
            if not curvature > 0:
                break
            length = norm / curvature
            for at in range(width):
                solved[k, at] += size * length * direction[at]
                residual[at] -= length * product[at]
            earlier, norm = norm, _dot(residual, residual, 0)
            if norm < _SOLVED * first:
                break
            for at in range(width):
                direction[at] = residual[at] + norm / earlier * direction[at]


@kernel
def _dot(vector: Floats, rows: Floats, start: int) -> np.float32:
    sums = splat(0)
    for at in range(0, len(vector), LANES):
        sums += load(vector, at) * load(rows, start + at)
    return np.float32(total(sums))


@kernel
def _add(vector: Floats, factor: float, rows: Floats, start: int) -> None:
    for at in range(0, len(vector), LANES):
        store(vector, at, load(vector, at) + splat(factor) * load(rows, start + at))

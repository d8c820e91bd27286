"""The inverse of a positive definite matrix, in place. SciPy's own wrappers of LAPACK would hold the GIL."""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from ratinglab.data.ratings import Floats
from ratinglab.kernels import kernel

_Routine = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)
_TILE = 32


def invert(matrix: Floats) -> None:
    """Only the lower triangle is read. The matrix is float32 or float64, in C order."""
    size, failed = ctypes.c_int(len(matrix)), ctypes.c_int(0)
    if size.value == 0:
        return
    precision = "s" if matrix.dtype == np.float32 else "d"
    for name in ("potrf", "potri"):
        routine = _Routine(get_cython_function_address("scipy.linalg.cython_lapack", precision + name))
        # Fortran's upper triangle is our lower one.
        routine(b"U", ctypes.byref(size), matrix.ctypes.data, ctypes.byref(size), ctypes.byref(failed))
        if failed.value or not np.isfinite(matrix.diagonal()).all():
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
    _mirror(matrix)


@kernel
def _mirror(matrix: Floats) -> None:
    for top in range(0, len(matrix), _TILE):
        for row in range(top, len(matrix)):
            for column in range(top, min(top + _TILE, row)):
                matrix[np.uint64(column), row] = matrix[row, np.uint64(column)]

"""Picking items without sorting: those with the highest floats, or those that were marked."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ratinglab.data.ratings import Ints
from ratinglab.kernels import kernel
from ratinglab.models.solvers.panels import FAINTEST

_FAINTEST_BITS = int(np.float32(FAINTEST).view(np.int32))
_INFINITE_BITS = int(np.float32(np.inf).view(np.int32))


@kernel
def _bar(bits: Ints, count: int, wanted: int) -> tuple[int, int]:
    """The `wanted` highest of the first `count` sizes are those above the bar, and so many that equal it.

    `bits` are float32 sizes read as integers, which have the same order. None under `FAINTEST` is taken.
    """
    if count <= wanted:
        return _FAINTEST_BITS, wanted
    low, high, above = _FAINTEST_BITS, _INFINITE_BITS, 0
    while high - low > 1:  # counting is vectorised, so bisection beats a selection that branches
        middle, reached = np.int32((low + high) // 2), np.int32(0)
        for at in range(count):
            reached = np.int32(reached + np.int32(bits[at] >= middle))
        if reached == wanted:
            return int(middle), wanted
        if reached > wanted:
            low = int(middle)
        else:
            high, above = int(middle), int(reached)
    return low, wanted - above


@kernel
def keep_highest(bits: Ints, count: int, wanted: int, places: Ints) -> int:
    """Put their places into `places`, ascending, and return how many they are. Ties go to the earlier."""
    bar, ties = _bar(bits, count, wanted)
    found = 0
    for at in range(count):
        if bits[at] >= bar:
            if bits[at] == bar:
                if ties == 0:
                    continue
                ties -= 1
            places[np.uint64(found)] = at
            found += 1
    return found


@kernel
def mark(marks: Ints, items: Ints, begin: int, end: int) -> None:
    """Set the bits of the items from `begin` to `end`, in an array of uint64."""
    for row in range(np.uint64(begin), np.uint64(end)):
        marks[np.uint32(items[row] >> 6)] |= np.uint64(1) << np.uint64(items[row] & 63)


@kernel
def take_marked(marks: Ints, limit: int, items: Ints) -> int:
    """Move the marked items, all under `limit`, into `items` in order, and return how many they are."""
    found = 0
    for place in range(limit // 64 + 1):
        word, marks[place] = marks[place], 0
        while word != 0:
            items[np.uint64(found)] = 64 * place + np.int64(trailing_zeros(word))
            word &= word - np.uint64(1)
            found += 1
    return found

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
def no_marks(items: int) -> Ints:
    """A bit for each item, and in the second row one for each word of the first, so that few are soon found."""
    return np.zeros((2, items // 64 + 1), dtype=np.uint64)


@kernel
def mark(marks: Ints, items: Ints, begin: int, end: int) -> None:
    for row in range(np.uint64(begin), np.uint64(end)):
        item = items[row]
        marks[0, np.uint32(item >> 6)] |= np.uint64(1) << np.uint64(item & 63)
        marks[1, np.uint32(item >> 12)] |= np.uint64(1) << np.uint64((item >> 6) & 63)


@kernel
def take_marked(marks: Ints, items: Ints) -> int:
    """Move the marked items into `items` in order, and return how many they are."""
    found = 0
    for group in range(marks.shape[1] // 64 + 1):
        words, marks[1, group] = marks[1, group], 0
        while words != 0:
            place = 64 * group + np.int64(trailing_zeros(words))
            words &= words - np.uint64(1)
            word, marks[0, place] = marks[0, place], 0
            while word != 0:
                items[np.uint64(found)] = 64 * place + np.int64(trailing_zeros(word))
                word &= word - np.uint64(1)
                found += 1
    return found

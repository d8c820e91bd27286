"""Item neighbours: score(u, j) = Σ w_ui · sim(i, j), over the user's items i that are among j's nearest.

sim(i, j) = x_i · x_j / (‖x_i‖ ‖x_j‖ + shrinkage). Only positive similarities count, an item is not its own
neighbour, and ties go to the lower code.
"""

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import kernel
from ratinglab.models.solvers.linear import DENSE_FLOATS, SparseProduct
from ratinglab.models.solvers.panels import FAINTEST, USERS_AT_ONCE
from ratinglab.models.solvers.sparse import transposed, with_items

__all__ = ["USERS_AT_ONCE", "ItemKnnSolver", "bytes_needed"]

_BLOCK = 256  # items whose cosines are found, and kept, together
_KEPT_COSINES = 2**27  # 1 GB. Any more are found again for each scorer
_FAINTEST_BITS = int(np.float32(FAINTEST).view(np.int32))


def bytes_needed(users: int, items: int, rows: int, neighbors: int = 3000) -> int:
    """The peak of a solver, one scorer in the making or in use, and one call for `USERS_AT_ONCE` users."""
    cosines = 8 * min(items**2, rows**2, _KEPT_COSINES) + 16 * _BLOCK * items
    nearest = 8 * items * min(neighbors, items)
    laid_out = nearest * 3 // 2 + 4 * min(items**2, DENSE_FLOATS)
    return cosines + nearest + laid_out + 4 * USERS_AT_ONCE * items + 48 * (rows + users + items) + 2**25


class ItemKnnSolver:
    """Holds the items' cosines, which depend on neither setting."""

    def __init__(self, weights: Ratings) -> None:
        known = weights.item_counts() > 0
        self._codes, self._known = np.flatnonzero(known), known
        self._weights = with_items(weights, known)
        self._by_item = transposed(self._weights, 1, np.float32)
        norms = np.sqrt(self._by_item.user_sums(np.square(self._by_item.values, dtype=np.float64)))
        self._inverse_norms = 1 / np.where(norms > 0, norms, np.inf)
        self._kept: dict[int, Ratings] = {}
        room = _KEPT_COSINES
        for first in range(0, len(self._codes), _BLOCK):
            if room < _BLOCK * len(self._codes):
                break
            block = self._cosines(first)
            self._kept[first] = Ratings(block.offsets, block.items.copy(), block.values.copy(), block.n_items)
            room -= len(block)

    def fit(self, neighbors: int, shrinkage: float) -> SparseProduct:
        nearest = self._nearest(int(neighbors), float(shrinkage))
        return SparseProduct(nearest, self._known, self._weights, self._by_item.user_counts())

    def _cosines(self, first: int) -> Ratings:
        """The positive cosines of a block of items with all other items."""
        weights, by_item = self._weights, self._by_item
        size = min(_BLOCK, weights.n_items - first)
        offsets = np.zeros(size + 1, dtype=np.int64)
        others, cosines = np.empty(size * weights.n_items, np.int32), np.empty(size * weights.n_items, np.float32)
        rows = (weights.offsets, weights.items, weights.values, by_item.offsets, by_item.items, by_item.values)
        _find_cosines(*rows, self._inverse_norms, first, offsets, others, cosines)
        return Ratings(offsets, others[: offsets[-1]], cosines[: offsets[-1]], weights.n_items)

    def _nearest(self, neighbors: int, shrinkage: float) -> Ratings:
        """A row for each item, with its neighbours and their similarities."""
        count = len(self._codes)
        offsets, most = np.zeros(count + 1, dtype=np.int64), count * min(neighbors, count) + 1
        nearest, similarities = np.empty(most, dtype=np.int32), np.empty(most, dtype=np.float32)
        shrunk_by, scratch = (np.sqrt(shrinkage) * self._inverse_norms).astype(np.float32), np.empty(count, np.float32)
        for first in range(0, count, _BLOCK):
            block = self._kept[first] if first in self._kept else self._cosines(first)
            cosines, found = (block.offsets, block.items, block.values), (offsets, nearest, similarities)
            _keep_nearest(*cosines, first, shrunk_by, neighbors, scratch, scratch.view(np.int32), *found)
        return Ratings(offsets, nearest[: offsets[-1]], similarities[: offsets[-1]], count)


@kernel
def _find_cosines(
    offsets: Ints,
    items: Ints,
    values: Floats,
    item_offsets: Ints,
    users: Ints,
    item_values: Floats,
    inverse_norms: Floats,
    first: int,
    ends: Ints,
    others: Ints,
    cosines: Floats,
) -> None:
    """Sums are float64 and rounded once, so that equal cosines stay equal."""
    dots, found = np.zeros(len(inverse_norms), dtype=np.float64), 0
    for item in range(first, first + len(ends) - 1):
        for entry in range(item_offsets[item], item_offsets[item + 1]):
            user, value = users[entry], np.float64(item_values[entry])
            for row in range(np.uint64(offsets[user]), np.uint64(offsets[user + 1])):
                dots[np.uint32(items[row])] += value * values[row]  # unsigned spares the test for a negative index
        dots[item], scale = 0, inverse_norms[item]
        for other in range(len(dots)):  # branch-free: what is not positive is overwritten
            dot, dots[other] = dots[other], 0
            others[np.uint64(found)], cosines[np.uint64(found)] = other, dot * scale * inverse_norms[other]
            found += dot > 0
        ends[item - first + 1] = found


@kernel
def _keep_nearest(
    offsets: Ints,
    others: Ints,
    cosines: Floats,
    first: int,
    shrunk_by: Floats,
    neighbors: int,
    shrunk: Floats,
    bits: Ints,
    ends: Ints,
    nearest: Ints,
    similarities: Floats,
) -> None:
    """`bits` is `shrunk` read as integers, which for positive floats have the same order."""
    for k in range(len(offsets) - 1):
        begin, count, own = offsets[k], offsets[k + 1] - offsets[k], shrunk_by[first + k]
        for at in range(count):
            entry = np.uint64(begin + at)
            shrunk[at] = cosines[entry] / (np.float32(1) + own * shrunk_by[np.uint32(others[entry])])
        bar, ties = _bar(bits, count, neighbors)
        if bar < _FAINTEST_BITS:
            bar, ties = _FAINTEST_BITS, 0
        found = ends[first + k]
        for at in range(count):
            if bits[at] >= bar:
                if bits[at] == bar:
                    if ties == 0:
                        continue
                    ties -= 1
                nearest[found], similarities[found] = others[begin + at], shrunk[at]
                found += 1
        ends[first + k + 1] = found


@kernel
def _bar(values: Ints, count: int, wanted: int) -> tuple[int, int]:
    """The `wanted` highest of the first `count` values are those above the bar, and so many that equal it."""
    if count <= wanted:
        return 0, 0
    low, high, above = 0, 2**30, 0  # the bits of 0.0 and 2.0
    while high - low > 1:  # counting is vectorised, so bisection beats a selection that branches
        middle, reached = np.int32((low + high) // 2), np.int32(0)
        for at in range(count):
            reached = np.int32(reached + np.int32(values[at] >= middle))
        if reached == wanted:
            return int(middle), wanted
        if reached > wanted:
            low = int(middle)
        else:
            high, above = int(middle), int(reached)
    return low, wanted - above

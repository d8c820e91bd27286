"""Item neighbours: score(u, j) = Σ w_ui · sim(i, j), over the user's items i that are among j's nearest.

sim(i, j) = x_i · x_j / (‖x_i‖ ‖x_j‖ + shrinkage). Only positive similarities count, an item is not its own
neighbour, and ties go to the lower code.
"""

from itertools import pairwise

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import kernel
from ratinglab.models.solvers.linear import FullProduct, SparseProduct, is_full, product_bytes
from ratinglab.models.solvers.selection import keep_highest, mark, no_marks, take_marked
from ratinglab.models.solvers.sparse import transposed, with_items

_BLOCK = 2**20  # about as many cosines are found, and kept, together
_KEPT_COSINES = 2**27  # 1 GB. Any more are found again for each fit


def bytes_needed(items: int, cosines: int, entries: int) -> int:
    """The peak of a solver, and one fit with that many `entries` in the making or in use."""
    return 8 * min(cosines, _KEPT_COSINES) + 16 * entries + product_bytes(items, entries) + 2**25


class ItemKnnSolver:
    """Holds the items' cosines, which depend on neither setting."""

    def __init__(self, weights: Ratings, keeps_cosines: bool = True) -> None:
        self._known = weights.item_counts() > 0
        self._weights = with_items(weights, self._known)
        self._by_item = by_item = transposed(self._weights, 1, np.float32)
        norms = np.sqrt(by_item.user_sums(np.square(by_item.values, dtype=np.float64)))
        self._inverse_norms = 1 / np.where(norms > 0, norms, np.inf)
        self._work = by_item.user_sums(self._weights.user_counts()[by_item.items]).astype(np.int64)
        self._most_cosines = np.minimum(self._work, len(norms))
        firsts = np.unique(np.cumsum(self._most_cosines) // _BLOCK, return_index=True)[1]
        self._blocks = list(pairwise([*firsts.tolist(), len(norms)]))
        self._kept: dict[int, Ratings] = {}
        room = _KEPT_COSINES if keeps_cosines else 0
        for first, last in self._blocks:
            if room < self._most_cosines[first:last].sum():
                break
            block = self._cosines(first, last)
            self._kept[first] = Ratings(block.offsets, block.items.copy(), block.values.copy(), block.n_items)
            room -= len(block)

    def fit(self, neighbors: int, shrinkage: float) -> FullProduct | SparseProduct:
        nearest = self._nearest(int(neighbors), float(shrinkage))
        if is_full(nearest):
            return FullProduct(nearest, self._known, self._weights)
        matrix = transposed(nearest, 1, np.float32)
        return SparseProduct(matrix, self._known, self._weights, self._by_item.user_counts())

    def _cosines(self, first: int, last: int) -> Ratings:
        """The positive cosines of a block of items with all other items."""
        weights, by_item = self._weights, self._by_item
        offsets, most = np.zeros(last - first + 1, dtype=np.int64), self._most_cosines[first:last].sum() + 1
        others, cosines = np.empty(most, np.int32), np.empty(most, np.float32)
        rows = (weights.offsets, weights.items, weights.values, by_item.offsets, by_item.items, by_item.values)
        _find_cosines(*rows, self._inverse_norms, self._work, first, offsets, others, cosines)
        return Ratings(offsets, others[: offsets[-1]], cosines[: offsets[-1]], weights.n_items)

    def _nearest(self, neighbors: int, shrinkage: float) -> Ratings:
        """A row for each item, with its neighbours and their similarities."""
        count, most = self._weights.n_items, int(np.minimum(self._most_cosines, neighbors).sum())
        offsets = np.zeros(count + 1, dtype=np.int64)
        nearest, similarities = np.empty(most, dtype=np.int32), np.empty(most, dtype=np.float32)
        shrunk_by = (np.sqrt(shrinkage) * self._inverse_norms).astype(np.float32)
        for first, last in self._blocks:
            block = self._kept[first] if first in self._kept else self._cosines(first, last)
            cosines, found = (block.offsets, block.items, block.values), (offsets, nearest, similarities)
            _keep_nearest(*cosines, first, shrunk_by, neighbors, *found)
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
    work: Ints,
    first: int,
    ends: Ints,
    others: Ints,
    cosines: Floats,
) -> None:
    """Sums are float64 and rounded once, so that equal cosines stay equal."""
    dots, found = np.zeros(len(inverse_norms), dtype=np.float64), 0
    marks, met = no_marks(len(dots)), np.empty(len(dots), dtype=np.int32)
    for item in range(first, first + len(ends) - 1):
        for entry in range(item_offsets[item], item_offsets[item + 1]):
            user, value = users[entry], np.float64(item_values[entry])
            for row in range(np.uint64(offsets[user]), np.uint64(offsets[user + 1])):
                dots[np.uint32(items[row])] += value * values[row]  # unsigned spares the test for a negative index
        dots[item], scale = 0, inverse_norms[item]
        if 3 * work[item] > len(dots):
            for other in range(len(dots)):  # branch-free: what is not positive is overwritten
                dot, dots[other] = dots[other], 0
                others[np.uint64(found)], cosines[np.uint64(found)] = other, dot * scale * inverse_norms[other]
                found += dot > 0
        else:  # few were met, and a bit for each finds them in order
            for user in users[item_offsets[item] : item_offsets[item + 1]]:
                mark(marks, items, offsets[user], offsets[user + 1])
            for at in range(take_marked(marks, met)):
                other = met[at]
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
    ends: Ints,
    nearest: Ints,
    similarities: Floats,
) -> None:
    shrunk, places = np.empty(len(shrunk_by), dtype=np.float32), np.empty(len(shrunk_by), dtype=np.int32)
    for k in range(len(offsets) - 1):
        begin, count, own = offsets[k], offsets[k + 1] - offsets[k], shrunk_by[first + k]
        for at in range(count):
            entry = np.uint64(begin + at)
            shrunk[at] = cosines[entry] / (np.float32(1) + own * shrunk_by[np.uint32(others[entry])])
        found = ends[first + k]
        for at in places[: keep_highest(shrunk.view(np.int32), count, neighbors, places)]:
            nearest[found], similarities[found] = others[begin + at], shrunk[at]
            found += 1
        ends[first + k + 1] = found

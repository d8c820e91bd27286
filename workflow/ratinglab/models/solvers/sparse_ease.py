"""EASE for any number of items, from a sparse factor of P = (XᵀX + λI)⁻¹.

Put the items in order of popularity, and give each a ridge regression on those before it, with coefficients β and
residual s. Then P = L Lᵀ exactly, where the item's column of L is (e − β) / √s. Here each regression has only the
few earlier items that are most like its own, its parents: Vecchia's approximation. Of B = I − P / diag(P), each
row keeps its largest entries.

The parents, and their products with each other, do not depend on λ.
"""

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.kernels import kernel
from ratinglab.models.solvers.linear import SparseProduct, product_bytes
from ratinglab.models.solvers.selection import keep_highest, mark, no_marks, take_marked
from ratinglab.models.solvers.sparse import transposed, with_items

_PARENTS = 32
_ROW_ENTRIES = (64, 320)  # of B: the first, and one more for each of the item's users, up to the second
_SHRINKAGE = 20  # in users. It stands for λ in the choice of parents
_LEAST_PENALTY = 1e-5  # as a share of an item's squares, which outweighs the rounding of float32 products


def sparse_bytes(users: int, items: int, rows: int) -> int:
    """The peak of a solver and one fit in use."""
    entries = min(_ROW_ENTRIES[0] * items + rows, min(_ROW_ENTRIES[1], items) * items)
    factor = 2 * (_PARENTS + 1) * (_PARENTS + 14) * items
    return factor + 8 * entries + product_bytes(items, entries) + 40 * rows + 64 * (users + items) + 2**25


class SparseEaseSolver:
    def __init__(self, weights: Ratings, known: Bools) -> None:
        self._weights, self._known = with_items(weights, known), known
        self._raters = self._weights.item_counts()
        squares = np.bincount(self._weights.items, np.square(self._weights.values, dtype=np.float64), len(self._raters))
        self._order = np.argsort(-squares, kind="stable").astype(np.int32)
        self._places, self._squares = np.argsort(self._order).astype(np.int32), squares[self._order]
        self._find_parents()

    def _find_parents(self) -> None:
        weights, count = self._weights, len(self._order)
        by_item = transposed(
            Ratings(weights.offsets, self._places[weights.items], weights.values, count), 1, np.float32
        )
        by_user = transposed(by_item, 1, np.float32)
        shrinkage = _SHRINKAGE * self._squares.sum() / max(len(weights), 1)
        scales = 1 / np.sqrt(self._squares + shrinkage + 1e-300)
        self._parents = np.empty((count, _PARENTS), dtype=np.int32)
        self._counts, self._starts = np.zeros(count, dtype=np.int32), np.zeros(count, dtype=np.int64)
        self._products = np.empty(count * _PARENTS * (_PARENTS + 1) // 2, dtype=np.float32)
        rows = (by_user.offsets, by_user.items, by_user.values, by_item.offsets, by_item.items, by_item.values)
        _find_parents(*rows, scales, self._parents, self._counts, self._starts, self._products)

    def fit(self, regularization: float) -> SparseProduct:
        count = len(self._order)
        diagonal = self._squares + np.maximum(regularization, _LEAST_PENALTY * self._squares)
        offsets = np.concatenate([[0], np.cumsum(self._counts + 1, dtype=np.int64)])
        columns = Ratings(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1]), count)
        regressions = (self._parents, self._counts, self._starts, self._products)
        _regress(*regressions, diagonal, columns.offsets, columns.items, columns.values)
        rows = transposed(columns, 1)
        scales = -1 / rows.user_sums(np.square(rows.values))
        wanted = np.minimum(_ROW_ENTRIES[0] + self._raters, min(_ROW_ENTRIES[1], count))
        ends = np.zeros(count + 1, dtype=np.int64)
        targets, values = np.empty(wanted.sum(), dtype=np.int32), np.empty(wanted.sum(), dtype=np.float32)
        factor = (rows.offsets, rows.items, rows.values, columns.offsets, columns.items, columns.values)
        _multiply(*factor, scales, self._places, self._order, wanted, ends, targets, values)
        matrix = Ratings(ends, targets[: ends[-1]], values[: ends[-1]], count)
        return SparseProduct(matrix, self._known, self._weights, self._raters)


@kernel
def _find_parents(
    offsets: Ints,
    items: Ints,
    values: Floats,
    item_offsets: Ints,
    users: Ints,
    item_values: Floats,
    scales: Floats,
    parents: Ints,
    counts: Ints,
    starts: Ints,
    products: Floats,
) -> None:
    """From `starts` on, an item gets the products of its parents and itself: the triangle under the diagonal, by rows.

    Each row of XᵀX is found once, from the last item to the first. An item waits in the list of its last parent
    that is still to come, and there takes what it needs of that parent's row.
    """
    size, used = len(counts), 0
    dots, ends = np.zeros(size), offsets[1:].copy()
    marks = no_marks(size)
    others, sizes, places = np.empty(size + 1, np.int32), np.empty(size, np.float32), np.empty(size, np.int32)
    first_waiting, next_waiting, awaited = np.full(size, -1), np.full(size, -1), np.zeros(size, dtype=np.int64)
    for item in range(size - 1, -1, -1):
        work = 0
        for entry in range(item_offsets[item], item_offsets[item + 1]):
            user, value = users[entry], np.float64(item_values[entry])
            ends[user] -= 1
            work += ends[user] - offsets[user]
            for row in range(np.uint64(offsets[user]), np.uint64(ends[user])):
                dots[np.uint32(items[row])] += value * values[row]  # unsigned spares the test for a negative index
        found = 0
        if 3 * work > item:
            for other in range(item):  # branch-free: a zero is overwritten
                others[np.uint64(found)] = other
                found += dots[other] != 0
        else:
            for user in users[item_offsets[item] : item_offsets[item + 1]]:
                mark(marks, items, offsets[user], ends[user])
            found = take_marked(marks, others)
        for at in range(found):
            met = np.uint32(others[at])
            sizes[at] = abs(dots[met]) * scales[met]
        count = keep_highest(sizes.view(np.int32), found, parents.shape[1], places)
        for at in range(count):
            parents[item, at] = others[places[at]]
        counts[item], starts[item], awaited[item] = count, used, count
        used += count * (count + 1) // 2

        child, next_waiting[item] = item, first_waiting[item]
        while child >= 0:
            following, place = next_waiting[child], awaited[child]
            start = starts[child] + place * (place - 1) // 2
            for at in range(place):
                products[np.uint64(start + at)] = dots[np.uint32(parents[child, at])]
            if place > 0:
                parent, awaited[child] = parents[child, place - 1], place - 1
                next_waiting[child], first_waiting[parent] = first_waiting[parent], child
            child = following
        for at in range(found):
            dots[np.uint32(others[at])] = 0


@kernel
def _regress(
    parents: Ints,
    counts: Ints,
    starts: Ints,
    products: Floats,
    diagonal: Floats,
    offsets: Ints,
    rows: Ints,
    factor: Floats,
) -> None:
    """With the Cholesky factor C Cᵀ of the parents' and the item's own system, its column of L solves Cᵀ l = e."""
    system = np.zeros((parents.shape[1] + 1, parents.shape[1] + 1))
    for item in range(len(counts)):
        size, first, start = counts[item] + 1, offsets[item], starts[item]
        for row in range(size):
            rows[first + row] = parents[item, row] if row < size - 1 else item
            for column in range(row):
                system[column, row] = products[np.uint64(start + column)]
            system[row, row] = diagonal[rows[first + row]]
            start += row
        for row in range(size):  # the upper triangle becomes Cᵀ
            scale = 1 / np.sqrt(system[row, row])
            for column in range(np.uint64(row), np.uint64(size)):
                system[row, column] *= scale
            for later in range(row + 1, size):
                share = system[row, later]
                for column in range(np.uint64(later), np.uint64(size)):
                    system[later, column] -= share * system[row, column]
        for row in range(size - 1, -1, -1):
            rest = 1.0 if row == size - 1 else 0.0
            for column in range(np.uint64(row + 1), np.uint64(size)):
                rest -= system[row, column] * factor[np.uint64(first) + column]
            factor[first + row] = rest / system[row, row]


@kernel
def _multiply(
    row_offsets: Ints,
    row_columns: Ints,
    row_values: Floats,
    offsets: Ints,
    rows: Ints,
    values: Floats,
    scales: Floats,
    places: Ints,
    order: Ints,
    wanted: Ints,
    ends: Ints,
    targets: Ints,
    kept: Floats,
) -> None:
    """The largest entries of each row of L Lᵀ times `scales`, by the items' own codes."""
    size = len(order)
    sums, met_by = np.zeros(size), np.full(size, -1, dtype=np.int32)
    others, highest = np.empty(size + 1, np.int32), np.empty(size, np.int32)
    entries, sizes = np.empty(size, np.float32), np.empty(size, np.float32)
    for code, item in enumerate(places):
        found, met_by[item] = 0, item
        for entry in range(row_offsets[item], row_offsets[item + 1]):
            column, value = row_columns[entry], row_values[entry]
            for row in range(np.uint64(offsets[column]), np.uint64(offsets[column + 1])):
                other = np.uint32(rows[row])
                sums[other] += value * values[row]
                others[np.uint64(found)] = other  # branch-free: one that was met before is overwritten
                found += met_by[other] != item
                met_by[other] = item
        sums[item] = 0
        for at in range(found):
            other = np.uint32(others[at])
            entries[at], sums[other] = sums[other] * scales[other], 0
            sizes[at] = abs(entries[at])
        count = keep_highest(sizes.view(np.int32), found, wanted[code], highest)
        for at in range(count):
            targets[ends[code] + at], kept[ends[code] + at] = order[others[highest[at]]], entries[highest[at]]
        ends[code + 1] = ends[code] + count

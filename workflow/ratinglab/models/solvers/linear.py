"""Scores X B for a sparse B, as item kNN has it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.kernels import kernel
from ratinglab.models.scorers.base import Scorer
from ratinglab.models.scorers.linear import DenseLinear, SparseLinear
from ratinglab.models.solvers.panels import PANEL, empty_panels, panel_scores
from ratinglab.models.solvers.sparse import transposed, with_items

DENSE_FLOATS = 2**26  # the most entries that are laid out in dense rows
_DENSE_GAIN = 12  # products of a dense matrix that take as long as one of a sparse matrix
_DENSE_SCORER_ITEMS = 4096


class SparseProduct:
    """`columns` has a row for each known item, with its column of B. `weights` are the known items' in training."""

    def __init__(self, columns: Ratings, known: Bools, weights: Ratings, raters: Ints) -> None:
        self._columns, self._known, self._weights, self._raters = columns, known, weights, raters
        self._codes = np.flatnonzero(known)
        self._reach = np.zeros(len(self._codes), dtype=np.int64)
        _count(columns.items, self._reach)

    def scores(self, users: Ints) -> Floats:
        """NaN for unknown items, and for a user who reaches none."""
        return self._of_training(users)

    def for_query(self, query: Ratings) -> Callable[[Ints], Floats]:
        return self._scoring(with_items(query, self._known))

    def scorer(self) -> Scorer:
        rows, count = transposed(self._columns, 1, np.float32), len(self._codes)
        if count > _DENSE_SCORER_ITEMS or _DENSE_GAIN * (self._raters @ self._reach) < count * self._raters.sum():
            return SparseLinear(self._known, rows.offsets, rows.items, rows.values)
        matrix = np.zeros((count, count), dtype=np.float32)
        matrix[rows.users(), rows.items] = rows.values
        return DenseLinear(self._known, matrix)

    @cached_property
    def _of_training(self) -> Callable[[Ints], Floats]:
        return self._scoring(self._weights)

    @cached_property
    def _layout(self) -> tuple[Bools, Floats, Ratings]:
        """The items with a dense row, those rows, and the other rows by the codes of all items."""
        columns, count = self._columns, len(self._codes)
        # A dense row is quicker for an item that reaches many others, and is often rated.
        saved = self._raters * (self._reach - count / _DENSE_GAIN) - count
        dense = saved > 0
        dense[np.argsort(-saved, kind="stable")[DENSE_FLOATS // max(count, 1) :]] = False
        panels = empty_panels(int(dense.sum()), count)
        offsets = np.concatenate([[0], np.cumsum(self._reach * ~dense)])
        targets, values = np.empty(offsets[-1], dtype=np.int32), np.empty(offsets[-1], dtype=np.float32)
        source = (columns.offsets, columns.items, columns.values, self._codes)
        _lay_out(*source, np.cumsum(dense) * dense - 1, panels, offsets.copy(), targets, values)
        return dense, panels, Ratings(offsets, targets, values, len(self._known))

    def _scoring(self, weights: Ratings) -> Callable[[Ints], Floats]:
        (dense, panels, rest), codes = self._layout, self._codes
        reaches_any = weights.user_sums((self._reach > 0)[weights.items] & (weights.values != 0)) > 0
        dense_weights = with_items(weights, dense)

        def score(users: Ints) -> Floats:
            scores = panel_scores(dense_weights, users, panels, codes, rest.n_items)
            rows = (weights.offsets[users], weights.offsets[users + 1], weights.items, weights.values)
            _spread(*rows, rest.offsets, rest.items, rest.values, scores)
            scores[~reaches_any[users]] = np.nan
            return scores

        return score


@kernel
def _count(items: Ints, counts: Ints) -> None:
    """`np.bincount` would first copy the codes to 64 bits."""
    for item in items:
        counts[np.uint32(item)] += 1


@kernel
def _lay_out(
    offsets: Ints,
    sources: Ints,
    values: Floats,
    codes: Ints,
    dense_row: Ints,
    panels: Floats,
    cursors: Ints,
    targets: Ints,
    moved: Floats,
) -> None:
    for item in range(len(offsets) - 1):
        for entry in range(np.uint64(offsets[item]), np.uint64(offsets[item + 1])):
            source = np.uint32(sources[entry])
            if dense_row[source] >= 0:
                panels[item // PANEL, dense_row[source], item % PANEL] = values[entry]
            else:
                place = np.uint64(cursors[source])
                targets[place], moved[place] = codes[item], values[entry]
                cursors[source] += 1


@kernel
def _spread(
    begins: Ints,
    ends: Ints,
    items: Ints,
    values: Floats,
    offsets: Ints,
    reached: Ints,
    entries: Floats,
    scores: Floats,
) -> None:
    for k in range(len(begins)):
        for row in range(begins[k], ends[k]):
            item, value = items[row], values[row]
            for entry in range(np.uint64(offsets[item]), np.uint64(offsets[item + 1])):
                scores[k, np.uint32(reached[entry])] += value * entries[entry]

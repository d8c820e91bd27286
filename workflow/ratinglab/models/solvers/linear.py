"""Scores X B for a sparse B, as item kNN and the sparse EASE have it."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.kernels import kernel
from ratinglab.models.base import Fitted, Size
from ratinglab.models.scorers.base import Scorer
from ratinglab.models.scorers.linear import DenseLinear, SparseLinear
from ratinglab.models.scorers.reached import LARGE_CATALOGUE, Reached, SparseScores, reaches_few
from ratinglab.models.solvers.panels import PANEL, USERS_AT_ONCE, empty_panels, panel_scores
from ratinglab.models.solvers.simd import prefetch
from ratinglab.models.solvers.sparse import with_items
from ratinglab.threads import cached_property

DENSE_FLOATS = 2**26  # the most entries that are laid out in dense rows
_DENSE_GAIN = 12  # products of a dense matrix that take as long as one of a sparse matrix
_DENSE_SCORER_ITEMS = 4096
_SCORES_AT_ONCE = 2**22
_ROWS_AHEAD, _CACHE_LINE = 64, 16  # rows that are prefetched, and the entries that each prefetch brings


def product_bytes(items: int, entries: int) -> int:
    """The dense rows, and one call's scores."""
    dense_rows = min(items**2, _DENSE_GAIN * entries, DENSE_FLOATS)
    return 4 * dense_rows + 4 * _users_at_once(items) * items


def seconds_a_list(size: Size) -> float:
    terms = size.rows / max(size.users, 1) * min(size.items, 1000)
    return 2e-9 * min(size.items, LARGE_CATALOGUE) + 7e-10 * terms


def _users_at_once(items: int) -> int:
    """Dense rows want many users in a call, but a large catalogue has few dense rows and large scores."""
    return max(min(USERS_AT_ONCE, _SCORES_AT_ONCE // max(items, 1)), 16)


def is_full(matrix: Ratings) -> bool:
    return matrix.n_items <= _DENSE_SCORER_ITEMS and _DENSE_GAIN * len(matrix) >= matrix.n_items**2


class FullProduct:
    """As `SparseProduct`, for a B that `is_full`. It takes B by `columns`, and so spares a transposition."""

    def __init__(self, columns: Ratings, known: Bools, weights: Ratings) -> None:
        self._known, self._weights, count = known, weights, columns.n_items
        self._panels, self._has_entries = empty_panels(count, count), np.zeros(count, dtype=np.bool_)
        _fill_columns(columns.offsets, columns.items, columns.values, self._panels, self._has_entries)

    def fitted(self) -> Fitted:
        return Fitted(self.scores, users_at_once=USERS_AT_ONCE, for_query=self.for_query, scorer=self.scorer)

    def scores(self, users: Ints) -> Floats:
        return self._scores(self._weights, users)

    def for_query(self, query: Ratings) -> Callable[[Ints], Floats]:
        return partial(self._scores, with_items(query, self._known))

    def scorer(self) -> Scorer:
        padded = np.hstack(list(self._panels))
        return DenseLinear(self._known, np.ascontiguousarray(padded[:, : len(padded)]))

    def _scores(self, weights: Ratings, users: Ints) -> Floats:
        scores = panel_scores(weights, users, self._panels, np.flatnonzero(self._known), len(self._known))
        rows, owners = weights.rows_of(users)
        reaching = self._has_entries[weights.items[rows]] & (weights.values[rows] != 0)
        scores[np.bincount(owners, reaching, len(users)) == 0] = np.nan
        return scores


class SparseProduct:
    """`matrix` is B, and `weights` are those of training, both over the known items alone."""

    def __init__(self, matrix: Ratings, known: Bools, weights: Ratings, raters: Ints) -> None:
        self._matrix, self._known, self._weights, self._raters = matrix, known, weights, raters
        self._codes, self._lengths = np.flatnonzero(known), matrix.user_counts()

    def fitted(self) -> Fitted:
        at_once = _users_at_once(len(self._known))
        scores = self._with_sparse(self.scores, lambda: self._training_query)
        return Fitted(scores, users_at_once=at_once, for_query=self.for_query, scorer=self.scorer)

    def scores(self, users: Ints) -> Floats:
        """NaN for unknown items, and for a user who reaches none."""
        return self._of_training(users)

    def for_query(self, query: Ratings) -> Callable[[Ints], Floats]:
        dense = cache(lambda: self._scoring(with_items(query, self._known)))
        return self._with_sparse(lambda users: dense()(users), lambda: query)

    def scorer(self) -> Scorer:
        rows, count = self._matrix, len(self._codes)
        if count > _DENSE_SCORER_ITEMS or _DENSE_GAIN * (self._raters @ self._lengths) < count * self._raters.sum():
            return _CompiledLinear(self._known, rows.offsets, rows.items, rows.values)
        matrix = np.zeros((count, count), dtype=np.float32)
        matrix[rows.users(), rows.items] = rows.values
        return DenseLinear(self._known, matrix)

    def _with_sparse(self, dense: Callable[[Ints], Floats], query: Callable[[], Ratings]) -> Callable[[Ints], Floats]:
        if not self._reaches_few:
            return dense
        rest = np.where(self._known, 0, np.nan).astype(np.float32)
        return SparseScores(dense, lambda users: self._reached(query(), users), rest)

    def _reached(self, query: Ratings, users: Ints) -> Reached:
        matrix, silent = self._matrix, np.empty(len(users), dtype=np.bool_)
        asked = (query.offsets[users], query.offsets[users + 1], query.items, query.values, self._rows)
        found = _reach(*asked, matrix.offsets, matrix.items, matrix.values, self._codes, silent)
        return Reached(Ratings(*found, query.n_items), silent)

    @cached_property
    def _reaches_few(self) -> bool:
        users = max(np.count_nonzero(self._weights.user_counts()), 1)
        return reaches_few(len(self._known), self._raters @ self._lengths / users)

    @cached_property
    def _rows(self) -> Ints:
        return np.where(self._known, np.cumsum(self._known) - 1, -1)

    @cached_property
    def _targets(self) -> Ints:
        """B's columns by the codes of all items."""
        return self._matrix.items if self._known.all() else self._codes.astype(np.int32)[self._matrix.items]

    @cached_property
    def _training_query(self) -> Ratings:
        weights = self._weights
        return Ratings(weights.offsets, self._codes.astype(np.int32)[weights.items], weights.values, len(self._known))

    @cached_property
    def _of_training(self) -> Callable[[Ints], Floats]:
        return self._scoring(self._weights)

    @cached_property
    def _dense_rows(self) -> tuple[Bools, Floats]:
        """The items that reach so many others, and are so often rated, that a dense row is quicker; and those rows."""
        matrix, count = self._matrix, len(self._codes)
        saved = self._raters * (self._lengths - count / _DENSE_GAIN) - count
        dense = (saved > 0) & (not self._reaches_few)  # or it would round otherwise than `_reach`
        dense[np.argsort(-saved, kind="stable")[DENSE_FLOATS // max(count, 1) :]] = False
        panels = empty_panels(int(dense.sum()), count)
        _fill_panels(matrix.offsets, matrix.items, matrix.values, np.flatnonzero(dense), panels)
        return dense, panels

    def _scoring(self, weights: Ratings) -> Callable[[Ints], Floats]:
        (dense, panels), codes, matrix = self._dense_rows, self._codes, self._matrix
        targets = self._targets  # `score` must not hold `self`, which holds it: a circle would keep B in memory
        reaches_any = weights.user_sums((self._lengths > 0)[weights.items] & (weights.values != 0)) > 0
        dense_weights, blank = with_items(weights, dense), np.where(self._known, 0, np.nan).astype(np.float32)

        def score(users: Ints) -> Floats:
            if len(dense_weights):
                scores = panel_scores(dense_weights, users, panels, codes, len(blank))
            else:
                scores = np.tile(blank, (len(users), 1))
            rows = (weights.offsets[users], weights.offsets[users + 1], weights.items, weights.values)
            _spread(*rows, dense, matrix.offsets, targets, matrix.values, scores)
            scores[~reaches_any[users]] = np.nan
            return scores

        return score


class _CompiledLinear(SparseLinear):
    """The same bits, several times as fast for a long history. It is saved as its parent, which needs no Numba."""

    def scores(self, items: Ints, weights: Floats) -> Floats:
        rows, sums = self._rows, np.empty(len(self.offsets) - 1, dtype=np.float32)
        reaches_any = _add_terms(items, weights, rows.by_code, self.offsets, self.columns, self.values, sums)
        return rows.spread(sums) if reaches_any else rows.nothing()


@kernel
def _add_terms(
    items: Ints, weights: Floats, rows: Ints, offsets: Ints, columns: Ints, entries: Floats, sums: Floats
) -> bool:
    for item in items[:_ROWS_AHEAD]:
        row = rows[min(item, len(rows) - 1)]
        if row >= 0:
            for entry in range(offsets[row], offsets[row + 1], _CACHE_LINE):
                prefetch(columns, entry)
                prefetch(entries, entry)
    wide, reaches_any = np.zeros(len(sums)), False
    for k, item in enumerate(items):
        row, weight = rows[min(item, len(rows) - 1)], weights[k]
        if row >= 0 and weight != 0:
            reaches_any = True
            for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                wide[np.uint32(columns[entry])] += np.float32(weight * entries[entry])
    for column in range(len(sums)):
        sums[column] = wide[column]
    return reaches_any


@kernel
def _fill_panels(offsets: Ints, columns: Ints, entries: Floats, rows: Ints, panels: Floats) -> None:
    for place, row in enumerate(rows):
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            column = np.uint32(columns[entry])  # unsigned, which spares the test for a negative index
            panels[column // PANEL, place, column % PANEL] = entries[entry]


@kernel
def _fill_columns(offsets: Ints, rows: Ints, entries: Floats, panels: Floats, has_entries: Bools) -> None:
    for column in range(len(offsets) - 1):
        panel, place = np.uint64(column // PANEL), np.uint64(column % PANEL)
        for entry in range(np.uint64(offsets[column]), np.uint64(offsets[column + 1])):
            row = np.uint32(rows[entry])
            panels[panel, row, place], has_entries[row] = entries[entry], True


@kernel
def _spread(
    begins: Ints,
    ends: Ints,
    items: Ints,
    values: Floats,
    done: Bools,
    offsets: Ints,
    columns: Ints,
    entries: Floats,
    scores: Floats,
) -> None:
    for k in range(len(begins)):
        for row in range(begins[k], ends[k]):
            item, value = items[row], values[row]
            if not done[item]:
                for entry in range(np.uint64(offsets[item]), np.uint64(offsets[item + 1])):
                    scores[k, np.uint32(columns[entry])] += value * entries[entry]


@kernel
def _reach(
    begins: Ints,
    ends: Ints,
    items: Ints,
    values: Floats,
    rows: Ints,
    offsets: Ints,
    columns: Ints,
    entries: Floats,
    codes: Ints,
    silent: Bools,
) -> tuple[Ints, Ints, Floats]:
    """The rows of a `Reached`."""
    most = 1
    for k in range(len(begins)):
        work = 0
        for item in items[begins[k] : ends[k]]:
            work += offsets[rows[item] + 1] - offsets[rows[item]] if rows[item] >= 0 else 0
        most += ends[k] - begins[k] + min(work, len(codes))
    firsts, reached, scores = np.zeros(len(begins) + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.float32)
    sums, met = np.zeros(len(codes), dtype=np.float32), np.zeros(len(codes), dtype=np.bool_)
    for k in range(len(begins)):
        own, silent[k] = items[begins[k] : ends[k]], True
        found = others = firsts[k] + len(own)
        for item in own:
            if rows[item] >= 0:
                met[rows[item]] = True
        for at, item in enumerate(own):
            row, value = rows[item], values[begins[k] + at]
            if row >= 0 and value != 0 and offsets[row + 1] > offsets[row]:
                silent[k] = False
                for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                    column = np.uint32(columns[entry])
                    sums[column] += value * entries[entry]
                    reached[np.uint64(found)] = column  # branch-free: one that was met before is overwritten
                    found += not met[column]
                    met[column] = True
        for at, item in enumerate(own):
            reached[firsts[k] + at], scores[firsts[k] + at] = item, np.nan
            if rows[item] >= 0:
                scores[firsts[k] + at] = np.nan if silent[k] else sums[rows[item]]
                sums[rows[item]], met[rows[item]] = 0, False
        for place in range(np.uint64(others), np.uint64(found)):
            column = np.uint32(reached[place])
            reached[place], scores[place], sums[column], met[column] = codes[column], sums[column], 0, False
        firsts[k + 1] = found
    return firsts, reached[: firsts[-1]], scores[: firsts[-1]]

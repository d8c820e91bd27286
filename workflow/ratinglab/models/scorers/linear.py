"""Scores q B for a query q and a matrix B from items to items. No sum goes through BLAS, whose order may vary."""

from dataclasses import dataclass

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.models.scorers.base import ArrayScorer, ItemRows, OneUser, row_of
from ratinglab.models.scorers.reached import LARGE_CATALOGUE, Reached, Scores, SparseScores, reaches_few
from ratinglab.threads import cached_property

_FLOATS_AT_ONCE = 2**16  # so that the rows that are gathered stay in the cache


@dataclass(frozen=True, eq=False)
class DenseLinear(ArrayScorer):
    kind = "dense-linear"

    known: Ints  # marks the items that have a row and a column
    matrix: Floats

    @cached_property
    def _rows(self) -> ItemRows:
        return ItemRows(self.known, np.asarray(self.matrix.any(axis=1)))

    def scores(self, items: Ints, weights: Floats) -> Floats:
        rows, weights = self._rows.of(items, weights)
        if not len(rows):
            return self._rows.nothing()
        step = max(_FLOATS_AT_ONCE // len(self.matrix), 8)
        sums = np.einsum("i,ij->j", weights[:step], self.matrix.take(rows[:step], axis=0))
        for first in range(step, len(rows), step):
            some = slice(first, first + step)
            sums += np.einsum("i,ij->j", weights[some], self.matrix.take(rows[some], axis=0))
        return self._rows.spread(sums)

    def parts(self, items: Ints, weights: Floats, listed: Ints) -> Floats:
        rows, used = self._rows.of(items, weights)
        parts = used[:, None] * self.matrix[np.ix_(rows, self._rows.places(listed))]
        return self._rows.spread_parts(parts, items, weights, listed)


@dataclass(frozen=True, eq=False)
class SparseLinear(ArrayScorer):
    """Row i of B holds `values` at `columns`, from `offsets[i]` up to `offsets[i + 1]`."""

    kind = "sparse-linear"

    known: Ints  # marks the items that have a row and a column
    offsets: Ints
    columns: Ints
    values: Floats

    @cached_property
    def _rows(self) -> ItemRows:
        return ItemRows(self.known, np.diff(self.offsets) > 0)

    @cached_property
    def _lengths(self) -> Ints:
        """Of each item's row. The spare last place answers for any later code."""
        lengths = np.zeros(len(self.known) + 1, dtype=np.int64)
        lengths[self._rows.codes] = np.diff(self.offsets)
        return lengths

    def scores(self, items: Ints, weights: Floats) -> Floats:
        rows, weights = self._rows.of(items, weights)
        if not len(rows):
            return self._rows.nothing()
        columns, terms, _ = self._terms(rows, weights)
        return self._rows.spread(np.bincount(columns, terms, len(self.offsets) - 1).astype(np.float32))

    def for_query(self, query: Ratings) -> Scores:
        dense = super().for_query(query)
        if len(self.known) <= LARGE_CATALOGUE:
            return dense

        def reached(users: Ints) -> Reached:
            if isinstance(query, OneUser):
                own = OneUser.of(*self.reached(query.items, query.values), query.n_items)
                return Reached(own, np.array([np.isnan(own.values).all()]))
            codes, scores = zip(*(self.reached(*row_of(query, user)) for user in users), strict=True)
            offsets = np.cumsum([0, *map(len, codes)])
            rows = Ratings(offsets, np.concatenate(codes, dtype=np.int32), np.concatenate(scores), query.n_items)
            return Reached(rows, np.array([np.isnan(row).all() for row in scores]))

        terms = self._lengths.take(query.items, mode="clip").sum()
        is_sparse = reaches_few(len(self.known), terms / max(np.count_nonzero(query.user_counts()), 1))
        return SparseScores(dense, reached, self.rest, is_rest_zero=True) if is_sparse else dense

    @cached_property
    def rest(self) -> Floats:
        """What an item scores that the query does not reach."""
        return self._rows.spread(np.zeros(len(self.offsets) - 1, dtype=np.float32))

    def reached(self, items: Ints, weights: Floats) -> tuple[Ints, Floats]:
        """The query's own items and then those that it reaches, with their `scores`. All NaN if it reaches none."""
        rows, used = self._rows.of(items, weights)
        own_scores = np.full(len(items), np.nan, dtype=np.float32)
        if not len(rows):
            return items, own_scores
        columns, terms, _ = self._terms(rows, used)
        is_known = self._rows.knows(items)
        own, count = self._rows.places(items[is_known]), len(columns)
        # Each column's terms are summed at the place of one of them, so nothing is sorted and no more is read.
        slots, places = np.empty(len(self.offsets) - 1, dtype=np.intp), np.arange(count + len(own))
        slots[columns], slots[own] = places[:count], places[count:]
        summed_at = slots[columns]
        sums, others = np.bincount(summed_at, terms, len(places)), np.flatnonzero(summed_at == places[:count])
        own_scores[is_known] = sums[count:]
        codes = np.concatenate([items, self._rows.codes[columns[others]]])
        return codes, np.concatenate([own_scores, sums[others]], dtype=np.float32)

    def parts(self, items: Ints, weights: Floats, listed: Ints) -> Floats:
        rows, used = self._rows.of(items, weights)
        wanted, places = np.unique(self._rows.places(listed), return_inverse=True)
        parts = np.zeros((len(rows), len(wanted)), dtype=np.float32)
        if len(rows):
            columns, terms, counts = self._terms(rows, used)
            hits = np.isin(columns, wanted)
            parts[np.repeat(np.arange(len(rows)), counts)[hits], np.searchsorted(wanted, columns[hits])] = terms[hits]
        return self._rows.spread_parts(parts[:, places], items, weights, listed)

    def _terms(self, rows: Ints, weights: Floats) -> tuple[Ints, Floats, Ints]:
        """The columns of these rows' entries, their values times the rows' weights, and each row's count."""
        begins, ends = self.offsets[rows], self.offsets[rows + 1]
        spans, counts = list(map(slice, begins.tolist(), ends.tolist())), ends - begins
        terms = _joined(self.values, spans)
        terms *= weights.repeat(counts)
        return _joined(self.columns, spans).astype(np.intp), terms, counts


def _joined(array: Ints, spans: list[slice]) -> Ints:
    """As `np.concatenate`, which takes several times as long over many short pieces."""
    return np.frombuffer(bytearray().join(map(array.data.__getitem__, spans)), array.dtype)

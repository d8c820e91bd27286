"""What is known of items apart from their events: their words and prices, and since when each can be listed."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.threads import cached_property

_NEWEST = 200


@dataclass(frozen=True, eq=False)
class Items:
    """A table of items. Item i has the `words` from `offsets[i]` up to `offsets[i + 1]`."""

    in_table: Bools
    offsets: Ints
    words: Ints  # as hashes, so that a word which first comes after training needs no vocabulary
    prices: Floats  # NaN where there is none
    offered: Floats  # when it came on offer, in seconds since 1970; likewise

    @classmethod
    def blank(cls, count: int) -> Self:
        unknown = np.full(count, np.nan)
        return cls(np.zeros(count, np.bool_), np.zeros(count + 1, np.int64), np.empty(0, np.uint32), unknown, unknown)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return dict(vars(self))

    def overlaid(self, rows: "Items", codes: Ints, count: int) -> "Items":
        """For `count` items, with `rows` at their `codes`. What a row leaves empty stays as it was."""
        old, given = len(self.in_table), np.diff(rows.offsets) > 0
        in_table, prices, offered = (
            padded(one, count, empty)
            for one, empty in ((self.in_table, False), (self.prices, np.nan), (self.offered, np.nan))
        )
        in_table[codes] = True
        for column, values in ((prices, rows.prices), (offered, rows.offered)):
            column[codes] = np.where(np.isnan(values), column[codes], values)
        words, end = np.append(self.words, rows.words), len(self.words)
        both = Ratings(np.append(padded(self.offsets, count + 1, end), end + rows.offsets[1:]), words, words, old)
        sources = np.arange(count)
        sources[codes[given]] = count + np.flatnonzero(given)
        offsets = np.append(0, both.user_counts()[sources].cumsum())
        return Items(in_table, offsets, words[both.rows_of(sources)[0]], prices, offered)

    def vectors(self, counted: Bools) -> Ratings:
        """Items × words: each word's rarity among the `counted` items (TF-IDF), with each row of length 1."""
        distinct, words = np.unique(self.words, return_inverse=True)
        rows = Ratings(self.offsets, words.astype(np.int32), self.words, len(distinct))
        holders = np.bincount(words, rows.for_rows(counted), len(distinct))
        rarity = np.log((2 + np.count_nonzero(counted)) / (1 + holders))[words]
        return replace(rows, values=rarity / rows.for_rows(np.sqrt(rows.user_sums(rarity**2))))


def padded(by_item: NDArray[Any], count: int, empty: Any) -> NDArray[Any]:
    """A copy whose last axis has `count` places."""
    more = np.full((*by_item.shape[:-1], count - by_item.shape[-1]), empty, dtype=by_item.dtype)
    return np.concatenate([by_item, more], axis=-1)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The items as of one time."""

    ids: Any  # by code, with the types that they came with
    since: Floats  # when each was first met or offered; −∞ for long ago, and NaN if it cannot be listed
    time: float  # of the latest event, or 0 without times
    is_trained: Bools  # it had an event in training. The rarity of words is counted among those
    table: Items | None = None
    vectors: Ratings | None = None  # of the table's words

    @classmethod
    def of(cls, events: Ratings, times: Floats | None, ids: Any, table: Items | None) -> Self:
        """The items that have events."""
        since = np.full(events.n_items, np.nan)
        if times is None:
            since[events.items] = -np.inf
        else:
            with np.errstate(invalid="ignore"):
                np.fmin.at(since, events.items, times)
        is_trained, time = ~np.isnan(since), 0.0 if times is None else float(times.max())
        return cls(ids, since, time, is_trained, table, table.vectors(is_trained) if table else None)

    def widened(self, ids: Any, rows: Items, codes: Ints) -> "Catalogue":
        """For more `ids`, and with the `rows` of a table at their `codes`."""
        since, is_trained = padded(self.since, len(ids), np.nan), padded(self.is_trained, len(ids), False)
        table, vectors = self.table, self.vectors
        if len(codes) or (table and len(ids) > len(self.since)):
            table = (table or Items.blank(0)).overlaid(rows, codes, len(ids))
            vectors = table.vectors(is_trained)
        return Catalogue(ids, since, self.time, is_trained, table, vectors)

    def offering(self, until: float) -> Self:
        """With the items that came on offer before then."""
        if self.table is None:
            return self
        offered = self.table.offered
        return replace(self, since=np.fmin(self.since, np.where(offered < until, offered, np.nan)))

    def with_undated(self, since: float) -> Self:
        """With the table's items that have neither an event nor a time. No backtest may list those."""
        if self.table is None:
            return self
        undated = self.table.in_table & np.isnan(self.table.offered) & ~self.known
        return replace(self, since=np.where(undated, since, self.since))

    def meeting(self, items: Ints, times: Floats) -> Self:
        """After those events."""
        since = self.since.copy()
        with np.errstate(invalid="ignore"):
            np.fmin.at(since, items, times)
        return replace(self, since=since, time=float(times.max(initial=self.time)))

    @cached_property
    def known(self) -> Bools:
        return ~np.isnan(self.since)

    @cached_property
    def id_array(self) -> NDArray[Any]:
        return np.fromiter(self.ids, dtype=object)

    @cached_property
    def newest(self) -> Ints:
        """The latest to come, latest first."""
        dated = np.flatnonzero(self.since > -np.inf)
        return dated[np.argsort(-self.since[dated], kind="stable")[:_NEWEST]]

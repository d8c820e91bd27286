"""Signals: each describes a list's candidates in a few columns, in which 0 says nothing, and may propose some.

A new one is a subclass of `Signal`, named in `SIGNALS`. It is fitted on the events before a list's window, and reads
the list's history. So it can see nothing at or after the list's moment.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.items import padded
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.target import Target
from ratinglab.models.scorers.base import MODEL, Arrays
from ratinglab.recommender.candidates import LATEST_STEPS, Asked, Design, Pool, distinct
from ratinglab.recommender.counters import Changes, Counters, ladder
from ratinglab.threads import cached_property

Columns = Sequence[Floats] | Floats  # each has a value for each of a pool's keys

_PRIOR_USERS = 10  # like everyone, added to each item's own
_FOLLOWERS, _STEPS_AHEAD, _BRIDGES = 60, 6, 12
_LARGEST_STEP, _LARGEST_BASKET = 8, 100  # events
_MOST_PAIRS = 3_000_000  # of one step and the next. A longer log gives its latest
_ITEMS_AT_ONCE = 4096  # whose followers are chosen. All at once would take gigabytes


@dataclass(frozen=True, eq=False)
class Signal:
    """Its fields are the arrays that are saved."""

    name: ClassVar[str]
    meaning: ClassVar[str]  # in the answer

    @classmethod
    def suits(cls, past: History, design: Design) -> bool:
        return True

    @classmethod
    def fit(cls, past: History, target: Target, design: Design) -> Self:
        return cls()

    def proposals(self, asked: Asked) -> Iterator[Ints]:
        """Keys that a list may hold."""
        yield from ()

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        raise NotImplementedError

    def renewed(self, changes: Changes, count: int) -> Self:
        """After more events, with `count` items in the catalogue."""
        return self

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}


class Model(Signal):
    """Its first column is the scaled score itself, which an explanation shares out among the history's items."""

    name, meaning = MODEL, "the model"

    def proposals(self, asked: Asked) -> Iterator[Ints]:
        for scores, count in zip(asked.model_scores, (max(80, asked.length), 30), strict=False):
            is_sparse = isinstance(scores, Ratings)
            yield asked.best(scores.pairs(), scores.values, count) if is_sparse else asked.best_of_block(scores, count)  # type: ignore[union-attr,arg-type]

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        scores = [
            pool.spread(one.pairs(), [one.values])[0] if isinstance(one, Ratings) else one[pool.owners, pool.items]
            for one in asked.model_scores
        ]
        return [*scores, *(np.log1p(30 * one.clip(0)) for one in scores)]


class Habits(Signal):
    """It is the same for all of a list's candidates, so it says only how far the other signals are to be trusted."""

    name, meaning = "habits", "how active the user is"

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        items, events = (np.bincount(one, minlength=asked.count) for one in (asked.owners, asked.event_owners))
        last = np.bincount(asked.owners, asked.steps_back == 0, asked.count)
        habits = [*np.log1p([items, asked.steps, last]), (events - items) / (events + 2)]
        return np.array(habits, dtype=np.float32).take(pool.owners, axis=1)


@dataclass(frozen=True, eq=False)
class Trend(Signal):
    """An item's users and its users with a target, at several half-lives, as shares of the highest. And its age."""

    name, meaning = "trend", "what is popular or new"

    half_lives: Floats
    votes: Floats
    time: Floats

    @classmethod
    def fit(cls, past: History, target: Target, design: Design) -> Self:
        periods = {"time": (1 / 256, 1 / 64, 1 / 16, 1 / 4, 1, 4), "steps": (1 / 2, 2, 8), "none": ()}[design.clock]
        half_lives = ladder(*(design.period * share for share in periods))
        return cls(**vars(Counters.of(past, target, half_lives, by_steps=design.clock != "time")))

    def renewed(self, changes: Changes, count: int) -> Self:
        return type(self)(**vars(Counters(self.half_lives, self.votes, self.time).after(changes, count)))

    @cached_property
    def _table(self) -> Floats:
        votes = self.votes.reshape(-1, self.votes.shape[-1])
        return np.log1p(1000 * (votes / votes.max(axis=1, keepdims=True).clip(1e-300)).astype(np.float32))

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(-np.expm1(self._table).sum(axis=0), kind="stable")

    def proposals(self, asked: Asked) -> Iterator[Ints]:
        yield asked.first(self._order, max(60, asked.length))
        if asked.design.clock == "time":
            yield asked.first(asked.catalogue.newest, 15)

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        design, catalogue = asked.design, asked.catalogue
        shares = self._table[: None if design.has_others else len(self.half_lives)].take(pool.items, axis=1)
        if design.clock != "time":
            return shares
        age = np.fmax(catalogue.time - catalogue.since[pool.items], 0) / (design.period * DAY)
        is_unmet = self.votes[0, -1, pool.items] == 0
        return [*shares, np.log1p(4 / (age + 1 / 256)), is_unmet]


@dataclass(frozen=True, eq=False)
class Item(Signal):
    """How much likelier than others an item's users are to have a target event with it, and to come back to it."""

    name, meaning = "item", "conversion and repeats"

    lifts: Floats

    @classmethod
    def suits(cls, past: History, design: Design) -> bool:
        return design.has_others or design.has_repeats

    @classmethod
    def fit(cls, past: History, target: Target, design: Design) -> Self:
        log, pairs, lifts = past.log, past.ratings, []
        comes_back = log.by_pair(np.maximum, log.steps_back) > log.by_pair(np.minimum, log.steps_back)
        for marks in (target.pairs(past), comes_back & (design.clock != "none")):
            usual = max(marks.mean(), 1e-9)
            found = np.bincount(pairs.items, marks, pairs.n_items)
            lifts.append(np.log((found / usual + _PRIOR_USERS) / (pairs.item_counts() + _PRIOR_USERS)) * marks.any())
        return cls(np.array(lifts, dtype=np.float32))

    def renewed(self, changes: Changes, count: int) -> Self:
        return type(self)(padded(self.lifts, count, 0))

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        return self.lifts.take(pool.items, axis=1)


class Own(Signal):
    """The user's events with the item: how many of each kind, how recent, and in what share of their steps."""

    name, meaning = "own items", "the user's own items"

    @classmethod
    def suits(cls, past: History, design: Design) -> bool:
        return design.has_repeats

    def proposals(self, asked: Asked) -> Iterator[Ints]:
        faded = asked.by_item(np.add, 1 / (4 + asked.event_steps))
        yield asked.best(asked.keys, faded, max(100, asked.length))

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        design, steps = asked.design, asked.event_steps
        weights = [np.ones(len(steps)), *(asked.kinds == kind for kind in range(len(design.kinds)))]
        weights += [asked.is_target] * (design.has_others and not design.kinds)
        if design.clock != "none":
            weights += [np.exp2(steps / -half_life) for half_life in (1, 4, 16)]
        if design.clock == "time":
            weights += [np.exp2(asked.ages / (-design.period * share)) for share in (1 / 64, 1 / 8, 1, 8)]
        counts = asked.by_item(np.add, np.array(weights))
        most = np.zeros(asked.count)
        np.maximum.at(most, asked.owners, counts[0])
        shares = [counts[0] / most[asked.owners], (counts[0] / (1 + asked.steps[asked.owners])).clip(max=1)]
        return pool.spread(asked.keys, [counts[0] > 0, *np.log1p(counts), *shares, asked.steps_back == 0])


class Timing(Signal):
    """The time since the user last met the item, their usual gap, and whether it is due."""

    name, meaning = "timing", "when an item is due"

    @classmethod
    def suits(cls, past: History, design: Design) -> bool:
        return design.has_repeats and design.clock != "none"

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        unit = asked.design.period / 16 if asked.design.clock == "time" else 1
        last, first = (asked.by_item(end, asked.ages) / unit for end in (np.minimum, np.maximum))
        gap = (first - last) / (asked.by_item(np.add, np.ones(len(asked.ages))) - 1).clip(1)
        due = 2 * np.sqrt(last * gap) / (last + gap).clip(1e-9)
        return pool.spread(asked.keys, [np.log1p(last), np.log1p(gap), due])


@dataclass(frozen=True, eq=False)
class Follows(Signal):
    """How often an item came within a few steps after the history's latest items, or before them.

    A large basket's many pairs say little, so a ranking leaves it to the model. Only `similar` counts a log of those.
    """

    name, meaning = "follows", "what others went on to"

    offsets: Ints
    items: Ints
    counts: Floats  # after, before, and both as a share of the row

    @classmethod
    def suits(cls, past: History, design: Design) -> bool:
        return design.clock != "none" and np.median(_sizes(_steps(past))) <= _LARGEST_STEP

    @classmethod
    def fit(cls, past: History, target: Target, design: Design | None = None) -> Self:
        from scipy.sparse import csr_matrix  # slow to import, and serving does without

        log, steps, count = past.log, _steps(past), past.ratings.n_items
        sizes, clock = _sizes(steps), log.clock
        keep = sizes <= (_LARGEST_STEP if np.median(sizes) <= _LARGEST_STEP else _LARGEST_BASKET)
        if clock is not None and (pairs := sizes[keep].sum()) > _MOST_PAIRS:
            keep &= clock >= np.quantile(clock[keep], 1 - _MOST_PAIRS / pairs, overwrite_input=True)
        (taken, places), items = np.unique(steps[keep], return_inverse=True), log.events.items[keep]
        # With long gaps closed up, since a matrix takes memory for each empty row.
        steps, weights = np.diff(taken, prepend=0).clip(max=_STEPS_AHEAD + 1).cumsum()[places], sizes[keep] ** -0.5
        shape = steps.max(initial=0) + _STEPS_AHEAD + 1, count
        met = csr_matrix((weights, (steps, items)), shape)
        ahead = met / 2 + sum(
            csr_matrix((weights / lag, (steps + lag, items)), shape) for lag in range(1, _STEPS_AHEAD + 1)
        )
        after = met.T.tocsr() @ ahead
        before, firsts = after.T.tocsr(), range(0, count, _ITEMS_AT_ONCE)
        blocks = ((first, slice(first, first + _ITEMS_AT_ONCE)) for first in firsts)
        parts = [_strongest(after[some] + 1j * before[some], first) for first, some in blocks]
        owners, followers, counts = (np.concatenate(one, axis=-1) for one in zip(*parts, strict=True))
        return cls(np.searchsorted(owners, np.arange(count + 1)), followers, counts)

    def renewed(self, changes: Changes, count: int) -> Self:
        return replace(self, offsets=padded(self.offsets, count + 1, len(self.items)))

    def rows_of(self, items: Ints) -> tuple[Ints, Ints]:
        """Of those items' followers, and each one's place in `items`."""
        return Ratings(self.offsets, self.items, self.items, 0).rows_of(items)

    def _reached(self, asked: Asked) -> tuple[Pool, Floats]:
        """Those counts from the latest steps and from the last alone, and the shares by way of the best followers."""
        steps = asked.owners * LATEST_STEPS + asked.steps_back
        latest = np.flatnonzero(asked.steps_back < LATEST_STEPS)
        latest = latest[_sizes(steps[latest]) <= _LARGEST_STEP]
        rows, places = self.rows_of(asked.items[latest])
        keys, sources = asked.owners[latest][places] * asked.n_items + self.items[rows], latest[places]
        near, counts = Pool(distinct(keys), asked.n_items), self.counts[:, rows]
        direct = near.sums(keys, *(counts * asked.recency[sources]), *(counts * (asked.steps_back[sources] == 0)))
        bridges = np.flatnonzero(asked.are_best(near.owners, direct[2], _BRIDGES))
        rows, places = self.rows_of(near.items[bridges])
        keys = near.owners[bridges][places] * asked.n_items + self.items[rows]
        far = Pool(distinct(np.append(near.keys, keys)), asked.n_items)
        return far, np.vstack(
            [far.spread(near.keys, direct), *far.sums(keys, self.counts[2, rows] * direct[2][bridges][places])]
        )

    def proposals(self, asked: Asked) -> Iterator[Ints]:
        reached, counts = asked.once(self._reached)
        yield asked.best(reached.keys, counts[2] + counts[6], 100)

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        reached, counts = asked.once(self._reached)
        return np.log1p(pool.spread(reached.keys, counts) * np.array([1, 1, 100, 1, 1, 100, 500], np.float32)[:, None])


def _strongest(both: Any, first: int) -> tuple[Ints, Ints, Floats]:
    """Items from `first` on, their followers and the counts. `both` has the counts before as imaginary parts."""
    both.sort_indices()
    rows = Ratings(both.indptr, both.indices, both.data, both.shape[1])
    rows = rows.select(rows.users() + first != rows.items)
    strengths = rows.values.real + rows.values.imag / 2
    shares, owners = strengths / rows.for_rows(rows.user_sums(strengths) + 1), rows.users() + first
    order = np.argsort(owners - shares / 2, kind="stable")
    kept = order[np.arange(len(rows)) - rows.for_rows(rows.offsets[:-1]) < _FOLLOWERS]
    counts = np.array([rows.values.real[kept], rows.values.imag[kept], shares[kept]], dtype=np.float32)
    return owners[kept], rows.items[kept].astype(np.int32), counts


def _steps(past: History) -> Ints:
    """For each event, a number that rises toward the past. No user's come within a few of another's."""
    events, back = past.log.events, past.log.steps_back
    spans = events.reduce_by_user(np.maximum, back, empty=0).astype(np.int64) + _STEPS_AHEAD + 1
    return events.for_rows(spans.cumsum() - spans) + back


def _sizes(steps: Ints) -> Ints:
    return np.bincount(steps).astype(np.int32)[steps]


class Content(Signal):
    """The cosine between an item's words and those of the history, and of its latest steps, by TF-IDF."""

    name, meaning = "content", "likeness of content"

    @classmethod
    def suits(cls, past: History, design: Design) -> bool:
        return bool(past.log.item_table and len(past.log.item_table.words))

    def proposals(self, asked: Asked) -> Iterator[Ints]:
        """Among new items, since the model knows the others."""
        keys = (np.arange(asked.count)[:, None] * asked.n_items + asked.catalogue.newest).ravel()
        yield asked.best(keys, self._likeness(asked, Pool(keys, asked.n_items), [0.05 + asked.recency])[0], 15)

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        whole = 1 + 2 * asked.by_item(np.maximum, asked.is_target)
        return np.log1p(20 * self._likeness(asked, pool, [whole, asked.recency][: 1 + (asked.design.clock != "none")]))

    def _likeness(self, asked: Asked, pool: Pool, weighings: list[Floats]) -> Floats:
        vectors, found = asked.catalogue.vectors, []
        assert vectors is not None
        (rows, sources), (theirs, places) = vectors.rows_of(asked.items), vectors.rows_of(pool.items)
        owners, size = asked.owners[sources], vectors.n_items
        words, wanted = owners * size + vectors.items[rows], pool.owners[places] * size + vectors.items[theirs]
        for weights in weighings:
            terms = vectors.values[rows] * weights[sources]
            profiles = np.bincount(words, terms, asked.count * size)
            lengths = np.sqrt(np.bincount(owners, terms * profiles[words], asked.count)).clip(1e-9)
            found.append(
                np.bincount(places, profiles[wanted] * vectors.values[theirs], len(pool)) / lengths[pool.owners]
            )
        return np.array(found)


class Price(Signal):
    """An item's price, and how far that is from those of the history."""

    name, meaning = "price", "the price"

    @classmethod
    def suits(cls, past: History, design: Design) -> bool:
        return bool(past.log.item_table and not np.isnan(past.log.item_table.prices).all())

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        assert asked.catalogue.table
        own, prices = (np.log1p(asked.catalogue.table.prices[items]) for items in (asked.items, pool.items))
        sums, counts = (np.bincount(asked.owners, one, asked.count) for one in (np.nan_to_num(own), ~np.isnan(own)))
        usual = (sums / np.where(counts > 0, counts, np.nan))[pool.owners]
        return np.nan_to_num([prices, np.abs(prices - usual)])


SIGNALS: dict[str, type[Signal]] = {
    signal.name: signal for signal in (Model, Habits, Trend, Item, Own, Timing, Follows, Content, Price)
}

"""From histories to queries: the weights with which a model is asked for lists."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ratinglab.data.log import MOMENT, History
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.target import Target
from ratinglab.models.scorers.base import OneUser
from ratinglab.recommender.lists import Batch, Events
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.weights import Reads, mean_like, query_input

_MOST_REMEMBERED = 10_000
_NO_DRAWS = np.random.default_rng(0)  # for the rules that draw nothing. A new generator takes longer than their work
_FIRST = np.zeros(1, dtype=np.intp)


def is_queried(rule: Transform, reads: Reads, serve: str | None) -> bool:
    """Else a model scores its users from their training rows, as the papers' models do."""
    return reads is not Reads.RATINGS and (serve is not None or rule.has_own_query())


def queries_are_training_rows(rule: Transform, serve: str | None) -> bool:
    return not rule.has_own_query() and serve in (None, "batch")


@dataclass(frozen=True)
class Weighing:
    """A rule with all that it took from the training events, so that it can weigh any user's history."""

    rule: Transform
    reads: Reads
    mean_like: float | None = None
    item_factors: Floats | None = None

    @classmethod
    def of(cls, rule: Transform, reads: Reads, past: History, training: Training) -> "Weighing":
        mean = mean_like(training) if reads is Reads.WEIGHTS else None
        return cls(rule.pinned(past), reads, mean, training.item_factors)

    def query(self, history: History, rng: np.random.Generator) -> Ratings:
        """Each user's signed float32 weights."""
        return query_input(self.rule.query(history, rng, self.mean_like, self.item_factors), self.reads)


class ParsedHistory(NamedTuple):
    """One user's events on the items that the model knows."""

    items: list[int]  # the model's codes, distinct and ascending
    worths: list[Hashable] | None  # what each item's one event is, apart from its item and time. None if that fails
    history: Callable[[], History]  # with the items numbered by their place in `items`


class ParsedLog(NamedTuple):
    """Many users' events on the items that the model knows."""

    history: History
    items: Ints  # the model's code for each of the history's


class OneUsersHistory(History):
    """Nothing is cached: that takes a lock which all threads share, and which a fork could copy while it is held."""

    @property
    def log(self) -> Any:
        return self.read_log()

    @property
    def later_events(self) -> Ints:
        log = self.log
        if log.times is None:
            return np.zeros(len(self.ratings), dtype=np.int64)
        ordered = log.times.copy()
        ordered.sort()
        return len(ordered) - ordered.searchsorted(log.by_pair(np.maximum, log.times) + MOMENT)


class Batcher:
    """Makes the batch for parsed histories. It remembers only what any thread would, so it needs no lock."""

    def __init__(self, weighing: Weighing, target: Target, n_items: int, kinds: Sequence[str] | None = None) -> None:
        """`kinds` are those of the ranking, if there is one."""
        rule, self._kinds = weighing.rule, kinds
        self._weighing, self._target, self._n_items = weighing, target, n_items
        self._draws = rule.is_control or rule.users_source is not None
        self._weighs_events_apart = not rule.needs_history() and not rule.has_own_query()
        self._weights: dict[Hashable, float] = {}  # by worth
        self._dropped: set[Hashable] = set()  # the worths that are left out of a query
        self._shown: set[Hashable] = set()  # and those that do not hide their item
        nothing = OneUser.of(np.zeros(0, dtype=np.int32), np.zeros(0, dtype=np.float32), n_items)
        self._empty = Batch(nothing, nothing, _FIRST, [0], nothing)

    def of_log(self, log: ParsedLog) -> Batch:
        queries, hidden = self._by_rule(*log)
        order, counts = np.argsort(queries.pairs(), kind="stable"), log.history.ratings.user_counts()
        queries = replace(queries, items=queries.items[order], values=queries.values[order])
        ratings = log.history.ratings
        met = replace(ratings, items=log.items[ratings.items], n_items=self._n_items)
        new_users = np.flatnonzero(counts == 0).tolist()
        return Batch(queries, hidden, np.arange(len(counts)), new_users, met, self._events(*log))

    def of_one(self, parsed: ParsedHistory) -> Batch:
        if not parsed.items:
            return self._empty
        items = np.fromiter(parsed.items, np.int32, len(parsed.items))
        met = None if self._target.max_repeats is None else OneUser.of(items, items, self._n_items)
        if self._kinds is None:
            return Batch(*self._of_one(parsed, items), _FIRST, (), met)
        history = parsed.history()
        return Batch(*self._by_rule(history, items), _FIRST, (), met, self._events(history, items))

    def _events(self, history: History, codes: Ints) -> Events | None:
        if self._kinds is None:
            return None
        return Events.of(history, self._target, self._kinds).recoded(codes, self._n_items)

    def _of_one(self, parsed: ParsedHistory, items: Ints) -> tuple[Ratings, Ratings]:
        """Most rules weigh an event by its own worth alone, and are asked only about a worth that is new."""
        if (worths := parsed.worths) is None or not self._weighs_events_apart:
            return self._by_rule(parsed.history(), items)
        try:
            weights = np.fromiter(map(self._weights.__getitem__, worths), np.float32, len(worths))
        except KeyError:
            query, hidden = self._by_rule(parsed.history(), items)
            self._remember(parsed.items, worths, query, hidden)
            return query, hidden
        own = OneUser.of(items, weights, self._n_items)
        query = own.select(np.array([worth not in self._dropped for worth in worths])) if self._dropped else own
        return query, own.select(np.array([worth not in self._shown for worth in worths])) if self._shown else own

    def _remember(self, items: list[int], worths: list[Hashable], query: Ratings, hidden: Ratings) -> None:
        if len(self._weights) < _MOST_REMEMBERED:
            weights, own = dict(zip(query.items.tolist(), query.values.tolist(), strict=True)), set(hidden.items)
            for item, worth in zip(items, worths, strict=True):
                if item not in weights:
                    self._dropped.add(worth)
                if item not in own:
                    self._shown.add(worth)
                self._weights[worth] = weights.get(item, 0.0)  # last, since another thread may use it at once

    def _by_rule(self, history: History, codes: Ints) -> tuple[Ratings, Ratings]:
        """Each user's weights and hidden items, in the model's `codes`."""
        weighing, size = self._weighing, self._n_items
        if (factors := weighing.item_factors) is not None:
            weighing = Weighing(weighing.rule, weighing.reads, weighing.mean_like, factors.take(codes, mode="clip"))
        query = weighing.query(history, np.random.default_rng(0) if self._draws else _NO_DRAWS)
        hidden = self._target.hidden(history)
        return (
            type(query)(query.offsets, codes[query.items], query.values, size),
            type(hidden)(hidden.offsets, codes[hidden.items], hidden.values, size),
        )

"""What signals work on: the histories of a few lists, and those lists' candidates.

A **key** stands for an item in one of the lists: the list's place × the number of items + the item's code.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.items import Catalogue
from ratinglab.data.log import opens_pair
from ratinglab.data.ratings import TABLE_A_KEY, Bools, Floats, Ints, Ratings, look_up
from ratinglab.models.scorers.reached import Scores, SparseScores
from ratinglab.recommender.lists import Batch
from ratinglab.recommender.model_scores import ModelScores, scaled_block, scaled_rows
from ratinglab.threads import Value, cached_property

LATEST_STEPS = 6  # of a history, which say what its user is after now


@dataclass(frozen=True)
class Design:
    """What the test that a ranking was learned for lets its signals know."""

    clock: Literal["time", "steps", "none"]  # a forecast has times; a test of each user's later events has their order
    period: float  # in days, such as a window's length. Half-lives are set by it
    kinds: tuple[str, ...]  # of event, which are counted apart
    has_others: bool  # not every event is a target
    has_repeats: bool  # a list may hold items of its history


class Pool:
    """The items that are scored, as ascending keys."""

    def __init__(self, keys: Ints, n_items: int) -> None:
        self.keys = keys
        self.owners, self.items = np.divmod(keys, n_items)

    def __len__(self) -> int:
        return len(self.keys)

    def places(self, keys: Ints) -> tuple[Ints, Bools]:
        return look_up(self.keys, keys)

    def sums(self, keys: Ints, *columns: Floats) -> list[Floats]:
        """For each of its own keys, each column's sum over the rows that have it."""
        places, found = self.places(keys)
        return [np.bincount(places[found], column[found], len(self)) for column in columns]

    def spread(self, keys: Ints, columns: Any) -> Floats:
        """The same for distinct keys, and quicker."""
        (places, found), spread = self.places(keys), np.zeros((len(columns), len(self)), dtype=np.float32)
        spread[:, places[found]] = np.asarray(columns)[:, found]
        return spread


class Asked:
    """Some of a batch's histories. `owners`, `items`, `keys` and `steps_back` have a row for each item of each."""

    def __init__(
        self,
        model: ModelScores,
        batch: Batch,
        users: Ints,
        catalogue: Catalogue,
        design: Design,
        candidates: Bools,
        length: int = 0,
    ) -> None:
        assert batch.events
        self.count, self.n_items, self.catalogue, self.design = len(users), len(candidates), catalogue, design
        self._model, self._batch, self._users, self._candidates, self.length = model, batch, users, candidates, length
        events, self._done = batch.events, dict[Any, Any]()
        rows, self.event_owners = events.rows.rows_of(users)
        self.event_items, self.kinds, self.is_target = (
            events.rows.items[rows],
            events.kinds[rows],
            events.is_target[rows],
        )
        self._events, self._rows, self.true_steps = events, rows, events.steps_back[rows]
        self.event_steps = self.true_steps * (design.clock != "none")
        self.ages = self.days_back if design.clock == "time" else self.event_steps + 1.0
        keys = self.event_owners * self.n_items + self.event_items
        self._starts = np.flatnonzero(opens_pair(keys)[: len(keys)])
        self.keys, self.owners, self.items = (one[self._starts] for one in (keys, self.event_owners, self.event_items))
        self.steps_back = self.by_item(np.minimum, self.event_steps)
        self.queries, self._hidden = batch.queries.of_users(users), np.sort(batch.hidden.of_users(users).pairs())

    def by_item(self, operation: np.ufunc, by_event: Floats) -> Floats:
        return operation.reduceat(by_event, self._starts, axis=-1)

    def once(self, work: Callable[["Asked"], Value]) -> Value:
        """For what a signal's proposals and its columns both need."""
        if work not in self._done:
            self._done[work] = work(self)
        return self._done[work]

    @cached_property
    def days_back(self) -> Floats:
        """For each event. Where the test was no forecast, a history ends at its own latest event."""
        is_forecast, times = self.design.clock == "time", self._events.rows.values[self._rows]
        latest = np.full(self.count, self.catalogue.time if is_forecast else -np.inf)
        np.maximum.at(latest, self.event_owners, times)
        given = self._events.now[self._users]
        now = np.where(np.isnan(given), latest, given) if is_forecast else latest
        return (now[self.event_owners] - times).clip(0) / DAY

    @cached_property
    def steps(self) -> Floats:
        """How many each history has."""
        steps = np.zeros(self.count, dtype=self.event_steps.dtype)
        np.maximum.at(steps, self.event_owners, self.event_steps + 1)
        return steps

    @cached_property
    def recency(self) -> Floats:
        """1 for the items of the last step, half for those two steps before, and 0 before the latest steps."""
        return np.where(self.steps_back < LATEST_STEPS, np.exp2(self.steps_back / -2), 0)

    @cached_property
    def model_scores(self) -> list[Floats | Ratings]:
        """For the query and, where there is an order, for its latest steps. Each is a block, or the rows reached."""
        queries, everyone = self.queries, np.arange(self.count)
        if not self._model.reads_queries:
            return [_scaled(self._model.scores(self._batch.queries), self._users)] * (1 + (self.design.clock != "none"))
        asked = [queries]
        if self.design.clock != "none":
            recency = self.recency[look_up(self.keys, queries.pairs())[0]].astype(np.float32)
            latest = type(queries)(queries.offsets, queries.items, queries.values * recency, queries.n_items)
            asked.append(latest.select(recency > 0))
        return [_scaled(self._model.scores(one), everyone) for one in asked]

    def are_open(self, keys: Ints) -> Bools:
        """Which of them a list may hold."""
        return self._candidates[keys % self.n_items] & ~look_up(self._hidden, keys)[1]

    def best(self, keys: Ints, values: Floats, count: int) -> Ints:
        """Of distinct keys, each list's `count` open ones with the highest values above 0, and their equals."""
        keep = (values > 0) & self.are_open(keys)
        return keys[keep][self.are_best(keys[keep] // self.n_items, values[keep], count)]

    def are_best(self, owners: Ints, values: Floats, count: int) -> Bools:
        """Among each list's `count` highest values, of which none may be negative."""
        standings = owners << 32 | ~values.astype(np.float32).view(np.uint32)  # its bits rise with a float
        ordered, lists = np.sort(standings), np.arange(self.count)
        last = np.minimum(ordered.searchsorted(lists << 32) + count, ordered.searchsorted(lists + 1 << 32)) - 1
        return standings <= ordered[last[owners]]

    def best_of_block(self, block: Floats, count: int) -> Ints:
        """The same, from a value for every item."""
        block = np.multiply(block, self._candidates, order="C")
        block.reshape(-1)[self._hidden] = 0
        place = max(self.n_items - count, 0)
        return np.flatnonzero(block >= np.partition(block, place)[:, place, None].clip(1e-30))

    def first(self, order: Ints, count: int) -> Ints:
        """Each list's first `count` open items in that order."""
        needed = count + np.bincount(self._hidden // self.n_items).max(initial=0)
        if len(items := order[: 4 * needed][self._candidates[order[: 4 * needed]]]) < needed:
            items = order[self._candidates[order]]
        keys = np.arange(self.count)[:, None] * self.n_items + items[:needed]
        is_open = ~look_up(self._hidden, keys)[1]
        return keys[is_open & (is_open.cumsum(axis=1) <= count)]


def distinct(keys: Ints) -> Ints:
    if (size := keys.max(initial=0) + 1) < TABLE_A_KEY * len(keys):
        is_there = np.zeros(size, dtype=np.bool_)
        is_there[keys] = True
        return np.flatnonzero(is_there)
    keys = np.sort(keys)
    return keys[opens_pair(keys)[: len(keys)]]


def _scaled(scores: Scores, users: Ints) -> Floats | Ratings:
    is_sparse = isinstance(scores, SparseScores) and scores.is_rest_zero
    return scaled_rows(scores.reached(users).rows) if is_sparse else scaled_block(scores(users))  # type: ignore[attr-defined]

"""A log of events, and the history that a rule may see of it. A rating is one kind of event."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.durations import DAY
from ratinglab.data.items import Catalogue, Items
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.scale import Scale
from ratinglab.threads import cached_property

TIME = "time"  # float64, in seconds since 1970
KIND = "event"  # int16, a place in `Log.kinds`
AMOUNT = "amount"  # float64, never negative: a reversal has its size here
ORDER = "order"  # float64: a position or a basket's number, which orders a user's events where there are no times
HELD_OUT = "held_out"  # bool: the event is in a test file that came with the data

_KEPT_PAIRS = 10**7

MOMENT = 0.95  # seconds. Events that are closer happen at once, as the lines of a basket do

REVERSAL = "reversal"  # the kind of an event with a negative amount, such as a return
ONE_KIND = "event"  # the kind of the other events of a log that names no kinds


@dataclass(frozen=True, kw_only=True)
class Log:
    """Events sorted by user, then item. A pair's events are merged only after a split, within each part.

    `events.values` holds each rating. On counts it holds what each event weighs today: its amount times its kind's
    number in `values`, or without those its amount, and 0 for a reversal.
    """

    events: Ratings
    user_ids: list[str]
    item_ids: list[str]
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)  # each lines up with `events`
    kinds: list[str] = field(default_factory=list)  # empty without the column KIND
    kind_values: dict[str, float] = field(default_factory=dict)  # by kind, as `values` gave them
    duplicates: str | None = None  # how a pair's events merge; None if no pair has several
    each_event_votes: bool = False  # for what is trending. Otherwise each user votes once, by their latest event
    given_ids: tuple[Any, Any] | None = None  # of users and items, as pandas Indexes, where a table gave them types
    item_table: Items | None = None

    @property
    def times(self) -> Floats | None:
        return self.columns.get(TIME)

    @property
    def is_ordered(self) -> bool:
        return TIME in self.columns or ORDER in self.columns

    @cached_property
    def steps_back(self) -> Ints:
        """For each event, how many of its user's steps came later. The events of one moment or basket are one step."""
        events, times = self.events, self.times
        if not self.is_ordered or not len(events):
            return np.zeros(len(events), dtype=np.int32)
        places = np.nan_to_num(self.columns[ORDER], nan=-1e18) if times is None else times
        blocks = events.with_values(places).in_blocks()
        return np.concatenate([_steps_back(some, is_timed=times is not None) for [some] in blocks])

    @property
    def clock(self) -> Floats | None:
        """The times. Where there is only an order, each step counts as a day, and every user's last is at 0."""
        return self.steps_back * -DAY if self.times is None and self.is_ordered else self.times

    def kind_names(self) -> list[str]:
        return self.kinds or [ONE_KIND]

    def kind_codes(self) -> Ints:
        return self.columns[KIND] if KIND in self.columns else np.zeros(len(self.events), dtype=np.int16)

    def amounts(self) -> Floats:
        """Of counts. A log with neither column has each row's count as its amount."""
        if AMOUNT in self.columns:
            return self.columns[AMOUNT]
        return np.ones(len(self.events)) if KIND in self.columns else self.events.values

    def further_columns(self) -> dict[str, NDArray[Any]]:
        """Those that the reader only carries along with each event."""
        return {name: column for name, column in self.columns.items() if name not in (TIME, KIND, AMOUNT, HELD_OUT)}

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All of its numbers, for files and digests."""
        events = self.events
        of_items = {f"table {name}": one for name, one in self.item_table.arrays().items()} if self.item_table else {}
        return {"offsets": events.offsets, "items": events.items, "values": events.values, **self.columns, **of_items}

    def select(self, keep: Bools) -> Self:
        rows = np.flatnonzero(keep)
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, events=self.events.take(rows), columns=columns)

    def ratings(self, keep: Bools | None = None) -> Ratings:
        """One row for each pair among the events in `keep`."""
        events = self.events if keep is None else self.events.select(keep)
        if self.duplicates is None or not len(events):
            return events
        starts = np.flatnonzero(_opens_pair(events))
        merged = _merge(events.values, starts, self.duplicates).astype(np.float64, copy=False)
        return Ratings(starts.searchsorted(events.offsets), events.items.take(starts), merged, events.n_items)

    def by_pair(self, operation: np.ufunc, by_event: NDArray[Any]) -> NDArray[Any]:
        """Each pair's events reduced to one value, which lines up with `ratings()`."""
        if self.duplicates is None or not len(by_event):
            return by_event
        return operation.reduceat(by_event, np.flatnonzero(self._opens_pair))

    def votes(self, by_event: Floats) -> Floats:
        """What each pair gives to its item's trend."""
        return self.by_pair(np.add if self.each_event_votes else np.maximum, by_event)

    @cached_property
    def aged_votes(self) -> tuple[Ints, Floats]:
        """Each vote's item, and how many seconds before the latest it came."""
        clock, items = self.clock, self.events.items
        ages = np.zeros(len(items)) if clock is None else clock.max(initial=-np.inf) - clock
        if self.each_event_votes:
            return items, ages
        return self.by_pair(np.minimum, items), self.by_pair(np.minimum, ages)

    def for_events(self, by_pair: Any) -> Any:
        """Each value of `by_pair`, which lines up with `ratings()`, repeated for each event of its pair."""
        if self.duplicates is None or not len(by_pair):
            return by_pair
        return by_pair[np.cumsum(self._opens_pair) - 1]

    @cached_property
    def _opens_pair(self) -> Bools:
        return _opens_pair(self.events)

    def latest_times(self, keep: Bools | None = None) -> Floats | None:
        """For each row of `ratings(keep)`, the time of its pair's last event."""
        part = self if keep is None else self.select(keep)
        return None if part.times is None else part.by_pair(np.maximum, part.times)


def _steps_back(places: Ratings, is_timed: bool) -> Ints:
    order, back = places.order_within_users(places.values), np.empty(len(places), dtype=np.int32)
    gaps = np.diff(places.values[order], prepend=0)
    steps = np.cumsum(gaps >= MOMENT if is_timed else gaps > 0)
    back[order] = steps[places.for_rows(places.offsets[1:] - 1)] - steps
    return back


def opens_pair(pairs: Ints) -> Bools:
    """Marks the first of each run of equal numbers."""
    return np.concatenate([[True], pairs[1:] != pairs[:-1]])


def _opens_pair(events: Ratings) -> Bools:
    opens = np.append(opens_pair(events.items), True)  # the spare place is for the users without a row at the end
    opens[events.offsets] = True
    return opens[:-1]


def _merge(values: Floats, starts: Ints, policy: str) -> Floats:
    if policy == "sum":
        return np.add.reduceat(values, starts)
    ends = np.append(starts[1:], len(values))
    if policy == "first":
        return values[starts]
    if policy in ("last", "latest"):  # the reader sorted a pair's events by line or by time
        return values[ends - 1]
    if policy == "max":
        return np.maximum.reduceat(values, starts)
    return np.add.reduceat(values, starts) / (ends - starts)


@dataclass(frozen=True)
class History:
    """Untransformed events up to a moment. A rule reads them one by one in `log`, or merged by pair in `ratings`."""

    ratings: Ratings
    scale: Scale
    user_ids: Any  # by code, as a list or a pandas Index
    item_ids: Any
    read_log: Callable[[], Log]  # few rules need single events, so they are copied only when asked for
    now: Floats | float | None = None  # for each user or for all, in seconds; None where it is the latest event's
    kinds: tuple[str, ...] = ()  # of a log that has any

    @classmethod
    def of(cls, log: Log, scale: Scale, now: Floats | float | None = None) -> "History":
        users, items = log.given_ids or (log.user_ids, log.item_ids)
        return cls(log.ratings(), scale, users, items, lambda: log, now, tuple(log.kinds))

    @cached_property
    def log(self) -> Log:
        return self.read_log()

    def is_huge(self) -> bool:
        return len(self.ratings) > _KEPT_PAIRS

    def release(self) -> None:
        """Frees a huge log's copy of the events, which is made again when it is needed."""
        if self.is_huge():
            vars(self).pop("log", None)

    @cached_property
    def later_events(self) -> Ints:
        """For each pair, how many of its user's events came after its latest. Those of one moment have no order."""
        log, pairs = self.log, self.ratings
        if log.times is None:
            return np.zeros(len(pairs), dtype=np.int64)
        moments, places = np.unique(log.times, return_inverse=True)
        firsts = log.events.users().astype(np.int64) * len(moments)
        next_moments = np.searchsorted(moments, moments + MOMENT)[places]
        until_latest = np.searchsorted(np.sort(firsts + places), log.by_pair(np.maximum, firsts + next_moments))
        return pairs.for_rows(log.events.offsets[1:]) - until_latest

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue.of(self.log.events, self.log.times, self.item_ids, self.log.item_table)

    def of_users(self, users: Bools) -> "History":
        return History.of(self.log.select(self.log.events.for_rows(users)), self.scale, self.now)

    def events_frame(self, values: bool = True) -> Any:
        """A new DataFrame of the events: user, item, and time, event, rating, amount, age in days and so on."""
        log, times = self.log, self.log.times
        columns = {"time": times, "event": np.array(log.kinds, dtype=object)[log.kind_codes()] if log.kinds else None}
        if values:
            columns |= {"amount": log.amounts()} if self.scale.counts else {"rating": log.events.values}
        if values and times is not None:
            now = times.max(initial=-np.inf) if self.now is None else self.now
            columns["age"] = ((log.events.for_rows(now) if isinstance(now, np.ndarray) else now) - times) / DAY
        return self._frame(log.events, **columns, **log.further_columns())

    def frame(self, values: bool = True) -> Any:
        """A new DataFrame with a row for each pair: user, item, rating and, where there is one, the latest time."""
        return self._frame(self.ratings, rating=self.ratings.values if values else None, time=self.log.latest_times())

    def _frame(self, rows: Ratings, **more: Any) -> Any:
        import pandas as pd  # slow to import, and only users' code needs it

        columns = {
            "user": pd.Series(self.user_ids).take(rows.users()).array,
            "item": pd.Series(self.item_ids).take(rows.items).array,
        }
        return pd.DataFrame(columns | {name: column for name, column in more.items() if column is not None}, copy=True)

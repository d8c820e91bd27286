"""A dataset in memory, and on disk in a form that parallel jobs share through memory maps."""

import re
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from ratinglab.data.arrays import map_arrays, save_arrays
from ratinglab.data.history import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.sampling import generator
from ratinglab.data.scale import DeclaredScale, Scale

PLAIN_INTEGER = "0|-?[1-9][0-9]{0,37}"
_SORTED_AT_ONCE = 1024  # rows, of whole users. One sort of all rows would leave the cache


@dataclass(frozen=True)
class Dataset:
    """Every event that was read.

    A user and item may meet more than once. Their events are merged only after a split, within each part,
    so that a later rating or play never reaches into an earlier period.
    """

    events: Ratings
    user_ids: list[str]
    item_ids: list[str]
    declared: DeclaredScale
    duplicates: str | None  # how a pair's events merge; None if no pair has several
    times: Floats | None  # in seconds
    why_no_times: str
    held_out: Bools | None  # the events of a test file that came with the data
    readings: list[dict[str, Any]]  # how each file was read
    given_ids: tuple[Any, Any] | None = None  # of users and items, as pandas Indexes, where a table gave them types

    def ratings(self, keep: Bools | None = None) -> Ratings:
        """One row for each pair among the events in `keep`."""
        events = self.events if keep is None else self.events.select(keep)
        if self.duplicates is None or not len(events):
            return events
        opens = opens_pair(events.pairs())
        return events.select(opens).with_values(_merge(events.values, np.flatnonzero(opens), self.duplicates))

    def history(self, keep: Bools | None = None, scale: Scale | None = None) -> History:
        """Those events as a transform sees them. Without a `scale`, they themselves complete the declared one."""
        ratings = self.ratings(keep)
        users, items = self.given_ids or (self.user_ids, self.item_ids)
        return History(
            ratings, scale or self.declared.completed_by(ratings), users, items, partial(self.latest_times, keep)
        )

    def latest_times(self, keep: Bools | None) -> Floats | None:
        """For each row of `ratings(keep)`, the time of its pair's last event."""
        part = self if keep is None else self.select(keep)
        if part.times is None or part.duplicates is None or not len(part.times):
            return part.times
        return np.maximum.reduceat(part.times, np.flatnonzero(opens_pair(part.events.pairs())))

    @cached_property
    def events_after(self) -> Ints:
        """For each event, how many of its user's came later. Equal times are ordered by a draw for each row."""
        assert self.times is not None
        events = self.events
        ties = generator(0, "equal times").random(len(events))  # the same in every fold
        keys, places = (ties, self.times, events.users()), np.empty(len(events), dtype=np.int64)
        firsts = events.offsets[np.searchsorted(events.offsets, np.arange(0, len(events), _SORTED_AT_ONCE))]
        for begin, end in pairwise([*firsts.tolist(), len(events)]):
            places[begin + np.lexsort([key[begin:end] for key in keys])] = np.arange(begin, end)
        return (events.for_rows(events.offsets[1:]) - 1 - places).astype(np.int32)

    def select(self, keep: Bools) -> Self:
        return replace(
            self,
            events=self.events.select(keep),
            times=None if self.times is None else self.times[keep],
            held_out=None if self.held_out is None else self.held_out[keep],
        )

    def without_test_file(self) -> Self:
        return self if self.held_out is None else replace(self.select(~self.held_out), held_out=None)

    def for_events(self, by_pair: Any) -> Any:
        """Each value of `by_pair`, which lines up with `ratings()`, repeated for each event of its pair."""
        return by_pair if self.duplicates is None else by_pair[np.cumsum(opens_pair(self.events.pairs())) - 1]


def opens_pair(pairs: Ints) -> Bools:
    """Marks the first of each run of equal numbers."""
    return np.concatenate([[True], pairs[1:] != pairs[:-1]])


def _merge(values: Floats, starts: Ints, policy: str) -> Floats:
    ends = np.append(starts[1:], len(values))
    if policy == "first":
        return values[starts]
    if policy in ("last", "latest"):  # the reader sorted a pair's events by line or by time
        return values[ends - 1]
    if policy == "max":
        return np.maximum.reduceat(values, starts)
    return np.add.reduceat(values, starts) / (ends - starts if policy == "mean" else 1)


def are_plain_integers(ids: list[str]) -> bool:
    return all(map(re.compile(PLAIN_INTEGER).fullmatch, ids))


def save(dataset: Dataset, target: Path) -> None:
    events = dataset.events
    arrays = {"offsets": events.offsets, "items": events.items, "values": events.values}
    optional = {"times": dataset.times, "held_out": dataset.held_out}
    apart = (*optional, "events", "given_ids")
    facts = {field.name: getattr(dataset, field.name) for field in fields(dataset) if field.name not in apart}
    facts["declared"] = asdict(dataset.declared)
    save_arrays(target, facts, arrays | {name: array for name, array in optional.items() if array is not None})


def load(path: Path) -> Dataset:
    facts, arrays = map_arrays(path)
    facts["declared"] = DeclaredScale(**facts["declared"])
    events = Ratings(arrays["offsets"], arrays["items"], arrays["values"], len(facts["item_ids"]))
    return Dataset(events, times=arrays.get("times"), held_out=arrays.get("held_out"), **facts)

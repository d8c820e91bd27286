"""A log's profile: the few numbers by which a later log is set beside it. It holds no id."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.target import kind_counts

_TIMES, _SAMPLE = 41, 100_000


@dataclass(frozen=True)
class Profile:
    events: int
    users: int
    items: int
    columns: list[str]  # those of time, order, event, amount and rating that it has
    kinds: dict[str, int]  # the events of each kind, in a log that has kinds
    times: list[float]  # the first, the last, and those that cut the events into equal parts
    typical: float  # the median amount or rating

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        log = dataset.without_test_file()
        events, times, counts, roles = log.events, log.times, log.declared.counts, log.format.columns
        step, cuts = 1 + len(events) // _SAMPLE, []
        if times is not None:
            between = np.quantile(times[::step], np.linspace(0, 1, _TIMES)[1:-1], method="lower")
            cuts = [float(times.min()), *between.tolist(), float(times.max())]
        has = {"time": times is not None, "order": times is None and log.is_ordered, "event": "event" in roles}
        has["amount" if counts else "rating"] = "amount" in roles or "rating" in roles
        return cls(
            events=len(events),
            users=int(np.count_nonzero(events.user_counts())),
            items=int(np.count_nonzero(events.item_counts())),
            columns=[role for role, is_there in has.items() if is_there],
            kinds=kind_counts(log) if log.kinds else {},
            times=cuts,
            typical=float(np.quantile((log.amounts() if counts else events.values)[::step], 0.5, method="lower")),
        )

    def share_within(self, start: float, end: float) -> float:
        """Of the events, to within a twentieth."""
        return sum(start <= time <= end for time in self.times) / len(self.times)

"""A user's own signal."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ratinglab import user_code
from ratinglab.components import Component
from ratinglab.data.items import padded
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ints
from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import Arrays
from ratinglab.recommender.candidates import Asked, Pool
from ratinglab.recommender.counters import Changes
from ratinglab.recommender.signals import Columns, Signal


class CustomSignal(Component):
    """The class form of a signal. It needs `fit`, `score` or both, and the ranking learns what it is worth."""

    kind = "signal"

    def fit(self, events: Any) -> Any:
        """A DataFrame of the training events in; a number for each item out, as a dict or a Series."""
        return {}

    def score(self, history: dict[str, Any], candidates: dict[str, Any]) -> Any:
        """A number for each candidate of one list.

        Both hold the arrays `item`, `price`, and the `value` that `fit` gave, with NaN where there is none. `history`
        has a place for each event, and also `is_target`, `steps_back` and `age`, in days.
        """
        return candidates["value"]


def adopt_signal(given: Any) -> CustomSignal:
    signal = user_code.adopted(given, CustomSignal, "score")
    if signal.space:
        raise RatinglabError("A signal's settings are not searched. Leave out its `space`.")
    return signal


@dataclass(frozen=True, eq=False)
class OwnSignal(Signal):
    component: CustomSignal
    by_item: Floats

    @classmethod
    def fit_own(cls, component: CustomSignal, past: History) -> Self:
        given = component.users_object[0] if component.users_object else component
        with user_code.blamed(f"The signal {component.name!r}"):
            owner = component if type(component).fit is not CustomSignal.fit or not hasattr(given, "fit") else given
            values = dict((owner() if isinstance(owner, type) else owner).fit(past.events_frame()))
            return cls(component, np.array([values.get(item, np.nan) for item in past.item_ids], dtype=np.float64))

    def renewed(self, changes: Changes, count: int) -> Self:
        return replace(self, by_item=padded(self.by_item, count, np.nan))

    def arrays(self) -> Arrays:
        return {"by_item": self.by_item}

    def columns(self, asked: Asked, pool: Pool) -> Columns:
        events = {"is_target": asked.is_target, "steps_back": asked.true_steps, "age": asked.days_back}
        tables = self._of(asked.event_items, asked) | events, self._of(pool.items, asked)
        ends = (
            owners.searchsorted(np.arange(asked.count + 1)).tolist() for owners in (asked.event_owners, pool.owners)
        )
        column, name = np.zeros(len(pool)), self.component.name
        for spans in zip(*map(pairwise, ends), strict=True):
            history, candidates = (
                {key: one[slice(*span)].copy() for key, one in table.items()}
                for table, span in zip(tables, spans, strict=True)
            )
            if not len(history["item"]) or not len(candidates["item"]):
                continue
            with user_code.blamed(f"The signal {name!r}"):
                scores = np.asarray(self.component.score(history, candidates), dtype=np.float64)
            if scores.shape != (spans[1][1] - spans[1][0],) or (np.abs(scores) > 1e15).any():
                raise RatinglabError(f"The signal {name!r} must give one finite number, or NaN, for each candidate.")
            column[slice(*spans[1])] = np.nan_to_num(scores)
        return [column]

    def _of(self, items: Ints, asked: Asked) -> dict[str, Any]:
        table = asked.catalogue.table
        prices = table.prices[items] if table else np.full(len(items), np.nan)
        return {"item": asked.catalogue.id_array[items], "price": prices, "value": self.by_item[items]}

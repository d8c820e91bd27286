"""One user's history as a caller gives it, in the order and the form in which the readers would leave it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from time import time
from typing import Any

import numpy as np

from ratinglab.data.log import AMOUNT, KIND, ONE_KIND, REVERSAL, TIME, History, Log
from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import OneUser
from ratinglab.recommender.event_format import EventFormat, Worth
from ratinglab.recommender.ids import ItemIds, as_text
from ratinglab.recommender.moments import LATEST, is_empty, seconds
from ratinglab.recommender.queries import OneUsersHistory, ParsedHistory, ParsedLog

Event = tuple[int, float, Worth]  # its item's code, its time and its worth

_FIELDS = frozenset({"user", "item", "event", "amount", "rating", "count", "time"})
_MOST_REMEMBERED = 10_000
_ORDERS = {"first": itemgetter(0), "last": itemgetter(0), "latest": itemgetter(0, 1)}  # the rest stays as given
_FORMS = "A history is a list of item ids, a list of dicts such as {'item': ..., 'event': ...}, or a DataFrame"


@dataclass(slots=True)
class Visit:
    events: list[Event]  # by item, without those on unknown items
    codes: list[int]  # of the distinct items
    now: float | None
    user: Any


class VisitReader:
    def __init__(self, form: EventFormat, ids: ItemIds) -> None:
        self._form, self._ids, self._worths = form, ids, dict[tuple[Any, Any], Worth | None]()
        self._number, self._other = ("amount", "rating") if form.scale.counts else ("rating", "amount")
        self._order, self._kinds = _ORDERS.get(form.duplicates), list(form.kinds)
        self._reversal = form.kind_codes.get(REVERSAL)
        self._usual = _FIELDS - {self._other, "count"} - form.roles.keys()

    def read(self, history: Any, now: float | None) -> ParsedHistory:
        """An event with no time happens `now`, by default the present. One dated `now` or later is left out."""
        try:
            visit = self._read(history if type(history) is list else _records(history), now)
        except TypeError as error:  # a field that cannot be a key
            raise RatinglabError(f"{_FORMS}, with plain values: {error}.") from None
        is_plain = len(visit.events) == len(visit.codes) and not self.changes_kinds(visit)
        worths: list[Hashable] | None = [event[2] for event in visit.events] if is_plain else None
        return ParsedHistory(visit.codes, worths, lambda: self.history(visit))

    def _read(self, history: list[Any], now: float | None) -> Visit:
        known, worths, usual, number = self._ids.codes, self._worths, self._usual, self._number
        events: list[Event] = []
        users, present, end = set(), None, np.inf if now is None else now
        for given in history:
            event = given if type(given) is dict and usual.issuperset(given) else self._in_usual_fields(given)
            item, when, key = event.get("item"), event.get("time"), (event.get("event"), event.get(number))
            if "user" in event:
                users.add(event["user"])
            if (worth := worths.get(key)) is None and (worth := self._worth(key)) is None:
                continue
            if when is not None and not (type(when) in (int, float) and -LATEST < when < LATEST):
                when = None if is_empty(when) else seconds(when, self._form.date_format)
            if when is None:
                when = present = present or (time() if now is None else now)
            elif when >= end:
                continue
            if (code := known.get(item)) is not None or (code := self._code(item, given)) is not None:
                events.append((code, when, worth))
        if len(users) > 1 and len(set(map(as_text, users))) > 1:
            raise RatinglabError(f"This history holds the events of {len(users):,} users. Give it to `recommend_all`.")
        events.sort(key=self._order)
        codes = list(dict.fromkeys([event[0] for event in events]))
        return Visit(events, codes, present if now is None else now, users.pop() if users else 0)

    def _in_usual_fields(self, given: Any) -> dict[str, Any]:
        if hasattr(given, "_asdict"):
            given = given._asdict()
        if not isinstance(given, Mapping):
            if isinstance(given, list | tuple | set):
                raise RatinglabError(f"{_FORMS}. {given!r:.80} is no event.")
            return {"item": given}
        form = self._form
        event = {form.roles[key]: one for key, one in given.items() if key in form.roles} | dict(given)
        others = ("count", self._other) if form.scale.counts else ()
        if self._number not in event and (alias := next((key for key in others if key in event), None)):
            event[self._number] = event[alias]
        needed = "event" if form.needs_kinds() else "" if form.scale.counts or "event" in event else "rating"
        odd = [key for key in given if key not in form.roles and key not in self._usual and key not in others]
        if odd and needed and needed not in event:
            raise RatinglabError(f"The event {given!r:.200} has the field {odd[0]!r}, but no {needed!r}.")
        return event

    def _worth(self, key: tuple[Any, Any]) -> Worth | None:
        worth = self._form.worth(*key)
        if len(self._worths) < _MOST_REMEMBERED and not isinstance(key[1], bool):  # True and 1 are one key
            self._worths[key] = worth
        return worth

    def _code(self, item: Any, event: Any) -> int | None:
        if is_empty(item):
            raise RatinglabError(f"The event {event!r:.200} has no 'item'.")
        return self._ids.code(item)

    def changes_kinds(self, visit: Visit) -> bool:
        """A reversal gives kinds to a log that had none."""
        may_change = self._form.scale.counts and not self._form.has_kinds
        return may_change and any(worth[1] == self._reversal for _, _, worth in visit.events)

    def history(self, visit: Visit) -> History:
        """Its items are numbered from 0, in the order of `visit.codes`."""
        form, events, typed = self._form, visit.events, self._ids.typed
        has_repeats = len(events) > len(visit.codes)
        if has_repeats and not form.scale.counts and form.duplicates in ("latest", "mean", "max"):
            events = [event for event, _ in groupby(events)]  # exact copies of a rating are one
        codes, times, worths = zip(*events, strict=True)
        values, kinds, amounts = zip(*worths, strict=True)
        places = np.searchsorted(visit.codes, codes) if has_repeats else np.arange(len(codes))
        rows = OneUser.of(places, np.array(values, dtype=np.float64), len(visit.codes))
        columns = {TIME: np.array(times, dtype=np.float64)} if form.has_times else {}
        has_kinds = form.has_kinds or self.changes_kinds(visit)
        if has_kinds:
            columns |= {KIND: np.array(kinds, dtype=np.int16), AMOUNT: np.array(amounts)}
        log = Log(
            events=rows,
            user_ids=[visit.user],
            item_ids=[typed[code] for code in visit.codes],
            columns=columns,
            kinds=self._kinds if has_kinds else [],
            duplicates=form.duplicates if has_repeats else None,
        )
        return OneUsersHistory.of(log, form.scale, visit.now)


def _records(history: Any) -> list[Any]:
    """From a pandas, polars or Arrow table, or anything that yields events."""
    if hasattr(history, "to_dicts"):
        return list(history.to_dicts())
    if hasattr(history, "to_pylist"):
        return list(history.to_pylist())
    if hasattr(history, "columns"):
        return list(history.to_dict("records"))
    if isinstance(history, str | bytes | Mapping) or not isinstance(history, Iterable):
        raise RatinglabError(f"{_FORMS}, not {type(history).__name__}.")
    return list(history)


def parsed_log(log: Log, form: EventFormat, ids: ItemIds, now: float | None, warn: Callable[[str], None]) -> ParsedLog:
    """Without the events that are dated `now` or later, or are on unknown items."""
    log = _in_known_kinds(log, form)
    if log.times is not None and now is not None:
        log = log.select(log.times < now)
    elif log.times is None and form.has_times:
        log = replace(log, columns=log.columns | {TIME: np.full(len(log.events), now or 0.0)})
    codes = ids.codes_of(log.item_ids)
    is_known = (codes < len(ids))[log.events.items]
    if (unknown := np.count_nonzero(~is_known)) > len(log.events) / 2:
        warn(
            f"{unknown:,} of these {len(log.events):,} events are on items that the model does not know. Its ids look "
            f"like {ids.texts[0]!r}. If yours do too, train it again."
        )
    log = log.select(is_known) if unknown else log
    return ParsedLog(History.of(log, form.scale, now), codes)


def _in_known_kinds(log: Log, form: EventFormat) -> Log:
    """Spelled as in training."""
    if not form.scale.counts:
        return log
    if set(log.kind_names()) <= {ONE_KIND, REVERSAL} and ONE_KIND not in form.kind_codes:
        if form.needs_kinds():
            raise RatinglabError(
                f"This recommender knows the kinds of event {', '.join(form.kinds)}, and this log names none. "
                "Name their column with `--columns event=NAME`."
            )
        return log
    if not log.kinds and not form.has_kinds:
        return log
    names = list(form.kinds)
    columns = log.columns if log.kinds else log.columns | {KIND: log.kind_codes(), AMOUNT: log.amounts()}
    return replace(log, columns=columns, kinds=[names[form.kind_code(kind)] for kind in log.kind_names()])

"""The events that a recommender is asked about, parsed as its training data was: one user's, or a whole log."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from time import time
from typing import Any, NamedTuple

import numpy as np

from ratinglab.data.log import AMOUNT, KIND, ONE_KIND, ORDER, REVERSAL, TIME, History, Log
from ratinglab.data.readers.columns import COLUMNS, Column, further_columns, is_id, plain
from ratinglab.data.readers.format import (
    LARGEST_VALUE,
    MOST_SECONDS,
    Format,
    as_text,
    is_empty,
    is_surely_a_time,
    plain_id,
)
from ratinglab.data.scale import Scale
from ratinglab.data.target import kind_counts
from ratinglab.errors import RatinglabError, unknown
from ratinglab.models.scorers.base import OneUser
from ratinglab.recommender.ids import ALMOST_NONE, ItemIds
from ratinglab.recommender.queries import OneUsersHistory, ParsedHistory, ParsedLog
from ratinglab.threads import cached_property

# An event's value, the code of its kind, the size of its amount, and its number in each further column.
Worth = tuple[float, ...]
Event = tuple[int, float, Worth]  # its item's code, its time and its worth

_FIELDS = frozenset({"user", "item", "event", "amount", "rating", "count", "time"})
_MOST_REMEMBERED = 10_000
_FEWEST_IDS = 5  # fewer may all be new by chance
_ORDERS = {"first": itemgetter(0), "last": itemgetter(0), "latest": itemgetter(0, 1)}  # the rest stays as given
_NUMBERS, _DICTS = (float, int), {dict}
_FORMS = "A history is a list of item ids, a list of dicts such as {'item': ..., 'event': ...}, or a DataFrame"


@dataclass(frozen=True)
class EventFormat:
    """The training data's format, and what its events were."""

    fields: Format
    scale: Scale
    kinds: dict[str, float]  # every kind that is known, in the readers' order, with its weight for an amount of 1
    has_kinds: bool  # the training log had a column of them, or reversals
    plain_kind: str  # of an event that names none: the commonest target
    duplicates: str
    has_times: bool

    @classmethod
    def of(
        cls,
        log: Log,
        fields: Format,
        scale: Scale,
        targets: tuple[str, ...],
        tested: Iterable[str],
        duplicates: str | None,
    ) -> "EventFormat":
        """`targets`, the `tested` kinds and those that `values` weighs are known even if this log has none."""
        values, columns = fields.values, fields.columns
        weighed = values if "event" in columns else {key: values[key] for key in values.keys() & {ONE_KIND, REVERSAL}}
        names = {kind.casefold(): kind for kind in (*weighed, *tested, *targets, *log.kind_names(), REVERSAL)}
        kinds = {
            names[folded]: log.kind_values.get(names[folded], weighed.get(folded, float(folded != REVERSAL)))
            for folded in sorted(names)
        }
        met = [kind for kind in kind_counts(log) if kind != REVERSAL] or [REVERSAL]
        return cls(
            fields,
            scale,
            kinds if scale.counts else {},
            bool(log.kinds),
            next((kind for kind in met if kind in targets), met[0]),
            duplicates or ("sum" if scale.counts else "latest"),
            log.times is not None,
        )

    @cached_property
    def kind_codes(self) -> dict[str, int]:
        return {kind.casefold(): code for code, kind in enumerate(self.kinds)}

    def further_columns(self) -> list[Column]:
        return [column for column in further_columns() if column.role in self.fields.columns]

    def needs_kinds(self) -> bool:
        return len(self.kinds.keys() - {REVERSAL}) > 1

    def kind_code(self, name: str) -> int:
        if (code := self.kind_codes.get(name.casefold())) is None:
            raise unknown("kind of event", name, self.kinds)
        return code

    def worth(self, kind: Any, number: Any) -> Worth | None:
        """`number` is the rating or the amount. None for an event that a file's reader would leave out."""
        if not self.scale.counts:
            rating = self._rating(kind, number)
            return None if rating is None else (rating, 0, 1)
        name = self.plain_kind if is_empty(kind) else as_text(kind).strip()
        name = str(kind) if str(kind).casefold() in self.kind_codes else name  # True, where a file spelled it out
        if self.fields.is_unrated(name):
            return None
        code, amount = self.kind_code(name), 1.0 if is_empty(number) else self._number(number, "amount")
        if amount is None:
            return None
        code = self.kind_codes[REVERSAL] if amount < 0 else code
        return list(self.kinds.values())[code] * abs(amount) + 0.0, code, abs(amount)

    def _rating(self, kind: Any, rating: Any) -> float | None:
        if not is_empty(rating):
            return self._number(rating, "rating")
        if is_empty(kind):
            return self.scale.high if rating is None else None
        if str(kind).strip().casefold() not in self.fields.values:
            raise RatinglabError(
                f"This recommender was trained on ratings, so it knows no kind of event {kind!r}. "
                f"Give a rating from {self.scale.low:g} to {self.scale.high:g}."
            )
        return self._number(kind, "rating")

    def _number(self, given: Any, what: str) -> float | None:
        try:
            number = self.fields.number(given)
        except RatinglabError as error:
            raise RatinglabError(f"The {what} {error}") from None
        return number and min(max(number, -LARGEST_VALUE), LARGEST_VALUE)


class _Shape(NamedTuple):
    """What the names of an event's fields say."""

    keys: dict[str, Any]  # by role
    suspects: list[Any]  # the other fields, in which a time must not go unnoticed
    fault: str


class HistoryParser:
    """It remembers only what any thread would, so it needs no lock."""

    def __init__(self, form: EventFormat, ids: ItemIds) -> None:
        self._form, self._ids = form, ids
        self._worths: dict[Any, dict[Any, Worth | None]] = {}  # by the kind and the number, as they were given
        self._remembered = 0
        self._number, self._other = ("amount", "rating") if form.scale.counts else ("rating", "amount")
        self._order, self._kinds = _ORDERS.get(form.duplicates), list(form.kinds)
        self._reversal = form.kind_codes.get(REVERSAL)
        self._further, self._time = form.further_columns(), form.fields.time
        self._is_ordered = ORDER in form.fields.columns
        self._unlike_seconds = self._time.unlike_seconds()
        self._shapes: dict[tuple[Any, ...], _Shape] = {}
        self._of_further = Format(time=self._time, decimal=form.fields.decimal)  # `values` and `unrated` are not theirs
        self._roles = {name: role for role, name in form.fields.columns.items() if name != role}
        self._usual = _FIELDS - {self._other, "count"} - self._roles.keys() | {one.role for one in self._further}

    def read(self, history: Any, now: float | None) -> ParsedHistory:
        """An event with no time happens `now`, by default the present. One dated `now` or later is left out."""
        try:
            return self._read(history if type(history) is list else _records(history), now)
        except TypeError as error:  # a field that cannot be a key
            raise RatinglabError(f"{_FORMS}, with plain values: {error}.") from None

    def _read(self, history: list[Any], now: float | None) -> ParsedHistory:
        known, worths, number, further = self._ids.codes, self._worths, self._number, self._further
        (low, high), (fielded, user) = self._unlike_seconds, self._events_and_user(history)
        events: list[Event] = []
        by_item: dict[int, Hashable] = {}
        present, end = now, np.inf if now is None else now
        most = min(end, MOST_SECONDS)
        for place, event in enumerate(fielded):
            try:
                worth = worths[event.get("event")][event.get(number)]
            except KeyError:
                worth = self._worth(event.get("event"), event.get(number))
            if worth is None:
                continue
            if further:
                worth += self._further_values(event, place)
            when: Any = event.get("time")
            # Plain seconds before `now` stand as they are.
            if not (type(when) in _NUMBERS and (high < when < most or 0 <= when < low < most)):
                if when is None or is_empty(when):
                    when = present = time() if present is None else present
                elif (when := self._time.seconds(when)) >= end:
                    continue
            try:
                code: Any = known[event["item"]]
            except KeyError:
                if (code := self._code(event.get("item"), history[place])) is None:
                    continue
            events.append((code, when, worth))
            by_item[code] = worth
        items, is_plain = sorted(by_item), len(events) == len(by_item) and not self._changes_kinds(events)
        whole = partial(self._history, events, items, present, user)
        return ParsedHistory(items, list(map(by_item.__getitem__, items)) if is_plain else None, whole)

    def _events_and_user(self, history: list[Any]) -> tuple[list[dict[str, Any]], Any]:
        if _DICTS.issuperset(map(type, history)) and (names := set().union(*history)) <= self._usual:
            if "user" not in names:
                return history, 0
        else:
            history = list(map(self._in_usual_fields, history))
        users = {event["user"] for event in history if "user" in event}
        if len(users) > 1 and len({plain_id(as_text(user).strip()) for user in users}) > 1:
            raise RatinglabError(f"This history holds the events of {len(users):,} users. Give it to `recommend_all`.")
        return history, users.pop() if users else 0

    def _further_values(self, event: dict[str, Any], place: int) -> Worth:
        if self._is_ordered and is_empty(event.get(ORDER)):
            event = event | {ORDER: place}
        return tuple(column.value(self._of_further, event.get(column.role)) for column in self._further)

    def _in_usual_fields(self, given: Any) -> dict[str, Any]:
        if type(given) in (int, str):
            return {"item": given}
        if type(given) is not dict:
            given = given._asdict() if hasattr(given, "_asdict") else given
            if isinstance(given, list | tuple | set):
                raise RatinglabError(f"{_FORMS}. {given!r:.80} is no event.")
            if not isinstance(given, Mapping):
                return {"item": given}
        keys, suspects, fault = self._shapes.get(names := tuple(given)) or self._shape(names)
        event = {role: given[key] for role, key in keys.items()}
        for key in suspects if suspects and is_empty(event.get("time")) else ():
            if is_surely_a_time(as_text(given[key])):
                raise RatinglabError(
                    f"The field {key!r} holds {given[key]!r:.80}, which looks like a time, but the event has no "
                    "'time'. Name it so if it says when the event happened, and else leave it out."
                )
        if fault:
            raise RatinglabError(f"The event {given!r:.200} {fault}.")
        return event

    def _shape(self, names: tuple[Any, ...]) -> _Shape:
        """A role's own name comes first, then its name in the training data, then its usual names."""
        form, roles = self._form, self._roles
        keys = {roles[name]: name for name in names if name in roles} | {
            name: name for name in names if name in self._usual or name in _FIELDS
        }
        aliases = [name for name in ("count", self._other) if form.scale.counts and name in keys]
        if aliases:
            keys.setdefault(self._number, keys[aliases[0]])
        others = {
            plain(str(name)): name
            for name in names
            if name not in roles and name not in self._usual and name not in aliases
        }
        for column in (COLUMNS["time"], *self._further):
            usual = [name for name in " ".join([*column.names, column.less_usual]).split() if name in others]
            if usual and column.role not in keys:
                keys[column.role] = others.pop(usual[0])
        ignored = () if form.has_times else form.fields.ignored
        needed = "event" if form.needs_kinds() else "" if form.scale.counts or "event" in keys else "rating"
        strange = [name for name in others.values() if name not in form.fields.ignored]
        lacking = next((role for role in ("item", needed) if role and role not in keys), None)
        shape = _Shape(
            keys,
            [name for name in others.values() if name not in ignored and not is_id(str(name))],
            f"has the field {strange[0]!r}, but no {lacking!r}. Rename it or leave it out"
            if strange and lacking
            else "",
        )
        if len(self._shapes) < _MOST_REMEMBERED:
            self._shapes[names] = shape
        return shape

    def _worth(self, kind: Any, number: Any) -> Worth | None:
        worth = self._form.worth(kind, number)
        if self._remembered < _MOST_REMEMBERED and not isinstance(number, bool):  # True and 1 are one key
            self._worths.setdefault(kind, {})[number] = worth
            self._remembered += 1
        return worth

    def _code(self, item: Any, event: Any) -> int | None:
        if is_empty(item):
            raise RatinglabError(f"The event {event!r:.200} has no 'item'.")
        return self._ids.code(item)

    def _changes_kinds(self, events: list[Event]) -> bool:
        """A reversal gives kinds to a log that had none."""
        may_change = self._form.scale.counts and not self._form.has_kinds
        return may_change and any(worth[1] == self._reversal for _, _, worth in events)

    def _history(self, events: list[Event], items: list[int], now: float | None, user: Any) -> History:
        """Its items are numbered by their place in `items`."""
        form, events, typed = self._form, sorted(events, key=self._order), self._ids.typed
        has_repeats = len(events) > len(items)
        if has_repeats and not form.scale.counts and form.duplicates in ("latest", "mean", "max"):
            events = [event for event, _ in groupby(events)]  # exact copies of a rating are one
        codes, times, worths = zip(*events, strict=True)
        values, kinds, amounts, *further = zip(*worths, strict=True)
        places = np.searchsorted(items, codes) if has_repeats else np.arange(len(codes))
        rows = OneUser.of(places, np.array(values, dtype=np.float64), len(items))
        columns = {TIME: np.array(times, dtype=np.float64)} if form.has_times else {}
        columns |= {column.role: np.array(one) for column, one in zip(self._further, further, strict=True)}
        has_kinds = form.has_kinds or self._changes_kinds(events)
        if has_kinds:
            columns |= {KIND: np.array(kinds, dtype=np.int16), AMOUNT: np.array(amounts)}
        log = Log(
            events=rows,
            user_ids=[user],
            item_ids=[typed[code] for code in items],
            columns=columns,
            kinds=self._kinds if has_kinds else [],
            duplicates=form.duplicates if has_repeats else None,
        )
        return OneUsersHistory.of(log, form.scale, now)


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
    """Without the events that are dated `now` or later, or are of unknown kinds or on unknown items."""
    log = in_known_kinds(log, form, warn)
    if log.times is not None and now is not None:
        log = log.select(log.times < now)
    elif log.times is None and form.has_times:
        log = replace(log, columns=log.columns | {TIME: np.full(len(log.events), time() if now is None else now)})
    lacking = {
        one.role: np.full(len(log.events), np.nan) for one in form.further_columns() if one.role not in log.columns
    }
    log = replace(log, columns=log.columns | lacking) if lacking else log
    codes = ids.codes_of(log.item_ids)
    is_known = (codes < len(ids))[log.events.items]
    if (unknown := np.count_nonzero(~is_known)) > len(log.events) / 2:
        items, rows = log.events.items, len(log.events)
        example = log.item_ids[items[is_known.argmin()]]
        fault = f"{unknown:,} of these {rows:,} events are on items that the model does not know. {ids.beside(example)}"
        if rows - unknown < ALMOST_NONE * rows and (len(np.unique(items)) >= _FEWEST_IDS or ids.twin(example)):
            raise RatinglabError(f"{fault} Spell them alike or, if the items are all new, train again.")
        warn(f"{fault} If the items are new, train again.")
    log = log.select(is_known) if unknown else log
    return ParsedLog(History.of(log, form.scale, now), codes)


def in_known_kinds(log: Log, form: EventFormat, warn: Callable[[str], None]) -> Log:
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
    codes = np.array([form.kind_codes.get(kind.casefold(), -1) for kind in log.kind_names()], dtype=np.int16)
    log, strange = (
        replace(log, columns=columns | {KIND: codes[columns[KIND]]}, kinds=names),
        log.kind_names()[codes.argmin()],
    )
    if not (count := np.count_nonzero(is_strange := log.kind_codes() < 0)):
        return log
    if count > len(is_strange) / 2:
        raise unknown("kind of event", strange, names)
    warn(f"Left out {count:,} event(s) of a kind that the model does not know, such as {strange!r}.")
    return log.select(~is_strange)

"""A recommender after the latest events and new items: its counters are renewed, and nothing is fitted again."""

from collections.abc import Callable
from dataclasses import replace
from hashlib import blake2b
from time import time

import numpy as np

from ratinglab.data.durations import DAY, spell_moment
from ratinglab.data.items import Items, padded
from ratinglab.data.log import Log
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import SameForAll
from ratinglab.recommender.counters import ITEM_BITS
from ratinglab.recommender.histories import in_known_kinds
from ratinglab.recommender.ids import ItemIds
from ratinglab.recommender.trained import Trained


def updated(
    trained: Trained,
    log: Log | None,
    table: tuple[list[str], Items] | None,
    now: float | None,
    warn: Callable[[str], None],
) -> Trained:
    """`table` has the ids and the rows of a table of items. What is dated `now` or later is left for a later update."""
    if trained.counters is None:
        raise RatinglabError("This model is from an earlier release, and has no counters to renew. Train it again.")
    users, items, times, is_target = *np.empty((2, 0), dtype=np.int64), np.empty(0), np.empty(0, dtype=np.bool_)
    ids, catalogue = trained.ids, trained.catalogue
    if log is not None:
        log, times = _new_events(in_known_kinds(log, trained.form, warn), trained, now, warn)
        met = np.flatnonzero(log.events.item_counts())
        ids, codes = _with_more(ids, [log.item_ids[item] for item in met])
        users, items = log.events.for_rows(_hashed(log.user_ids)), codes[met.searchsorted(log.events.items)]
        is_target = _targets(trained, log)
    rows, places = Items.blank(0), np.empty(0, dtype=np.int64)
    if table is not None:
        (ids, places), rows = _with_more(ids, table[0]), table[1]
    count, until = len(ids), time() if now is None else now
    catalogue = catalogue.widened(ids.typed, rows, places).meeting(items, times).offering(until)
    catalogue = catalogue.with_undated(catalogue.time) if now is None else catalogue
    if later := np.count_nonzero(~catalogue.known[places] & (rows.offered >= until)):
        warn(f"{later:,} item(s) are not on offer yet. The first update after their time will list them.")
    journal, changes = trained.journal.with_events(users, items, times, is_target)
    counters, scorer, factors = trained.counters.after(changes, count), trained.scorer, trained.weighing.item_factors
    if is_simple_list := isinstance(scorer, SameForAll) and "half_life" in trained.recipe["model"]["settings"]:
        scorer = type(scorer)(counters.trending(trained.recipe["model"]["settings"]["half_life"]))
    if not (is_simple_list or trained.ranking):
        warn(
            "This recipe has no learned ranking, so only its trending list and `similar` take in what is new. "
            "To find one that does, run `compare` with `--refresh 1h`."
        )
    return replace(
        trained,
        weighing=replace(trained.weighing, item_factors=None if factors is None else padded(factors, count, 1)),
        scorer=scorer.widened(count),
        blend=trained.blend and trained.blend.widened(count),
        ties=np.append(trained.ties, trained.ties.max() + 1 + np.arange(count - len(trained.ties))),
        trending=counters.trending(trained.recipe["trend_half_life"]),
        ids=ids,
        catalogue=catalogue,
        signals={name: signal.renewed(changes, count) for name, signal in trained.signals.items()},
        counters=counters,
        journal=journal,
    )


def _new_events(log: Log, trained: Trained, now: float | None, warn: Callable[[str], None]) -> tuple[Log, Floats]:
    """With their times. To a model that knows none, every event is as late as any."""
    if trained.latest is None:
        return log, np.full(len(log.events), trained.catalogue.time)
    if log.times is None:
        if now is None or now <= trained.latest:
            raise RatinglabError(
                "This recommender was trained with times, and these events have none. Give each its time or, to date "
                f"them all alike, give --now with a time after {spell_moment(trained.latest, with_clock=True)}."
            )
        return log, np.full(len(log.events), now)
    is_old, is_ahead = log.times <= trained.latest, log.times >= (time() + DAY if now is None else now)
    if is_old.any():
        until = spell_moment(trained.latest, with_clock=True)
        warn(f"Left out {np.count_nonzero(is_old):,} event(s) from before the end of training, {until}.")
    if is_ahead.any() and now is None:  # one such event would make all others look old
        warn(f"Left out {np.count_nonzero(is_ahead):,} event(s) that are dated in the future.")
    return log.select(~is_old & ~is_ahead), log.times[~is_old & ~is_ahead]


def _targets(trained: Trained, log: Log) -> Bools:
    """A log that names no kinds holds the kind of an event that names none."""
    form = trained.form
    if form.scale.counts and not log.kinds:
        return np.ones(len(log.events), dtype=np.bool_)
    return trained.target.marks(log, form.scale)


def _with_more(ids: ItemIds, texts: list[str]) -> tuple[ItemIds, Ints]:
    """With the codes of `texts`. A new id is a number if the others are."""
    codes = ids.codes_of(texts)
    if not len(new := np.flatnonzero(codes == len(ids))):
        return ids, codes
    if len(new) == len(texts) and ids.twin(texts[0]):
        raise RatinglabError(f"None of these items is known. {ids.beside(texts[0])} Spell them alike.")
    codes[new], more = len(ids) + np.arange(len(new)), [texts[place] for place in new]
    are_numbers = type(ids.typed[0]) is int
    as_given = [
        int(text) if are_numbers and text.lstrip("-").isdecimal() and str(int(text)) == text else text for text in more
    ]
    return ItemIds([*ids.texts, *more], [*ids.typed, *as_given]), codes


def _hashed(user_ids: list[str]) -> Ints:
    digests = b"".join(blake2b(user.encode(errors="replace"), digest_size=8).digest() for user in user_ids)
    return (np.frombuffer(digests, dtype="<u8") >> (ITEM_BITS + 1)).astype(np.int64)

"""The checks before a model is replaced: a night's log beside the recipe's own, and beside the old model's.

They look for a broken export, not for a change in the business. So growth, a sliding window, a quiet weekend and a
sale all pass.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.durations import DAY, in_words, spell_moment
from ratinglab.data.log import ONE_KIND
from ratinglab.data.profile import Profile
from ratinglab.errors import RatinglabError
from ratinglab.recommender.ids import ALMOST_NONE, ItemIds
from ratinglab.recommender.storage import ids_and_recipe
from ratinglab.study.recipe import RecipeFile

_LEAST_SIZE = 1 / 8  # a sliding window may be this much of the earlier log
_LEAST_KEPT = 0.6  # of the events of a period that both logs cover
_LEAST_PERIOD = 0.2  # of the earlier log's events. In a shorter period, a profile cannot count them
_LEAST_OF_A_KIND, _FEWEST_EXPECTED = 0.1, 20  # of the events that its earlier share predicts, if those are enough
_MOST_OF_A_NEW_KIND = 0.05
_TIMES_THE_USERS, _TIMES_THE_AMOUNT = 4, 10
_MOST_BACKWARDS = 2 * DAY
_OF_RECIPE, _OF_MODEL = "the recipe's log", "the old model's log"

Changes = Iterator[tuple[str, str]]  # what changed, and a sentence on it


@dataclass(frozen=True)
class Replaced:
    """What the checks need of the model that a new one replaces."""

    ids: ItemIds
    profile: Profile | None  # a file from before there were profiles has none

    @classmethod
    def of(cls, ids: ItemIds, recipe: dict[str, object]) -> "Replaced":
        return cls(ids, RecipeFile.checked(recipe, "The old model's recipe").profile)

    @classmethod
    def at(cls, path: Path, warn: Callable[[str], None]) -> "Replaced | None":
        """A file that cannot be served is no good model, so it must not stop the job that would mend it."""
        try:
            return cls.of(*ids_and_recipe(path)) if path.is_file() and path.stat().st_size else None
        except RatinglabError as error:
            warn(f"The log is not checked against the old model. {error}")
            return None


def changes_in(dataset: Dataset, recipe: RecipeFile, old: Replaced | None) -> list[str]:
    """In words. A change from the recipe's log that the old model has too was accepted before."""
    log, found = Profile.of(dataset), dict[str, str]()
    if tested := recipe.profile:
        found = dict(_changes(tested, log, recipe, _OF_RECIPE))
        for accepted, _ in _changes(tested, old.profile, recipe, "") if old and old.profile else ():
            found.pop(accepted, None)
    if old and old.profile:
        found.pop("size", None)  # over a year, a window's size strays far from the recipe's
        found |= dict(_changes(old.profile, log, recipe, _OF_MODEL)) | dict(_in_progress(old.profile, log))
    if old:
        found |= dict(_in_items(dataset, old))
    return list(found.values())


def refusal(changes: list[str]) -> RatinglabError:
    return RatinglabError(
        "This log has changed too much, so nothing was trained or replaced:\n"
        + "".join(f"- {change}\n" for change in changes)
        + "Mend the export. If the change is meant, give `--accept-changes` once."
    )


def _changes(before: Profile, log: Profile, recipe: RecipeFile, name: str) -> Changes:
    for column in before.columns:
        if column not in log.columns and not (column == "order" and "time" in log.columns):
            yield column, f"It has no usable {column} column, and {name} had one."
    if "amount" in log.columns and "amount" not in before.columns:
        yield "amount", f"It has a column of amounts, and {name} had none. To ignore it, give `--columns amount=-`."
    if ("event" in log.columns) >= ("event" in before.columns):
        yield from _in_kinds(before, log, {kind.casefold() for kind in recipe.target}, name)
    yield from _in_size(before, log, name)
    if recipe.scale.counts:
        low, high = sorted((before.typical, log.typical))
        is_moved = high >= _TIMES_THE_AMOUNT * low > 0
    else:
        is_moved = abs(log.typical - before.typical) > (recipe.scale.high - recipe.scale.low or 1)
    if is_moved:
        yield "values", f"Its median value is {log.typical:g}, and that of {name} was {before.typical:g}."


def _in_kinds(before: Profile, log: Profile, targets: Collection[str], name: str) -> Changes:
    earlier, now = ({kind.casefold(): count for kind, count in one.kinds.items()} for one in (before, log))
    for kind, count in earlier.items():
        expected, found = count / before.events * log.events, now.get(kind, 0)
        is_expected = expected >= _FEWEST_EXPECTED or (kind in targets and not found)
        if is_expected and found < _LEAST_OF_A_KIND * expected and (now or kind != ONE_KIND):
            yield f"kind {kind}", f"It has {found:,} events of the kind {kind!r}, and {name} had {count:,}."
    for kind, count in now.items():
        if kind not in (earlier or [ONE_KIND]) and count > _MOST_OF_A_NEW_KIND * log.events:
            yield f"kind {kind}", f"It has {count:,} events of the kind {kind!r}, and {name} had none."


def _in_size(before: Profile, log: Profile, name: str) -> Changes:
    if log.events < _LEAST_SIZE * before.events:
        yield "size", f"It has {log.events:,} events, and {name} had {before.events:,}."
    elif period := _shared_period(before, log):
        had, has = (one.share_within(*period) * one.events for one in (before, log))
        if before.share_within(*period) >= _LEAST_PERIOD and has < _LEAST_KEPT * had:
            days = " to ".join(map(spell_moment, period))
            yield "size", f"From {days} it has about {has:,.0f} events, and {name} had about {had:,.0f}."
    has_multiplied = log.users > _TIMES_THE_USERS * before.users * max(log.events / before.events, 1)
    if has_multiplied or log.users < _LEAST_SIZE * before.users * min(log.events / before.events, 1):
        yield "users", f"It has {log.users:,} users, and {name} had {before.users:,}."


def _in_progress(before: Profile, log: Profile) -> Changes:
    """From one night to the next. A recipe may well come from a later or a larger log than the one trained on."""
    if before.times and log.times and log.times[-1] < before.times[-1] - _MOST_BACKWARDS:
        ends = [spell_moment(one.times[-1]) for one in (log, before)]
        yield "end", f"It ends on {ends[0]}, and {_OF_MODEL} went on until {ends[1]}."
    if not before.times and not log.times and log.events < _LEAST_KEPT * before.events:
        yield "size", f"It has {log.events:,} events, and {_OF_MODEL} had {before.events:,}."


def _in_items(dataset: Dataset, old: Replaced) -> Changes:
    """The old model must know the items of the period that it was trained on. Later ones may well be new."""
    items, least = dataset.events.items, ALMOST_NONE
    if old.profile and old.profile.times and dataset.times is not None:
        is_shared = (dataset.times >= old.profile.times[0]) & (dataset.times <= old.profile.times[-1])
        if np.count_nonzero(is_shared) >= _FEWEST_EXPECTED:
            items, least = items[is_shared], _LEAST_KEPT
    is_known = (old.ids.codes_of(dataset.item_ids) < len(old.ids))[items]
    if (share := is_known.mean()) < least:
        example = old.ids.beside(dataset.item_ids[items[is_known.argmin()]])
        yield "items", f"The old model knows the items of only {share:.0%} of the events that it should. {example}"


def _shared_period(before: Profile, log: Profile) -> tuple[float, float] | None:
    if not before.times or not log.times:
        return None
    return max(before.times[0], log.times[0]), min(before.times[-1], log.times[-1])


def summary(model: str, log: Profile, recipe: RecipeFile, old: Replaced | None) -> list[str]:
    """Two lines: what was trained, and how its log compares."""
    span = f", from {spell_moment(log.times[0])} to {spell_moment(log.times[-1])}" if log.times else ""
    trained = f"Trained {model} on {log.events:,} events of {log.items:,} items and {log.users:,} users{span}."
    before, name = (old.profile, _OF_MODEL) if old and old.profile else (recipe.profile, _OF_RECIPE)
    if before is None:
        return [trained, "There is no earlier log to set it beside, since the recipe does not describe its own."]
    sizes = [f"{size} {getattr(log, size) / getattr(before, size) - 1:+.1%}" for size in ("events", "items", "users")]
    if log.times and before.times:
        days = (log.times[-1] - before.times[-1]) / DAY
        sizes.append(
            f"it ends {in_words(abs(days))} {'later' if days > 0 else 'earlier'}" if days else "no later event"
        )
    return [trained, f"Beside {name}: {', '.join(sizes)}."]

"""What a list should find, and what it may not hold."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ratinglab.data.log import ONE_KIND, REVERSAL, History, Log
from ratinglab.data.ratings import Bools, Floats, Ratings, at_least
from ratinglab.data.readers.columns import GAIN
from ratinglab.data.scale import Scale
from ratinglab.errors import RatinglabError, advice, unknown

if TYPE_CHECKING:  # it imports Numba, which serving does without
    from ratinglab.data.dataset import Dataset

Exclude = Literal["seen", "target", "none"]
EVERY_KIND = "*"  # as a target, all but the reversals

_SUCCESS = re.compile("purchase|buy|order|transaction|like", re.IGNORECASE)
_SETBACK = re.compile(f"{REVERSAL}|remov|delet|dislike|down|hide|return|refund|cancel|skip|^un", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    """On ratings the targets are the likes. On a log they are the events of `kinds`."""

    kinds: tuple[str, ...] = ()  # none stands for all but the reversals
    exclude: Exclude = "seen"  # kept out of a user's list: all their items, those with a target event, or none
    only: tuple[str, ...] | None = None  # the ids of the only items that a list may hold
    without: tuple[str, ...] = ()  # and of those that it never holds
    max_repeats: int | None = None  # the most items of a user's own history in a list
    gain: str = ""  # the name of the column that says what a hit is worth

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Target:
        """From what `dataclasses.asdict` made of it."""
        fields: dict[str, Any] = {key: tuple(one) if isinstance(one, list) else one for key, one in plain.items()}
        return cls(**fields)

    def on(self, dataset: Dataset) -> Target:
        """With the kinds that count on this data, spelled as it spells them."""
        if self.gain and not (dataset.columns.get(GAIN, np.empty(0)) > 0).any():
            raise RatinglabError(f"--gain needs a column of values above 0, such as prices. {self.gain!r} has none.")
        if self.kinds == (EVERY_KIND,):
            every = sorted(kind_counts(dataset).keys() - {REVERSAL})
            return replace(self, kinds=tuple(every if len(every) > 1 else ()))
        if self.kinds and not (dataset.declared.counts and dataset.kinds):
            raise RatinglabError(_no_kinds(dataset))
        if self.kinds:
            kinds = {_kind_named(name, dataset) for name in self.kinds} | _of_plain_test_file(dataset)
            return replace(self, kinds=tuple(sorted(kinds)))
        if not dataset.kind_values and _has_several_kinds(dataset):
            counts = kind_counts(dataset)
            raise RatinglabError(
                f"This log has several kinds of event: {_listed(counts)}. Which should a list lead to? "
                f"Name each with --target, such as {_example(counts)}."
            )
        weighed = [kind for kind in dataset.kinds if dataset.kind_values.get(kind, 0) > 0 and kind != REVERSAL]
        if dataset.kinds and dataset.kind_values and not weighed:
            raise RatinglabError("--values gives no kind a weight above 0. Name what a list should find with --target.")
        return replace(self, kinds=tuple(weighed))

    def marks(self, log: Log, scale: Scale) -> Bools:
        """Which events are targets."""
        if not scale.counts:
            return _likes(log.events, scale)
        wanted = [kind != REVERSAL and (not self.kinds or kind in self.kinds) for kind in log.kind_names()]
        return np.array(wanted)[log.kind_codes()]

    def sought(self, log: Log, scale: Scale) -> Bools:
        """The target events that a list may find, and that are worth something."""
        marks = self.marks(log, scale) & self.allowed(log.item_ids)[log.events.items]
        return marks & (log.columns[GAIN] > 0) if self.gain else marks

    def worth(self, history: History) -> Floats:
        """Of a hit on each row of `history.ratings`: the mean gain of its target events, or 0."""
        log = history.log
        counted = self.sought(log, history.scale) if history.scale.counts else log.columns[GAIN] > 0
        sums = log.by_pair(np.add, np.where(counted, log.columns[GAIN], 0.0))
        return sums / log.by_pair(np.add, counted.astype(np.int64)).clip(1)

    def pairs(self, history: History) -> Bools:
        """Which rows of `history.ratings` are targets."""
        if not history.scale.counts:
            return _likes(history.ratings, history.scale)
        if not history.kinds:
            return np.ones(len(history.ratings), dtype=np.bool_)
        return history.log.by_pair(np.logical_or, self.marks(history.log, history.scale))

    def filters_items(self) -> bool:
        return self.only is not None or bool(self.without)

    def allowed(self, item_ids: list[str]) -> Bools:
        """Marks the items that `only` and `without` leave."""
        if not self.filters_items():
            return np.ones(len(item_ids), dtype=np.bool_)
        left = set(item_ids if self.only is None else self.only).difference(self.without)
        return np.array([item in left for item in item_ids], dtype=np.bool_)

    def hidden(self, history: History) -> Ratings:
        """The items that each user's list may not hold."""
        ratings = history.ratings
        if self.exclude == "seen":
            return ratings
        return ratings.select(self.pairs(history) if self.exclude == "target" else np.zeros(len(ratings), np.bool_))


def kind_counts(log: Log) -> dict[str, int]:
    """The commonest first."""
    counts = np.bincount(log.kind_codes(), minlength=len(log.kind_names()))
    return {log.kind_names()[k]: int(counts[k]) for k in np.argsort(-counts, kind="stable") if counts[k]}


def _has_several_kinds(dataset: Dataset) -> bool:
    """A test file that names no kinds adds none."""
    if len({*dataset.kinds} - {REVERSAL}) < 2:
        return False
    return len(kind_counts(dataset).keys() - {REVERSAL} - _of_plain_test_file(dataset)) > 1


def _likes(ratings: Ratings, scale: Scale) -> Bools:
    return np.ones(len(ratings), dtype=np.bool_) if scale.like is None else at_least(ratings.values, scale.like)


def _kind_named(name: str, dataset: Dataset) -> str:
    counts = kind_counts(dataset)
    kind = next((kind for kind in counts if kind.casefold() == name.strip().casefold()), None)
    if kind is None:
        raise RatinglabError(f"The target {name!r} never occurs in this log. {unknown('kind', name, counts)}")
    if kind == REVERSAL:
        raise RatinglabError("A reversal, such as a return, is never a target. Give --target another kind.")
    return kind


def _of_plain_test_file(dataset: Dataset) -> set[str]:
    """A test file that names no kinds holds the targets and nothing else."""
    if dataset.held_out is None or ONE_KIND not in dataset.kinds:
        return set()
    is_plain = dataset.kind_codes() == dataset.kinds.index(ONE_KIND)
    return {ONE_KIND} if np.array_equal(is_plain, dataset.held_out) else set()


def _no_kinds(dataset: Dataset) -> str:
    if dataset.declared.counts:
        cause = "this log has no column of kinds, so every event is a target"
    else:
        cause = "this file was read as ratings, whose targets are the likes"
    return f"--target names a kind of event, and {cause}. Leave it out, or name that column: `--columns event=NAME`."


def _example(counts: dict[str, int]) -> str:
    """The option, with a kind that sounds like a success if there is one, and else the rarest that sounds like none."""
    kinds = [kind for kind in reversed(counts) if not _SETBACK.search(kind)] or list(counts)
    return advice("--target", next(filter(_SUCCESS.search, kinds), kinds[0]))


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind!r} ({count:,})" for kind, count in counts.items())

"""Another system's lists, as an arm that is scored on the same cases as ours."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import PrivateAttr

from ratinglab.components import Settings
from ratinglab.data.folds import Holdout
from ratinglab.data.log import MOMENT, Log, opens_pair
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.errors import RatinglabError
from ratinglab.models.base import Context, Fitted, Model, from_item_scores
from ratinglab.models.scorers.base import row_of
from ratinglab.recommender.lists import NO_ITEM, Lists
from ratinglab.transforms.base import Training

_READING = {"columns": ["rating=rank"], "signal": "ratings", "duplicates": "first", "keep_outliers": True}
_COLUMNS = "It needs the columns user, item and rank, and time if a user has several lists."


@dataclass(frozen=True)
class ShownLists:
    """Sorted by user, then time. List k holds `items[offsets[k] : offsets[k + 1]]`, the best first."""

    name: str
    user_ids: list[str]
    item_ids: list[str]
    users: Ints
    times: Floats  # −∞ if they have none
    offsets: Ints
    items: Ints

    @classmethod
    def read(cls, name: str, source: Any) -> Self:
        """From a path or a table. A user's rows that follow one another in under a second are one list."""
        from ratinglab.data.readers.read import read_dataset  # it imports Arrow, which other cells do without

        try:
            rows = read_dataset(source, ReadOptions.model_validate(_READING))
        except RatinglabError as error:
            raise RatinglabError(f"The table of lists {name!r} cannot be read. {_COLUMNS}\n{error}") from None
        if rows.times is None and "time" in rows.format.columns:
            raise RatinglabError(f"The times of the lists {name!r} cannot be read. {rows.why_no_times}")
        users, times = rows.events.users(), np.zeros(len(rows.events)) if rows.times is None else rows.times
        order = np.lexsort((times, users))
        opens = opens_pair(users) | np.append(True, np.diff(times[order]) >= MOMENT)
        made = np.full(opens.sum(), -np.inf) if rows.times is None else times[order][opens]
        order = order[np.lexsort((rows.events.values[order], np.cumsum(opens)))]
        if rows.times is None and (again := ~opens & ~opens_pair(rows.events.values[order])).any():
            user = rows.user_ids[users[again.argmax()]]
            raise RatinglabError(f"In the table of lists {name!r}, the user {user!r} has a rank twice. {_COLUMNS}")
        offsets = np.append(np.flatnonzero(opens), len(order))
        return cls(name, rows.user_ids, rows.item_ids, users[opens], made, offsets, rows.events.items[order])

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.user_ids, self.item_ids)).encode())
        for array in (self.users, self.times, self.offsets, self.items):
            digest.update(array.data)
        return digest.hexdigest()

    def refuse_other_ids(self, log: Log) -> None:
        for role, theirs, ours in (("user", self.user_ids, log.user_ids), ("item", self.item_ids, log.item_ids)):
            if set(theirs).isdisjoint(ours):
                raise RatinglabError(
                    f"No {role} of the lists {self.name!r} is in the data. Do both spell their {role} ids alike? "
                    f"The lists have ids such as {theirs[0]!r}, and the data {ours[0]!r}."
                )

    def at(self, holdout: Holdout, moments: Ints, length: int) -> tuple[Lists, Bools]:
        """Each moment's list, less what ours may not hold either, and which moments have one.

        An item that the data lacks keeps its place, as a miss. One that only the past lacks can be a hit.
        """
        log, target = holdout.past.log, holdout.target
        self.refuse_other_ids(log)
        codes, allowed = _places(self.item_ids, log.item_ids).tolist(), target.allowed(self.item_ids).tolist()
        lists, chosen = Lists.empty(len(moments), length), self._latest(holdout, moments)
        for place in np.flatnonzero(chosen >= 0):
            hidden, met = (set(row_of(rows, moments[place])[0].tolist()) for rows in (holdout.hidden, holdout.met))
            shown = dict.fromkeys(self.items[self.offsets[chosen[place]] : self.offsets[chosen[place] + 1]].tolist())
            items = [codes[item] for item in shown if allowed[item] and codes[item] not in hidden]
            surplus = [] if target.max_repeats is None else [one for one in items if one in met][target.max_repeats :]
            items = [one for one in items if one not in surplus][:length]
            lists.items[place, : len(items)], lists.scores[place, : len(items)] = items, -np.arange(len(items))
        return lists, chosen >= 0

    def _latest(self, holdout: Holdout, moments: Ints) -> Ints:
        """For each moment, its user's latest list before it, or −1. In batch, one made at the window's start counts."""
        ids = holdout.past.log.user_ids
        users = _places([ids[user] for user in holdout.owners[moments].tolist()], self.user_ids)
        times = np.full(len(moments), np.inf) if holdout.times is None else holdout.times[moments]
        is_batch = holdout.window is not None and holdout.window.serve == "batch"
        latest = (
            np.searchsorted(_keys(self.users, self.times), _keys(users, times), "right" if is_batch else "left") - 1
        )
        return np.where((latest >= 0) & (self.users[latest] == users), latest, -1)


def _places(ids: list[str], among: list[str]) -> Ints:
    place_of = {one: place for place, one in enumerate(among)}
    return np.array([place_of.get(one, NO_ITEM) for one in ids], dtype=np.int64)


def _keys(users: Ints, times: Floats) -> Any:
    """They sort by user, then time."""
    return np.column_stack([users, times]).view(np.complex128).ravel()


@dataclass(frozen=True, kw_only=True)
class LoggedFit(Fitted):
    """It scores no item. An evaluator looks its lists up."""

    shown: ShownLists


class LoggedLists(Model):
    meaning = "the lists that another system made"
    is_random = False
    is_baseline = True
    is_logged = True

    title: str = "lists"
    file: str = ""  # for a job, which reads it anew
    checksum: str = ""
    _shown: ShownLists | None = PrivateAttr(None)

    @classmethod
    def of(cls, shown: ShownLists) -> Self:
        model = cls(title=shown.name, checksum=shown.digest())
        model._shown = shown
        return model

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.title

    @property
    def settings(self) -> Settings:
        """Its fields say where the lists are. They tune nothing, and belong in no table."""
        return {}

    def train(self, training: Training, context: Context) -> Fitted:
        self._shown = self._shown or ShownLists.read(self.name, Path(self.file).expanduser())
        return LoggedFit(from_item_scores(np.full(training.ratings.n_items, np.nan)).scores, shown=self._shown)

"""A user's own rule, which takes and gives a DataFrame."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ratinglab import user_code
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ints
from ratinglab.data.scale import Scale
from ratinglab.errors import RatinglabError
from ratinglab.transforms.base import Transform, Treatment

_USERS_CHECKED = 12


class CustomTransform(Transform):
    """The class form of a rule. Its fields are its settings, and `space` gives the `Range` of those to search."""

    reads: ClassVar[str] = "pairs"  # or "events"; a function says so with an attribute of this name

    def apply(self, ratings: Any) -> Any:
        """Training ratings in; the rows to keep out, with `rating` changed, or a signed `weight` added, if it likes.

        A rule that reads events gives each a `weight`, and a pair weighs the sum of its events'.
        """
        raise NotImplementedError("a Transform needs a method `apply`")

    def needs_history(self) -> bool:
        return True  # for all that is known

    def treat_query(self, history: History, rng: np.random.Generator) -> Treatment:
        """A recommender is asked about one user at a time, so that is what the rule is shown.

        Where a few users show that their rows do not depend on the others', one call serves all.
        """
        users = np.flatnonzero(history.ratings.user_counts()).tolist()
        if len(users) <= 1:
            return self._weighed(history, rng)

        def alone(user: int) -> Floats:
            return _signed(self._weighed(history.of_users(np.arange(history.ratings.n_users) == user), rng))

        together, offsets = self._weighed(history, rng), history.ratings.offsets
        weights, checked = _signed(together), users[:: -(-len(users) // _USERS_CHECKED)]
        if all(np.array_equal(alone(user), weights[offsets[user] : offsets[user + 1]]) for user in checked):
            return together
        weights = np.concatenate([alone(user) for user in users])
        return replace(together, keep=weights != 0, dislikes=weights < 0, weights=weights)

    def _weighed(self, history: History, rng: np.random.Generator) -> Treatment:
        """With the weights and the dislikes spelled out, also where the rule only chose rows."""
        ratings, scale = history.ratings, history.scale
        treatment = self.treat(history, rng) if len(ratings) else Treatment(np.zeros(0, dtype=np.bool_))
        if treatment.weights is not None:
            return treatment
        strengths, dislikes = scale.strengths(ratings.values), scale.is_dislike(ratings.values)
        keep = treatment.keep & (ratings.values != 0) if history.kinds else treatment.keep
        return Treatment(
            keep, dislikes=dislikes, weights=strengths if scale.counts else np.where(dislikes, -1, strengths)
        )

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        reads = getattr(self.users_object[0], "reads", self.reads) if self.users_object else self.reads
        if reads not in ("pairs", "events"):
            raise self._fault(f"reads {reads!r}, which is neither 'pairs' nor 'events'")
        with user_code.blamed(f"The transform {self.name!r}"):
            output = self.apply(history.events_frame() if reads == "events" else history.frame())
        if reads == "events":
            rows = self._rows_of(output, history, may_repeat=True)
            sums = np.bincount(rows, self._numbers(output, "weight"), len(history.ratings))
            return Treatment(sums != 0, sums, Scale(0, 1, None), sums < 0, sums, overrules_scale=True, off_scale=True)
        rows = self._rows_of(output, history)
        keep = np.zeros(len(history.ratings), dtype=np.bool_)
        keep[rows] = True
        column = "weight" if "weight" in output else "rating"
        values = history.ratings.values.copy()
        values[rows] = self._numbers(output, column)
        if column == "rating" and np.array_equal(values, history.ratings.values):
            return Treatment(keep=keep)
        given = values[rows] if len(rows) else values
        scale = Scale(float(given.min()), float(given.max()), like=None)
        weights = values if column == "weight" else values.clip(0)
        if column == "weight":
            keep &= values != 0
        return Treatment(keep, values, scale, values <= 0, weights, overrules_scale=True, off_scale=True)

    def _rows_of(self, output: Any, history: History, may_repeat: bool = False) -> Ints:
        import pandas as pd

        if not isinstance(output, pd.DataFrame):
            raise self._fault(f"returned {type(output).__name__}, not a DataFrame of the rows to keep")
        if missing := [name for name in ("user", "item") if name not in output]:
            raise self._fault(f"returned no column {missing[0]!r}")
        users = pd.Index(history.user_ids).get_indexer(output["user"])
        items = pd.Index(history.item_ids).get_indexer(output["item"])
        pairs, wanted = history.ratings.pairs(), users.astype(np.int64) * history.ratings.n_items + items
        rows = np.searchsorted(pairs, wanted).clip(max=len(pairs) - 1)
        strangers = (users < 0) | (items < 0) | (pairs[rows] != wanted)
        twice = pd.Index(rows).duplicated() & (not may_repeat)
        for marked, fault in ((strangers, "that was never in its input"), (twice, "twice")):
            if marked.any():
                user, item = (output[name].iloc[[marked.argmax()]].tolist()[0] for name in ("user", "item"))
                raise self._fault(f"returned a row {fault}: user {user!r}, item {item!r}")
        return rows

    def _numbers(self, output: Any, column: str) -> Floats:
        if column not in output:
            raise self._fault(f"returned no column {column!r}")
        try:
            numbers = output[column].to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            raise self._fault(f"returned a {column} that is no number") from None
        if bad := np.count_nonzero(~np.isfinite(numbers)):
            raise self._fault(f"returned a {column} that is missing or infinite, in {bad:,} of its rows")
        return numbers

    def _fault(self, what: str) -> RatinglabError:
        return RatinglabError(f"The transform {self.name!r} {what}.")


def _signed(treatment: Treatment) -> Floats:
    """Each row's weight: negative for a dislike, and 0 if it is dropped."""
    keep, dislikes, weights = treatment.keep, treatment.dislikes, treatment.weights
    assert keep is not None and dislikes is not None and weights is not None
    return np.where(keep, np.where(dislikes & (weights >= 0), -1, weights), 0)


def adopt_transform(given: Any) -> Transform:
    return user_code.adopted(given, CustomTransform, "apply")

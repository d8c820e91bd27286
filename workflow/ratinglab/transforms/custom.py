"""A user's own rule, which takes and gives a DataFrame."""

from typing import Any

import numpy as np

from ratinglab import user_code
from ratinglab.data.history import History
from ratinglab.data.ratings import Floats, Ints
from ratinglab.data.scale import Scale
from ratinglab.errors import RatinglabError
from ratinglab.transforms.base import Transform, Treatment


class CustomTransform(Transform):
    """The class form of a rule. Its fields are its settings, and `space` gives the `Range` of those to search."""

    def apply(self, ratings: Any) -> Any:
        """Training ratings in; the rows to keep out, with `rating` changed, or a signed `weight` added, if it likes."""
        raise NotImplementedError("a Transform needs a method `apply`")

    def needs_history(self) -> bool:
        return True  # for all that is known

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        with user_code.blamed(f"The transform {self.name!r}"):
            output = self.apply(history.frame())
        rows = self._rows_of(output, history)
        keep = np.zeros(len(history.ratings), dtype=np.bool_)
        keep[rows] = True
        column = "weight" if "weight" in output else "rating"
        values = history.ratings.values.copy()
        values[rows] = self._numbers(output, column)
        if column == "rating" and np.array_equal(values, history.ratings.values):
            return Treatment(keep=keep)
        scale = Scale(float(values[rows].min()), float(values[rows].max()), like=None)
        weights = values if column == "weight" else values.clip(0)
        if column == "weight":
            keep &= values != 0
        return Treatment(keep, values, scale, values <= 0, weights, overrules_scale=True, off_scale=True)

    def _rows_of(self, output: Any, history: History) -> Ints:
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
        for marked, fault in ((strangers, "that was never in its input"), (pd.Index(rows).duplicated(), "twice")):
            if marked.any():
                user, item = (output[name].iloc[[marked.argmax()]].tolist()[0] for name in ("user", "item"))
                raise self._fault(f"returned a row {fault}: user {user!r}, item {item!r}")
        return rows

    def _numbers(self, output: Any, column: str) -> Floats:
        if column not in output:
            raise self._fault("returned no column 'rating'")
        try:
            numbers = output[column].to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            raise self._fault(f"returned a {column} that is no number") from None
        if bad := np.count_nonzero(~np.isfinite(numbers)):
            raise self._fault(f"returned a {column} that is missing or infinite, in {bad:,} of its rows")
        return numbers

    def _fault(self, what: str) -> RatinglabError:
        return RatinglabError(f"The transform {self.name!r} {what}.")


def adopt_transform(given: Any) -> Transform:
    return user_code.adopted(given, CustomTransform, "apply")

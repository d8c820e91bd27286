"""The ratings that a transform may see."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ratinglab.data.ratings import Floats, Ratings
from ratinglab.data.scale import Scale


@dataclass(frozen=True)
class History:
    """Untransformed training ratings, one row for each user and item."""

    ratings: Ratings
    scale: Scale
    user_ids: Any  # by code, as a list or a pandas Index
    item_ids: Any
    times: Callable[[], Floats | None]  # each row's latest, in seconds; few rules need them

    def frame(self, values: bool = True) -> Any:
        """A new DataFrame with the columns user, item, rating and, where there is one, time."""
        import pandas as pd  # slow to import, and only users' code needs it

        columns = {
            "user": pd.Series(self.user_ids).take(self.ratings.users()).array,
            "item": pd.Series(self.item_ids).take(self.ratings.items).array,
            "rating": self.ratings.values if values else None,
            "time": self.times(),
        }
        return pd.DataFrame({name: column for name, column in columns.items() if column is not None}, copy=True)

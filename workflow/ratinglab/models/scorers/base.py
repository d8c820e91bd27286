"""What a fitted model must offer to be served and saved."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ratinglab.data.ratings import Floats, Ints


class Scorer:
    """Scores one query at a time, so no list depends on who else was asked for. It holds no user's history.

    A query is a user's item codes, ascending and distinct, with their float32 weights. It may hold items that the
    model does not know, which count for nothing. Calls from several threads are safe.
    """

    def scores(self, items: Ints, weights: Floats) -> Floats:
        """A new float32 array with a score for every item, and NaN where the model cannot say."""
        raise NotImplementedError

    def parts(self, items: Ints, weights: Floats, listed: Ints) -> Floats | None:
        """items × listed: what each item of the query adds to each listed item's score. None if it cannot tell."""
        return None

    def similarities(self, item: int) -> Floats:
        """A new float32 array: how near every item is to this one, and NaN where the model cannot say."""
        return self.scores(np.array([item], dtype=np.int32), np.ones(1, dtype=np.float32))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that it needs. Numbers only."""
        raise NotImplementedError

    @classmethod
    def restored(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        raise NotImplementedError


@dataclass(frozen=True)
class SameForAll(Scorer):
    """One score for each item, whatever the query."""

    by_item: Floats

    def scores(self, items: Ints, weights: Floats) -> Floats:
        return self.by_item.copy()

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"by_item": self.by_item}

    @classmethod
    def restored(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        return cls(arrays["by_item"])

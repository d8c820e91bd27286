"""Scores X B, with P = (XᵀX + λI)⁻¹ and B = I − P / diag(P) by column: Steck's EASE, on signed weights X."""

from collections.abc import Callable
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from ratinglab.components import Range, Settings
from ratinglab.data.ratings import Bools, Ratings
from ratinglab.machine import available_memory
from ratinglab.models.base import Context, Diverged, Fitted, Model, Size, refuse_too_large
from ratinglab.models.solvers.ease import EaseSolver, dense_bytes
from ratinglab.models.solvers.linear import seconds_a_list
from ratinglab.models.solvers.panels import USERS_AT_ONCE
from ratinglab.models.solvers.sparse_ease import SparseEaseSolver, sparse_bytes
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import model_input

# The dense form is taken where the fewer of users and items are few, and the fitted model is not large...
_FEW, _MOST_FLOATS = 2200, 2**26
# ...or where the items are not many, and the rows are enough to be worth the cube of that number.
_MOST_ITEMS, _CUBED_A_ROW = 6000, 700_000


class Ease(Model):
    name = "ease"
    meaning = "a linear model that predicts each item from the user's other items (EASE)"
    is_random = False
    trial_share = 0.6
    libraries = ("scipy",)
    space = {"regularization": Range(0.1, 1e7, log=True, start=300.0, with_squares=True)}

    regularization: PositiveFloat = 300.0
    form: Literal["auto", "dense", "sparse"] = "auto"
    max_items: PositiveInt | None = None  # where users and items both exceed this, only the most rated are ranked

    def train(self, training: Training, context: Context) -> Fitted:
        return self.trainer(training, context)(self)

    def trainer(self, training: Training, context: Context) -> Callable[[Self], Fitted]:
        weights = model_input(training, self.reads)
        size = Size.of(weights)
        refuse_too_large([self], size)
        solver = (EaseSolver if self.is_dense(size) else SparseEaseSolver)(weights, self._ranked(weights, size))

        def fit(model: Self) -> Fitted:
            try:
                return solver.fit(model.regularization).fitted()
            except np.linalg.LinAlgError:
                raise Diverged("The fit diverged. Raise the regularization.") from None

        return fit

    def pinned(self, training: Training) -> Settings:
        return {"form": "dense" if self.is_dense(Size.of(training.ratings)) else "sparse"}

    def is_dense(self, size: Size) -> bool:
        """A given `max_items` is a way to afford the dense form, so it asks for that."""
        if self.form != "auto" or self.max_items is not None:
            return self.form != "sparse"
        side = min(size.users, size.items)
        is_small = side <= _FEW and side * size.items <= _MOST_FLOATS
        is_full = size.items <= _MOST_ITEMS and side**3 <= _CUBED_A_ROW * size.rows
        return (is_small or is_full) and dense_bytes(size.users, size.items, size.rows) <= available_memory()

    def _items(self, size: Size) -> int:
        """How many it ranks."""
        return self.max_items if self.max_items and min(size.users, size.items) > self.max_items else size.items

    def _ranked(self, weights: Ratings, size: Size) -> Bools:
        ranked = np.zeros(weights.n_items, dtype=np.bool_)
        ranked[np.argsort(-weights.item_counts(), kind="stable")[: self._items(size)]] = True
        return ranked

    def limit(self, size: Size) -> str:
        if self._items(size) == size.items:
            return ""
        return (
            f"ease ranks only the {self.max_items:,} most rated of the {size.items:,} items, as its setting max_items "
            "asks. Without that setting it ranks them all."
        )

    def memory(self, size: Size) -> int:
        needed = (dense_bytes if self.is_dense(size) else sparse_bytes)(size.users, self._items(size), size.rows)
        return needed + 8 * USERS_AT_ONCE * (size.items - self._items(size))

    def seconds(self, size: Size) -> float:
        if not self.is_dense(size):
            return 4e-5 * size.items + 2e-9 * size.rows**2 / max(size.users, 1) + 5e-7 * size.rows
        side = min(size.users, self._items(size))
        return 1.5e-11 * side**3 + 2e-10 * size.rows * side

    def list_seconds(self, size: Size) -> float:
        return seconds_a_list(size)

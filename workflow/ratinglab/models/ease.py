"""Scores X B, with P = (XᵀX + λI)⁻¹ and B = I − P / diag(P) by column: Steck's EASE, on signed weights X."""

from collections.abc import Callable
from typing import Self

import numpy as np
import psutil
from pydantic import PositiveFloat, PositiveInt

from ratinglab.components import Range
from ratinglab.errors import RatinglabError
from ratinglab.models.base import Context, Diverged, Fitted, Model, Size
from ratinglab.models.solvers.ease import USERS_AT_ONCE, EaseSolver, bytes_needed
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import model_input


class Ease(Model):
    name = "ease"
    meaning = "a linear model that predicts each item from the user's other items (EASE)"
    is_random = False
    trial_share = 0.6
    libraries = ("scipy",)
    space = {"regularization": Range(0.1, 1e7, log=True, start=300, with_squares=True)}

    regularization: PositiveFloat = 300.0
    max_items: PositiveInt = 20_000  # where users and items both exceed this, only the most rated items are ranked

    def train(self, training: Training, context: Context) -> Fitted:
        return self.trainer(training, context)(self)

    def trainer(self, training: Training, context: Context) -> Callable[[Self], Fitted]:
        weights = model_input(training, self.reads)
        size = Size.of(weights)
        if self.memory(size) > (memory := psutil.virtual_memory().total):
            raise RatinglabError(
                f"ease needs {self.memory(size) / 1e9:.0f} GB for this data, and there are {memory / 1e9:.0f}. "
                f"Set its max_items to {most_items(size, memory // 2)}, to rank only the most rated items."
            )
        solver = EaseSolver(weights, self.max_items)

        def fit(model: Self) -> Fitted:
            try:
                found = solver.fit(model.regularization)
            except np.linalg.LinAlgError:
                raise Diverged("The fit diverged. Raise the regularization.") from None
            return Fitted(found.scores, users_at_once=USERS_AT_ONCE, for_query=found.for_query, scorer=found.scorer)

        return fit

    def limit(self, size: Size) -> str:
        if min(size.users, size.items) <= self.max_items:
            return ""
        return (
            f"ease ranks only the {self.max_items:,} most rated of the {size.items:,} items, since its memory grows "
            "with their square and its time with their cube. Its setting max_items changes that."
        )

    def memory(self, size: Size) -> int:
        return bytes_needed(size.users, size.items, size.rows, self.max_items)

    def seconds(self, size: Size) -> float:
        side = min(size.users, size.items, self.max_items)
        return 1.5e-11 * side**3 + 2e-10 * size.rows * side


def most_items(size: Size, memory: int) -> int:
    """The highest `max_items`, in thousands, at which a fit needs no more than `memory` bytes."""
    fitting = (n for n in range(100_000, 0, -1000) if bytes_needed(n + 1, n + 1, size.rows, n) <= memory)
    return next(fitting, 1000)

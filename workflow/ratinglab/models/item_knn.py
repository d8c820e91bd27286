"""Scores Σ weight × cosine over the user's items, the cosine shrunk and cut to each item's nearest neighbours."""

from collections.abc import Callable
from typing import Self

from pydantic import Field, PositiveInt

from ratinglab.components import Range
from ratinglab.models.base import Context, Fitted, Model, Size
from ratinglab.models.solvers.item_knn import USERS_AT_ONCE, ItemKnnSolver, bytes_needed
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import model_input


class ItemKnn(Model):
    name = "item-knn"
    meaning = "items that are similar to the user's own (item kNN)"
    is_random = False
    trial_share = 0.4
    space = {
        "neighbors": Range(2, 3000, log=True, whole=True, start=200, cost=0.001),
        "shrinkage": Range(
            0.01, 1e6, log=True, start=10, bounded="below", with_squares=True
        ),  # 0.01 is as good as none
    }

    neighbors: PositiveInt = 100
    shrinkage: float = Field(default=30.0, ge=0)

    def train(self, training: Training, context: Context) -> Fitted:
        return self.trainer(training, context)(self)

    def trainer(self, training: Training, context: Context) -> Callable[[Self], Fitted]:
        solver = ItemKnnSolver(model_input(training, self.reads))

        def fit(model: Self) -> Fitted:
            found = solver.fit(model.neighbors, model.shrinkage)
            return Fitted(found.scores, users_at_once=USERS_AT_ONCE, for_query=found.for_query, scorer=found.scorer)

        return fit

    def memory(self, size: Size) -> int:
        return bytes_needed(size.users, size.items, size.rows)

    def seconds(self, size: Size) -> float:
        return 4e-7 * size.rows + 5e-9 * size.items**2 + 1e-9 * size.users * size.items

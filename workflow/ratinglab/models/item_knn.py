"""Scores Σ weight × cosine over the user's items, the cosine shrunk and cut to each item's nearest neighbours."""

from collections.abc import Callable
from typing import Self

from pydantic import Field, PositiveInt

from ratinglab.components import Range
from ratinglab.models.base import Context, Fitted, Model, Size
from ratinglab.models.solvers.item_knn import ItemKnnSolver, bytes_needed
from ratinglab.models.solvers.linear import seconds_a_list
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import model_input

_SEARCHED_ENTRIES = 2**26  # the most similarities of a trial, which take 1 GB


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
        solver = ItemKnnSolver(model_input(training, self.reads), keeps_cosines=False)
        return solver.fit(self.neighbors, self.shrinkage).fitted()

    def trainer(self, training: Training, context: Context) -> Callable[[Self], Fitted]:
        solver = ItemKnnSolver(model_input(training, self.reads))
        return lambda model: solver.fit(model.neighbors, model.shrinkage).fitted()

    def space_on(self, size: Size) -> dict[str, Range]:
        return self.space | {"neighbors": self.space["neighbors"].up_to(_SEARCHED_ENTRIES // max(size.items, 1))}

    def memory(self, size: Size) -> int:
        neighbors = self.neighbors if "neighbors" in self.fixed else int(self.space_on(size)["neighbors"].high)
        entries = size.items * min(neighbors, size.items)
        cosines = min(size.items, size.rows) ** 2
        return bytes_needed(size.items, cosines, entries) + 48 * (size.rows + size.users + size.items)

    def seconds(self, size: Size) -> float:
        pairs = 2 * size.rows**2 / max(size.users, 1)  # that one user has, where some users have far more than others
        return 4e-7 * size.rows + 1e-8 * min(size.items**2 / 2, pairs)

    def list_seconds(self, size: Size) -> float:
        return seconds_a_list(size)

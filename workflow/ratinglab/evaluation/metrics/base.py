"""What every metric is given, and what it gives back."""

from typing import ClassVar

from pydantic import PositiveInt

from ratinglab.components import Component
from ratinglab.data.ratings import Floats
from ratinglab.evaluation.hits import Hits, Relevant
from ratinglab.evaluation.records import Measure


class Metric(Component):
    """A built-in is a subclass with `by_user`, and a line in `table.METRICS`."""

    kind = "metric"
    label: ClassVar[str] = ""
    lower_is_better: ClassVar[bool] = False
    relevants: ClassVar[tuple[Relevant, ...]] = ("liked", "own-mean")  # the meanings of relevant that it can have
    needs_relevant: ClassVar[bool] = True  # it is not defined for a user without a relevant test item

    top: PositiveInt = 10
    relevant: Relevant = "liked"
    rated_only: bool = False  # it ranks each user's held-out items, not the catalogue

    def by_user(self, hits: Hits) -> Floats:
        """A value for each list. NaN marks a user for whom it is not defined."""
        raise NotImplementedError

    @property
    def key(self) -> str:
        meaning = "" if self.relevant == "liked" else f"_{self.relevant.replace('-', '_')}"
        return f"{self.name}{meaning}{'_rated' if self.rated_only else ''}@{self.top}"

    def measure(self) -> Measure:
        return Measure(self.key, f"{self.label or self.name}@{self.top}", self.meaning, self.lower_is_better, self.top)


class Rmse(Metric):
    """It is pooled over rows, so the evaluator keeps each user's squared error and number of rows."""

    name = "rmse"
    label = "RMSE"
    meaning = "the typical error of a predicted rating"
    lower_is_better = True
    relevants = ("liked",)

    @property
    def key(self) -> str:
        return self.name

    def measure(self) -> Measure:
        return Measure(self.key, self.label, self.meaning, self.lower_is_better)

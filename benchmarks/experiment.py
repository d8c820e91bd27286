"""MovieLens 1M, split as the workflow splits it."""

from dataclasses import dataclass
from typing import Any

from ratinglab.data.splits import Draw, split, train_and_test
from ratinglab.evaluation.make_arm import make_arm

from benchmarks.common import movielens_1m
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Ratings
from ratinglab.data.readers.read import read_dataset
from ratinglab.data.scale import Scale
from ratinglab.evaluation.protocols import Exam, Scores
from ratinglab.models.base import Context, Fitted
from ratinglab.transforms import Training

SCALE = Scale(1, 5, like=4)
FEATURES = range(2, 21, 2)


@dataclass(frozen=True)
class Experiment:
    train: Ratings
    test: Ratings
    item_ids: list[str]

    @classmethod
    def of(cls, method: str) -> "Experiment":
        dataset = read_dataset(movielens_1m(), ReadOptions())
        return cls(*train_and_test(dataset, split(dataset, method, Draw(0, 0))), dataset.item_ids)

    def fit(self, model: str, threads: int, **settings: Any) -> Fitted:
        arm = make_arm(model, "none", settings, counts=False)
        return arm.fit(Training(self.train, SCALE), Context(self.item_ids, threads=threads), {})

    def score(
        self, fitted: Fitted, threads: int, top: list[int], scale: Scale = SCALE, ratings: bool = True
    ) -> dict[str, Scores]:
        exam = Exam(self.train, self.test, scale, Context(self.item_ids, threads=threads), top)
        return exam.score(fitted, Training(self.train, scale), predicts_ratings=ratings)

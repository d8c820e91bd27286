"""MovieLens 1M, split as the workflow splits it."""

from dataclasses import dataclass
from typing import Any

from benchmarks.common import movielens_1m
from ratinglab.data.folds import Holdout
from ratinglab.data.log import History, Log
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Ratings
from ratinglab.data.readers.read import read_dataset
from ratinglab.data.scale import Scale
from ratinglab.data.splitters.base import FoldRequest
from ratinglab.evaluation.lookup import find_model, find_splitter
from ratinglab.evaluation.protocols import Evaluator, Scores
from ratinglab.models.base import Context, Fitted
from ratinglab.transforms.base import Training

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
        fold = find_splitter(method).fold(dataset, FoldRequest())
        return cls(dataset.ratings(fold.train), dataset.ratings(fold.test), dataset.item_ids)

    def fit(self, model: str, threads: int, **settings: Any) -> Fitted:
        return find_model(model, settings).train(Training(self.train, SCALE), Context(self.item_ids, threads=threads))

    def score(
        self, fitted: Fitted, threads: int, top: list[int], scale: Scale = SCALE, ratings: bool = True
    ) -> dict[str, Scores]:
        history = History.of(Log(events=self.train, user_ids=[], item_ids=self.item_ids), scale)
        holdout = Holdout(history, history, self.test, self.test.values >= (scale.like or 0))
        evaluator = Evaluator(holdout, Context(self.item_ids, threads=threads), top)
        return evaluator.score(evaluator.predict(fitted), Training(self.train, scale), predicts_ratings=ratings)

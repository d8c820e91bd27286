"""A recipe in Python: the chosen arm, applied to any later ratings."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from ratinglab import tasks
from ratinglab.api.frames import Ids, dataset_and_ids, reading_options
from ratinglab.api.wording import in_api_words, warn
from ratinglab.data.readers.given import codes_in_given_order, rereadable
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.ranking import NO_ITEM
from ratinglab.schema import Schema
from ratinglab.study import applying
from ratinglab.study.recipe import RecipeFile
from ratinglab.transforms.weights import as_matrix


@dataclass(frozen=True)
class Matrices:
    weights: Any  # users × items `csr_matrix`, to train on
    seen: Any  # the same shape, with 1 for every rating, whatever the rule made of it: the items not to recommend
    users: Any  # the id of each row, as given
    items: Any  # the id of each column


class _Length(Schema):
    top: PositiveInt


def as_path(path: Any) -> Path:
    if not isinstance(path, str | PathLike):
        raise RatinglabError(f"Expected a path, not {type(path).__name__}.")
    return Path(path).expanduser()


class Recipe:
    """A transform and a model, with the scale, threshold, weights and settings that were tested.

    Its methods take ratings as `compare` does, and the reading options that say where the columns are.
    """

    def __init__(self, stored: RecipeFile, transform: Any = None, model: Any = None) -> None:
        self._stored, self._transform, self._model = stored, transform, model

    @classmethod
    @in_api_words
    def load(cls, path: str | PathLike[str], *, transform: Any = None, model: Any = None) -> "Recipe":
        """A recipe never runs code by itself. Give your own transform or model here; it is used if it won."""
        return cls(RecipeFile.load(as_path(path)), transform, model)

    @in_api_words
    def save(self, path: str | PathLike[str]) -> None:
        self._stored.save(as_path(path))

    @property
    def transform(self) -> str:
        return self._stored.transform.name

    @property
    def model(self) -> str:
        return self._stored.model.name

    @property
    def settings(self) -> dict[str, Any]:
        """The model's, whether chosen or fixed."""
        return dict(self._stored.model.settings)

    @property
    def like(self) -> float | None:
        """The pinned threshold: the transform's own if it has one, and else the lowest rating that is a like."""
        return self._stored.transform.settings.get("threshold", self._stored.scale.like)

    @property
    def scale(self) -> tuple[float, float]:
        return self._stored.scale.low, self._stored.scale.high

    @property
    def seed(self) -> int:
        """The `random_state` of the fit that was tested."""
        return self._stored.model_seed

    @in_api_words
    def weights(self, ratings: Any, **options: Any) -> pd.DataFrame:
        """user, item and weight for every pair, in the order given. 0 marks one that is seen but not trained on."""
        checked = reading_options(applying.reading_options(self._stored, options))
        ratings = rereadable(ratings, checked)
        applied, ids = self._applied(ratings, options)
        users, items = codes_in_given_order(applied.dataset, ratings, checked)
        seen = applied.history.ratings
        rows = pd.unique(np.searchsorted(seen.pairs(), users.astype(np.int64) * seen.n_items + items))
        columns = {"user": ids[0].take(seen.users()[rows]), "item": ids[1].take(seen.items[rows])}
        return pd.DataFrame(columns | {"weight": applied.weight_of_each_pair()[rows]})

    @in_api_words
    def matrices(self, ratings: Any, **options: Any) -> Matrices:
        applied, (users, items) = self._applied(ratings, options)
        seen = applied.history.ratings
        mask = as_matrix(seen.with_values(np.ones(len(seen)))).astype(np.float32)
        return Matrices(as_matrix(applied.weights()), mask, users, items)

    @in_api_words
    def recommend(self, ratings: Any, top: int = 10, **options: Any) -> pd.DataFrame:
        """Train on `ratings`, and give each user's best new items as user, rank, item and score."""
        length, model = _Length.checked({"top": top}, "Arguments").top, applying.model_of(self._stored, self._model)
        applied, (users, items) = self._applied(ratings, options)
        lists = tasks.recommend(applied.with_model(model), length, warn)
        owners, ranks = np.nonzero(lists.items != NO_ITEM)
        listed = {"user": users.take(owners), "rank": ranks + 1, "item": items.take(lists.items[owners, ranks])}
        return pd.DataFrame(listed | {"score": lists.scores[owners, ranks]})

    def _applied(self, ratings: Any, options: dict[str, Any]) -> tuple[applying.Applied, Ids]:
        transform = applying.rule_of(self._stored, self._transform)
        dataset, ids = dataset_and_ids(ratings, applying.reading_options(self._stored, options))
        applied = applying.Applied(self._stored, transform, dataset, tasks.threads_for(dataset))
        for warning in applied.warnings():
            warn(warning)
        return applied, ids

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and self._stored == other._stored

    def __repr__(self) -> str:
        return f"<Recipe: {self.transform} with {self.model}, {self.settings}>"

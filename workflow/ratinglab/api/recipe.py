"""A recipe in Python: the chosen arm, applied to any later ratings."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from ratinglab.api.frames import Ids, later_dataset, reading_options
from ratinglab.api.recommender import Moment, Recommender, lists_frame
from ratinglab.api.wording import as_path, in_api_words, warn
from ratinglab.data.dataset import Dataset
from ratinglab.data.readers.format import Format
from ratinglab.data.readers.later import Options
from ratinglab.data.readers.read import codes_in_given_order, rereadable
from ratinglab.schema import Schema
from ratinglab.study import serving
from ratinglab.study.checks import Replaced
from ratinglab.study.recipe import RecipeFile
from ratinglab.transforms.weights import as_matrix


@dataclass(frozen=True)
class Matrices:
    weights: Any  # users × items `csr_matrix`, to train on
    seen: Any  # the same shape, with 1 for every rating, whatever the rule made of it
    users: Any  # the id of each row, as given
    items: Any  # the id of each column
    query: Any = None  # like `weights`: each user's row to ask the model with
    hidden: Any = None  # like `seen`: the items not to recommend


class _Length(Schema):
    top: PositiveInt


class Recipe:
    """A transform and a model, with the scale, threshold, weights and settings that were tested.

    Its methods take ratings as `compare` does, and read them as those were read, unless options say otherwise.
    """

    def __init__(self, stored: RecipeFile, transform: Any = None, model: Any = None, signals: Any = None) -> None:
        self._stored, self._transform, self._model, self._signals = stored, transform, model, signals

    @classmethod
    @in_api_words
    def load(
        cls, path: str | PathLike[str], *, transform: Any = None, model: Any = None, signals: Any = None
    ) -> "Recipe":
        """A recipe never runs code by itself. Give your own transform, model or signals; they are used if they won."""
        return cls(RecipeFile.load(as_path(path)), transform, model, signals)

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
    def fit(
        self,
        ratings: Any,
        *,
        items: Any = None,
        now: Moment = None,
        replaces: Recommender | str | PathLike[str] | None = None,
        accept_changes: bool = False,
        **options: Any,
    ) -> Recommender:
        """Train on `ratings`, or on those before `now`. The result can be saved, and asked about anyone.

        Unless `accept_changes`, it refuses data that is unlike the recipe's own, or unlike that of the recommender
        that it `replaces`. That may be a path, where there need be no file yet. `items` is a table of items.
        """
        model = serving.model_of(self._stored, self._model)
        if isinstance(replaces, Recommender):
            old: Replaced | None = Replaced.of(replaces._trained.ids, replaces._trained.recipe)
        else:
            old = None if replaces is None else Replaced.at(as_path(replaces), warn)
        applied = self._applied(ratings, options, now, items)
        applied.check(old, accept_changes)
        return Recommender(applied.trained(model, self._signals, warn))

    @in_api_words
    def weights(self, ratings: Any, *, keep_zeros: bool = False, **options: Any) -> pd.DataFrame:
        """user, item and weight for each pair to train on, in the order given, and `query` if the rule has its own.

        `keep_zeros` adds the pairs that are seen but not trained on. Some models read any row as a like.
        """
        ratings = rereadable(ratings, reading_options(options))
        applied = self._weighed(ratings, options)
        users, items = codes_in_given_order(applied.dataset, ratings, reading_options(applied.options))
        (pairs, weights), (user_ids, item_ids) = applied.weights_by_pair(keep_zeros), _ids(applied)
        rows = pd.Index(pairs.pairs()).get_indexer(pd.unique(users.astype(np.int64) * pairs.n_items + items))
        rows = rows[rows >= 0]
        columns = {"user": user_ids.take(pairs.users()[rows]), "item": item_ids.take(pairs.items[rows])}
        return pd.DataFrame(columns | {name: one[rows] for name, one in weights.items()})

    @in_api_words
    def matrices(self, ratings: Any, **options: Any) -> Matrices:
        applied = self._weighed(ratings, options)
        seen, hidden = (
            as_matrix(rows.with_values(np.ones(len(rows)))).astype(np.float32)
            for rows in (applied.history.ratings, applied.target.hidden(applied.history))
        )
        return Matrices(as_matrix(applied.weights()), seen, *_ids(applied), as_matrix(applied.query()), hidden)

    @in_api_words
    def recommend(
        self,
        ratings: Any,
        top: int = 10,
        *,
        items: Any = None,
        only: Any = None,
        without: Any = None,
        now: Moment = None,
        explain: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """Train on `ratings`, and give each user's best items as user, rank, item and score."""
        length, model = _Length.checked({"top": top}, "Arguments").top, serving.model_of(self._stored, self._model)
        applied = self._applied(ratings, options, now, items)
        return lists_frame(
            applied.recommend(model, self._signals, length, only, without, warn), *_ids(applied), explain
        )

    def _weighed(self, ratings: Any, options: Options) -> serving.Applied:
        applied = self._applied(ratings, options)
        if note := serving.without_blend(applied.recipe, applied.transform):
            warn(note)
        return applied

    def _applied(self, ratings: Any, options: Options, now: Moment = None, items: Any = None) -> serving.Applied:
        def read(before: Options, earlier: Format, counts: bool) -> tuple[Dataset, Options]:
            dataset, _, used = later_dataset(ratings, before, earlier, counts, options, items)
            return dataset, used

        return serving.Applied.of(self._stored, self._transform, read, now, warn)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and self._stored == other._stored

    def __repr__(self) -> str:
        return f"<Recipe: {self.transform} with {self.model}, {self.settings}>"


def _ids(applied: serving.Applied) -> Ids:
    assert applied.dataset.given_ids
    return applied.dataset.given_ids

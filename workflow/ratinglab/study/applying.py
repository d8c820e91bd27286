"""A recipe at work on later ratings: the very matrix and mask that were tested."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ratinglab.components import Component
from ratinglab.data.dataset import Dataset
from ratinglab.data.history import History
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError, unknown
from ratinglab.evaluation.lookup import find_model, find_transform
from ratinglab.models.base import Context, Model
from ratinglab.models.table import MODELS
from ratinglab.study.final_arm import FinalArm
from ratinglab.study.recipe import RecipeFile, StoredComponent
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.table import TRANSFORMS
from ratinglab.transforms.weights import Reads, model_input
from ratinglab.user_code import has_changed

Kind = TypeVar("Kind", bound=Component)

_ANY_SCALE = (-1e300, 1e300)


def reading_options(recipe: RecipeFile, given: dict[str, Any]) -> dict[str, Any]:
    """The recipe knows the scale, so the readers must not doubt values that only look odd in a few rows."""
    for name in ("like", "scale"):
        if given.get(name) is not None:
            raise RatinglabError(f"The recipe has pinned the {name}, so --{name} cannot be given.")
    of_scale = {"signal": "counts"} if recipe.scale.counts else {"signal": "ratings", "scale": _ANY_SCALE}
    return recipe.reading | of_scale | {"if_no_effect": "pass"} | given


def transform_of(recipe: RecipeFile, named: Any = None) -> Transform:
    return _pinned(find_transform(_to_load(recipe.transform, named, "transform", TRANSFORMS)), recipe.transform)


def model_of(recipe: RecipeFile, named: Any = None) -> Model:
    return _pinned(find_model(_to_load(recipe.model, named, "model", MODELS)), recipe.model)


def rule_of(recipe: RecipeFile, named: Any = None) -> Transform:
    """What weighs the events: the transform, unless the model is a simple list with a weighing of its own."""
    transform = transform_of(recipe, named)
    return transform if recipe.model.source is not None else model_of(recipe).rule(transform)


def _to_load(stored: StoredComponent, named: Any, kind: str, built_in: dict[str, str]) -> Any:
    """A program may offer its own object to any recipe. It is used only if the recipe is of a user's own."""
    if stored.source is None:
        if stored.name not in built_in:  # so that a recipe cannot name a file to run
            raise unknown(f"{kind} in the recipe", stored.name, built_in)
        if isinstance(named, str) and named != stored.name:
            raise RatinglabError(f"The recipe was tested with the {kind} {stored.name!r}, so --{kind} cannot be given.")
        return stored.name
    if named is None:
        raise RatinglabError(
            f"The recipe's {kind} {stored.name!r} is your own code, which a recipe never runs by itself. "
            f"Name it with --{kind}, as file.py:{stored.name} or, in Python, as the object given to Recipe.load."
        )
    return named


def _pinned(component: Kind, stored: StoredComponent) -> Kind:
    if stored.source is not None and component.users_source is None:
        raise RatinglabError(
            f"The recipe was tested with your own {component.kind} {stored.name!r}, not the built-in "
            f"{component.name!r}. Name yours as file.py:{stored.name} or, in Python, give the object."
        )
    if component.name not in (stored.name, re.sub(r"-\d+$", "", stored.name)):
        raise RatinglabError(
            f"The recipe was tested with the {component.kind} {stored.name!r}, not {component.name!r}."
        )
    own = component.settings
    return component.with_settings({key: value for key, value in stored.settings.items() if own.get(key, ()) != value})


@dataclass
class Applied:
    recipe: RecipeFile
    transform: Transform
    dataset: Dataset
    threads: int = 1

    @cached_property
    def history(self) -> History:
        return self.dataset.without_test_file().history(scale=self.recipe.scale)

    @cached_property
    def context(self) -> Context:
        return Context(self.dataset.item_ids, self.recipe.seed, self.recipe.repeat, self.threads)

    @cached_property
    def training(self) -> Training:
        training = self.transform.training(self.history, self.context.rng("transform"), may_be_empty=True)
        return replace(training, mean_like=self.recipe.mean_like)

    @cached_property
    def target(self) -> Target:
        """With its kinds as this data spells them."""
        spelled = {kind.casefold(): kind for kind in self.dataset.kinds}
        kinds = tuple(spelled.get(kind.casefold(), kind) for kind in self.recipe.target)
        return Target(kinds, self.recipe.exclude)

    def with_model(self, model: Model) -> FinalArm:
        tested = self.target, self.recipe.serve, self.recipe.trend_half_life
        return FinalArm(self.transform, model, self.history, self.training, self.context, *tested)

    def weights(self) -> Ratings:
        return model_input(self.training, Reads(self.recipe.reads))

    def weight_of_each_pair(self) -> Floats:
        """0 marks one that is seen, but not trained on."""
        weights, seen = self.weights(), self.history.ratings
        by_row = np.zeros(len(seen), dtype=weights.values.dtype)
        by_row[np.searchsorted(seen.pairs(), weights.pairs())] = weights.values
        return by_row

    def warnings(self) -> Iterator[str]:
        recipe, ratings, name = self.recipe, self.history.ratings, self.recipe.transform.name
        a_user = len(ratings) / np.count_nonzero(ratings.user_counts())
        if recipe.needs_history and a_user < recipe.ratings_a_user / 2:
            needs = "may need" if recipe.transform.source is not None else "needs"
            yield (
                f"The rule {name!r} {needs} each user's whole history, and these ratings look like a fragment: "
                f"{a_user:.1f} a user, where it was tested on {recipe.ratings_a_user:.1f}. Give all of these users' "
                "ratings."
            )
        scale = recipe.scale
        if not scale.counts and (
            outside := np.count_nonzero((ratings.values < scale.low) | (ratings.values > scale.high))
        ):
            yield (
                f"{outside:,} of the ratings lie outside the scale that was tested, {scale.low:g} to {scale.high:g}. "
                "If a value means that there is no rating, name it with --unrated."
            )
        tested, now = recipe.transform, self.transform
        if has_changed(now, tested.digest):
            yield f"The code of {name!r} has changed since it was tested."

"""A recipe at work on later ratings: the very matrix and mask that were tested."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ratinglab.components import Component
from ratinglab.data.dataset import Dataset
from ratinglab.data.durations import spell_moment
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.data.splitters.base import Splitter
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError, unknown
from ratinglab.evaluation.lookup import find_model, find_splitter, find_transform
from ratinglab.models.base import Context, Model
from ratinglab.recommender.weighing import Weighing
from ratinglab.registry import MODELS, SPLITTERS, TRANSFORMS
from ratinglab.study.final_arm import FinalArm
from ratinglab.study.recipe import RecipeFile, StoredComponent, StoredSplit
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.weights import Reads, model_input
from ratinglab.user_code import has_changed

Kind = TypeVar("Kind", bound=Component)


def before(dataset: Dataset, now: float | None) -> Dataset:
    if now is None:
        return dataset
    if dataset.times is None:
        raise RatinglabError(f"--now needs times. {dataset.why_no_times}")
    if not (earlier := dataset.times < now).any():
        raise RatinglabError(f"No event lies before --now: the first is at {spell_moment(dataset.times.min(), True)}.")
    return dataset.select(earlier)


def transform_of(recipe: RecipeFile, named: Any = None) -> Transform:
    return _pinned(find_transform(_to_load(recipe.transform, named, "transform", TRANSFORMS)), recipe.transform)


def model_of(recipe: RecipeFile, named: Any = None) -> Model:
    return _pinned(find_model(_to_load(recipe.model, named, "model", MODELS)), recipe.model)


def splitter_of(split: StoredSplit, named: Any = None) -> Splitter:
    return _pinned(find_splitter(_to_load(split.splitter, named, "split", SPLITTERS)), split.splitter)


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


def without_blend(recipe: RecipeFile, rule: Transform) -> str:
    """For those who take the weights to a model of their own: what they leave behind, if anything."""
    gain, alone, blend = recipe.gain, recipe.gain_without_blend, rule.blend()
    if blend is None:
        return ""
    terms = {"the user's own items": blend.own, "what is trending": blend.trend, "conversion": blend.conversion}
    blended = " and ".join(name for name, share in terms.items() if share)
    measured = (
        "" if gain is None or alone is None else f" Of the tested gain, {gain:+.1%}, they alone gave {alone:+.1%}."
    )
    return f"The recipe also blends the model's scores with {blended}, which weights cannot carry.{measured}"


def change_of(given: Component, tested: StoredComponent) -> str:
    return f"The code of {tested.name!r} has changed since it was tested." if has_changed(given, tested.digest) else ""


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

    def query(self) -> Ratings:
        """The weights with which a model is asked for these users' lists."""
        if not self.transform.has_own_query():
            return self.weights()
        weighing = Weighing.of(self.transform, Reads(self.recipe.reads), self.history, self.training)
        return weighing.query(self.history, self.context.rng("query"))

    def weights_of_each_pair(self) -> dict[str, Floats]:
        """`weight`, and `query` where the rule has one of its own. 0 marks a pair that is seen, but not trained on."""
        columns, seen = {}, self.history.ratings
        parts = {"weight": self.weights()} | ({"query": self.query()} if self.transform.has_own_query() else {})
        for name, weights in parts.items():
            columns[name] = np.zeros(len(seen), dtype=weights.values.dtype)
            columns[name][np.searchsorted(seen.pairs(), weights.pairs())] = weights.values
        return columns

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
        if recipe.target and not set(self.target.kinds) & set(self.history.log.kind_names()):
            yield f"None of these events is of a kind that the recipe takes as a target: {', '.join(recipe.target)}."
        if changed := change_of(self.transform, recipe.transform):
            yield changed

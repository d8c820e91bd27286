"""From a recipe at work to a recommender that can be saved, and a user's own code back into one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ratinglab.errors import RatinglabError
from ratinglab.evaluation.ranking import tie_order
from ratinglab.models.base import Model
from ratinglab.models.custom import TO_BE_SAVED
from ratinglab.models.scorers.base import Arrays, Scorer, row_of
from ratinglab.models.scorers.table import USERS_OWN
from ratinglab.recommender.event_format import EventFormat
from ratinglab.recommender.ids import ItemIds
from ratinglab.recommender.lister import Lister
from ratinglab.recommender.ranker import Ranker
from ratinglab.recommender.trained import Trained
from ratinglab.study import applying
from ratinglab.study.final_arm import FinalArm
from ratinglab.study.recipe import RecipeFile, StoredComponent
from ratinglab.transforms.base import Transform
from ratinglab.transforms.weights import Reads, model_input
from ratinglab.user_code import has_changed

Warn = Callable[[str], None]

_USERS_CHECKED = 8


def trained(applied: applying.Applied, model: Model, warn: Warn) -> Trained:
    """`applied.recipe` holds the reading options of its dataset."""
    arm, dataset, recipe = applied.with_model(model), applied.dataset, applied.recipe
    if arm.fitted.scorer is None:
        raise RatinglabError(_why_not(model))
    if arm.rule.users_source is not None and _looks_across_users(arm):
        warn(
            f"The rule {arm.rule.name!r} weighs a user's events by other users' too. A recommender shows it one "
            "history at a time, so its queries differ from its training weights."
        )
    ranker, log = Ranker(arm.weighing, arm.fitted.scorer(), arm.blending), arm.history.log
    lister = Lister(ranker, arm.target, tie_order(arm.history.ratings, arm.context.rng("ties")), arm.trending())
    ids = ItemIds(dataset.item_ids, dataset.given_ids[1].tolist() if dataset.given_ids else None)
    form = EventFormat.of(log, recipe.scale, arm.target.kinds, dataset.readings[0]["columns"], recipe.reading)
    as_trained = {"transform": _with_digest(recipe.transform, arm.rule), "model": _with_digest(recipe.model, model)}
    plain = recipe.model_copy(update=as_trained).model_dump(mode="json")
    return Trained(lister, ids, form, plain, None if log.times is None else float(log.times.max()))


def _with_digest(stored: StoredComponent, used: Transform | Model) -> StoredComponent:
    return stored if used.users_source is None else stored.model_copy(update={"digest": used.users_digest})


def _why_not(model: Model) -> str:
    if model.users_source is not None:
        return f"The model {model.name!r} scores only the users that it was trained on. {TO_BE_SAVED}"
    why = (
        "draws each user's order by their number"
        if model.name == "random"
        else "predicts ratings from what it keeps of each user"
    )
    return (
        f"The model {model.name!r} {why}, so it cannot be saved or asked about a new history. For the users in this "
        "data, `recommend` with the recipe writes its lists. To ship a model, compare ease, item-knn or implicit-als."
    )


def _looks_across_users(arm: FinalArm) -> bool:
    if arm.model.reads is Reads.RATINGS:
        return False
    weights, everyone = model_input(arm.training, arm.model.reads), np.arange(arm.history.ratings.n_users)
    users, latest = np.flatnonzero(weights.user_counts()), arm.history.log.times
    history = replace(arm.history, now=arm.history.now or (None if latest is None else float(latest.max())))
    for user in users[:: -(-len(users) // _USERS_CHECKED)]:
        alone = arm.weighing.query(history.of_users(everyone == user), arm.context.rng("query"))
        (items, values), (theirs, trained_on) = row_of(alone, user), row_of(weights, user)
        if not np.array_equal(items, theirs) or not np.allclose(values, trained_on, rtol=1e-4):
            return True
    return False


def own_rule(plain: dict[str, Any], named: Any, warn: Warn) -> Transform:
    recipe = RecipeFile.checked(plain, "The recommender's recipe")
    _require(named, "transform", recipe.transform)
    rule = applying.transform_of(recipe, named)
    _point_out_change(rule, recipe.transform, warn)
    return rule


def own_scorer(plain: dict[str, Any], arrays: Arrays, named: Any, warn: Warn) -> Scorer:
    recipe = RecipeFile.checked(plain, "The recommender's recipe")
    _require(named, "model", recipe.model)
    model = applying.model_of(recipe, named)
    _point_out_change(model, recipe.model, warn)
    return model.restored(USERS_OWN, arrays)


def _require(named: Any, kind: str, stored: StoredComponent) -> None:
    if named is None:
        raise RatinglabError(
            f"This recommender's {kind} {stored.name!r} is your own code, which its file does not hold. "
            f"Give it again with --{kind}, as file.py:{stored.name} or, in Python, as the object."
        )


def _point_out_change(given: Transform | Model, stored: StoredComponent, warn: Warn) -> None:
    if has_changed(given, stored.digest):
        warn(f"The code of {stored.name!r} has changed since this recommender was trained. Train it again.")

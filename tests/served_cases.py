"""A synthetic shop, and the lists that a study scores on its last window."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from ratinglab import Recipe
from ratinglab.api.frames import dataset_and_ids
from ratinglab.data.target import Target
from ratinglab.evaluation import protocols
from ratinglab.evaluation.backtest import Backtest, Scoring
from ratinglab.evaluation.lookup import find_model, find_splitter
from ratinglab.evaluation.ranking import NO_ITEM
from ratinglab.study.recipe import RecipeFile, StoredComponent
from ratinglab.tasks import make_arm

DAY, START = 86_400, 1_600_000_000


def shop(users=90, items=70, each=24, seed=0):
    """Views, carts, purchases and returns over 60 days. New items keep arriving, and users keep to a shelf."""
    rng, rows = np.random.default_rng(seed), []
    for user in range(users):
        for day in rng.integers(0, 60 * 4, each) / 4:
            on_sale = np.arange(min(items, 30 + int(day)) - 20 * (day < 50 and items < 30 + day))
            item = rng.choice(on_sale[on_sale % 5 == user % 5] if rng.random() < 0.8 else on_sale)
            kind = rng.choice(["View", "cart", "purchase"], p=[0.5, 0.2, 0.3])
            amount = rng.integers(1, 5) * (-1 if rng.random() < 0.04 else 1)
            rows.append((f"person-{user}", 100 + item, kind, amount, START + day * DAY))
    return pd.DataFrame(rows, columns=["user", "item", "event", "amount", "time"])


@cache
def log_of(data):
    events = shop()
    if data == "shop":
        return events
    stars = np.random.default_rng(1).integers(1, 6, len(events))
    return events.assign(rating=stars)[["user", "item", "rating", "time"]].drop_duplicates(["user", "item", "time"])


@dataclass
class Scored:
    recipe: Recipe
    past: pd.DataFrame  # what the model was fitted on
    histories: pd.DataFrame
    lists: dict  # by user, of those who have a history


def scored(data, rule, model, serve, exclude, settings=None, **reading):
    log = log_of(data)
    dataset, (users, items) = dataset_and_ids(log, reading)
    target = Target(("purchase",) * (data == "shop"), exclude).on(dataset)
    splitter = find_splitter("windows").with_settings({"horizon": 12, "windows": 1, "serve": serve})
    split, arm = splitter.split(dataset, 3, 1, target), make_arm(model, rule, settings or {}, dataset.declared)
    seen, real = [], protocols.Hits

    def spy(truth, lists, as_published=False):
        seen.append(None if as_published else (truth, lists))
        return real(truth, lists, as_published)

    protocols.Hits = spy
    try:
        trials = Backtest(dataset, split.folds, 3, target=target, lead_in=split.lead_in)
        facts = trials.run(arm, Scoring([10], for_recipe=True))[0].trained
    finally:
        protocols.Hits = real
    (truth, lists), [fold] = seen[seen.index(None) + 1], split.folds  # the searches score no published protocol

    def stored(part, settings):
        return StoredComponent(name=part.name, settings=settings, source=part.users_source, digest=part.users_digest)

    recipe = RecipeFile(
        transform=stored(arm.transform, facts.of_transform),
        model=stored(arm.model, arm.model.settings),
        reads=arm.model.reads.value,
        scale=facts.scale,
        dislikes="",
        mean_like=facts.mean_like,
        seed=3,
        target=list(target.kinds),
        exclude=exclude,
        serve=serve,
        trend_half_life=facts.trend_half_life,
        reading=reading,
    )
    last_known = dataset.events.reduce_by_user(np.maximum, np.where(fold.history, dataset.times, 0), empty=0)
    return Scored(
        Recipe(recipe, *(None if isinstance(one, str) else one for one in (rule, model))),
        log[log["time"] < fold.window.start],
        log[log["time"] <= log["user"].map(dict(zip(users, last_known, strict=True)))],
        {
            users[user]: items[row[row != NO_ITEM]].tolist()
            for user, row, known in zip(truth.users, lists.items, truth.known, strict=False)
            if known
        },
    )


def by_user(lists, users):
    listed = lists.groupby("user")["item"].agg(list)
    return {user: listed.get(user, []) for user in users}


EVERY_PART = {
    f"learned.{key}": value
    for key, value in {
        "half_life": 20,
        "query_half_life": 9,
        "recency": 0.3,
        "popularity": 0.2,
        "own": 0.25,
        "trend": 0.3,
        "trend_half_life": 4,
    }.items()
}
OF_KINDS = {"learned.kinds": {"view": 0.25, "reversal": -1}, "learned.amounts": 0.5, "learned.repeats": 0.5}
LEARNED = EVERY_PART | OF_KINDS | {"learned.conversion": 0.2}


def changed(recipe, **changes):
    """The recipe with other stored fields. `model` is the name of one at its default settings."""
    if "model" in changes:
        changes |= {"reads": find_model(changes["model"]).reads.value, "model": StoredComponent(name=changes["model"])}
    return Recipe(recipe._stored.model_copy(update=changes))

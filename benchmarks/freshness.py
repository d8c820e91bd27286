"""One list by a learned ranking, and an hour's `update`, on 100,000 synthetic items. Beside them, the model alone."""

import warnings
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import ratinglab

_ITEMS, _USERS, _EVENTS, _DAYS = 100_000, 25_000, 20, 30
_START, _HOUR = 1.7e9, 3600


def events(users: int, each: int, start: float, seconds: float, rng: np.random.Generator) -> pd.DataFrame:
    """Users keep to a stretch of the catalogue."""
    owners = np.arange(users).repeat(each)
    items = (rng.integers(_ITEMS, size=users)[owners] + rng.geometric(0.05, len(owners))) % _ITEMS
    kinds = rng.choice(["view", "purchase"], len(owners), p=[0.7, 0.3])
    return pd.DataFrame(
        {"user": owners, "item": items, "event": kinds, "time": start + seconds * rng.random(len(owners))}
    )


def timed(calls: list[Callable[[], Any]]) -> float:
    seconds = []
    for call in calls:
        start = perf_counter()
        call()
        seconds.append(perf_counter() - start)
    return median(seconds)


def main() -> None:
    rng = np.random.default_rng(0)
    log = events(_USERS, _EVENTS, _START, _DAYS * 24 * _HOUR, rng)
    titles = [f"w{item // 50} x{item % 997} y{item % 89} z{item % 7}" for item in range(_ITEMS)]
    items = pd.DataFrame({"item": range(_ITEMS), "title": titles, "price": rng.lognormal(2, 1, _ITEMS).round(2)})
    rule: dict[str, Any] = {
        "half_life": None,
        "query_half_life": None,
        "recency": 0,
        "popularity": 0,
        "kinds": {},
        "repeats": 0,
    }
    fixed = {"learned": rule, "ease": {"regularization": 30}}
    small = log[log["user"] < 3000]
    options: dict[str, Any] = {"target": "purchase", "windows": 2, "models": "ease", "settings": fixed, "items": items}
    study = ratinglab.compare(small, transforms="learned", reference="learned", progress=False, **options)
    recipe = study.recipe_for("ease")
    ranked = recipe.fit(log, items=items, accept_changes=True)
    alone = ratinglab.Recipe(recipe._stored.model_copy(update={"ranking": None})).fit(log, accept_changes=True)
    histories = [rows.to_dict("records") for _, rows in log[log["user"] < 500].groupby("user")]
    ours, plain = (timed([partial(one.recommend, history) for history in histories]) for one in (ranked, alone))
    print(f"One list: {1000 * ours:.2f} ms, or {ours / plain:.1f} times the model's alone.")
    hour = events(2000, 5, log["time"].max() + 1, _HOUR, rng)
    new = pd.DataFrame({"item": range(_ITEMS, _ITEMS + 100), "title": titles[:100]})
    seconds = timed([lambda: ranked.update(hour, items=new).recommend(histories[0])] * 5)
    training = timed([partial(recipe.fit, log, items=items, accept_changes=True)])
    print(f"An update with {len(hour):,} events and {len(new)} items, and its first list: {seconds:.2f} s.")
    print(f"That is {seconds / training:.2f} of training again.")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()

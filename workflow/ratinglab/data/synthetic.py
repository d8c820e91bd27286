"""A generated shop's log, for trying ratinglab without data. Nothing in it is real, and it proves nothing.

Shoppers favour two departments, and half of them change one on some day. Goods come into fashion and go out of it.
Some views lead to a cart and some carts to a purchase, more often for what the shopper likes, has bought
before or once left in a cart.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.data.sampling import generator

COLUMNS = ("user", "item", "event", "quantity", "time")
ITEM_COLUMNS = ("item", "title", "category", "price", "available_from")
_CATEGORIES = ("coffee", "camping", "dogs", "running", "garden", "art", "baking", "cycling", "babies", "music")
_DEPARTMENTS = (
    ("coffee beans", "coffee grinder", "espresso cups", "milk frother", "coffee filters"),
    ("tent", "sleeping bag", "camping stove", "head torch", "rucksack"),
    ("dog food", "dog lead", "dog bed", "chew toy", "dog brush"),
    ("running shoes", "running socks", "running jacket", "water bottle", "sports watch"),
    ("watering can", "flower seeds", "garden gloves", "plant pot", "trowel"),
    ("sketchbook", "watercolours", "paint brushes", "easel", "drawing pencils"),
    ("cake tin", "rolling pin", "bread flour", "mixing bowl", "oven gloves"),
    ("bike light", "bike lock", "bike helmet", "inner tube", "bike pump"),
    ("nappies", "baby wipes", "baby bottle", "rattle", "baby blanket"),
    ("guitar strings", "guitar tuner", "guitar strap", "songbook", "music stand"),
)
_RANGES = ("Budget", "Classic", "Compact", "Premium")
_NAMES = [f"{one} {goods}" for department in _DEPARTMENTS for goods, one in product(department, _RANGES)]
_DEPARTMENT_OF = np.repeat(np.arange(len(_DEPARTMENTS)), len(_NAMES) // len(_DEPARTMENTS))
_START, _DAYS = datetime(2024, 1, 1), 140
_STRAY = 0.4  # a shopper's interest in another department, where their own is 1
_CARTED = 0.45  # of the views of what a shopper likes
_REPEATS, _RETURNS = 0.1, 0.015  # the shares of visits that return to something bought, or left in a cart

EventRow = tuple[str, str, str, int, str]


def item_table(seed: int = 0) -> list[tuple[str, str, str, str, str]]:
    """Rows of `ITEM_COLUMNS`. The last few goods come on offer after the log ends, so they have no events."""
    rng = generator(seed, "synthetic prices")
    prices = np.repeat(rng.lognormal(2.7, 0.7, len(_NAMES) // len(_RANGES)), len(_RANGES))
    prices *= np.resize([0.6, 1, 0.9, 1.8], len(prices))
    first, last = (f"{_START + timedelta(days=days):%Y-%m-%d}" for days in (0, _DAYS))
    rows = [
        (name, place, price, first)
        for name, place, price in zip(_NAMES, _DEPARTMENT_OF.tolist(), prices.tolist(), strict=True)
    ]
    rows += [(f"Deluxe {goods[0]}", place, 49.0, last) for place, goods in enumerate(_DEPARTMENTS[:3])]
    return [
        (_item_id(item), name, _CATEGORIES[place], f"{price:.2f}", since)
        for item, (name, place, price, since) in enumerate(rows)
    ]


def shop_log(seed: int = 0, shoppers: int = 2400) -> list[EventRow]:
    """Rows of `COLUMNS`, in the order of their times."""
    rng = generator(seed, "synthetic shop")
    appeal, peaks = rng.lognormal(0, 0.5, len(_NAMES)), rng.uniform(0, _DAYS, len(_NAMES))
    in_fashion = appeal * (1 + 3 * np.exp(-(((np.arange(_DAYS)[:, None] - peaks) / 14) ** 2)))
    rows = [row for shopper in range(shoppers) for row in _events_of(f"shopper-{shopper + 1:04}", in_fashion, rng)]
    return sorted(rows, key=lambda row: row[-1])


def _item_id(item: int) -> str:
    return f"item-{item + 1:03}"


def _events_of(shopper: str, in_fashion: Floats, rng: np.random.Generator) -> Iterator[EventRow]:
    lasting, early, late = rng.choice(len(_DEPARTMENTS), 3, replace=False)
    changes_on, bought, left = rng.uniform(0, 2 * _DAYS), list[int](), list[int]()
    for day in np.sort(rng.choice(_DAYS, min(2 + rng.poisson(rng.gamma(3, 2)), _DAYS), replace=False)):
        likes = np.isin(_DEPARTMENT_OF, (lasting, early if day < changes_on else late))
        chances = in_fashion[day] * np.where(likes, 1, _STRAY)
        viewed = rng.choice(len(_NAMES), 1 + rng.poisson(2), replace=False, p=chances / chances.sum()).tolist()
        known = [int(rng.choice(bought))] if bought and rng.random() < _REPEATS else []
        known += [left.pop()] if left and rng.random() < _RETURNS else []
        moment = _START + timedelta(days=int(day), hours=rng.uniform(7, 22))
        for item in dict.fromkeys([*known, *viewed]):
            steps = [("view", 1)]
            if rng.random() < (0.8 if item in known else _CARTED if likes[item] else 0.02):
                quantity = int(rng.geometric(0.7))
                steps += [("cart", quantity), ("purchase", quantity)][: 1 + (rng.random() < 0.65)]
            for kind, quantity in steps:
                moment += timedelta(seconds=rng.uniform(20, 200))
                yield shopper, _item_id(item), kind, quantity, moment.isoformat(" ", "seconds")
            if len(steps) > 1:
                (bought if len(steps) == 3 else left).append(item)

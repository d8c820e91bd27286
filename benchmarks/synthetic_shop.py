"""A synthetic log of views, carts and purchases in a large shop. It says nothing about real shoppers.

Each shopper keeps mostly to two of the shop's departments, and now and then looks at what is in fashion that week.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

_START, _WEEK, _WEEKS = 1_704_067_200, 7 * 86_400, 26
_VIEWS_A_SHOPPER, _ITEMS_A_DEPARTMENT, _IN_FASHION = 32, 200, 500
_OWN, _FASHIONABLE = 0.7, 0.15  # shares of the views. The rest fall anywhere
_CARTED_OWN, _CARTED_OTHER, _BOUGHT = 0.2, 0.08, 0.6


def write(file: Path, events: int, items: int) -> None:
    """About that many events. A smaller log has fewer shoppers, and the same catalogue."""
    rng = np.random.default_rng(0)
    views = round(events / (1 + (_OWN * _CARTED_OWN + (1 - _OWN) * _CARTED_OTHER) * (1 + _BOUGHT)))
    shoppers, departments = views // _VIEWS_A_SHOPPER, items // _ITEMS_A_DEPARTMENT
    activity = rng.lognormal(0, 1, shoppers)
    users = np.repeat(np.arange(shoppers), rng.multinomial(views, activity / activity.sum()))
    times = _START + rng.integers(_WEEKS * _WEEK, size=views)

    source = rng.random(views)
    is_own, is_fashionable = source < _OWN, source > 1 - _FASHIONABLE
    favourite = rng.integers(departments, size=(shoppers, 2))[users, rng.integers(2, size=views)]
    department = np.where(is_own, favourite, rng.integers(departments, size=views))
    viewed = department * _ITEMS_A_DEPARTMENT + _by_rank(_ITEMS_A_DEPARTMENT, views, rng)
    fashions = rng.integers(items, size=(_WEEKS, _IN_FASHION))
    month = ((times - _START) // _WEEK - rng.integers(4, size=views)).clip(0)  # a fashion lasts four weeks
    viewed = np.where(is_fashionable, fashions[month, _by_rank(_IN_FASHION, views, rng)], viewed)

    carts = np.flatnonzero(rng.random(views) < np.where(is_own, _CARTED_OWN, _CARTED_OTHER))
    purchases = carts[rng.random(len(carts)) < _BOUGHT]
    rows = np.concatenate([np.arange(views), carts, purchases])
    steps = np.repeat([0, 1, 2], [views, len(carts), len(purchases)])
    order = np.argsort(moments := times[rows] + 60 * steps)
    kinds = pa.array(["view", "cart", "purchase"]).take(steps[order])
    columns = {"user": users[rows][order], "item": viewed[rows][order], "event": kinds, "time": moments[order]}
    pyarrow.csv.write_csv(pa.table(columns), file, pyarrow.csv.WriteOptions(quoting_style="none"))


def _by_rank(ranks: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Zipf's law: the second is drawn half as often as the first."""
    odds = 1 / np.arange(1, ranks + 1)
    return rng.choice(ranks, count, p=odds / odds.sum())

"""The simple lists and the fixed rules on a log, beside plain pandas and independent values."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import logs
import ratinglab
from helpers import dataset_of
from logs import DAY, START
from ratinglab.data.fading import trending

SHOP = logs.shop()
UNTIL = START + 60 * DAY
WEEKS = {"horizon": "7d", "windows": 3, "until": UNTIL}


def fixed_study(log, half_life, regularization, **options):
    fading = {name: {"half_life": f"{half_life}d"} for name in ("decay", "trending", "own-items")}
    settings = fading | {"ease": {"regularization": regularization}}
    arms = {"transforms": ["presence", "decay"], "reference": "presence", "models": "ease"}
    decision = ratinglab.compare(log, settings=settings, serve="batch", progress=False, **arms, **options).decision
    values = {arm.transform: arm.value for arm in decision.arms} | {arm.model: arm.value for arm in decision.baselines}
    return decision.cases, values


@pytest.mark.parametrize("exclude", ["seen", "target", "none"])
@pytest.mark.slow
def test_every_score_is_that_of_a_plain_scorer(exclude):
    cases, values = fixed_study(SHOP, 5, 40, target="purchase", exclude=exclude, **WEEKS)
    plain = {"trending": logs.plain_trending(5), "presence": logs.plain_ease(40), "decay": logs.plain_ease(40, 5)}
    plain |= {} if exclude == "seen" else {"own-items": logs.plain_own_items(5)}
    assert values.keys() == {*plain, "popularity"}
    edges = [UNTIL - weeks * 7 * DAY for weeks in (3, 2, 1, 0)]
    for name, scores in plain.items():
        expected = logs.plain_ndcg(SHOP, edges, scores, SHOP["event"] == "purchase", exclude)
        assert (cases, values[name]) == (len(expected), approx(np.mean(expected), abs=1e-6)), name


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("exclude", "cases", "expected"),
    [
        ("seen", 2971, {"trending": 0.0565, "presence": 0.0989, "decay": 0.1059}),
        ("none", 3196, {"trending": 0.1109, "own-items": 0.3119, "presence": 0.2496, "decay": 0.2592}),
    ],
)
@pytest.mark.slow
def test_reference_values_on_online_retail(licensed, exclude, cases, expected):
    windows = {"horizon": "28d", "windows": 3, "until": "2011-12-01"}
    file = licensed / "online-retail/online_retail.csv.gz"
    columns = "user=CustomerID,item=StockCode,time=InvoiceDate,amount=Quantity"
    found, values = fixed_study(file, 28, 500, exclude=exclude, skip_empty=True, columns=columns, **windows)
    assert (found, {name: values[name] for name in expected}) == (cases, approx(expected, abs=0.002))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_reference_values_on_deskdrop(licensed):
    options = {"horizon": "7d", "windows": 8, "until": "2017-02-27", "columns": "user=personId,item=contentId"}
    target = ["like", "bookmark", "follow", "comment created"]
    cases, values = fixed_study(licensed / "deskdrop/users_interactions.csv.gz", 14, 100, target=target, **options)
    expected = {"trending": 0.0341, "own-items": 0.0287, "presence": 0.0083, "decay": 0.0515}
    assert (cases, {name: values[name] for name in expected}) == (497, approx(expected, abs=0.002))


def with_crawler(events):
    """One user who meets item 0 so many times in the log's last hour, and takes 80,995 each time."""
    times = UNTIL - np.linspace(1, 3600, events).astype(int)
    return pd.concat(
        [SHOP, pd.DataFrame({"user": -1, "item": 0, "event": "purchase", "time": times, "amount": 80_995})]
    )


@pytest.mark.parametrize("half_life", [None, 2])
def test_a_user_counts_once_in_the_trend(half_life):
    once, often = (trending(dataset_of(with_crawler(events), keep_outliers=True), half_life) for events in (1, 5000))
    assert np.array_equal(once, often) and np.argmax(often) != 0

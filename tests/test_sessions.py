"""Logs with an order and no times, and tests of each next step. All data is synthetic."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ratinglab
from ratinglab import RatinglabError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = {"exclude": "none", "models": "ease", "settings": {"ease": {"regularization": 10}}, "progress": False}


def visits(count=700, items=60):
    """A click mostly leads to the item seven on, and sometimes back to the one before."""
    rng, rows = np.random.default_rng(0), []
    for session in range(count):
        clicks = [rng.integers(items)]
        for _ in range(rng.integers(1, 7)):
            clicks.append(
                rng.choice([(clicks[-1] + 7) % items, clicks[-2:][0], rng.integers(items)], p=[0.6, 0.2, 0.2])
            )
        rows += [(session, item, order) for order, item in enumerate(clicks, 1)]
    return pd.DataFrame(rows, columns=["session", "item", "order"])


LOG = visits()
TRAIN, TEST = LOG[LOG["session"] < 550], LOG[LOG["session"] >= 550]


def test_each_step_of_a_test_session_is_a_case_and_never_reaches_the_fit():
    fixed = {"own-items": {"half_life": 0.5}} | QUICK["settings"]
    result = ratinglab.compare(
        TRAIN, test=TEST, serve="next", metric="hit_rate@1", transforms="learned", **QUICK | {"settings": fixed}
    )
    steps = TEST.assign(before=TEST.groupby("session")["item"].shift()).dropna()
    assert result.decision.cases == len(steps)
    assert result.baselines.set_index("model")["value"]["own-items"] == approx(
        (steps["item"] == steps["before"]).mean()
    )
    assert result.best.transform == "learned" and result.best.value > 0.5
    other = TEST.assign(item=TEST["item"].to_numpy()[::-1])
    again = ratinglab.compare(TRAIN, test=other, serve="next", metric="hit_rate@1", transforms="learned", **QUICK)
    [learned] = (cell for cell in again._finished.results.cells() if cell.transform == "learned")
    assert learned.latest.ranking == result.recipe._stored.ranking
    served = result.recipe.fit(TRAIN)
    assert (served.recommend([30, 1])[0].item, served.recommend([1, 30])[0].item) == (8, 37)
    assert served.recommend([{"item": 1, "order": 2}, {"item": 30, "order": 1}]) == served.recommend([30, 1])


@pytest.mark.parametrize("has_times", [False, True])
def test_short_visits_are_recognised_and_the_way_out_works(has_times):
    log = LOG.assign(time=1.7e9 + 900 * LOG["session"] + 30 * LOG["order"]).drop(columns="order") if has_times else LOG
    with pytest.warns(UserWarning, match="short visits") as said:
        result = ratinglab.compare(log, transforms="presence", quick=True, **QUICK)
    assert "steps in" in str(result) and result.recipe._stored.serve == "next"
    way = {"serve": "live"} if has_times else {"split": "leave-one-out"}
    assert any(f"{key}={value!r}" in str(one.message) for one in said for key, value in way.items())
    assert "cases in" in str(ratinglab.compare(log, transforms="presence", quick=True, **QUICK, **way))


def test_a_basket_is_held_out_whole_and_its_lines_have_no_order():
    rng = np.random.default_rng(0)
    rows = [
        (user, item, order)
        for user in range(80)
        for order in range(1, 6)
        for item in (user % 9 * 5 + rng.choice(12, 4, replace=False))
    ]
    log = pd.DataFrame(rows, columns=["user", "item", "order"])
    _, test = ratinglab.split(log, "leave-one-out")
    assert len(test) == 80 * 4
    shuffled = log.sample(frac=1, random_state=0).assign(order=lambda table: 1000 + 17 * table["order"])
    one, two = (
        ratinglab.compare(each, columns="order=order", transforms="learned", **QUICK) for each in (log, shuffled)
    )
    pd.testing.assert_frame_equal(one.table, two.table)
    assert one.decision.cases == 80


@pytest.mark.parametrize(
    ("log", "options", "cause"),
    [
        (LOG.drop(columns="order"), {"serve": "next"}, "needs times or an order"),
        (LOG, {"serve": "next", "split": "kfold"}, "windows, sessions or a test file"),
        (LOG.assign(time=1.7e9 + LOG.index * 60), {"serve": "batch", "refresh": "1h"}, "makes none there"),
    ],
)
def test_a_test_that_the_data_cannot_give_is_refused(log, options, cause):
    with pytest.raises(RatinglabError, match=cause):
        ratinglab.compare(log[[name for name in log if name != "order" or "time" not in log]], **options)

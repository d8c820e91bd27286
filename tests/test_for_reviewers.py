"""What a reviewer asks for: a sweep, each user's values, and a metric that sees the training data. All is synthetic."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ratinglab
from helpers import synthetic
from logs import shop
from project import run_config
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment

RATINGS = synthetic(users=50, items=40, each=14).assign(user=lambda rows: rows.user * 7 + 1000)
SMALL = {"models": ["ease"], "settings": {"ease": {"regularization": 50}}, "split": "kfold"}
RULE = "def above(ratings, least=3.0):\n    return ratings[ratings.rating >= least]\n"


def above(ratings, least=3.0):
    return ratings[ratings.rating >= least]


def compared(ratings=RATINGS, **options):
    return ratinglab.compare(ratings, **SMALL | {"transforms": [above], "quick": True, "progress": False} | options)


def score(table, transform):
    return table.set_index("transform").loc[transform, "value"]


@pytest.fixture(scope="module")
def result():
    return compared()


def test_a_sweep_scores_a_users_rule_at_each_value_and_changes_no_advice(result, tmp_path):
    before = repr(result)
    sweep = result.sweep("above.least", np.array([0, 3, 4.5]))
    points = sweep.table.set_index("at")
    alone = compared(settings=SMALL["settings"] | {"above": {"least": 4.5}}).table
    expected = [score(result.table, "none"), score(result.table, "above"), score(alone, "above")]
    assert points.loc[[0, 3, 4.5], "value"].tolist() == approx(expected)
    assert points["change"].tolist() == approx([value / expected[0] - 1 for value in expected], abs=1e-6)
    assert points.loc[4.5, "low"] < points.loc[4.5, "change"] < points.loc[4.5, "high"]
    assert repr(result) == before
    sweep.plot(tmp_path / "curve.png")
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_a_built_in_rule_need_not_have_been_compared(result):
    points = result.sweep("threshold.threshold", [3, 4]).table
    assert points["value"][0] == approx(score(result.table, "above"))


@pytest.mark.parametrize(
    ("setting", "values", "message"),
    [
        ("least", [1, 2], "whose setting"),
        ("above.lest", [1, 2], "Did you mean 'least'"),
        ("abov.least", [1, 2], "Did you mean 'above'"),
        ("wcc.least", [1, 2], "no setting to sweep"),
        ("above.least", [1], "at least 2"),
        ("above.least", [1, "high"], "Settings of above"),
        ("decay.half_life", [1, 2], "needs times"),
    ],
)
def test_a_sweep_that_cannot_run_says_why(result, setting, values, message):
    with pytest.raises(ratinglab.RatinglabError, match=message):
        result.sweep(setting, values)


def test_a_pickled_result_keeps_its_users_values_and_not_the_data(result):
    copy = pickle.loads(pickle.dumps(result))
    assert copy.per_user.equals(result.per_user)
    with pytest.raises(ratinglab.RatinglabError, match="Call `compare` again"):
        copy.sweep("above.least", [1, 2])


def test_each_users_values_add_up_to_the_table_on_windows():
    log = shop(users=60, items=30).assign(user=lambda rows: "customer " + rows.user.astype(str))
    found = compared(log, transforms=["presence"], split="windows", target="purchase")
    values = found.per_user.query("model == 'ease'")
    sums = (values.value * values.weight).groupby(values["transform"]).sum()
    assert sums.to_dict() == approx(
        {rule: score(found.table.query("model == 'ease'"), rule) for rule in ("none", "presence")}
    )
    for fold, window in found.windows.iterrows():
        start, end = (pd.Timestamp(window[edge]).timestamp() for edge in ("start", "end"))
        buyers = log[(log.event == "purchase") & log.time.between(start, end)].user
        users = values[(values.fold == fold) & (values["transform"] == "none")].user
        assert (len(users), set(users) - set(buyers)) == (window["cases"], set())


def test_each_users_squared_errors_give_the_rmse():
    found = compared(models=["bias"], settings={}, transforms=["wcc"], metric="rmse")
    values = found.per_user.query("model == 'bias' and transform == 'wcc'")
    by_fold = (values.value * values.weight).groupby(values.fold).sum() ** 0.5
    assert by_fold.mean() == approx(score(found.table, "wcc"))
    assert set(values.user) == set(RATINGS.user)


def test_a_metric_sees_the_training_rows_and_no_test_row():
    test = RATINGS.groupby("user").tail(3)
    train, seen = RATINGS.drop(test.index), []

    def novelty(ranked, held_out, history, training):
        seen.append((history, held_out, training))
        return -np.mean([np.log2(training.item_users[item] / training.users) for item in ranked])

    found = compared(train, test=test, split="given", transforms=["none"], metric=novelty)
    assert score(found.table.query("model == 'ease'"), "none") > 0
    assert not any(history.keys() & held_out.keys() for history, held_out, _ in seen)
    trainings = list({id(training): training for _, _, training in seen}.values())
    assert all(one.frame.merge(test, on=["user", "item"]).empty for one in trainings)
    whole = max(trainings, key=lambda one: len(one.frame))
    assert (whole.item_users, whole.users) == (Counter(train.item), 50)
    own = train[train.user == train.user.iloc[0]]
    assert dict(zip(own.item, own.rating, strict=True)) in [history for history, _, _ in seen]


class Listed(ratinglab.Metric):
    def score(self, ranked, held_out, training):
        return training.users


def with_a_setting(ranked, held_out, history=7):
    return history


@pytest.mark.parametrize(("metric", "value"), [(Listed, 50), (with_a_setting, 7)])
def test_the_class_form_may_ask_too_and_a_default_stays_a_setting(metric, value):
    assert compared(transforms=["none"], metric=metric).table["value"][0] == approx(value)


@pytest.mark.slow
def test_a_config_writes_the_sweep_and_each_users_values(tmp_path):
    RATINGS.assign(user="=u" + RATINGS.user.astype(str)).to_csv(tmp_path / "stars.csv", index=False)
    (tmp_path / "mine.py").write_text(RULE)
    study = SMALL | {"transforms": ["mine.py:above"], "figures": []}
    config = {
        "datasets": ["stars"],
        "repeats": 2,
        "catalog": {"stars": {"path": "stars.csv", "studies": ["comparison", "least"]}},
        "studies": {"comparison": study | {"per_user": True}, "least": study | {"sweep": {"above.least": [2, 3, 4]}}},
    }
    experiment = Experiment(load_config(config), tmp_path)
    assert experiment.answering("stars") == ["comparison"]
    run_config(config, tmp_path)

    scores, sweep, users = (
        pd.read_csv(tmp_path / f"results/tables/stars.{name}.csv")
        for name in ("comparison", "least", "comparison.per-user")
    )
    expected = scores.set_index("Transform").loc["above", "nDCG@10"]
    assert sweep.set_index("Setting").loc["above.least = 3", "nDCG@10"] == approx(expected)
    own = users[users["transform"] == "above"]
    assert (own.value * own.weight).sum() == approx(expected, rel=1e-5)
    assert set(own.user) <= {f"'=u{user}" for user in RATINGS.user}  # no formula for a spreadsheet
    assert 'id="stars-sweep"' in (tmp_path / "results/report.html").read_text()

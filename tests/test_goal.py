"""The user's goal and the user's own system: which items count, what a hit is worth, and what is to be beaten."""

import json
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pytest import approx

import logs
import ratinglab
from helpers import dataset_of
from logs import DAY, START
from project import Project
from ratinglab import RatinglabError
from ratinglab.data.folds import Holdout
from ratinglab.data.target import Target
from ratinglab.evaluation.lookup import find_splitter, find_transform
from ratinglab.evaluation.metrics import Ndcg
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.models.base import Context, from_item_scores
from ratinglab.study.results import CellResult

SHOP = logs.shop(users=60).assign(price=lambda log: 1.0 + log["item"] % 7 * 3)
UNTIL = START + 60 * DAY
EDGES = [UNTIL - weeks * 7 * DAY for weeks in (2, 1, 0)]
STUDY = {"target": "purchase", "exclude": "none", "horizon": "7d", "windows": 2, "until": UNTIL, "serve": "batch"}
STUDY |= {"models": "ease", "transforms": "presence", "settings": {"ease.regularization": 40}, "progress": False}
DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


def compared(**options):
    return ratinglab.compare(SHOP, **STUDY | options)


def value_of(result, model, transform="none"):
    rows = pd.concat([result.table, result.baselines])
    return rows.loc[(rows["model"] == model) & (rows["transform"] == transform), "value"].iloc[0]


def plain_values(allowed=range(60), max_repeats=10, worth=lambda item: 1):
    """Each case's nDCG@10 for EASE."""
    values = []
    for start, end in pairwise(EDGES):
        past, later = SHOP[SHOP["time"] < start], SHOP[SHOP["time"].between(start, end, "left")]
        scores = logs.plain_ease(40)(past, start)
        bought = later[(later["event"] == "purchase") & later["item"].isin(allowed)]
        for user, wanted in bought.groupby("user")["item"].agg(set).items():
            ranked = scores.loc[user, list(allowed)].sort_values(ascending=False).index
            is_repeat = ranked.isin(past.loc[past["user"] == user, "item"])
            listed = ranked[~is_repeat | (is_repeat.cumsum() <= max_repeats)][:10]
            best = sorted(map(worth, wanted), reverse=True)[:10]
            found = [worth(item) * (item in wanted) for item in listed]
            values.append(found @ DISCOUNTS[: len(found)] / (best @ DISCOUNTS[: len(best)]))
    return values


@pytest.mark.parametrize(
    ("goal", "plain"),
    [
        ({"only": range(30)}, {"allowed": range(30)}),
        ({"only": range(40), "without": pd.Series(range(25))}, {"allowed": range(25, 40)}),
        ({"max_repeats": 2}, {"max_repeats": 2}),
        ({"max_repeats": 0, "without": ["0", "sold later"]}, {"max_repeats": 0, "allowed": range(1, 60)}),
        ({"gain": "price"}, {"worth": lambda item: 1 + item % 7 * 3}),
    ],
)
def test_lists_and_relevant_items_follow_the_goal(goal, plain):
    result, expected = compared(**goal), plain_values(**plain)
    assert result.decision.cases == len(expected)
    assert value_of(result, "ease", "presence") == approx(np.mean(expected), abs=1e-6)


def test_the_search_scores_a_fit_as_the_test_does():
    dataset, target = dataset_of(SHOP), Target(("purchase",), "none", without=("1", "2"), max_repeats=1)
    [fold] = find_splitter("windows").with_settings({"serve": "live"}).split(dataset, 0, 1, target).folds
    evaluator = Evaluator(Holdout.of(dataset, fold, target), Context(dataset.item_ids), [10])
    fitted, training = (
        from_item_scores(np.arange(60.0) % 7),
        find_transform("none").training(evaluator.holdout.past, None),
    )
    tested = evaluator.score(evaluator.predict(fitted), training, predicts_ratings=False)["fair"].by_user["ndcg@10"]
    assert np.array_equal(evaluator.list_values(fitted, Ndcg()), tested, equal_nan=True) and np.nanmean(tested) > 0


def test_the_recipe_serves_what_was_tested():
    recipe = compared(only=range(40), without=range(5), max_repeats=1, gain="price").recipe_for("ease")
    lists = recipe.fit(SHOP.drop(columns="price")).recommend_all(SHOP.drop(columns="price"))
    assert set(lists["item"]) <= set(range(5, 40))
    assert lists.merge(SHOP[["user", "item"]].drop_duplicates()).groupby("user").size().max() == 1


def shown(items_of, times=(None,)):
    rows = [
        (user, item, rank, time)
        for time in times
        for user in range(60)
        for rank, item in enumerate(items_of(user, time), 1)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "rank", "time"]).dropna(axis=1).sample(frac=1, random_state=0)


@cache
def ease_at(time):
    return logs.plain_ease(40)(SHOP[SHOP["time"] < time], time)


def best_by_ease(user, time):
    return ease_at(time).loc[user].nlargest(25).index


def overall(result, model, name):
    [cell] = (cell for cell in result._finished.results.cells() if cell.model == model)
    return cell.overall("fair", name).sum()


@pytest.mark.parametrize("goal", [{}, {"without": range(5), "max_repeats": 6}])
def test_another_systems_lists_are_scored_on_the_same_cases(goal):
    """Each case gets the latest list before it: not the earlier one, nor the one made within its window."""
    times = [EDGES[0] - 20 * DAY, EDGES[0], EDGES[1], EDGES[1] + DAY]
    result = compared(lists={"ours": shown(best_by_ease, times)}, **goal)
    assert value_of(result, "ours") == approx(value_of(result, "ease", "presence"), abs=1e-6)
    assert overall(result, "ours", "covered_cases") == result.decision.cases


def test_a_live_case_never_gets_a_list_that_was_made_at_its_moment_or_later():
    peeking = SHOP[["user", "item", "time"]].assign(rank=1)
    result = compared(lists={"ours": peeking}, serve="live", exclude="seen")
    assert value_of(result, "ours") == 0 and overall(result, "ours", "covered_cases") == result.decision.cases


def test_an_unknown_item_is_a_miss_and_a_user_without_a_list_gets_the_fallback():
    lists = shown(lambda user, time: [f"gone {k}" for k in range(10)] + ["1"] if user < 30 else [])
    result = compared(lists={"ours": lists})
    values = result.per_user.query("model == 'ours'")
    assert overall(result, "ours", "covered_cases") == (values["user"] < 30).sum() < result.decision.cases
    assert values.loc[values["user"] < 30, "value"].max() == 0 < values.loc[values["user"] >= 30, "value"].mean()


def test_other_lists_rerun_their_own_arm_and_no_other(tmp_path):
    first, same, other = (
        compared(lists={"ours": shown(lambda user, time, k=k: range(k, k + 10))}, cache=tmp_path) for k in (0, 0, 1)
    )
    assert set(same.reused) - set(other.reused) == {"windows_ours_none"} and not first.reused
    assert value_of(first, "ours") == value_of(same, "ours") != value_of(other, "ours")


TEN = shown(lambda user, time: range(10))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ""),
        ({"reference": "presence"}, "presence"),
        ({"reference": "own-items"}, "own-items"),
        ({"values": {"view": 1, "cart": 2, "purchase": 4}}, "none"),
        ({"lists": {"ours": TEN, "old": TEN}, "values": {"view": 1, "cart": 2, "purchase": 4}}, "ours"),
        ({"lists": {"ours": TEN}, "reference": "trending"}, "trending"),
    ],
)
def test_the_reference_is_the_users_own_only_if_they_give_one(options, expected):
    assert compared(**options)._finished.results.users_reference == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lists": {"ours": TEN.assign(user="u" + TEN["user"].astype(str))}}, "No user of the lists 'ours'.*'u0'"),
        ({"lists": {"ours": TEN.assign(item=TEN["item"] + 100)}}, "No item of the lists 'ours' is in the data"),
        ({"lists": {"ours": TEN.drop(columns="rank")}}, "needs the columns user, item and rank"),
        ({"lists": {"ours": pd.concat([TEN, TEN.assign(item=20)])}}, "has a rank twice"),
        ({"lists": {"ours": TEN.assign(time=UNTIL + DAY)}}, "begin at .* after the last window"),
        ({"lists": {"trending": TEN}}, "'trending' cannot name"),
        ({"lists": {"ours": TEN}, "reference": "our", "transforms": None}, "Did you mean 'ours'"),
        ({"reference": "own-items", "exclude": "seen"}, "`exclude='none'`"),
        ({"only": ["nothing"]}, "names no item that the data has"),
        ({"only": [1], "without": [1]}, "leave no item"),
        ({"without": "missing.txt"}, "missing.txt"),
        ({"max_repeats": -1}, "max_repeats"),
        ({"gain": "cost"}, "no column 'cost'"),
        ({"gain": "price", "metric": "mrr"}, "weighs the hits of ndcg and recall, not of mrr"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(RatinglabError, match=message):
        compared(**options)


@pytest.mark.slow
def test_the_command_leaves_a_config_that_the_workflow_repeats(cli, without_figures):
    SHOP.to_csv("shop.csv", index=False)
    shown(best_by_ease, EDGES[:2]).to_csv("shown.csv", index=False)
    Path("postage.txt").write_text("3\n4\n")
    goal = ["--without", "postage.txt", "--max-repeats", 3, "--gain", "price", "--lists", "ours=shown.csv", "--core", 5]
    arms = ["--model", "ease", "--transform", "none", "--set", "ease.regularization=40"]
    done = cli("compare", "shop.csv", "--target", "purchase", "--windows", 2, "--serve", "live", *goal, *arms, "--json")
    assert json.loads(done.out)["cases"] > 30, done.err
    config = yaml.safe_load(Path("results/config.yaml").read_text())
    project = Project(Path("again").resolve(), config | {"results": "results"})
    cells = [f"shop-core-5/cells/{name}.npz" for name in ("windows_ours_none", "windows_ease_none_regularization-40.0")]
    project.run(*(f"results/{cell}" for cell in cells))
    for cell in cells:
        ours, again = (CellResult.load(Path(folder, cell)) for folder in ("results", "again/results"))
        assert again.overall("fair", "ndcg@10") == approx(ours.overall("fair", "ndcg@10"), abs=1e-9)
    [lists] = Path("again").rglob("lists.parquet")
    assert set(pd.read_parquet(lists).groupby(["fold", "user", "moment"]).size()) == {10}

"""Logs tested as a forecast: targets, windows, the simple lists, and what cannot be tested."""

import json
import re
import shlex
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import logs
import ratinglab
from helpers import dataset_of, planted
from logs import DAY, START
from ratinglab import RatinglabError
from ratinglab.data.folds import Dependence, Holdout, Split
from ratinglab.data.target import Target
from ratinglab.evaluation.arm import Arm, Search
from ratinglab.evaluation.backtest import Backtest, Scoring
from ratinglab.evaluation.lookup import find_metric, find_model, find_splitter, find_transform
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.report.answer.highlights import threshold_searches
from ratinglab.study.statistics import Family, over_all_cases

SHOP = logs.shop()
UNTIL = START + 60 * DAY
WEEKS = {"horizon": "7d", "windows": 3, "until": UNTIL}
CHEAP = {"models": "popularity", "transforms": "none", "progress": False}


def by_arm(result):
    rows = pd.concat([result.table, result.baselines]).drop_duplicates(["transform", "model"])
    return dict(zip(rows["transform"] + " " + rows["model"], rows["value"], strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("exclude", ["seen", "target", "none"])
def test_a_live_case_is_the_mean_over_its_moments_of_any_kind(exclude):
    log = SHOP[SHOP["user"] < 50]

    @cache
    def ease(rows):
        x = pd.crosstab(log.loc[list(rows), "user"], log.loc[list(rows), "item"]).clip(upper=1)
        inverse = np.linalg.inv(x.T @ x + 40 * np.eye(x.shape[1]))
        return pd.DataFrame(np.eye(x.shape[1]) - inverse / inverse.diagonal(), x.columns, x.columns)

    def scores(past, history):
        return ease(tuple(past.index)).loc[history["item"].unique()].sum()

    arms = {
        "models": "ease",
        "transforms": "presence",
        "reference": "presence",
        "settings": {"ease.regularization": 40},
    }
    windows = {"horizon": "5d", "windows": 2, "until": UNTIL, "serve": "live"}
    result = ratinglab.compare(log, target="purchase", exclude=exclude, progress=False, **arms, **windows)
    edges = [UNTIL - days * DAY for days in (10, 5, 0)]
    expected = logs.plain_live_ndcg(log, edges, scores, log["event"] == "purchase", exclude)
    assert result.decision.cases == result.windows["cases"].sum() == len(expected)
    assert by_arm(result)["presence ease"] == approx(np.mean(expected), abs=1e-6)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("refresh", "values"), [(None, [0.074, 0.117]), ("24h", [0.252, 0.339]), ("1h", [0.415, 0.435])]
)
def test_live_reference_values_on_deskdrop(licensed, refresh, values):
    result = ratinglab.compare(
        licensed / "deskdrop/users_interactions.csv.gz",
        columns="user=personId,item=contentId",
        target=["like", "bookmark", "follow", "comment created"],
        settings={name: {"half_life": "1d"} for name in ("trending", "own-items")},
        **{"horizon": "7d", "windows": 8, "until": "2017-02-27", "serve": "live", "refresh": refresh} | CHEAP,
    )
    found = [by_arm(result)[f"none {name}"] for name in ("trending", "own-items")]
    assert (result.decision.cases, found) == (504, approx(values, abs=0.015))


@pytest.mark.slow
@pytest.mark.parametrize("serve", ["batch", "live"])
@pytest.mark.parametrize("windows", [{"windows": 3}, {"horizon": "7d", "windows": 3}], ids=["equal events", "weeks"])
def test_milliseconds_between_a_baskets_lines_change_nothing(serve, windows):
    baskets = SHOP[SHOP["user"] < 60].assign(time=lambda log: log["time"] // (2 * DAY) * 2 * DAY)
    jittered = baskets.assign(time=baskets["time"] + baskets.groupby(["user", "time"]).cumcount() / 1000)
    arms = {"models": "ease", "transforms": "presence", "settings": {"ease.regularization": 40}, "progress": False}
    plain, other = (
        ratinglab.compare(log, target="purchase", serve=serve, **arms, **windows) for log in (baskets, jittered)
    )
    assert other.windows[["start", "end", "cases"]].equals(plain.windows[["start", "end", "cases"]])
    assert by_arm(other)["presence ease"] == by_arm(plain)["presence ease"]
    assert (other.best.transform, other.best.model) == (plain.best.transform, plain.best.model)


def test_the_number_of_windows_does_not_decide_between_batch_and_live():
    """Synthetic: each user is active for six days, so the shorter the windows, the more users have a past."""
    table = planted(users=120)
    table["time"] = START + table["user"] * DAY + np.arange(len(table)) * 7 % 30 * DAY // 5
    dataset, windows = dataset_of(table), find_splitter("windows")
    assert {windows.split(dataset, 0, count).folds[0].window.serve for count in (1, 2, 5, 10, 40)} == {"live"}


def test_an_empty_window_and_a_short_one_are_reported():
    weeks_left = (UNTIL - SHOP["time"]) / (7 * DAY)
    dataset = dataset_of(SHOP[~weeks_left.between(2, 3) & (weeks_left > 0.8)])
    split = find_splitter("windows").with_settings(WEEKS | {"windows": 4}).split(dataset, 0, 4, Target(("purchase",)))
    assert [(UNTIL - fold.window.start) / (7 * DAY) for fold in split.folds] == [4, 2]
    assert [((UNTIL - one.start) / (7 * DAY), one.cases > 0) for one in split.left_out] == [(3, False), (1, True)]


def test_the_last_day_of_a_log_of_dates_is_a_whole_window():
    dataset = dataset_of(SHOP.assign(time=SHOP["time"] // DAY * DAY))
    split = find_splitter("windows").with_settings(WEEKS | {"horizon": "1d"}).split(dataset, 0, 3, Target(("cart",)))
    assert (len(split.folds), split.left_out) == (3, [])


def test_fewer_windows_than_were_asked_for_are_reported():
    with pytest.warns(UserWarning, match="3 windows were cut, not 8"):
        ratinglab.compare(
            SHOP.assign(time=START + (SHOP["time"] - START) // (10 * DAY) * DAY), target="cart", windows=8, **CHEAP
        )


def plain_core(events, least):
    pairs = events[["user", "item"]].drop_duplicates()
    while (
        few := pairs.groupby("user")["item"].transform("size").lt(least)
        | pairs.groupby("item")["user"].transform("size").lt(least)
    ).any():
        pairs = pairs[~few]
    return pairs


@pytest.mark.parametrize(
    "options", [{"method": "windows", "serve": "batch"}, {"method": "windows", "serve": "live"}, {"method": "time"}]
)
def test_the_core_is_that_of_the_past_alone(options):
    whole = ratinglab.split(SHOP, target="purchase", **options)[0]
    train, test = ratinglab.split(SHOP, target="purchase", core=14, **options)
    expected = plain_core(whole, 14)
    assert 0 < len(expected) < len(whole) < len(plain_core(SHOP, 14))
    assert train[["user", "item"]].to_numpy().tolist() == expected.to_numpy().tolist()
    assert set(test["item"]) <= set(expected["item"])
    assert (set(test["user"]) <= set(expected["user"])) == (options.get("serve") != "live")  # a history may grow


def scores_until(table, moment, rule, model, serve, target):
    """Every list, with its scores, that was made before the moment, by user and window."""
    dataset, made = dataset_of(table), {}
    splitter = find_splitter("windows").with_settings(WEEKS | {"serve": serve})
    split = splitter.split(dataset, 0, 3, target)
    score, ids = Evaluator.score, np.array(dataset.item_ids)

    def record(evaluator, predictions, *others):
        holdout, lists = evaluator.holdout, predictions.lists
        if holdout.window.end <= moment:
            for user, items, scores in zip(evaluator.truth.users, lists.items, lists.scores, strict=False):
                made[dataset.user_ids[user], holdout.window.start] = ids[items[items >= 0]].tolist(), scores.tobytes()
        return score(evaluator, predictions, *others)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Evaluator, "score", record)
        transform = find_transform(rule)
        arm = Arm(transform, find_model(model), find_metric("ndcg"), Search(2))
        trials = Backtest(dataset, split.folds, target=split.target, lead_in=split.lead_in)
        choices = [(one.choice, one.ranking) for one in trials.run(arm, Scoring([60], for_recipe=True))]
    return made, choices


def scrambled_from(table, moment, ratings=False):
    later, rng = table[table["time"] >= moment], np.random.default_rng(1)
    others = {"user": later["user"] * 2, "item": rng.integers(0, 90, len(later)), "time": later["time"] + 3600}
    others |= {"rating": rng.integers(1, 11, len(later))} if ratings else {"amount": 9, "event": "purchase"}
    return pd.concat([table[table["time"] < moment], later.assign(**others)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "model", "serve"),
    [
        *((rule, "ease", "live") for rule in ("none", "presence", "log", "wcc", "decay", "learned")),
        *((rule, "ease", "batch") for rule in ("none", "decay", "learned")),
        ("learned", "item-knn", "live"),
        ("learned", "implicit-als", "batch"),
        *(("none", model, serve) for model in ("trending", "own-items") for serve in ("batch", "live")),
    ],
)
def test_no_list_and_no_setting_depends_on_a_later_window(rule, model, serve):
    moment, small = UNTIL - 7 * DAY, SHOP[SHOP["user"] < 60]
    target = Target(("purchase",), "target")
    before, after = (
        scores_until(one, moment, rule, model, serve, target) for one in (small, scrambled_from(small, moment))
    )
    assert len(before[0]) > 30
    assert before == after


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("serve", ["batch", "live"])
@pytest.mark.parametrize(
    "rule", ["none", "presence", "wcc", "threshold", "binarize", "best-threshold", "decay", "learned"]
)
def test_no_list_depends_on_later_ratings(rule, serve):
    table = planted(users=50)
    table["time"] = START + (table["time"] - table["time"].min()) * 60 * DAY // (3600 * len(table))
    moment = UNTIL - 7 * DAY
    before, after = (
        scores_until(one, moment, rule, "ease", serve, Target()) for one in (table, scrambled_from(table, moment, True))
    )
    assert len(before[0]) > 30
    assert before == after


def by_item_share(ratings):
    """It looks across users, so in a live test it could see their later events."""
    return ratings.assign(weight=ratings.groupby("item")["user"].transform("size") / len(ratings))


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["none", "presence", "log", "wcc", "decay", "learned", by_item_share])
def test_a_live_list_depends_on_nothing_after_its_own_moment(rule):
    dataset, target = dataset_of(SHOP[SHOP["user"] < 60]), Target(("purchase",), "target")
    split = find_splitter("windows").with_settings(WEEKS | {"windows": 1, "serve": "live"}).split(dataset, 0, 1, target)
    [fold], moment, rng = split.folds, UNTIL - 3 * DAY, np.random.default_rng(0)
    later = dataset.times >= moment
    columns = {
        "amount": np.where(later, 7.0, dataset.amounts()),
        "time": dataset.times + later * rng.random(len(later)),
    }
    events = dataset.events.with_values(np.where(later, 7.0, dataset.events.values))
    labels = np.where(later & fold.history, 2, fold.labels).astype(np.int8)  # others' later events are gone, too
    changed = replace(dataset, events=events, columns=dataset.columns | columns), replace(fold, labels=labels)
    early = np.flatnonzero(dataset.events.user_sums(fold.test & ~later) * dataset.events.user_sums(fold.history))

    def scores(dataset, fold):
        seen, score = [], Evaluator.score

        def record(evaluator, made, *others):
            seen.append(made.lists.scores[evaluator.truth.moments.searchsorted(early)])
            return score(evaluator, made, *others)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Evaluator, "score", record)
            arm = Arm(find_transform(rule), find_model("ease"), find_metric("ndcg"), Search(2))
            Backtest(dataset, [fold], target=target, lead_in=split.lead_in).run(arm, Scoring([60]))
        return seen[0]

    assert len(early) > 10
    assert np.array_equal(scores(dataset, fold), scores(*changed), equal_nan=True)


def test_a_live_fold_divides_each_case_at_a_moment_before_a_target():
    dataset, target = dataset_of(SHOP), Target(("purchase",), "none")
    split = find_splitter("windows").with_settings(WEEKS | {"serve": "live"}).split(dataset, 0, 3, target)
    table = pd.DataFrame({"user": dataset.events.users(), "time": dataset.times})
    table["buys"] = np.array(dataset.kinds)[dataset.kind_codes()] == "purchase"
    for fold in split.folds:
        assert np.array_equal(fold.train, dataset.times < fold.window.start)
        held = table[fold.test].sort_values("time").groupby("user").agg(first=("buys", "first"), some=("buys", "any"))
        assert 0 < held["first"].sum() < held["some"].sum() == fold.window.cases
        ends, starts = table[fold.history].groupby("user")["time"].max(), table[fold.test].groupby("user")["time"].min()
        assert (ends[starts.index] < starts).all()


def test_a_live_case_has_at_most_eight_moments_which_the_seed_draws_and_a_file_keeps(tmp_path):
    dataset, windows = dataset_of(SHOP), find_splitter("windows").with_settings({"serve": "live"})
    first, other = (windows.split(dataset, seed, 1, Target(("purchase",), "none", without=("1",))) for seed in (0, 1))
    first.save(tmp_path / "split")
    loaded = Split.load(tmp_path / "split")
    one, again, two = (Holdout.of(dataset, split.folds[0], split.target) for split in (first, loaded, other))
    assert np.bincount(one.owners).max() == 8 and len({*zip(one.owners, one.times, strict=True)}) == len(one.owners)
    assert np.array_equal(one.times, again.times) and loaded.target == first.target
    assert np.array_equal(one.owners, two.owners) and not np.array_equal(one.times, two.times)


def test_a_model_that_knows_only_its_trained_users_is_scored_at_each_moment():
    def most_met(weights):
        counts = np.asarray((weights != 0).sum(axis=0)).ravel() + np.arange(weights.shape[1]) / 1000
        return lambda users: np.tile(counts, (len(users), 1)) + 0 * weights[users].toarray()

    result = ratinglab.compare(SHOP, target="purchase", serve="live", **WEEKS, **CHEAP | {"models": most_met})
    assert by_arm(result)["none most_met"] == approx(by_arm(result)["none popularity"], abs=0.005)


def test_windows_without_a_horizon_hold_equal_numbers_of_events_and_survive_a_file(tmp_path):
    dataset = dataset_of(SHOP)
    split = find_splitter("windows").split(dataset, 0, 5, Target(("purchase",), "target"))
    assert [fold.test.mean() for fold in split.folds] == approx([0.08] * 5, abs=0.001)
    split.save(tmp_path / "split")
    assert Split.load(tmp_path / "split").facts() == split.facts()


def test_users_who_do_all_at_one_sitting_are_served_live():
    table = planted(users=120)
    table["time"] = START + table["user"] * DAY + np.arange(len(table)) * 7 % 30
    result = ratinglab.compare(table, **CHEAP)
    assert "live" in str(result) and len(result.windows) == 5
    assert result.windows["cases"].sum() == result.decision.cases > 30


def test_a_purchase_after_a_view_is_a_hit_and_a_repeat_only_if_asked():
    train = pd.DataFrame({"user": [1, 1, 1, 2], "item": list("abbc"), "event": ["view", "view", "purchase", "view"]})
    test = pd.DataFrame({"user": [1, 1], "item": ["a", "b"], "event": "purchase"})

    def found(**options):
        return ratinglab.evaluate(train, test, "own-items", target="purchase", top=2, **options)["value"]

    assert found()[["precision@2", "recall@2", "ndcg_visited@2", "targets_hidden"]].tolist() == [0.5, 1, 1, 1]
    test = test.drop(columns="event")  # all of its rows are then targets
    assert found(exclude="none")[["precision@2", "targets_hidden"]].tolist() == [1, 0]


def test_without_times_target_events_are_held_out_and_their_views_stay():
    dataset = dataset_of(SHOP.drop(columns="time"))
    for fold in find_splitter("kfold").split(dataset, 0, 3, Target(("purchase",), "target")).folds:
        assert set(dataset.kind_codes()[fold.test | fold.validation]) == {dataset.kinds.index("purchase")}
        assert dataset.ratings(fold.test).is_among(dataset.ratings(fold.train)).any()


@pytest.mark.filterwarnings("ignore")
def test_a_kind_that_weighs_nothing_is_no_dislike_and_no_target():
    values = {"view": 0, "cart": -1, "purchase": 4}
    result = ratinglab.compare(SHOP, values=values, windows=2, **CHEAP | {"models": "ease", "budget": 1})
    assert result.recipe._stored.target == ["purchase"]
    weights = result.recipe_for("ease").weights(SHOP, keep_zeros=True).set_index(["user", "item"])["weight"]
    sums = (SHOP["event"].map(values) * SHOP["amount"]).groupby([SHOP["user"], SHOP["item"]]).sum()
    assert (weights[sums.index] / weights[weights > 0].mean()).tolist() == approx(
        sums / sums[sums > 0].mean(), abs=1e-5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"several kinds of event: 'view' \(1,6\d\d\), .*`target='purchase'`"),
        ({"target": "purchse"}, "never occurs in this log.*Did you mean 'purchase'"),
        ({"target": "cart", "horizon": "100d"}, "only 60 days long.*Try `horizon='5d'`"),
        ({"target": "cart", "horizon": "30d", "windows": 4}, "4 windows of 30 days leave nothing to train on"),
        ({"target": "cart", "horizon": "1m"}, "'1m' is no length of time"),
        ({"target": "cart", "until": "2001-01-01"}, "lies before the log: it runs from 2023-11-15"),
        ({"target": "cart", "until": "2030-01-01", "horizon": "7d"}, "Every window lies after the log"),
        ({"target": "cart", "horizon": "7d", "split": "kfold"}, "belongs to the split 'windows'"),
        ({"target": "cart", "exclude": "seen", "models": "own-items"}, "`exclude='none'`"),
    ],
)
def test_what_cannot_be_tested_says_why(options, message):
    with pytest.raises(RatinglabError, match=message):
        ratinglab.compare(SHOP, **CHEAP | options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (SHOP, []),
        (SHOP, ["--target", "cart", "--horizon", "100d"]),
        (SHOP.assign(time=START + SHOP["time"] % DAY), ["--target", "cart", "--horizon", "7d"]),
        (SHOP.assign(time=START), ["--target", "cart", "--split", "windows"]),
        (SHOP[(SHOP["event"] != "cart") | (SHOP["time"] < START + 20 * DAY)], ["--target", "cart", "--windows", "3"]),
        (SHOP.assign(item=SHOP["user"], event="view"), ["--split", "windows"]),
    ],
    ids=["no target", "long horizon", "one day", "one moment", "targets ended", "all hidden"],
)
def test_the_first_advice_of_each_refusal_leads_to_an_answer(cli, without_figures, table, flags):
    table.drop(columns="amount").to_csv("log.csv", index=False)
    command = ["compare", "log.csv", "--model", "popularity", "--transform", "none", *flags]
    refused = cli(*command)
    advised = shlex.split(re.search("Error: .*?`(--.*?)`", refused.err)[1])
    assert refused.code == 1 and not Path("results").exists()
    followed = cli(*command, *advised, "--json")
    assert json.loads(followed.out)["cases"] >= 30


def test_times_that_give_no_order_fall_back_on_kfold_and_say_so():
    with pytest.warns(UserWarning, match="no order.*kfold, which is no forecast"):
        result = ratinglab.compare(SHOP.assign(time=START), target="purchase", **CHEAP)
    assert "kfold, no forecast" in str(result)


def test_one_test_is_called_one():
    result = ratinglab.compare(SHOP, target="purchase", split="time", **CHEAP)
    last = SHOP[SHOP["time"] > SHOP["time"].quantile(0.8, interpolation="lower")]
    assert "in one test" in str(result)
    assert 100 < result.decision.cases <= last.loc[last["event"] == "purchase", "user"].nunique()


def test_a_users_split_can_leave_the_future_out():
    def week_six(events, fold):
        week = (events["time"] - START) // (7 * DAY)
        return np.select([week < 6, week == 6], ["train", "test"], "unused")

    dataset = dataset_of(SHOP)
    [fold] = find_splitter(week_six).split(dataset, 0, 1, Target(("purchase",))).folds
    weeks = (dataset.times - START) // (7 * DAY)
    assert np.array_equal(fold.train, weeks < 6) and np.array_equal(fold.test, weeks == 6)
    assert dataset.times[fold.validation].min() > dataset.times[fold.fit].max()


def test_a_users_rule_can_ask_for_the_events():
    def fading(events):
        latest = events.sort_values("time").drop_duplicates(["user", "item"], keep="last")
        return latest.assign(weight=2 ** (-latest["age"] / 5))

    fading.reads = "events"
    settings = {"ease": {"regularization": 40}, "decay": {"half_life": 5}}
    arms = {"transforms": [fading, "decay"], "models": "ease", "settings": settings}
    table = ratinglab.compare(SHOP, target="purchase", windows=2, progress=False, **arms).table.set_index("transform")
    assert table.loc["fading", "value"] == approx(table.loc["decay", "value"], abs=1e-6)


def test_the_answer_says_what_the_test_could_not_see():
    news = SHOP.assign(item=SHOP["item"] + 100 * ((SHOP["time"] - START) // (10 * DAY)))
    edges = [UNTIL - weeks * 7 * DAY for weeks in (3, 2, 1, 0)]
    first_seen, new = news.groupby("item")["time"].min(), []
    for start, end in pairwise(edges):
        bought = news[(news["event"] == "purchase") & news["time"].between(start, end, "left")]
        new += (first_seen[bought.drop_duplicates(["user", "item"])["item"]] >= start).tolist()
    told = str(ratinglab.compare(news, target="purchase", **WEEKS, **CHEAP))
    assert f"{np.mean(new):.0%} were on items that were not known yet" in told and "refresh" in told


@pytest.mark.slow
@pytest.mark.parametrize("period_effect", [0, 0.03, 0.15])
def test_equal_arms_are_seldom_found_to_differ_whatever_the_period_effects(period_effect):
    """Synthetic: 300 users who return at random, and a difference that is 0 on average over users and periods."""
    rng, found = np.random.default_rng(0), 0
    for _ in range(1000):
        values = rng.normal(0, 0.15, 300) + rng.normal(0, period_effect, (5, 1)) + rng.normal(0, 0.3, (5, 300))
        values[rng.random(values.shape) > rng.uniform(0.3, 0.6, (5, 1))] = np.nan
        interval = Family(1, Dependence.PERIODS).interval(over_all_cases(values))
        assert interval.estimate == approx(np.nanmean(values))
        found += not interval.low < 0 < interval.high
    assert found / 1000 <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 1000)


def test_the_variance_is_by_user_plus_what_windows_add():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 1, (4, 80)) + rng.normal(0, 1, (4, 1))
    values[rng.random(values.shape) > 0.6] = np.nan
    cases = pd.DataFrame(values).stack().dropna()
    errors = (cases - cases.mean()) / len(cases)
    by_user, by_window, by_case = (
        (sums**2).sum() * len(sums) / (len(sums) - 1)
        for sums in (errors.groupby(level=1).sum(), errors.groupby(level=0).sum(), errors)
    )
    expected = np.sqrt(by_user + max(by_window - by_case, 0))
    assert Family(1, Dependence.PERIODS).standard_error(over_all_cases(values)) == approx((expected, 3))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_reference_values_on_taobao(licensed):
    files = licensed / "taobao/train.csv.gz", licensed / "taobao/test.csv.gz"
    found = ratinglab.evaluate(*files, "own-items", target="purchase", settings={"ties_to": "purchase"})["value"]
    assert found[["ranked_users", "ndcg@10", "hit_rate@10"]].tolist() == approx([15_449, 0.1465, 0.2930], abs=0.002)


@pytest.mark.slow
def test_a_copy_of_a_built_in_is_a_users_own_and_scores_the_same(tmp_path):
    package, copies = Path(ratinglab.__file__).parent, {}
    for file, name in (
        ("transforms/decay", "Decay"),
        ("models/item_knn", "ItemKnn"),
        ("data/splitters/windows", "Windows"),
    ):
        (tmp_path / f"my_{name}.py").write_bytes((package / f"{file}.py").read_bytes())
        copies[name] = f"{tmp_path}/my_{name}.py:{name}"
    options = {"target": "purchase", "budget": 2, "windows": 2, "progress": False, "cache": tmp_path / "cache"}
    ours = ratinglab.compare(SHOP, transforms="decay", models="item-knn", **options)
    theirs = ratinglab.compare(
        SHOP, transforms=copies["Decay"], models=copies["ItemKnn"], split=copies["Windows"], **options
    )
    assert theirs.table["value"].tolist() == ours.table["value"].tolist()


def test_a_users_model_cannot_take_a_simple_lists_place():
    def trending(weights):
        return lambda users: np.ones((len(users), weights.shape[1]))

    result = ratinglab.compare(SHOP, target="purchase", windows=2, **CHEAP | {"models": trending})
    assert (set(result.table["model"]) - {"trending", "own-items", "popularity"}) == {"trending-2"}
    assert "trending" in set(result.baselines["model"])


def test_the_report_shows_the_whole_search_and_not_its_last_steps():
    decision = ratinglab.compare(planted(users=90), transforms="best-threshold", models="ease", progress=False).decision
    [search] = threshold_searches(decision)
    assert list(search.changes) == [1, 2, 3, 4, 5] and search.changes[4] > search.changes[1] == 0


@pytest.mark.parametrize(
    ("kinds", "example"), [("view cart purchase remove_from_cart", "purchase"), ("a b unfollow", "b")]
)
def test_a_setback_is_never_offered_as_the_target(kinds, example):
    events = [kind for times, kind in enumerate(kinds.split()) for _ in range(9 - times)]
    with pytest.raises(RatinglabError, match=f"such as `target='{example}'`"):
        ratinglab.compare(pd.DataFrame({"user": 1, "item": range(len(events)), "event": events}), **CHEAP)

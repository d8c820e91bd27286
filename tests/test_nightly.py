"""A night's job on a synthetic shop: bad rows, the checks before a model is replaced, and `score`."""

import json
import re
import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ratinglab
from logs import plain_ndcg
from ratinglab import RatinglabError, Recommender
from ratinglab.data import synthetic
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.study.recipe import Forecast, StoredComponent
from served_cases import changed

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

DAY = 86_400
SHOP = pd.DataFrame(synthetic.shop_log(shoppers=500), columns=synthetic.COLUMNS).astype({"quantity": float})
SHOP["time"] = (pd.to_datetime(SHOP["time"]) - pd.Timestamp(0)) // pd.Timedelta(seconds=1)
START, END, IN_2042 = SHOP["time"].min(), SHOP["time"].max(), 2_280_000_000
RARE, COMMON = SHOP["item"].value_counts().index[[-1, 0]]
RULES = {
    "none": {},
    "decay": {"half_life": 16},
    "learned": {"kinds": {"view": 0.25}, "amounts": 1, "repeats": 1, "half_life": 32, "query_half_life": 16}
    | {"own": 0.25, "trend": 0.25, "trend_half_life": 4, "conversion": 0.25},
}


@cache
def studied():
    study = {"transforms": "none", "models": "ease", "settings": {"ease.regularization": 500}, "progress": False}
    return ratinglab.compare(SHOP, target="purchase", serve="batch", windows=2, cores=1, **study).recipe_for("ease")


def recipe(rule="learned"):
    pinned = studied()._stored.mean_like if rule == "none" else None
    return changed(studied(), transform=StoredComponent(name=rule, settings=RULES[rule]), mean_like=pinned)


def lists_after(log, rule="learned"):
    return recipe(rule).fit(log).recommend_all(SHOP)


@cache
def clean_lists(rule="learned"):
    return lists_after(SHOP, rule)


def with_rows(count=1, **fields):
    row = {"user": "shopper-0001", "item": RARE, "event": "view", "quantity": 1.0, "time": END} | fields
    return pd.concat([SHOP, pd.DataFrame(row, index=range(count))], ignore_index=True)


def share_that_stays(lists, rule="learned", but=()):
    clean = clean_lists(rule)[["user", "item"]].query("user not in @but")
    return len(clean.merge(lists)) / len(clean)


def advice_in(message):
    return [shlex.split(flags) for flags in re.findall(r"`(--[^`]+)`", message)]


@pytest.fixture
def train(cli):
    recipe().save("recipe.json")

    def run(log, *flags):
        log.to_csv("log.csv", index=False)
        return cli("train", "log.csv", "--recipe", "recipe.json", "-o", "model.npz", *flags)

    return run


@pytest.mark.parametrize("time", [IN_2042, END + 200 * DAY, END + 5 * DAY])
def test_a_row_dated_long_after_the_others_is_set_aside_and_named(train, time):
    done = train(log := with_rows(time=time))
    assert (
        done.code == 0 and f"log.csv, line {len(log) + 1}, dated {np.datetime64(int(time), 's').item():%F}" in done.err
    )
    assert "with 1 bad row(s) set aside" in done.err
    assert Recommender.load("model.npz").recommend_all(log).equals(clean_lists())
    assert "new" in set(Recommender.load("model.npz").recommend_all(with_rows(user="new", time=time))["user"])
    with pytest.warns(UserWarning, match=r"Set aside 1 row.*`keep_outliers=True`"):
        assert lists_after(log).equals(clean_lists())
    assert train(log, *advice_in(done.err)[0]).code == 0
    assert Recommender.load("model.npz").trained_until.timestamp() == time


def test_a_study_sets_it_aside_too():
    study = {"transforms": "none", "models": "popularity", "windows": 2, "cores": 1, "progress": False}
    clean, dirty = (ratinglab.compare(log, target="purchase", **study) for log in (SHOP, with_rows(time=IN_2042)))
    assert dirty.windows.equals(clean.windows)


def test_which_late_rows_are_real():
    def left(late):
        return len(ratinglab.read_events(pd.concat([SHOP, late]))) - len(SHOP)

    many = SHOP.drop_duplicates("user").head(100)
    assert left(many.assign(time=END + 12 * DAY)) == 100  # a shop that opens again after a holiday
    assert left(many.assign(time=IN_2042)) == 0
    assert left(many.head(3).assign(time=END + DAY)) == 3  # a quiet day
    assert left(many.head(3).assign(time=[END + 30 * DAY, IN_2042, 253_402_300_799])) == 0


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("item", "kind"), [(RARE, "view"), (RARE, "purchase"), (COMMON, "view")])
def test_a_crawler_moves_no_list(rule, item, kind):
    log = with_rows(60_000, user="crawler", item=item, event=kind, time=END - np.arange(60_000))
    with pytest.warns(UserWarning, match="Set aside 60,000 row.* the user 'crawler'"):
        fitted = recipe(rule).fit(log)
    lists = fitted.recommend_all(log)
    assert len(lists) == len(clean_lists()) + 10 and share_that_stays(lists, rule) == 1


@pytest.mark.parametrize("empty", [None, "soon"])
def test_a_row_with_no_time_is_left_out_alone(train, empty):
    done = train(with_rows(time=empty))
    assert "Left out 1 row(s)" in done.err and "with 1 bad row(s)" in done.err
    assert Recommender.load("model.npz").recommend_all(SHOP).equals(clean_lists())


@pytest.mark.parametrize("model", ["ease", "item-knn", "implicit-als", "bpr", "own-items"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_scores_are_finite_whatever_the_amount(model):
    plain, log = changed(recipe("none"), model=model), with_rows(2, event="purchase", quantity=[1e308, -1e308])
    with pytest.warns(UserWarning, match=r"amount 1e\+308 is far above all others, so it counts as \d\."):
        fitted = plain.fit(log)
    history = [{"item": item, "amount": 1e308} for item in (RARE, RARE, COMMON)]
    visitor = pd.DataFrame(history).assign(user=1, event="view")
    for scores in (
        fitted.recommend_all(log)["score"],
        fitted.recommend_all(visitor)["score"],
        fitted.recommend_all(log, keep_outliers=True)["score"],
        [one.score for one in fitted.recommend(history)],
    ):
        assert len(scores) >= 10 and np.isfinite(scores).all()


def test_a_rating_far_off_the_scale_is_set_aside():
    stars = SHOP.drop_duplicates(["user", "item"]).eval("rating = 1 + time % 5")[["user", "item", "rating"]]
    study = {"transforms": "none", "models": "ease", "budget": 1, "split": "random", "cores": 1, "progress": False}
    plain = ratinglab.compare(stars, **study).recipe_for("ease")
    with pytest.warns(UserWarning, match=r"Set aside 1 rating.*1e\+15"):
        dirty = plain.fit(pd.concat([stars, pd.DataFrame({"user": ["new"], "item": RARE, "rating": 1e308})]))
    assert dirty.recommend([COMMON]) == plain.fit(stars).recommend([COMMON])
    assert np.isfinite([one.score for one in dirty.recommend([{"item": RARE, "rating": 1e308}])]).all()
    with pytest.raises(RatinglabError, match="median value is 60, and that of the recipe's log was 3"):
        plain.fit(stars.eval("rating = 20 * rating"))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(8))
def test_a_few_bad_rows_or_one_heavy_user_leave_the_other_users_lists(rule, seed):
    rng = np.random.default_rng(seed)
    if seed % 2:
        count, items = int(10 ** rng.uniform(2, 4.5)), rng.choice(SHOP["item"], int(10 ** rng.uniform(0, 2.3)))
        bad = pd.DataFrame({"user": "heavy", "item": rng.choice(items, count), "quantity": 1.0})
        bad = bad.assign(event=rng.choice(["view", "purchase"]), time=END - rng.integers(0, 9 * DAY, count))
    else:
        bad = SHOP.sample(6, random_state=seed).astype(object).reset_index(drop=True)
        bad.loc[:1, "time"] = END + (10 ** rng.uniform(0.5, 4, 2) * DAY).astype(int)
        bad.loc[2:3, "quantity"] = 10 ** rng.uniform([2, 9], [9, 308])
        bad.loc[4, "time"], bad.loc[5, rng.choice(["user", "item"])] = rng.choice([0, None]), None
        bad = bad.astype({"time": float, "quantity": float})
    assert share_that_stays(lists_after(pd.concat([SHOP, bad]), rule), rule, but=list(bad["user"])) >= 0.95


BROKEN = {
    "It has no usable time column": SHOP.drop(columns="time"),
    "It has no usable event column": SHOP.drop(columns="event"),
    "It has no usable amount column": SHOP.drop(columns="quantity"),
    "It has 0 events of the kind 'cart'": SHOP.query("event != 'cart'"),
    "events of the kind 'pageview', and .* had none": SHOP.replace({"event": {"view": "pageview"}}),
    f"It has {len(SHOP[::20]):,} events, and .* had {len(SHOP):,}": SHOP[::20],
    f"It has {len(SHOP) // 20:,} events": SHOP.tail(len(SHOP) // 20),
    "From 2024-01-01 to 2024-05-19 it has about": SHOP[::2],
    "Its median value is 100": SHOP.eval("quantity = 100 * quantity"),
    "It has 1 users": SHOP.assign(user="guest"),
}
UNLIKE_THE_MODEL = {
    "It ends on 2024-03-31, and the old model's log went on until 2024-05-19": SHOP[SHOP["time"] < 1_711_929_600],
    r"ids such as 'ITEM-(\d+)', and the model such as 'item-\1'": SHOP.assign(item=SHOP["item"].str.upper()),
}


@pytest.mark.parametrize("message", BROKEN | UNLIKE_THE_MODEL)
def test_a_broken_export_leaves_the_old_model_until_its_change_is_accepted(train, message):
    log = (BROKEN | UNLIKE_THE_MODEL)[message]
    recipe("none").save("recipe.json")
    recipe("none").fit(SHOP).save("model.npz")
    before, done = Path("model.npz").read_bytes(), train(log)
    assert done.code == 1 and re.search(message, done.err), done.err
    assert Path("model.npz").read_bytes() == before
    for old in ["model.npz", Recommender.load("model.npz"), *[None] * (message in BROKEN)]:
        with pytest.raises(RatinglabError, match=f"(?s){message}.*`accept_changes=True`"):
            recipe("none").fit(log, replaces=old)
    assert "Accepted these changes" in train(log, *advice_in(done.err)[-1]).err
    assert "The checks passed" in train(log).err


def test_a_kind_that_the_recipe_knows_is_never_an_error():
    fitted = recipe("none").fit(SHOP.query("event != 'cart'"), accept_changes=True)
    assert len(fitted.recommend([{"item": RARE, "event": "cart"}])) == 10
    assert len(fitted.recommend_all(SHOP)) == len(clean_lists())


def test_growth_a_sliding_window_a_quiet_weekend_and_a_sale_all_pass(train):
    def until(day, days=999):
        return SHOP[SHOP["time"].between(START + (day - days) * DAY, START + day * DAY)]

    week = until(140, 7)
    sale = pd.concat(
        week.assign(time=week["time"] + 7 * DAY, user=week["user"] + suffix, event="purchase", quantity=5.0)
        for suffix in ("", *"abcde")
    ).replace({"item": {COMMON: "item-new"}})
    weekend = SHOP.head(2).assign(time=[END + DAY, END + 2 * DAY])
    for nights in (
        [until(day) for day in (40, 41, 90, 140)],
        [until(100), *(until(day, 28) for day in (101, 102, 110, 140))],
        [until(140, days) for days in (28, 14, 7)],  # a slack season
        [SHOP, SHOP, pd.concat([SHOP, weekend])],
        [SHOP, pd.concat([SHOP, sale]), pd.concat([until(140, 21), sale])],
    ):
        Path("model.npz").unlink(missing_ok=True)
        for log in nights:
            assert (done := train(log)).code == 0 and "with 0 bad row(s)" in done.err, done.err


def test_the_summary_has_three_lines(train):
    earlier = SHOP[SHOP["time"] <= SHOP["time"][SHOP["time"] < END - DAY].max()]
    assert "Wrote model.npz" in train(earlier).err
    assert train(SHOP).err.splitlines() == [
        f"Trained ease on {len(SHOP):,} events of 200 items and 500 users, from 2024-01-01 to 2024-05-19.",
        f"Beside the old model's log: events {len(SHOP) / len(earlier) - 1:+.1%}, items +0.0%, users +0.0%, "
        "it ends 1 day later.",
        "Replaced model.npz, with 0 bad row(s) set aside. The checks passed.",
    ]
    Path("model.npz").write_bytes(Path("model.npz").read_bytes()[:500])
    assert (done := train(SHOP)).code == 0 and "not checked against the old model" in done.err


def test_a_sold_out_list_below_a_title_removes_its_items():
    fitted, gone = recipe().fit(SHOP), {"item-035", "item-059", "item-111"}
    assert gone <= set(fitted.recommend_all(SHOP, 200)["item"])
    assert not gone & set(fitted.recommend_all(SHOP, 200, without=Path(__file__).parent / "cases/sold-out.csv")["item"])


def test_ids_that_are_spelled_otherwise():
    numbered = SHOP.assign(item=SHOP["item"].str[5:].astype(int))
    fitted = recipe().fit(numbered)
    assert fitted.recommend_all(numbered.assign(item=numbered["item"].map("{}.0".format))).equals(
        fitted.recommend_all(numbered)
    )
    for log in (SHOP, SHOP.head(1)):
        with pytest.raises(RatinglabError, match=r"ids such as 'ITEM-(\d+)', and the model such as 'item-\1'"):
            recipe().fit(SHOP).recommend_all(log.assign(item=log["item"].str.upper()))
    assert len(fitted.recommend_all(SHOP.head(1))) == 10  # one new item is no fault


@pytest.mark.parametrize("values", [{}, {"view": 1, "cart": 2, "purchase": 5}])
@pytest.mark.parametrize("bad", [{"event": "veiw"}, {"quantity": "many"}, {"item": ""}, {"time": "soon"}])
def test_one_bad_event_does_not_stop_a_whole_logs_lists(tmp_path, bad, values):
    fitted = recipe("none").fit(SHOP, values=values)
    with_rows(**bad).to_csv(tmp_path / "log.csv", index=False)
    with pytest.warns(UserWarning, match=r"(Left out|Set aside) 1 (row|event)"):
        assert fitted.recommend_all(tmp_path / "log.csv").equals(fitted.recommend_all(SHOP))


def test_score_is_the_studys_measure_of_the_lists_that_are_served(cli):
    start, forecast = END - 14 * DAY, Forecast(metric="ndcg@10", value=0.07, low=0.05, high=0.09, horizon=14)
    fitted = changed(recipe(), forecast=forecast).fit(SHOP, now=start)
    fitted.save("model.npz")
    SHOP.to_csv("log.csv", index=False)
    result = json.loads(cli("score", "log.csv", "--trained", "model.npz", "--json").out)

    def served(past, start):
        return (
            fitted.recommend_all(past).pivot(index="user", columns="item", values="score").reindex(columns=fitted.items)
        )

    def by_users(past, start):
        met = pd.crosstab(past["user"], past["item"]) > 0
        return 0 * met + met.sum()

    right = plain_ndcg(SHOP, [start, END + 1], served, SHOP["event"] == "purchase", "target")
    assert (result["value"], result["cases"]) == (approx(np.mean(right)), len(right))
    assert result["baselines"].keys() == {"trending", "own-items", "popularity"}
    popular = plain_ndcg(SHOP, [start, END + 1], by_users, SHOP["event"] == "purchase", "target")
    assert result["baselines"]["popularity"] == approx(np.mean(popular), abs=0.005)  # ties are drawn
    assert result["forecast"]["value"] == 0.07
    assert fitted.score(SHOP).value == result["value"]
    lines = cli("score", "log.csv", "--trained", "model.npz").out.splitlines()
    assert (
        f"{result['value']:.4f} on {len(right)} cases" in lines[0]
        and "0.0700. Its windows of 14 days ran from 0.0500" in lines[2]
    )

    renamed = dict(zip(fitted.items, np.random.default_rng(0).permutation(fitted.items), strict=True))
    stale = recipe().fit(SHOP.assign(item=SHOP["item"].map(renamed)), now=start)
    assert (
        "run `compare` again"
        in changed(recipe("decay"), exclude="none")
        .fit(SHOP.assign(item=SHOP["item"].map(renamed)), now=start)
        .score(SHOP)
        .lines()[-1]
    )
    for log, message in ((SHOP[SHOP["time"] < start], "none later"), (SHOP[SHOP["time"] > start], "the whole log")):
        with pytest.raises(RatinglabError, match=message):
            stale.score(log)


@pytest.mark.parametrize("serve", ["batch", "live"])
def test_score_gives_what_a_study_of_that_window_gives(serve):
    log, start = SHOP.assign(price=SHOP["item"].str[-1].astype(int) + 1), END + 1 - 14 * DAY
    study = {"transforms": "presence", "models": "ease", "settings": {"ease.regularization": 500}, "progress": False}
    goal = {"target": "purchase", "without": [COMMON], "max_repeats": 2, "gain": "price", "reference": "presence"}
    result = ratinglab.compare(log, horizon=14, windows=1, serve=serve, cores=1, **study, **goal)
    fitted = result.recipe_for("ease").fit(log, now=start)
    scored = fitted.score(log)
    assert (scored.value, scored.cases) == (approx(scored.forecast.value, abs=1e-6), scored.forecast.cases)
    assert scored.baselines["popularity"] == approx(scored.forecast.baselines["popularity"])
    with pytest.warns(UserWarning, match="weighed each hit by the column 'price'"):
        assert fitted.score(SHOP).forecast is None


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ml-100k/u.data.gz", {}),
        ("lastfm-2k/user_artists.dat.gz", {"signal": "counts"}),
        ("polis-vtaiwan/votes.csv.gz", {}),
        ("online-retail/online_retail.csv.gz", {"skip_empty": True}),
        ("deskdrop/users_interactions.csv.gz", {}),
    ],
)
def test_published_data_has_no_outlier(licensed, name, options):
    assert "--keep-outliers" not in str(read_dataset(licensed / name, ReadOptions(**options)).readings[0]["warnings"])


def test_the_embedded_ratings_have_no_outlier(embedded):
    assert len(embedded.events) == 100_004

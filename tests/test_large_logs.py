"""What a study does to stay affordable on a large log. The limits are lowered, so a small synthetic one is large."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from pytest import approx

import logs
import ratinglab
from helpers import dataset_of, planted
from ratinglab.data import ratings
from ratinglab.data.dataset import give_back, load, save
from ratinglab.data.target import Target
from ratinglab.evaluation import large_logs
from ratinglab.evaluation.final_fit import _worth
from ratinglab.evaluation.large_logs import MAY_WIN, NOT_CLEARLY_BEHIND, change_if_behind, sample_holdout
from ratinglab.evaluation.lookup import find_splitter
from ratinglab.models.base import from_item_scores
from ratinglab.models.item_knn import ItemKnn
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.recommender.candidates import distinct
from ratinglab.recommender.signals import Follows
from ratinglab.study import plan
from ratinglab.study.running import InMemory
from ratinglab.study.sizing import sized
from ratinglab.study.spec import Study

RATINGS = planted()  # most of a user's ratings are low, and say nothing of their taste
QUICK = {"quick": True, "windows": 3, "progress": False}


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(large_logs, "LARGE_LOG", 1000)
    monkeypatch.setattr(large_logs, "RACED_LOG", 1000)


def scores(result):
    return result.table.set_index("transform")["value"].to_dict()


def test_an_arm_is_dropped_only_if_its_whole_interval_is_clearly_behind():
    leader, noise = np.full(400, 0.5), np.resize([0.1, -0.1], 400)  # the interval is ±2% of the leader's score
    assert change_if_behind(0.92 * leader + noise, leader, False, NOT_CLEARLY_BEHIND) == approx(-0.08)
    assert change_if_behind(1.08 * leader + noise, leader, True, NOT_CLEARLY_BEHIND) == approx(0.08)
    for values, of_leader in ((0.94 * leader + noise, leader), (1.5 * leader, leader), (0 * leader[:29], leader[:29])):
        assert change_if_behind(values, of_leader, False, NOT_CLEARLY_BEHIND) is None


def test_another_model_goes_on_with_learned_only_if_it_may_gain_something():
    leader, noise = np.full(400, 0.5), np.resize([0.1, -0.1], 400)  # the standard error is 1%
    assert change_if_behind(0.99 * leader + noise, leader, False, MAY_WIN) == approx(-0.01)
    assert change_if_behind(1.01 * leader + noise, leader, False, MAY_WIN) is None
    assert change_if_behind(0.99 * leader + 5 * noise, leader, False, MAY_WIN) is None


def test_dropping_changes_no_other_score_and_its_advice_brings_the_arms_back(large):
    result, whole = ratinglab.compare(RATINGS, **QUICK), ratinglab.compare(RATINGS, keep_all=True, **QUICK)
    assert result.dropped["presence with ease"] < -0.05 and "presence with ease" in result.skipped
    assert any("presence with ease" in note and "`keep_all=True`" in note for note in result.notes)
    assert not whole.dropped and {"none", "threshold", "learned"} <= scores(result).keys()
    kept = {rule: value for rule, value in scores(whole).items() if f"{rule} with ease" not in result.dropped}
    assert scores(result) == kept
    assert scores(whole)["presence"] < 0.9 * scores(whole)["learned"]


def test_neither_the_reference_nor_a_rule_that_was_named_is_dropped(large):
    result = ratinglab.compare(RATINGS, transforms=["default", "decay"], reference="presence", **QUICK)
    assert {"presence", "decay"} <= scores(result).keys() and "none with ease" in result.dropped


def test_a_model_that_is_clearly_behind_is_dropped_whole_and_still_has_a_recipe(large, monkeypatch):
    monkeypatch.setattr(plan, "DEFAULT_MODELS", ("ease", "item-knn"))
    monkeypatch.setattr(ItemKnn, "trainer", lambda *_: lambda model: from_item_scores(np.ones(120)))  # it knows nothing
    asked = {"windows": 2, "budget": 2, "progress": False}
    result = ratinglab.compare(RATINGS, **asked)
    assert result.dropped["item-knn"] < -0.05 and set(result.table["model"]) == {"ease"}
    assert "learned with item-knn" in result.skipped and "wcc with item-knn" in result.skipped
    with pytest.warns(UserWarning, match="untested.*`keep_all=True`"):
        recipe = result.recipe_for("item-knn")
    assert (recipe.transform, recipe.model) == ("none", "item-knn") and recipe.settings["neighbors"] == 100
    assert len(recipe.fit(RATINGS).recommend([0], top=3)) == 3
    named = ratinglab.compare(RATINGS, models=["default", "item-knn"], **asked)
    assert "item-knn" not in named.dropped and "learned with item-knn" not in named.skipped


@pytest.mark.slow
def test_a_model_is_not_dropped_for_its_score_under_one_rule(large, monkeypatch):
    trainer = ItemKnn.trainer

    def only_on_likes(model, training, context):
        knows_nothing = training.ratings.values.min() < 4
        return (lambda _: from_item_scores(np.ones(120))) if knows_nothing else trainer(model, training, context)

    monkeypatch.setattr(plan, "DEFAULT_MODELS", ("ease", "item-knn"))
    monkeypatch.setattr(ItemKnn, "trainer", only_on_likes)
    assert "item-knn" not in ratinglab.compare(RATINGS, windows=2, budget=2, progress=False).dropped


def test_a_huge_log_gets_one_model_unless_more_are_asked_for(large, monkeypatch):
    monkeypatch.setattr(large_logs, "ONE_MODEL_LOG", 1000)
    dataset = dataset_of(RATINGS)

    def planned(**study):
        sizing = sized(dataset, Study(**study), quick=False)
        cells = InMemory(dataset, sizing, seed=0).grids["ranking"]
        return {cell.arm.model.name for cell in cells}, "`--model default`" in str(sizing.warnings)

    assert planned() == ({"ease"}, True)
    assert planned(models=["default"]) == planned(drop_behind=False) == ({*plan.DEFAULT_MODELS}, False)


def test_freeing_a_huge_logs_memory_changes_no_score(large, monkeypatch):
    def described():
        result = ratinglab.compare(logs.shop(), target="purchase", transforms="learned", **QUICK)
        return [(arm.described, arm.parts) for arm in result.decision.arms]

    kept = described()
    monkeypatch.setattr("ratinglab.data.log._KEPT_PAIRS", 0)
    assert described() == kept


def test_small_data_and_other_splits_drop_nothing(monkeypatch):
    assert not ratinglab.compare(RATINGS, **QUICK).dropped
    monkeypatch.setattr(large_logs, "RACED_LOG", 1000)
    assert not ratinglab.compare(RATINGS, split="kfold", quick=True, progress=False).dropped
    assert not ratinglab.compare(RATINGS, transforms=["default", "zscore"], **QUICK).dropped


@pytest.mark.slow
def test_the_race_leaves_the_advice_and_its_reference_as_they_are(monkeypatch):
    """The best plain alternative here is item kNN with `log`, at settings far from those that suit `none`."""
    monkeypatch.setattr(large_logs, "RACED_LOG", 1000)
    monkeypatch.setattr(plan, "DEFAULT_MODELS", ("ease", "item-knn"))
    log, asked = logs.shop(users=500), {"target": "purchase", "windows": 3, "progress": False}
    raced, whole = (ratinglab.compare(log, keep_all=keep_all, **asked) for keep_all in (False, True))
    assert len(raced.table) < len(whole.table) and raced.best.transform == whole.best.transform
    assert raced.best.value == approx(whole.best.value, rel=0.03)
    assert raced.decision.against.reference.value == approx(whole.decision.against.reference.value, rel=0.03)


def test_a_config_can_race_only_the_other_models_and_never_on_folds_that_share_rows():
    def cells(split):
        study = {"studies": {"comparison": {"split": split}}, "catalog": {"ml-latest-small": {"studies": "comparison"}}}
        return Experiment(load_config(study)).cells["ml-latest-small"].values()

    assert {cell.arm.model.name for cell in cells("windows") if cell.rival} == {"item-knn", "implicit-als"}
    assert sum(cell.arm.model.name == "ease" for cell in cells("windows")) == 8
    assert not any(cell.awaited() for cell in cells("kfold"))


def test_the_tested_windows_play_no_part_in_what_is_dropped(large):
    weeks = {"horizon": "30d", "until": int(RATINGS["time"].max()) + 1}
    is_tested = RATINGS["time"] >= weeks["until"] - 90 * logs.DAY
    changed = RATINGS.assign(rating=RATINGS["rating"].where(~is_tested, 6 - RATINGS["rating"]))
    before, after = (ratinglab.compare(one, **weeks, **QUICK) for one in (RATINGS, changed))
    assert before.dropped and before.dropped == after.dropped and scores(before) != scores(after)


@pytest.mark.slow
def test_the_command_says_what_it_dropped_and_leaves_a_config_that_does_the_same(large, cli):
    RATINGS.to_csv("ratings.csv", index=False)
    command = ("compare", "ratings.csv", "--quick", "--windows", 3, "--json", "--out", "answer")
    outcome = cli(*command)
    assert json.loads(outcome.out)["dropped"] == ratinglab.compare("ratings.csv", **QUICK).dropped
    overrides = yaml.safe_load(Path("answer/config.yaml").read_text())
    told = (outcome.err, Path("answer/report.html").read_text())
    assert all("unlikely to win" in text and "presence with ease" in text for text in told)

    cells = Experiment(load_config(overrides), Path("answer")).cells["ratings"].values()
    assert sum(cell.rival is not None for cell in cells) == 6

    again = json.loads(cli(*command, "--keep-all").out)
    assert not again["dropped"] and len(again["table"]) == 8


def test_a_sample_holds_whole_users_and_nothing_from_after_its_window(monkeypatch):
    monkeypatch.setattr(large_logs, "SEARCHED_EVENTS", 1000)
    monkeypatch.setattr(large_logs, "SEARCHED_CASES", 20)
    dataset = dataset_of(logs.shop())
    target, scale = Target(("purchase",), "target"), dataset.declared.completed_by(dataset.events)
    fold = find_splitter("windows").split(dataset, 0, 3, target).lead_in[-1]
    holdout = sample_holdout(dataset, fold, target, scale, np.random.default_rng(0))
    counts, of_all = holdout.past.log.events.user_counts(), dataset.events.select(fold.train).user_counts()
    assert counts.sum() == approx(1000, rel=0.1) and ((counts == 0) | (counts == of_all)).all()
    assert holdout.cases().sum() == 20 and holdout.held_out.is_among(dataset.ratings(fold.test)).all()
    assert holdout.past.log.times.max() < fold.window.start


@pytest.mark.slow
def test_a_search_on_a_sample_finds_what_was_planted_and_is_tested_on_everyone(large, monkeypatch, tmp_path):
    log = logs.shop(users=900, worth={"view": 0, "cart": 4, "purchase": 1})
    asked = {"target": "purchase", "transforms": "learned", **QUICK}
    whole = ratinglab.compare(log, **asked)
    monkeypatch.setattr(large_logs, "SEARCHED_EVENTS", 9000)
    sampled = ratinglab.compare(log, **asked)
    kinds = sampled.best.transform_settings["kinds"]
    assert kinds.get("cart", 1) > 2 * kinds.get("view", 1)
    assert sampled.decision.cases == whole.decision.cases and sampled.best.value == approx(whole.best.value, rel=0.05)
    assert list(sampled.baselines["value"]) == list(whole.baselines["value"])
    assert list(sampled.trials["value"]) != list(whole.trials["value"])

    # Its kinds are taken away in the last window alone, which gives no interval.
    [of_sample], [of_whole] = ([one.adds for one in r.best.parts if one.name == "kinds"] for r in (sampled, whole))
    assert of_sample.low is None and of_whole.low < of_sample.estimate < of_whole.high
    sampled.report(tmp_path / "report.html")
    assert "sample of users" in (tmp_path / "report.html").read_text()


def test_only_the_first_window_of_a_large_log_tries_other_weights(large):
    trials = ratinglab.compare(logs.shop(users=400), target="purchase", transforms="decay", **QUICK).trials
    tried = trials[trials["transform"] == "decay"].groupby("repeat")["tried_for_transform"].nunique()
    assert tried[0] > 1 and (tried.drop(0) <= 1).all()


def test_work_in_blocks_gives_what_the_whole_does(monkeypatch):
    dataset = dataset_of(RATINGS)
    history, rng = dataset.history(), np.random.default_rng(0)
    some, others = (history.ratings.select(rng.random(len(history.ratings)) < share) for share in (0.3, 0.6))
    whole = _worth(history, some)
    monkeypatch.setattr(ratings, "_ROWS_IN_A_BLOCK", 7)  # fewer than one user has
    assert list(some.is_among(others)) == list(np.isin(some.pairs(), others.pairs()))
    assert list(some.item_counts()) == list(np.bincount(some.items, minlength=some.n_items))
    assert _worth(history, some) == whole and sum(level.rows for level in whole) == len(history.ratings)


def test_steps_and_followers_are_the_same_in_blocks(monkeypatch):
    def found():
        past = dataset_of(logs.shop()).history()
        return [past.log.steps_back, *vars(Follows.fit(past, Target())).values()]

    whole = found()
    monkeypatch.setattr(ratings, "_ROWS_IN_A_BLOCK", 7)
    monkeypatch.setattr("ratinglab.recommender.signals._ITEMS_AT_ONCE", 7)
    assert all(one.any() and np.array_equal(one, other) for one, other in zip(whole, found(), strict=True))


@pytest.mark.parametrize("spread", [1, 1000])
def test_keys_are_found_alike_by_a_table_and_by_a_search(spread):
    keys = np.random.default_rng(0).integers(0, 60, 100) * spread
    ascending = distinct(keys[:20])
    places, found = ratings.look_up(ascending, keys)
    assert list(ascending) == sorted({*keys[:20]})
    assert list(found) == list(np.isin(keys, ascending)) and list(ascending[places[found]]) == list(keys[found])


def test_stored_data_reads_the_same_after_its_pages_are_given_back(tmp_path):
    save(dataset := dataset_of(RATINGS), tmp_path / "ratings.arrays")
    give_back((arrays := load(tmp_path / "ratings.arrays").arrays()).values())
    assert all(np.array_equal(arrays[name], array) for name, array in dataset.arrays().items())

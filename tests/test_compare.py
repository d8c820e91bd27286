"""The command `compare`: its answer, its folder, and the advice that it gives."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pytest import approx

import ratinglab
from helpers import dataset_of, planted, synthetic
from ratinglab.cli.answer_folder import dataset_name
from ratinglab.study.sizing import sized
from ratinglab.study.spec import Study

CASES = Path(__file__).parent / "cases"
SMALL = ("--model", "item-knn", "--budget", 2, "--split", "kfold")
RULE = "def likes(ratings):\n    print('noise')\n    return ratings[ratings.rating >= 4]\n"


@pytest.fixture(autouse=True)
def ratings(cli, without_figures):
    planted(users=90).to_csv("ratings.csv", index=False)


def follow(cli, outcome, lead):
    command = outcome.out.split(f"{lead}: ratinglab ")[1].splitlines()[0]
    assert (done := cli(*shlex.split(command))).code == 0, done.err


def test_it_finds_a_planted_rule_and_its_commands_apply_just_that(cli):
    Path("my rule.py").write_text(RULE)
    outcome = cli(
        "compare", "ratings.csv", "--transform", "my rule.py:likes", "--transform", "presence", *SMALL, "-o", "o/{2024}"
    )
    assert outcome.out.startswith("Apply likes. Train item-kNN on that (rule: likes).\n"), outcome.err
    assert len(outcome.out.splitlines()) <= 8
    assert (
        cli("apply", "o/{2024}/recipe.json", "ratings.csv", "--transform", "my rule.py:likes", "-o", "weights.csv").code
        == 0
    )
    follow(cli, outcome, "To apply it")
    weights = pd.read_csv("weights.csv").merge(pd.read_csv("ratings.csv"))
    assert ((weights["weight"] > 0) == (weights["rating"] >= 4)).all()
    assert len(pd.read_csv("recommendations.csv")) == 900


def test_json_and_python_give_the_same_numbers(cli):
    flags = ("--transform", "learned", "--metric", "recall@20", "--relevant", "own-mean", "--core", 10, "--seed", 3)
    printed = json.loads(cli("compare", "ratings.csv", *flags, *SMALL, "--set", "item-knn.shrinkage=500", "--json").out)
    result = ratinglab.compare(
        pd.read_csv("ratings.csv"),
        **{"transforms": "learned", "metric": "recall@20", "relevant": "own-mean", "core": 10, "seed": 3},
        **{"models": "item-knn", "budget": 2, "split": "kfold", "settings": {"item-knn.shrinkage": 500}},
    )
    assert (printed["metric"], printed["table"]) == ("recall_own_mean@20", result.table.to_dict("records"))
    assert (printed["best"]["transform"], printed["best"]["settings"]["shrinkage"]) == (result.best.transform, 500)
    assert ratinglab.Recipe.load("results/recipe.json") == result.recipe


@pytest.mark.slow
def test_one_core_and_two_give_the_same_table():
    one, two = (ratinglab.compare(planted(users=60), budget=2, split="latest", cores=n).table for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert len(one) == 21


def test_the_default_study_finds_the_planted_rule_and_none_in_shuffled_values():
    table = planted()
    found = ratinglab.compare(table, models="ease", quick=True, split="rolling")
    assert found.decision.outcome == "change"
    verdicts = found.table.set_index("transform")["verdict"]
    assert verdicts[["threshold", "presence"]].tolist() == ["better", "worse"]
    changes = found.table.set_index("transform")["change"]
    assert changes["learned"] == approx(changes["threshold"], abs=0.01)
    low, liked = np.split([level.weight for level in found.best.worth], [3])
    assert low.mean() < 0.1 < 0.5 < liked.min()
    shuffled = table.assign(rating=np.random.default_rng(0).permutation(table["rating"]))
    blind = ratinglab.compare(shuffled, models="ease", quick=True, split="rolling")
    assert not blind.decision.shown and "better" not in set(blind.table["verdict"])
    assert blind.best.transform in ("none", "presence")  # shuffled values are noise, which presence ignores


@pytest.mark.slow
def test_it_resumes_and_runs_only_a_users_own_code_again(cli):
    def run(*more):
        told = cli("compare", "ratings.csv", "--transform", "mine.py:likes", *SMALL, *more).err
        return {path.name: path.stat().st_mtime_ns for path in Path("results").rglob("*.npz")}, told

    Path("mine.py").write_text(RULE)
    first, _ = run()
    Path("results/report.html").unlink()
    again, told = run()
    assert [name for name in first if again[name] != first[name]] == ["kfold_item-knn_likes_tuned_in-2.npz"]
    assert "Reused 3 of 4 arms" in told and Path("results/report.html").exists()
    assert "Reused" not in run("--rerun")[1] + run("--seed", 1)[1]


def test_a_rule_in_a_package_is_found_from_the_folder_of_the_config(cli):
    Path("shop").mkdir()
    Path("shop/__init__.py").touch()
    Path("shop/limits.py").write_text("LOWEST = 4\n")
    Path("shop/rules.py").write_text("from .limits import LOWEST\ndef likes(r): return r[r.rating >= LOWEST]\n")
    outcome = cli("compare", "ratings.csv", "--transform", "shop.rules:likes", *SMALL)
    assert "--transform shop.rules:likes" in outcome.out
    assert yaml.safe_load(Path("results/config.yaml").read_text())["studies"]["comparison"]["transforms"] == [
        "../shop/rules.py:likes"
    ]


def test_a_users_failure_names_the_rule_and_the_line(cli):
    Path("mine.py").write_text("def likes(ratings):\n    return ratings.stars\n")
    outcome = cli("compare", "ratings.csv", "--transform", "mine.py:likes", *SMALL)
    assert (outcome.code, outcome.err.count("failed at")) == (1, 1)
    assert "The transform 'likes' failed at mine.py, line 2" in outcome.err


def test_a_users_own_folder_and_edits_are_never_replaced(cli):
    def compare(file="ratings.csv"):
        return cli("compare", file, "--transform", "none", *SMALL)

    compare()
    Path("results/notes").mkdir()
    Path("results/notes/summary.json").write_text("mine")
    Path("notes.csv").write_text(Path("ratings.csv").read_text())
    assert "results/notes is in the way" in compare("notes.csv").err
    assert Path("results/notes/summary.json").read_text() == "mine"

    config = Path("results/config.yaml")
    config.write_text(edited := config.read_text().replace("seed: 0", "seed: 7"))
    refusal = compare().err
    assert ("was edited" in refusal, config.read_text()) == (True, edited)
    config.write_text(unsealed := edited.replace(refusal.rsplit("'", 2)[1] + "\n", ""))  # as the message advises
    assert (compare().code, Path("results/config.1.yaml").read_text()) == (0, unsealed)

    Path("results/recipe.json").write_text(Path("results/recipe.json").read_text().replace('"seed": 0', '"seed": 1'))
    assert "recipe.json is in the way" in compare().err


def test_a_test_file_is_the_split(cli):
    train, test = ratinglab.split(planted(users=90), "latest")
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    fixed = ("--model", "ease", "--transform", "wcc", "--json")
    table = json.loads(
        cli("compare", "train.csv", "--test", "test.csv", *fixed, "--set", "ease.regularization=30").out
    )["table"]
    alone = json.loads(cli("evaluate", "train.csv", "test.csv", *fixed, "--set", "regularization=30").out)
    assert {row["transform"]: row["value"] for row in table}["wcc"] == approx(alone["ndcg"]["10"], abs=1e-6)


def test_no_advice_on_ratings_loses_to_the_mean():
    result = ratinglab.compare(CASES / "mostly-fives.csv", models="default", transforms="wcc", budget=3, split="latest")
    decision = result._comparison.rating_decision
    assert decision.best.value <= min(baseline.value for baseline in decision.baselines)
    assert "global-mean" in {baseline.model for baseline in decision.baselines}


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (CASES / "one-or-two-each.csv", "Each user has too few ratings"),
        ("few.csv", "needs 30 users, and this data has 5"),
    ],
)
def test_too_little_data_names_its_cause_and_still_ends_in_advice(cli, file, cause):
    synthetic(users=5, each=6).to_csv("few.csv", index=False)
    outcome = cli("compare", file, "--quick", "--split", "rolling" if file != "few.csv" else "kfold")
    assert outcome.out.startswith("Keep the ratings as they are: there is too little data"), outcome.err
    assert cause in outcome.out
    follow(cli, outcome, "To apply it")


def test_a_play_log_reports_the_share_that_no_list_can_hold():
    table = planted(users=90).drop(columns="rating")
    log = pd.concat([table, table[::2].assign(time=table["time"] + 10**7)])
    with pytest.warns(UserWarning):
        result = ratinglab.compare(log, models="item-knn", budget=2, quick=True)
    assert set(result.table["transform"]) == {"none", "presence", "log", "wcc", "decay", "learned"}
    assert "% were hidden by `exclude='seen'`" in repr(result)


def test_large_data_gets_a_sample_and_fewer_folds_but_no_limit_on_ease():
    rows = np.arange(600_000)
    many = dataset_of(pd.DataFrame({"user": rows // 20, "item": rows * 7919 % 9001, "rating": rows % 5 + 1}))
    sizing = sized(many, Study(), quick=False)
    assert (sizing.split, sizing.repeats, sizing.scored_users) == ("kfold", 3, 20_000)
    assert "settings" not in sizing.study


def test_ease_says_what_it_leaves_out(cli):
    outcome = cli("compare", "ratings.csv", "--transform", "none", "--quick", "--set", "ease.max_items=50")
    for stream in (outcome.err, outcome.out):
        assert "ease ranks only the 50 most rated of the 120 items" in stream
    assert yaml.safe_load(Path("results/config.yaml").read_text())["quick"] is True


@pytest.mark.parametrize(
    ("file", "name"), [("Zoë's Films.csv.gz", "zoe-s-films"), ("映画.csv", "ratings"), ("ml-1m.zip", "my-ml-1m")]
)
def test_a_files_folder_name(file, name):
    assert dataset_name(file) == name

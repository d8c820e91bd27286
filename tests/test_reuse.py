"""What `compare` reuses, and how a recipe knows a user's code."""

import json
import os
import pickle
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from implicit.nearest_neighbours import CosineRecommender

import ratinglab
from helpers import planted
from ratinglab import RatinglabError, Recipe
from ratinglab.data.splitters.at_random import KFold
from ratinglab.models import ease
from ratinglab.pipeline import exhibits
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.exhibits import _figures_of
from ratinglab.pipeline.experiment import Experiment
from ratinglab.study.results import CellResult
from ratinglab.user_digest import ObjectDigest

RATINGS = planted(users=60)
compare = partial(ratinglab.compare, RATINGS, progress=False, models="popularity", split="kfold")
COMPARE = ("compare", "toy.csv", "--split", "kfold", "--model", "popularity", "--json")
MODEL = "def own(weights):\n    return lambda users: (weights[users] @ (weights.T @ weights)).toarray() * {}"


@pytest.fixture(autouse=True)
def small(cli, monkeypatch, without_figures):
    monkeypatch.setattr(KFold, "usual_folds", lambda *arguments: 2)
    RATINGS.to_csv("toy.csv", index=False)


def defined(source, **values):
    """As in a notebook."""
    exec(source, values := values | {"__name__": "__main__"})
    return values["own"]


def score(result, name="own"):
    return result.table.query("transform == @name or model == @name")["value"].iloc[0]


def drop_low(ratings):
    return ratings[ratings.rating > 3]


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("transforms", "def own(ratings): return ratings[ratings.rating >= time.time()]"),
        ("models", MODEL.format("(3 - time.time())")),
        ("metric", "def own(ranked, held_out): return len(set(ranked[: time.time()]) & set(held_out))"),
        ("split", "def own(events, fold): return (events.index + fold) % time.time() == 0"),
    ],
)
def test_a_users_code_that_reads_the_clock_is_never_taken_from_the_cache(kind, source):
    clock = SimpleNamespace()
    given = {"transforms": "none", kind: defined(source, time=clock)}

    def scores(now, **cache):
        clock.time = lambda: now
        return compare(**given, **cache).table["value"].tolist()

    assert scores(2, cache="cache") != scores(4, cache="cache") == scores(4)


def test_built_in_arms_are_reused_for_each_dataset_that_shares_a_cache(capsys):
    first = compare(transforms=["wcc", drop_low], cache="cache")
    assert first.reused == compare(transforms="wcc", cache="cache", seed=1).reused == []
    again = compare(transforms=["wcc", drop_low], cache="cache", progress=True)
    assert again.table.equals(first.table) and again.recipe == first.recipe
    assert again.reused == ["kfold_popularity_none", "kfold_popularity_wcc", "kfold_trending_none_tuned"]
    assert "Reused 3 of 4 arms" in capsys.readouterr().err
    assert compare(transforms="wcc", cache="cache", rerun=True).reused == []


def test_a_class_is_followed_into_its_methods_and_defaults():
    source = "class own(Model):\n    power: float = 1\n    def fit(self, weights): return weights * 2"
    edits = [("", ""), ("1", "3"), ("2", "3"), ("2", "float(input())")]
    digests = [ObjectDigest(defined(source.replace(*edit), Model=ratinglab.Model)) for edit in edits]
    assert len({one.text for one in digests}) == 4


@pytest.mark.parametrize(
    ("one", "other"),
    [([1, 11], [11, 1]), ({"a": "bc"}, {"ab": "c"}), ([[1], 2], [[1, 2]]), (np.zeros(2), np.zeros((2, 1))), (1, True)],
)
def test_a_digest_tells_values_apart(one, other):
    assert len({ObjectDigest(defined("def own(): return x", x=x)).text for x in (one, other)}) == 2


@pytest.mark.slow
def test_a_digest_is_the_same_in_every_process():
    program = """
import functools, numpy as np, pandas as pd, ratinglab
from ratinglab.user_digest import ObjectDigest
KINDS, TABLE = {"a", "b", "c", "d"}, pd.DataFrame({"x": ["p", "q"], "y": [1.5, 2]})
def rule(r, low=1): return r[r.item.isin(KINDS) & (r.rating > np.mean(TABLE.y)) & (r.user in {"e", "f", "g"})]
class Rule(ratinglab.Transform):
    name = "rule"
    low: int = 1
    space = {"low": ratinglab.Range(1, 5)}
    def apply(self, r): return rule(r, self.low)
every = (rule, functools.partial(rule, low=2), Rule, Rule(low=3))
for _ in range(2):
    print(*(ObjectDigest(one).text for one in every), )
    Rule(low=2).with_settings({"low": 4}).settings
"""
    run = partial(subprocess.check_output, [sys.executable, "-c", program], text=True)
    [line] = {line for seed in "12" for line in run(env=os.environ | {"PYTHONHASHSEED": seed}).splitlines()}
    assert len(set(line.split())) == 4


def test_a_model_that_took_a_smaller_form_for_lack_of_memory_runs_again(cli, monkeypatch, empty_process):
    monkeypatch.setattr(ease, "dense_bytes", lambda *size: 10**9)
    command = (*COMPARE, "--transform", "none", "--model", "ease", "--budget", 1, "--memory")
    assert cli(*command, "900MB").code == 0
    assert "Reused 2 of 3 arms" in cli(*command, "4GB").err


def recipe_of(rule):
    result = compare(transforms=rule, reference=rule, models="item-knn", budget=1)
    result.recipe_for("item-knn").save("recipe.json")
    return "recipe.json"


def warnings_of(path, rule):
    with warnings.catch_warnings(record=True, action="always") as caught:
        Recipe.load(path, transform=rule).weights(RATINGS)
    return [str(one.message) for one in caught]


def test_a_recipe_warns_of_a_changed_notebook_rule():
    source, changed = "def own(r): return r[r.rating > LOW]", ["The code of 'own' has changed since it was tested."]
    path = recipe_of(defined(source, LOW=3, rating=1))
    assert warnings_of(path, defined(source, LOW=3, rating=2)) == []
    assert warnings_of(path, defined(source, LOW=2)) == changed
    assert warnings_of(path, defined(source.replace(">", ">="), LOW=3)) == changed


def test_a_recipe_knows_its_rule_in_a_file_and_as_an_object():
    named = f"{__file__}:drop_low"
    assert warnings_of(recipe_of(named), drop_low) == warnings_of(recipe_of(drop_low), named) == []
    assert warnings_of(recipe_of(named), defined("def drop_low(r): return r\nown = drop_low")) != []


def test_a_built_in_never_stands_in_for_a_users_rule_of_its_name(cli):
    Path("mine.py").write_text("def threshold(r): return r[r.rating > 2]\n")
    path = recipe_of("mine.py:threshold")
    assert (
        "not the built-in 'threshold'. Name yours as" in cli("apply", path, "toy.csv", "--transform", "threshold").err
    )
    assert cli("apply", path, "toy.csv", "--transform", "mine.py:threshold").code == 0


def test_a_users_rule_named_none_does_not_replace_the_reference():
    result = compare(transforms=defined("def none(r): return r[r.rating > 3]\nown = none"))
    values, plain = (
        one.table.set_index(["transform", "model"])["value"] for one in (result, compare(transforms=drop_low))
    )
    assert result.decision.reference == "none"
    assert values["none", "popularity"] == plain["none", "popularity"]
    assert values["none-2", "popularity"] == plain["drop_low", "popularity"]


def test_a_grid_refuses_two_rules_of_one_name():
    Path("mine.py").write_text("def none(r): return r[r.rating > 3]\n")
    grids = {"both": {"model": "popularity", "transforms": ["none", "mine.py:none"]}}
    config = {"datasets": ["toy"], "catalog": {"toy": {"path": "toy.csv", "studies": ["own"]}}}
    with pytest.raises(RatinglabError, match="Two different transforms are named 'none'"):
        Experiment(load_config(config | {"studies": {"own": {"grids": grids}}}))


@pytest.mark.filterwarnings("ignore:Method expects CSR")
@pytest.mark.parametrize("rule", [drop_low, f"{__file__}:drop_low"], ids=["object", "file"])
def test_a_result_with_a_users_code_can_be_pickled(rule):
    result = compare(transforms=rule, reference=rule, models=CosineRecommender(K=5))
    copy = pickle.loads(pickle.dumps(result))
    assert copy.table.equals(result.table)
    lists = [one.recipe_for("CosineRecommender").recommend(RATINGS) for one in (result, copy)]
    assert lists[0].equals(lists[1])


@pytest.mark.slow
def test_a_rerun_removes_the_earlier_runs_recipes_and_figures_unless_edited(cli, monkeypatch):
    monkeypatch.setattr(exhibits, "_figures_of", _figures_of)
    monkeypatch.setattr(exhibits, "DATA_FIGURES", {})
    earlier = ("--model", "item-knn", "--model", "ease", "--transform", "best-threshold", "--budget", 1)
    cli(*COMPARE, *earlier)
    assert Path("results/toy/figures/threshold_sweep.png").exists()
    mine = {Path("results/toy/recipes/item-knn.json"), Path("results/toy/figures/mine.png")}
    for path in mine:
        path.write_text("mine")
    for out in ("results", "fresh"):
        cli(*COMPARE, "--transform", "wcc", "--out", out)
    kept, fresh = (
        {
            Path("results", path.relative_to(out))
            for at in ("toy/recipes", "toy/figures", "tables")
            for path in Path(out, at).glob("[!.]*")
        }
        for out in ("results", "fresh")
    )
    assert kept == fresh | mine


def test_files_of_a_later_format_are_refused(cli):
    cli(*COMPARE, "--transform", "none")
    manifest, cell = Path("results/manifest.json"), next(Path("results").rglob("*.npz"))
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    assert "manifest.json has format 99, from a later ratinglab" in cli(*COMPARE).err
    np.savez(cell, facts=np.bytes_(json.dumps({"format": 99})))
    with pytest.raises(RatinglabError, match="has format 99, from a later ratinglab"):
        CellResult.load(cell)


def test_a_recipe_with_an_impossible_value_is_refused_by_its_key():
    sound = json.loads(Path(recipe_of("none")).read_text())
    faults = [(key, -1) for key in ("seed", "repeat", "model_seed", "mean_like", "ratings_a_user")]
    faults += [("mean_like", 0), ("mean_like", float("nan")), ("reading", {"like": 2})]
    faults += [("scale", sound["scale"] | one) for one in ({"low": 9}, {"high": float("inf")}, {"like": float("nan")})]
    for key, value in faults:
        Path("bad.json").write_text(json.dumps(sound | {key: value}))
        with pytest.raises(RatinglabError, match=f"bad.json, at {key}"):
            Recipe.load("bad.json")

"""The study, a recipe, a whole log and a visitor get the same lists, whatever the flags. All data is synthetic."""

import json
import subprocess
import sys
from functools import cache
from itertools import cycle, product

import pandas as pd
import pytest
from pytest import approx

import ratinglab
from ratinglab.registry import MODELS, TRANSFORMS
from served_cases import DAY, EVERY_PART, LEARNED, OF_KINDS, START, by_user, changed, log_of, scored

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SETTINGS = {
    "decay": {"decay.half_life": 7},
    "best-threshold": {"best-threshold.threshold": 3},
    "learned": EVERY_PART | {"learned.bottom": -1, "learned.top": 2, "learned.personal": 0.5},
    "implicit-als": {"features": 8, "iterations": 3, "regularization": 1},
    "bpr": {"features": 8, "iterations": 10},
    "trending": {"half_life": 4},
    "own-items": {"half_life": 9},
}
VALUES = {"values": {"view": 0, "cart": 2, "purchase": 4, "reversal": -3}}
OF_RATINGS = [rule for rule in TRANSFORMS if rule != "random-drop"]  # which draws anew
OF_LOGS = ["none", "presence", "log", "wcc", "decay"]
MAIN_MODELS = ["ease", "item-knn", "implicit-als"]
SAVED_MODELS = [*MAIN_MODELS, "bpr", "popularity", "trending", "own-items", "item-mean", "global-mean"]


def arms():
    """Data, rule, model, serve, exclude, settings and reading options. The rules take the models in turn."""
    turns = cycle(product(MAIN_MODELS, ["batch", "live"]))
    for rule in OF_RATINGS:
        yield "stars", rule, *next(turns), "seen", SETTINGS.get(rule, {}), {}
    for rule in OF_LOGS:
        yield "shop", rule, *next(turns), "target", SETTINGS.get(rule, {}), {}
    for _ in range(6):
        yield "shop", "learned", *next(turns), "target", LEARNED, {}
    for model, serve in zip(("bpr", "popularity", "trending", "own-items"), cycle(["live", "batch"])):
        yield "shop", "none", model, serve, "none", {}, {}
    yield "shop", "learned", "ease", "live", "none", OF_KINDS, {}
    yield "shop", "none", "ease", "batch", "seen", {}, VALUES
    yield "stars", "threshold", "ease", "live", "target", {}, {}
    for duplicates in ("first", "last", "mean", "max"):
        yield "stars", "none", "item-knn", "live", "seen", {}, {"duplicates": duplicates}


SERVER = """
import json, sys
import ratinglab

lists = {}
for path, histories in json.load(sys.stdin).items():
    recommender = ratinglab.Recommender.load(path)
    lists[path] = {user: [one.item for one in recommender.recommend(events)] for user, events in histories.items()}
    recommender.recommend(next(iter(histories.values())), explain=True)
print(json.dumps([lists, sorted({name.partition(".")[0] for name in sys.modules})]))
"""


@pytest.mark.slow
def test_a_saved_recommender_gives_the_studys_lists_in_a_fresh_process(tmp_path):
    wanted, histories = {}, {}
    for place, (data, rule, model, serve, exclude, settings, reading) in enumerate(arms()):
        study = scored(data, rule, model, serve, exclude, settings | SETTINGS.get(model, {}), **reading)
        path = str(tmp_path / f"{place}-{data}-{rule}-{model}.npz")
        study.recipe.fit(study.past).save(path)
        assert len(study.lists) > 50
        assert by_user(ratinglab.Recommender.load(path).recommend_all(study.histories), study.lists) == study.lists, (
            path
        )
        wanted[path], histories[path] = study.lists, {user: [] for user in study.lists}
        for event in study.histories.to_dict("records"):
            histories[path].get(event.pop("user"), []).append(event)
    done = subprocess.run([sys.executable, "-c", SERVER], input=json.dumps(histories), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    served, imported = json.loads(done.stdout)
    assert [path for path in wanted if served[path] != wanted[path]] == []
    assert not {"numba", "pandas", "scipy", "pyarrow", "snakemake", "matplotlib", "implicit"} & set(imported)


@pytest.mark.parametrize(
    ("data", "rule", "model", "exclude", "settings"),
    [
        ("shop", "learned", "ease", "target", LEARNED),
        ("shop", "decay", "item-knn", "none", {"decay.half_life": 7}),
        ("shop", "none", "own-items", "none", {"half_life": 7}),
        ("shop", "none", "trending", "seen", {"half_life": 3}),
        ("stars", "learned", "item-knn", "seen", EVERY_PART),
        ("stars", "threshold", "implicit-als", "seen", {}),
        ("stars", "zscore", "bias", "seen", {}),
    ],
)
def test_a_recipe_lists_what_was_tested(data, rule, model, exclude, settings):
    study = scored(data, rule, model, "batch", exclude, settings)
    assert len(study.lists) > 50
    assert by_user(study.recipe.recommend(study.past), study.lists) == study.lists


STARS = log_of("stars")[:700]
LATER = START + 100 * DAY


@cache
def recipe_of(rule):
    return scored("stars", rule, "ease", "batch", "seen", SETTINGS.get(rule, {})).recipe


def assert_no_flag_changes(recommend):
    """All flags at once, each with a value that should change nothing, and then a filter that only takes away."""
    plain = recommend(STARS, top=8)
    flagged = recommend(STARS, top=8, only=set(STARS["item"]), without=["unknown"], now=LATER, explain=True)
    pd.testing.assert_frame_equal(flagged.drop(columns="because"), plain, check_exact=True)
    assert [sum(because.values()) for because in flagged["because"]] == approx(plain["score"].tolist(), abs=1e-3)
    gone = plain["item"].mode()[0]
    left = plain[plain["item"] != gone].groupby("user").head(3)[["user", "item", "score"]]
    assert len(left.merge(recommend(STARS, top=3, without=[gone]))) == len(left)
    return plain


@pytest.mark.parametrize("model", SAVED_MODELS)
def test_no_flag_changes_a_list(model):
    """On a random split a recipe scores trained factors, and on windows it scores what would be saved."""
    assert_no_flag_changes(changed(recipe_of("none"), model=model, serve=None).recommend)
    recipe = changed(recipe_of("none" if model.endswith("mean") else "learned"), model=model)
    recommender = recipe.fit(STARS)
    lists = assert_no_flag_changes(recommender.recommend_all)
    pd.testing.assert_frame_equal(recipe.recommend(STARS, top=8, explain=True).drop(columns="because"), lists)
    history, wanted = STARS.query("user == 'person-3'"), lists.query("user == 'person-3'")
    for flags in ({}, {"explain": True}, {"only": set(STARS["item"])}, {"without": ["unknown"]}, {"now": LATER}):
        listed = recommender.recommend(history, 8, **flags)
        assert [[one.item, one.score] for one in listed] == wanted[["item", "score"]].to_numpy().tolist()


@pytest.mark.parametrize("model", [model for model in MODELS if model not in SAVED_MODELS])
def test_any_other_model_says_why_it_cannot_be_saved_and_still_gives_lists(model):
    recipe = changed(recipe_of("zscore"), model=model)
    with pytest.raises(ratinglab.RatinglabError, match=f"'{model}' .*, so it cannot be saved"):
        recipe.fit(STARS)
    assert len(assert_no_flag_changes(recipe.recommend))

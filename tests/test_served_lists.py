"""A saved recommender gives, in a fresh process, exactly the lists that the study scored."""

import json
import subprocess
import sys

import pytest

import ratinglab
from ratinglab.registry import MODELS, TRANSFORMS
from served_cases import EVERY_PART, LEARNED, OF_KINDS, by_user, scored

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
OF_LOGS = ["none", "presence", "log", "wcc", "decay", "learned"]
MAIN_MODELS = ["ease", "item-knn", "implicit-als"]
SAVED_MODELS = [*MAIN_MODELS, "bpr", "popularity", "trending", "own-items", "item-mean", "global-mean"]


def arms():
    """Data, rule, model, exclude, settings and reading options."""
    for model in MAIN_MODELS:
        for rule in OF_RATINGS:
            yield "stars", rule, model, "seen", SETTINGS.get(rule, {}), {}
        for rule in OF_LOGS:
            yield "shop", rule, model, "target", LEARNED if rule == "learned" else SETTINGS.get(rule, {}), {}
    for model in ("bpr", "popularity", "trending", "own-items"):
        yield "shop", "none", model, "none", {}, {}
    yield "shop", "learned", "ease", "none", OF_KINDS, {}
    yield "shop", "none", "ease", "seen", {}, VALUES
    yield "stars", "threshold", "ease", "target", {}, {}
    for duplicates in ("first", "last", "mean", "max"):
        yield "stars", "none", "item-knn", "seen", {}, {"duplicates": duplicates}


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


@pytest.mark.parametrize("serve", ["batch", "live"])
def test_every_rule_and_model(serve, tmp_path):
    wanted, histories = {}, {}
    for place, (data, rule, model, exclude, settings, reading) in enumerate(arms()):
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


@pytest.mark.parametrize("model", [model for model in MODELS if model not in SAVED_MODELS])
def test_any_other_model_says_why_it_cannot_be_saved(model):
    study = scored("stars", "none", "popularity", "batch", "seen")
    stored = study.recipe._stored
    recipe = ratinglab.Recipe(stored.model_copy(update={"model": stored.model.model_copy(update={"name": model})}))
    with pytest.raises(ratinglab.RatinglabError, match=f"'{model}' .*, so it cannot be saved"):
        recipe.fit(study.past)
    assert len(recipe.recommend(study.past))  # as the message says

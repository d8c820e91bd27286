"""A recipe gives the matrix and the mask that were tested."""

import io
import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from implicit.als import AlternatingLeastSquares
from pytest import approx

import ratinglab
from helpers import frame, planted
from project import ROOT
from ratinglab import RatinglabError, Recipe
from served_cases import LEARNED, log_of, scored

SHOP = log_of("shop")
RATINGS = planted(users=150)
TRAIN, TEST = ratinglab.split(RATINGS, "latest")
compare = partial(ratinglab.compare, progress=False, budget=2)


def recipe_of(transform, model="ease", ratings=TRAIN, **keywords):
    return compare(ratings, test=TEST, transforms=transform, reference=transform, models=model, **keywords)


def recall(lists):
    liked = TEST[TEST["rating"] >= 4]
    return (liked.merge(lists).groupby("user").size() / liked.groupby("user").size()).fillna(0).mean()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:OpenBLAS")
@pytest.mark.parametrize("transform", ["none", "wcc-shrunk", "binarize", "zscore", "random-drop", "decay", "learned"])
def test_plain_implicit_gets_the_studys_score(transform):
    unranked = {"learned.trend": 0} if transform == "learned" else {}  # `implicit` knows nothing of a ranking
    result = recipe_of(transform, "implicit-als", metric="recall@10", settings={"implicit-als.features": 8} | unranked)
    recipe = result.recipe_for("implicit-als")
    data, settings = recipe.matrices(TRAIN), recipe.settings
    model = AlternatingLeastSquares(
        factors=settings["features"],
        regularization=settings["regularization"],
        alpha=settings["alpha"],
        random_state=recipe.seed,
    )
    model.fit(data.weights, show_progress=False)
    if (data.query != data.weights).nnz:
        model.partial_fit_users(np.arange(len(data.users)), data.query)
    listed, _ = model.recommend(np.arange(len(data.users)), data.hidden, N=10)
    lists = pd.DataFrame({"user": np.repeat(data.users, 10), "item": data.items[listed.ravel()]})
    [cell] = (cell for cell in result._finished.results.cells() if cell.model == "implicit-als")
    assert recall(lists) == approx(cell.overall("fair", "recall@10")[-1], abs=1e-6)
    assert recall(recipe.recommend(TRAIN)) == approx(recall(lists), abs=1e-6)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:OpenBLAS")
def test_the_manuals_example_for_implicit_gives_the_recipes_list(cli, monkeypatch):
    RATINGS.to_csv("ratings.csv", index=False)
    result = recipe_of("decay", "implicit-als", settings={"implicit-als.features": 8})
    monkeypatch.setattr(ratinglab, "compare", lambda *arguments, **keywords: result)  # a rule with a query of its own
    exec(
        re.search(
            "```python\n(import ratinglab\nfrom implicit.*?)```", (ROOT / "docs/serving.md").read_text(), re.DOTALL
        )[1],
        run := {},
    )
    data, lists = run["data"], result.recipe_for("implicit-als").recommend("ratings.csv")
    assert (data.query != data.weights).nnz
    assert list(data.items[run["listed"]]) == lists["item"][lists["user"] == data.users[0]].tolist()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "recipe.json"
    recipe_of("threshold").recipe.save(path)
    return path


def test_a_days_ratings_get_the_weights_that_they_have_in_the_whole(saved):
    recipe, day = Recipe.load(saved), frame([("b", "y", 5), ("a", "x", 4), ("a", "y", 5)])
    whole = TRAIN.merge(recipe.weights(TRAIN, keep_zeros=True)).groupby("rating")["weight"].first()
    assert (recipe.like, whole[[1, 2, 3]].tolist()) == (4, [0, 0, 0])
    assert recipe.weights(day).to_numpy().tolist() == [["b", "y", whole[5]], ["a", "x", whole[4]], ["a", "y", whole[5]]]
    assert recipe.weights(day.assign(rating=[2, 4, 2]))["item"].tolist() == ["x"]


def test_transform_says_when_it_takes_its_threshold_from_the_data():
    with pytest.warns(UserWarning, match=r"threshold, 4.75, is .* these ratings alone"):
        assert len(ratinglab.transform(frame([("a", "x", 4), ("a", "y", 5)]), "threshold")) == 1


def test_the_commands_agree_with_python(cli, saved):
    TRAIN.to_csv("train.csv", index=False)
    recipe = Recipe.load(saved)
    weights = pd.read_csv(io.StringIO(cli("apply", saved, "train.csv").out), dtype={"weight": np.float32})
    pd.testing.assert_frame_equal(weights, recipe.weights(TRAIN))
    assert len(weights) == (TRAIN["rating"] >= 4).sum() and weights["weight"].min() > 0
    assert len(cli("apply", saved, "train.csv", "--keep-zeros").out.splitlines()) == 1 + len(TRAIN)
    lists = pd.read_csv(io.StringIO(cli("recommend", "train.csv", "--recipe", saved).out))
    pd.testing.assert_frame_equal(lists, recipe.recommend(TRAIN), check_dtype=False)
    assert lists.merge(TRAIN).empty


def test_a_rule_that_needs_history_says_so_on_a_fragment(saved, recwarn):
    fragment = TRAIN.groupby("user").tail(2)
    Recipe.load(saved).weights(fragment)
    assert not recwarn
    with pytest.warns(UserWarning, match="'wcc' needs each user's whole history"):
        recipe_of("wcc").recipe.weights(fragment)


def test_a_rating_off_the_tested_scale_is_pointed_out(saved):
    with pytest.warns(UserWarning, match="1 of the ratings lie outside the scale that was tested, 1 to 5"):
        Recipe.load(saved).weights(frame([("a", "x", 4), ("a", "y", 99)]))


def test_what_values_mean_is_pinned_too():
    words = RATINGS.assign(rating=np.where(RATINGS["rating"] > 3, "up", "down"))
    recipe = compare(words, transforms="none", models="ease", values={"up": 1, "down": 0}).recipe_for("ease")
    assert recipe.weights(frame([("a", "x", "down"), ("a", "y", "up")]))["weight"].tolist() == [-1, 1]


def test_a_recipe_never_runs_code_that_was_not_named(cli, saved):
    Path("mine.py").write_text("open('ran', 'w').close()\ndef rule(ratings): return ratings[ratings.rating > 3]\n")
    TRAIN.to_csv("train.csv", index=False)
    recipe_of("mine.py:rule").recipe.save("own.json")
    forged = json.loads(saved.read_text())
    Path("forged.json").write_text(json.dumps(forged | {"transform": {"name": "mine.py:rule"}}))
    Path("mine.py").write_text(Path("mine.py").read_text() + "\n")
    Path("ran").unlink()
    assert "Name it with --transform" in cli("apply", "own.json", "train.csv").err
    assert "Unknown transform in the recipe" in cli("apply", "forged.json", "train.csv").err
    with pytest.raises(RatinglabError, match="your own code"):
        Recipe.load("own.json").weights(TRAIN)
    assert not Path("ran").exists()
    named = cli("apply", "own.json", "train.csv", "--transform", "mine.py:rule")
    assert named == cli("apply", saved, "train.csv") and "Warning" not in named.err
    Path("mine.py").write_text("def rule(ratings): return ratings\n")
    assert "has changed since it was tested" in cli("apply", "own.json", "train.csv", "--transform", "mine.py:rule").err


@pytest.mark.parametrize(
    ("content", "message"), [("[1", "is no recipe"), ('{"format": 99}', "from a later ratinglab"), ("{}", "transform")]
)
def test_a_file_that_is_no_recipe(tmp_path, content, message):
    (tmp_path / "recipe.json").write_text(content)
    with pytest.raises(RatinglabError, match=message):
        Recipe.load(tmp_path / "recipe.json")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_weights_come_with_the_query_and_with_what_they_leave_behind(cli):
    SHOP.to_csv("log.csv", index=False)
    unblended = {key: value for key, value in LEARNED.items() if not re.search("own|trend|conversion", key)}
    recipe = scored("shop", "learned", "ease", "batch", "target", unblended).recipe
    data, rows = recipe.matrices(SHOP), recipe.weights(SHOP).sort_values(["user", "item"])
    assert rows["query"][rows["query"] != 0].tolist() == data.query.data.tolist() != data.weights.data.tolist()
    bought = SHOP.query("event == 'purchase' and amount > 0")
    assert data.hidden.nnz == len(bought.drop_duplicates(["user", "item"])) < data.seen.nnz
    recipe.save("plain.json")
    done = cli("apply", "plain.json", "log.csv")
    assert pd.read_csv(io.StringIO(done.out))["query"].tolist() == approx(rows["query"].tolist())
    assert "get them with --keep-zeros" in done.err and "blend" not in done.err

    study = {"transforms": "learned", "models": "ease", "windows": 2, "budget": 2, "progress": False}
    study["settings"] = {"ease": {"max_items": 3}}  # so poor a model that the blend must help
    result = ratinglab.compare(SHOP, target="purchase", exclude="none", **study)
    none, learned = sorted(
        (arm for arm in result.decision.arms if arm.model == "ease"), key=lambda arm: arm.transform == "learned"
    )
    [blend] = (part for part in learned.parts if part.name == "blend")
    alone = learned.value / (1 + blend.adds.estimate) / none.value - 1
    with pytest.warns(UserWarning, match=re.escape(f"{learned.change.estimate:+.1%}, they alone gave {alone:+.1%}")):
        result.recipe_for("ease").matrices(SHOP)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_recipe_reads_later_data_as_its_own_and_still_reads_any_other(cli):
    plain = planted(users=60).drop(columns="time")
    odd = pd.concat([plain.assign(shop="web"), plain.assign(shop="till", rating=1)])
    odd = odd.rename(columns={"user": "a", "item": "b", "rating": "c"})[["b", "a", "c", "shop"]]
    odd.to_csv("odd.csv", index=False, sep="|")
    plain.to_csv("plain.csv", index=False)
    study = {"transforms": "none", "models": "ease", "budget": 1, "progress": False}
    for columns in ("user=a,item=b,rating=c", "user=2,item=1,rating=3"):
        ratinglab.compare("odd.csv", columns=columns, where="shop=web", sep="|", **study).recipe_for("ease").save(
            "r.json"
        )
        wanted = cli("apply", "r.json", "odd.csv").out
        assert pd.read_csv(io.StringIO(wanted)).merge(plain).eval("weight / rating").std() < 1e-6
        other = cli("apply", "r.json", "plain.csv")
        assert other.out == wanted and "no such column, so all rows are used" in other.err
        assert Recipe.load("r.json").weights(odd).equals(Recipe.load("r.json").weights(plain))

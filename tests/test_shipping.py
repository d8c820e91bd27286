"""From `compare` on a synthetic shop to production: the manual's page, the weights, and the tested folds."""

import io
import json
import re
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ratinglab
from helpers import planted
from project import ROOT
from ratinglab import Recipe, Recommender
from ratinglab.data import synthetic
from served_cases import LEARNED, log_of, scored

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SHOP = log_of("shop")
WALK_THROUGH, OWN_FILE = (ROOT / "docs/production.md").read_text().split("## With your own file")


def commands_in(text):
    return [shlex.split(line) for line in re.findall("^ratinglab (.*)", text, re.MULTILINE)]


def test_the_manuals_page_from_a_log_to_a_web_handler(cli, monkeypatch):
    monkeypatch.setattr(synthetic, "shop_log", partial(synthetic.shop_log, shoppers=300))
    for words in commands_in(WALK_THROUGH):
        done = cli(*words)
        assert done.code == 0, done.err
    assert len(pd.read_csv("lists.csv")) == 10 * pd.read_csv("synthetic-shop.csv")["user"].nunique()
    exec(re.search("```python\n(.*?)```", WALK_THROUGH, re.DOTALL)[1], server := {})
    body = re.search("Post it `(.*?)`", WALK_THROUGH)[1].encode()

    def served():
        [answer] = server["app"]({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": len(body)}, lambda *_: None)
        return [one["item"] for one in json.loads(answer)]

    asked = json.loads(body)
    wanted = Recommender.load("model.npz").recommend(asked["events"], without=asked["sold_out"])
    assert served() == [one.item for one in wanted]
    log_and_recipe = ("synthetic-shop.csv", "--recipe", "answer/recipe.json")
    cli("train", *log_and_recipe, "--now", "2024-03-01", "-o", "model.npz")
    assert served() != [one.item for one in wanted]
    assert cli("export", *log_and_recipe, "--format", "recbole", "-o", "out").code == 0

    Path("sold-out.txt").write_text("\n".join(sold_out := served()[:2]))
    cli("recommend", "synthetic-shop.csv", "--trained", "model.npz", "--without", "sold-out.txt", "-o", "left.csv")
    assert not pd.read_csv("left.csv")["item"].isin(sold_out).any()


def test_the_manuals_questions_about_a_file_of_ones_own(cli):
    log = pd.DataFrame(synthetic.shop_log(shoppers=200), columns=synthetic.COLUMNS)
    log.replace({"event": {"cart": "like", "purchase": "comment"}}).to_csv("articles.csv", index=False)
    orders = log.drop(columns="event")
    orders.assign(user=orders["user"].where(orders.index % 10 > 0)).to_csv("orders.csv", index=False)
    is_late = log["time"] >= "2024-04-15"
    log[~is_late].to_csv("train.csv", index=False)
    log[is_late & (log["event"] == "purchase")].to_csv("test.csv", index=False)
    answers = {}
    for words in commands_in(OWN_FILE):
        done = cli(*words, "--quick", "--transform", "presence", "--set", "ease.regularization=100", "--json")
        assert done.code == 0, done.err
        answers[words[-1]] = json.loads(done.out)
    assert len(answers) == 4 and all(answer["cases"] >= 30 for answer in answers.values())
    offers_own_items = {name for name, answer in answers.items() if "own-items" in str(answer["baselines"])}
    assert offers_own_items == {"articles", "with-repeats", "published"}


@pytest.mark.parametrize(
    "options",
    [
        {"serve": "live", "windows": 2, "horizon": "10d", "seed": 4, "transforms": "decay", "reference": "decay"},
        {"split": "kfold", "core": 8, "transforms": "log", "reference": "log"},
    ],
)
def test_an_export_scores_what_the_study_scored(cli, options):
    """EASE and nDCG in plain NumPy, from the exported files alone."""
    SHOP.rename(columns={"item": "what"}).to_csv("log.csv", index=False)
    study = {"models": "ease", "settings": {"ease.regularization": 50}, "columns": "item=what", "progress": False}
    result = ratinglab.compare("log.csv", target="purchase", exclude="seen", **study, **options)
    result.recipe_for("ease").save("recipe.json")
    [arm] = (arm for arm in result.decision.arms if arm.model == "ease")
    export = ("export", "log.csv", "--recipe", "recipe.json", "--format", "lenskit", "-o", "out", "--likes-only")

    def matrix(part):
        rows = pd.read_parquet(f"out/{part}.parquet").assign(**{"rating": 1} if part in ("test", "history") else {})
        wide = rows.pivot(index="user_id", columns="item_id", values="rating")
        return wide.reindex(index=SHOP["user"].unique(), columns=SHOP["item"].astype(str).unique()).fillna(0).to_numpy()

    for repeat, flags in ((0, ("--repeat", 0)), (-1, ())):
        done = cli(*export, *flags)
        assert "regularization=50" in done.err
        train, query, seen, relevant = map(matrix, ("train", "query", "history", "test"))
        inverse = np.linalg.inv(train.T @ train + 50 * np.eye(train.shape[1]))
        scores = query @ (np.eye(len(inverse)) - inverse / np.diag(inverse))
        scores[(seen > 0) | ~train.any(axis=0)] = -np.inf
        cases, gains = seen.any(axis=1) & relevant.any(axis=1), 1 / np.log2(np.arange(2, 12))
        found = np.take_along_axis(relevant, np.argsort(-scores)[:, :10], 1) @ gains
        ideal = np.cumsum(gains)[relevant.sum(axis=1).astype(int).clip(1, 10) - 1]
        assert (found / ideal)[cases].mean() == approx(arm.by_fold[repeat], abs=1e-6)
    SHOP.rename(columns={"item": "what"})[30:].to_csv("log.csv", index=False)
    assert "not the data that the recipe was tested on" in cli(*export).err


def test_windows_can_be_split_and_exported(cli):
    SHOP.to_csv("log.csv", index=False)
    train, test = ratinglab.split(SHOP, "windows", target="purchase", horizon="7d", windows=2, repeat=1)
    assert train["time"].max() <= SHOP["time"].max() - 7 * 86_400 < test["time"].min()
    options = ("--split", "windows", "--target", "purchase", "--horizon", "7d", "--windows", 2, "--repeat", 1)
    assert cli("export", "log.csv", "--format", "lenskit", "-o", "out", *options).code == 0
    assert [len(pd.read_parquet(f"out/{part}.parquet")) for part in ("history", "test")] == [len(train), len(test)]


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
    assert "Drop them before you train" in done.err and "blend" not in done.err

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

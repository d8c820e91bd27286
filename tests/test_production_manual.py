"""The commands and the code of docs/production.md, on a synthetic shop."""

import io
import json
import re
import shlex
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from project import ROOT
from ratinglab import Recommender
from ratinglab.data import synthetic

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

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

    def posted(content, length=None):
        environ, statuses = {"wsgi.input": io.BytesIO(content), "CONTENT_LENGTH": length or str(len(content))}, []
        [answer] = server["app"](environ, lambda status, headers: statuses.append(int(status[:3])))
        return statuses[0], json.loads(answer)

    def served():
        return [one["item"] for one in posted(body)[1]]

    for bad in (b"", b"\xff{", b"[]", b"{}", b"[" * 9999, b'{"events": [{}]}', b'{"events": [], "sold_out": [{}]}'):
        assert posted(bad)[0] == 400, bad
    assert (posted(body, "many")[0], posted(body, "-1")[0], posted(b" " * 200_000 + body)[0]) == (400, 413, 413)

    asked = json.loads(body)
    wanted = Recommender.load("model.npz").recommend(asked["events"], without=asked["sold_out"])
    assert served() == [one.item for one in wanted]
    Path("model.npz").write_bytes(b"PK, and then the disk was full")
    assert served() == [one.item for one in wanted]
    log_and_recipe = ("synthetic-shop.csv", "--recipe", "answer/recipe.json")
    cli("train", *log_and_recipe, "--items", "synthetic-shop-items.csv", "--now", "2024-03-01", "-o", "model.npz")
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


def test_the_readmes_answer_is_the_real_one(cli):
    readme = (ROOT / "README.md").read_text()
    cli("example")
    done = cli(*shlex.split(re.search("ratinglab example && ratinglab (.*)", readme)[1]))
    shown, number = re.search("```text\n(.*?)```", readme, re.DOTALL)[1], r"\d+(?:\.\d+)?"
    assert re.sub(number, "#", done.out).strip() == re.sub(number, "#", shown).strip()
    printed, promised = ([float(one) for one in re.findall(number, text)] for text in (done.out, shown))
    assert printed == pytest.approx(
        promised, rel=0.1
    )  # a ranking is learned in float32, which processors round differently

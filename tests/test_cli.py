import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from helpers import synthetic
from ratinglab.registry import MODELS, TRANSFORMS

ODD = 'user,item,rating\n=1+1,007,5\n=1+1,"a,""b""",1\n-123,@x,4\n-123,007,4\n'


@pytest.fixture(autouse=True)
def files(cli):
    table = synthetic()
    table.to_csv("ratings.csv", index=False)
    table[table.index % 5 > 0].to_csv("train.csv", index=False)
    table[table.index % 5 == 0].to_csv("test.csv", index=False)
    Path("odd.csv").write_text(ODD)


def test_inspect(cli):
    summary = json.loads(cli("inspect", "odd.csv", "--json").out)
    assert [summary[key] for key in ("ratings", "users", "items", "mean")] == [4, 2, 3, 3.5]
    assert summary["ranges"] == {"1-5": 1, "4-4": 1}
    assert "user = user, item = item, rating = rating" in cli("inspect", "odd.csv").out


def test_transform_writes_ids_as_read(cli):
    assert (
        cli("transform", "odd.csv", "--transform", "wcc").out == "user,item,rating\n-123,007,4\n-123,@x,4\n=1+1,007,5\n"
    )
    assert '=1+1,"a,""b""",0' in cli("transform", "odd.csv", "--transform", "binarize").out


def test_spreadsheet_neutralises_formulas_but_not_numbers(cli):
    assert cli("transform", "odd.csv", "--transform", "wcc", "--spreadsheet", "-o", "out.csv").out == ""
    assert Path("out.csv").read_text() == "user,item,rating\n-123,007,4\n-123,'@x,4\n'=1+1,007,5\n"


def test_the_training_threshold_leaves_relevance_alone(cli):
    def run(*options):
        command = ("evaluate", "train.csv", "test.csv", "--model", "popularity", "--transform", "threshold", "--json")
        return json.loads(cli(*command, *options).out)

    plain, moved = run(), run("--threshold", 5)
    assert moved["kept"] < plain["kept"]
    assert moved["ranked_users"] == plain["ranked_users"]
    assert plain["rmse"] is None


def test_evaluate(cli):
    options = ("--model", "als-wr", "--set", "features=3", "--top", 2, "--top", 5, "--protocol", "published")
    result = json.loads(cli("evaluate", "train.csv", "test.csv", *options, "--json").out)
    assert (result["test_rows"], result["scored"], result["settings"]["features"]) == (240, 240, 3)
    assert list(result["precision"]) == list(result["recall"]) == ["2", "5"]
    assert f"{result['rmse']:.6f}" in cli("evaluate", "train.csv", "test.csv", *options).out


@pytest.mark.parametrize("model", ["implicit-als", "biased-als", "user-knn"])
def test_recommend_lists_only_new_items_best_first(cli, model):
    lists = pd.read_csv(
        io.StringIO(cli("recommend", "ratings.csv", "--model", model, "--transform", "wcc", "--top", 5).out)
    )
    assert list(lists.columns) == ["user", "rank", "item", "score"]
    assert lists["rank"].tolist() == [1, 2, 3, 4, 5] * 60
    assert lists.merge(pd.read_csv("ratings.csv")).empty
    assert (lists.groupby("user")["score"].diff().dropna() <= 0).all()


def test_recommend_does_not_pad(cli):
    rows = list(csv.reader(io.StringIO(cli("recommend", "odd.csv", "--top", 99).out)))
    assert [row[:3] for row in rows[1:]] == [["-123", "1", 'a,"b"'], ["=1+1", "1", "@x"]]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("inspect missing.csv", "No such file"),
        ("inspect ratings.csv --scale 5 1", "minimum must be below"),
        ("inspect ratings.csv --signal count", "'ratings' or 'counts'"),
        ("inspect ratings.csv --encoding klingon", "--encoding"),
        ("transform ratings.csv --transform wwc", "Did you mean 'wcc'"),
        ("transform ratings.csv --transform wcc --threshold 3", "takes no threshold"),
        ("transform ratings.csv --transform threshold --signal counts", "--like"),
        ("transform ratings.csv --transform wcc -o ./ratings.csv", "will not be overwritten"),
        ("transform ratings.csv --transform wcc -o .", "is a folder"),
        ("recommend ratings.csv -o ratings.csv", "will not be overwritten"),
        ("evaluate train.csv test.csv --model svd", "Unknown model 'svd'"),
        ("evaluate train.csv test.csv --model als-wr --set features", "KEY=VALUE"),
        ("compare ratings.csv --split latest", "needs times"),
    ],
)
def test_a_mistake_gets_one_message_and_loses_nothing(cli, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = cli(*command.split())
    assert (outcome.code, outcome.out, outcome.err.count("Error")) == (1, "", 1)
    assert message in outcome.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_compare_leaves_a_users_own_files_alone(cli):
    Path("config.yaml").write_text("mine")
    assert "is in the way" in cli("compare", "ratings.csv", "--out", ".").err
    assert Path("config.yaml").read_text() == "mine"


def test_help_names_every_model_and_transform_and_shows_examples(cli):
    text = cli("evaluate", "--help").out
    assert "Examples" in text
    assert set(MODELS) | set(TRANSFORMS) <= {word.strip(",.") for word in text.split()}


@pytest.mark.parametrize("command", [[], ["compare"], ["train"], ["run"], ["export"]])
def test_help_shows_no_switch_taking_a_value(cli, command):
    assert "--help" in (text := cli(*command, "--help").out) and "<bool>" not in text


def test_help_loads_no_numerical_library():
    probe = "import sys, ratinglab.cli.app; print({'numpy', 'pandas', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"

"""What `export` writes, from synthetic ratings, and what it leaves alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ratinglab
from helpers import file_size_limit, frame, synthetic
from served_cases import log_of

TOOLKITS = ["surprise", "lenskit", "recbole"]
PAIR = ["user", "item"]
SHOP = log_of("shop")


@pytest.fixture(autouse=True)
def table(cli):
    table = synthetic()
    table.to_csv("untimed.csv", index=False)
    table["time"] = 1_600_000_000 + np.random.default_rng(0).permutation(len(table))
    table.to_csv("ratings.csv", index=False)
    return table


@pytest.fixture
def export(cli):
    def run(toolkit, *options, file="ratings.csv"):
        return cli("export", file, "--format", toolkit, "-o", "out", *options)

    return run


def path_of(toolkit, part):
    if toolkit == "recbole":
        return Path("out", f"out.{ {'fit': 'train', 'validation': 'valid'}.get(part, part) }.inter")
    return Path("out", f"{part}.{'tsv' if toolkit == 'surprise' else 'parquet'}")


def load(toolkit, part):
    path = path_of(toolkit, part)
    if toolkit == "lenskit":
        rows = pd.read_parquet(path)
    else:
        rows = pd.read_csv(path, sep="\t", header=None if toolkit == "surprise" else 0)
    rows = rows.set_axis([*PAIR, "rating", "time"][: rows.shape[1]], axis=1)
    return rows.astype({"user": int, "item": int})


def pairs(rows):
    return set(zip(rows["user"], rows["item"], strict=True))


def contents():
    return {path: path.read_bytes() for path in Path("out").iterdir()}


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_only_training_rows_are_transformed_and_the_history_is_as_it_was_read(export, table, toolkit):
    assert export(toolkit, "--transform", "binarize").code == 0
    fit, validation, test = (load(toolkit, part) for part in ("fit", "validation", "test"))
    assert (set(fit["rating"]), len(test)) == ({0, 1}, 240)
    assert len(pd.concat([validation, test]).merge(table)) == len(validation) + len(test)
    assert sorted([*pairs(fit), *pairs(validation), *pairs(test)]) == sorted(pairs(table))
    history = load(toolkit, "history")
    assert (len(history.merge(table)), list(history)) == (960, list(table))
    assert pairs(history) == pairs(table) - pairs(load(toolkit, "test"))
    assert pairs(load(toolkit, "fit-history")) == pairs(history) - pairs(load(toolkit, "validation"))


@pytest.mark.parametrize(
    ("toolkit", "transform"),
    [("surprise", "binarize"), ("recbole", "threshold"), ("lenskit", "wcc-zero"), ("lenskit", "zscore")],
)
def test_likes_only(export, toolkit, transform):
    export(toolkit, "--transform", "none")
    plain = {part: load(toolkit, part) for part in ("fit", "validation", "test", "history")}
    assert export(toolkit, "--transform", transform, "--likes-only").err == ""
    fit = plain["fit"]
    cutoff = 4 if transform in ("binarize", "threshold") else fit.groupby("user")["rating"].transform("mean")
    assert pairs(load(toolkit, "fit")) == pairs(fit[fit["rating"] >= cutoff])
    for part in ("validation", "test"):
        assert pairs(load(toolkit, part)) == pairs(plain[part].query("rating >= 4"))
    assert load(toolkit, "history").equals(plain["history"])


def test_the_training_threshold_leaves_relevance_alone(export):
    export("lenskit", "--transform", "threshold", "--threshold", 5, "--like", 3, "--likes-only")
    assert (load("lenskit", "train")["rating"].min(), load("lenskit", "test")["rating"].min()) == (5, 3)


def test_likes_only_refuses_to_write_nothing(export):
    assert "leaves no test rows" in export("recbole", "--scale", 1, 10, "--likes-only").err
    assert not Path("out").exists()


def test_a_replay_is_no_held_out_like_and_lends_no_time_to_the_past(export):
    past = [(user, item, 1, 100 + item) for user in (1, 2) for item in range(7)]
    replays = [(1, 0, 1, 101), (2, 0, 1, 101), (1, 0, 1, 900), (1, 7, 1, 900), (2, 1, 1, 900), (2, 8, 1, 900)]
    frame(past + replays).to_csv("plays.csv", index=False)
    export("lenskit", "--signal", "counts", "--split", "time", "--likes-only", file="plays.csv")
    assert pairs(load("lenskit", "test")) == {(1, 7), (2, 8)}
    assert load("lenskit", "train").iloc[0].tolist() == [1, 0, 2, 101]


def test_lists_masked_with_the_history_score_as_ours_do(export):
    export("lenskit", "--transform", "binarize", "--likes-only")
    history, test = load("lenskit", "history"), load("lenskit", "test")
    seen, wanted = (rows.groupby("user")["item"].agg(set) for rows in (history, test))
    # A list of every item that is not masked finds all that is relevant, whatever the order.
    precision = np.mean([len(items - seen[user]) / 50 for user, items in wanted.items()])
    ours = ratinglab.evaluate(*ratinglab.split(ratinglab.read("ratings.csv")), "popularity", "none", top=[50])
    assert ours.loc["precision@50", "value"] == pytest.approx(precision)


@pytest.mark.parametrize("toolkit", ["lenskit", "recbole"])
def test_a_warning_counts_the_rows_that_would_pass_for_likes(export, toolkit):
    warning = export(toolkit, "--transform", "binarize").err
    fit, test = load(toolkit, "fit"), load(toolkit, "test")
    assert f"{(fit['rating'] == 0).sum()} of {len(fit)} in {path_of(toolkit, 'fit').name}" in warning
    assert f"{(test['rating'] < 4).sum()} of 240 in {path_of(toolkit, 'test').name}" in warning
    assert "--likes-only" in warning


def test_no_warning_where_every_row_is_a_like_or_is_read_as_a_rating(export):
    assert "--likes-only" not in export("recbole", "--signal", "counts").err
    assert export("surprise", "--transform", "binarize").err == ""


def test_times_are_a_named_column_where_there_are_any(export, table):
    for toolkit in TOOLKITS:
        export(toolkit, "--transform", "wcc")
    assert list(pd.read_parquet("out/train.parquet")) == ["user_id", "item_id", "rating", "timestamp"]
    assert Path("out/out.train.inter").read_text().split()[3] == "timestamp:float"
    for toolkit in ("lenskit", "recbole"):
        assert len(load(toolkit, "fit").merge(table)) == len(load(toolkit, "fit"))
    assert load("surprise", "train").shape[1] == 3
    for toolkit in TOOLKITS:
        export(toolkit, file="untimed.csv")
        assert load(toolkit, "history").shape[1] == 3


@pytest.mark.parametrize(
    ("toolkit", "exported_before"), [("surprise", True), ("lenskit", False), ("lenskit", True), ("recbole", False)]
)
def test_a_users_own_or_edited_file_stops_the_whole_export(export, toolkit, exported_before):
    Path("out").mkdir()
    if exported_before:
        export(toolkit)
    with path_of(toolkit, "test").open("a") as file:
        file.write("1\t2\t3\n")
    before = contents()
    outcome = export(toolkit, "--seed", 1)
    assert (outcome.code, outcome.out, contents()) == (1, "", before)
    assert f"writing {path_of(toolkit, 'test')} in" in outcome.err
    path_of(toolkit, "test").unlink()  # as advised
    assert export(toolkit, "--seed", 1).code == 0


def test_our_own_files_are_replaced_and_others_stay(export):
    export("surprise")
    export("lenskit")
    Path("out/notes.txt").write_text("mine")
    first = load("surprise", "test")
    assert export("surprise", "--seed", 7, file="untimed.csv").code == 0
    assert pairs(load("surprise", "test")) != pairs(first)
    assert Path("out/notes.txt").read_text() == "mine"


def test_a_folder_that_lost_its_record_takes_the_same_export(export):
    export("recbole")
    Path("out/.ratinglab-export.json").write_text("{")
    assert "is damaged. Delete it" in export("recbole").err
    Path("out/.ratinglab-export.json").unlink()
    assert export("recbole").code == 0


def test_a_write_protected_file_stops_the_whole_export(export):
    export("surprise")
    Path("out/validation.tsv").chmod(0o444)
    before = contents()
    assert "validation.tsv is write-protected" in export("surprise", "--seed", 1).err
    assert contents() == before


def test_a_failed_write_leaves_the_earlier_export_whole(export):
    export("surprise")
    before = contents()
    with file_size_limit(len(before[Path("out/history.tsv")]) - 1000):
        outcome = export("surprise", "--seed", 1)
    assert (outcome.err, contents()) == ("Error: Cannot write out/history.tsv: File too large.", before)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"serve": "live", "windows": 2, "horizon": "10d", "seed": 4, "transforms": "decay", "reference": "decay"},
        {"split": "kfold", "core": 8, "transforms": "log", "reference": "log"},
    ],
)
def test_an_export_scores_what_the_study_scored(cli, monkeypatch, options):
    """EASE and nDCG in plain NumPy, from the exported files alone."""
    monkeypatch.setattr("ratinglab.data.splitters.windows._MOMENTS_A_CASE", 1)  # an export holds one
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

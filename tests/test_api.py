import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import ratinglab
from helpers import frame, synthetic
from ratinglab.api.frames import read_source
from ratinglab.api.wording import reworded
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import codes_in_given_order, ids_as_given


def test_the_public_names():
    assert set(ratinglab.__all__) >= {"RatinglabError", "evaluate", "read", "split", "transform", "compare", "Recipe"}
    assert all(getattr(ratinglab, name) for name in ratinglab.__all__)


@pytest.mark.parametrize("ids", [[10, 10, 9], ["010", "010", "9"], pd.Categorical(["b", "b", "a"])])
def test_transform_keeps_the_ids_type_and_the_input(ids):
    ratings = pd.DataFrame({"userId": ids, "movieId": [1, 2, 1], "rating": [1, 5, 2]}, index=[7, 7, 3])
    before = ratings.copy()
    liked = ratinglab.transform(ratings, "wcc")
    assert sorted(liked.itertuples(index=False, name=None), key=lambda row: row[2]) == [(ids[2], 1, 2), (ids[1], 2, 5)]
    assert liked["user"].dtype == ratings["userId"].dtype
    pd.testing.assert_frame_equal(ratings, before)


def test_read_keeps_times_and_counts_for_the_next_step(tmp_path):
    (tmp_path / "log.csv").write_text("user,item,date\na,x,1970-01-03\na,x,1970-01-02\n")
    with pytest.warns(UserWarning):
        log = ratinglab.read(tmp_path / "log.csv")
    assert log.to_dict("records") == [{"user": "a", "item": "x", "count": 2, "time": 172_800}]
    assert "count" in ratinglab.transform(log, "log")


def test_split_loses_no_row():
    ratings = synthetic()
    train, test = ratinglab.split(ratings)
    assert (len(train), len(test), len(pd.concat([train, test]).merge(ratings))) == (960, 240, 1200)


@pytest.mark.slow
def test_evaluate_agrees_with_the_command(cli):
    train, test = ratinglab.split(synthetic())
    train.to_csv("train.csv")
    test.to_parquet("test.parquet")
    expected = json.loads(
        cli("evaluate", "train.csv", "test.parquet", "--model", "als-wr", "--transform", "wcc", "--json").out
    )
    found = ratinglab.evaluate(train, test, "als-wr", "wcc")["value"]
    assert (found["rmse"], found["recall@10"]) == (expected["rmse"], expected["recall"]["10"])


def test_a_bad_frame_names_the_row():
    with pytest.raises(ratinglab.RatinglabError, match="position 1: the rating '9'"):
        ratinglab.transform(frame([(1, 1, 3), (1, 2, 9)]), scale=(1, 5))


ROWS = {"user": [7, 3, 7], "item": ["b", "a", "a"], "rating": [5.0, 0.0, 2.5]}
TABLES = {
    "pandas": lambda: pd.DataFrame(ROWS),
    "pandas, by groupby": lambda: pd.DataFrame(ROWS).groupby(["user", "item"]).max(),
    "polars": lambda: pl.DataFrame(ROWS),
    "polars, categorical": lambda: pl.DataFrame(ROWS).cast({"item": pl.Categorical}),
    "Arrow": lambda: pa.table(ROWS),
    "Arrow stream": lambda: pa.table(ROWS).to_reader(max_chunksize=2),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables_of_other_libraries(kind):
    found = ratinglab.read(TABLES[kind]())
    assert found.to_dict("list") == {"user": [3, 7, 7], "item": ["a", "a", "b"], "rating": [0, 2.5, 5]}
    assert found["user"].dtype == np.int64


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_sparse_matrix_has_numbers_for_ids_and_may_store_a_zero(kind):
    matrix = kind(([0.0, 4.0, 2.0], ([0, 2, 2], [5, 0, 1])), shape=(4, 9))
    assert ratinglab.transform(matrix, "none").to_dict("list") == {
        "user": [0, 2, 2],
        "item": [5, 0, 1],
        "rating": [0, 4, 2],
    }


def test_a_pivoted_frame_keeps_its_ids():
    ratings = synthetic().sort_values(["user", "item"], ignore_index=True).astype({"rating": float})
    matrix = ratings.pivot(index="user", columns="item", values="rating")
    pd.testing.assert_frame_equal(ratinglab.read(matrix, layout="wide"), ratings)


@pytest.mark.parametrize("kind", ["pandas", "polars", "path"])
def test_rows_in_the_order_given(tmp_path, kind):
    pd.DataFrame(ROWS).to_csv(tmp_path / "rows.csv")
    source, options = tmp_path / "rows.csv" if kind == "path" else TABLES[kind](), ReadOptions(unrated=0)
    dataset = read_source(source, options)
    (user_ids, item_ids), (users, items) = (
        find(dataset, source, options) for find in (ids_as_given, codes_in_given_order)
    )
    assert (list(user_ids[users]), list(item_ids[items])) == (["7", "7"] if kind == "path" else [7, 7], ["b", "a"])


@pytest.mark.slow
def test_one_length_of_list_needs_no_sequence():
    train, test = ratinglab.split(synthetic(), seed=np.int64(1))
    one, several = (ratinglab.evaluate(pl.DataFrame(train), test, "popularity", top=top) for top in (5, np.array([5])))
    pd.testing.assert_frame_equal(one, several)
    assert "recall@5" in one.index


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: ratinglab.read(table.to_numpy()), "must be a path, .* not ndarray"),
        (lambda table: ratinglab.read(""), "not the name of a file"),
        (lambda table: ratinglab.read(table.set_index(["user", "item"]), layout="wide"), "2 levels"),
        (lambda table: ratinglab.read(None), "not NoneType"),
        (lambda table: ratinglab.read(table["rating"]), "not Series"),
        (lambda table: ratinglab.read(pl.DataFrame(table).lazy()), r"collect\(\)"),
        (lambda table: ratinglab.read(table[:0]), "no rows"),
        (lambda table: ratinglab.read(table.assign(user=[[1]] * len(table))), "not single values"),
        (lambda table: ratinglab.read(table, scale=5), "scale"),
        (lambda table: ratinglab.read(table, unrate=0), "Did you mean 'unrated'"),
        (lambda table: ratinglab.read(table, where="x"), r"`where=\{'event': 'play'\}`"),
        (lambda table: ratinglab.read(table, max_rows=5), "raise `max_rows`"),
        (lambda table: ratinglab.split(table, seed=-1), "seed: .* greater than or equal to 0, not -1"),
        (lambda table: ratinglab.split(table, repeat=0.5), "repeat"),
        (lambda table: ratinglab.transform(table, ["wcc"]), "A transform is a name"),
        (lambda table: ratinglab.transform(table, "threshold", threshold="high"), "threshold"),
        (lambda table: ratinglab.transform(table, "threshold", signal="counts"), "`like`"),
        (lambda table: ratinglab.evaluate(table, None, "bias"), "`test`"),
        (lambda table: ratinglab.evaluate(table, table, "bias", top=0), "top"),
        (lambda table: ratinglab.evaluate(table, table, "bias", settings=3), "settings"),
    ],
    ids=range(20),
)
def test_a_mistake_is_told_in_the_apis_words(call, message):
    with pytest.raises(ratinglab.RatinglabError, match=message) as caught:
        call(synthetic())
    assert "--" not in str(caught.value)


def test_a_warning_points_at_the_caller_and_names_keywords():
    table = synthetic()
    with pytest.warns(UserWarning, match=r"`unrated=0`.*`scale=\(0, 5\)`") as caught:
        ratinglab.split(table.assign(rating=table["rating"].where(table.index % 2 == 0, 0)))
    assert caught[0].filename == __file__


def test_the_users_own_text_is_not_reworded():
    assert reworded("the item 'a --like b' isn't in x--y.csv. Give --like.") == (
        "the item 'a --like b' isn't in x--y.csv. Give `like`."
    )

import json

import pandas as pd
import pytest

import ratinglab
from helpers import frame, synthetic


def test_the_public_names():
    assert set(ratinglab.__all__) == {"RatinglabError", "evaluate", "read", "split", "transform"}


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

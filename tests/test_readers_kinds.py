"""Matrices, part files, typed columns, codes and times. All files are synthetic."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import frame, rows_of
from ratinglab import RatinglabError
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers import text
from ratinglab.data.readers.read import read_dataset
from test_readers import CLEAN, ROWS, read, warnings_of, workbook, zipped  # noqa: F401

# ruff: noqa: F811

TABLE = frame([(int(user), int(item), rating) for user, item, rating in ROWS])
RECORDS = TABLE.to_dict("records")
PIVOT = TABLE.pivot(index="user", columns="item", values="rating")
BY_POSITION = [("1", "1", 3.5), ("1", "2", 5), ("2", "1", 1)]


def written(write, *arguments):
    write(buffer := io.BytesIO(), *arguments)
    return buffer.getvalue()


def parquet(**columns):
    return written(lambda file: pq.write_table(pa.table(columns), file))


SAME_AS_CLEAN = {
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "Feather": written(TABLE.to_feather),
    "array": json.dumps(RECORDS),
    "indented array": "\ufeff" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
    "wrapped array": json.dumps({"total": 3, "data": RECORDS}, indent=1),
    "lines that open with a list": "\n".join(json.dumps({"images": [{"url": "x" * 600}]} | one) for one in RECORDS),
    "joined, with BOMs": "\ufeffuser,item,rating\n1,10,3.5\n\ufeffuser,item,rating\n1,20,5\nuser,item,rating\n2,10,1\n",
    "pandas' numbers and index": TABLE.set_axis(range(3), axis=1).to_csv(),
    "numbers and a last separator": "0,1,2,\n1,10,3.5,\n1,20,5,\n2,10,1,\n",
    "R's numbers": CLEAN.replace("user,item,rating", '"V1","V2","V3"'),
    "one other id": "RatingID,UserID,WineID,paid,Rating\n7,1,10,0,3.5\n8,1,20,0,5\n9,2,10,1,1\n",
    "decimals": parquet(
        user=pa.array(map(Decimal, (1, 1, 2)), pa.decimal128(38, 9)),
        item=pa.array([b"10", b"20", b"10"]),
        rating=np.array([3.5, 5, 1], np.float16),
    ),
    "parts in a zip": zipped({"a_1.csv": CLEAN[:-7], "a_2.csv": "", "a_3.csv": CLEAN[-7:], "README.md": "x"}),
}


@pytest.mark.parametrize("kind", SAME_AS_CLEAN)
def test_the_same_as_the_clean_file(read, kind):
    assert rows_of(read(SAME_AS_CLEAN[kind])) == ROWS


def test_typed_ids_and_ratings_keep_their_usual_spelling(read):
    one = uuid.UUID(int=2**127 + 5)
    dataset = read(parquet(user=pa.array([one.bytes], pa.uuid()), item=[b"\xff\0"], rating=np.array([0.1], np.float16)))
    assert rows_of(dataset) == [(str(one), "ff00", 0.1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (written(np.save, np.eye(2)), "a NumPy array"),
        (pickle.dumps(RECORDS), "a Python pickle"),
        (gzip.compress(b"X\n\0\0\0\3"), "an R data file"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", "a Matrix Market file"),
        (zipped({"content.xml": "x", "META-INF/manifest.xml": "x"}), "an OpenDocument file"),
        (TABLE.to_json(), "not an array with an object for each rating"),
        (json.dumps(RECORDS)[:-9], "cut off"),
        (SAME_AS_CLEAN["xz"][:-20], "cut off"),
        (zipped({"fold1.csv": CLEAN, "fold2.csv": CLEAN}), "--member fold1.csv"),
        (zipped({"part-0": CLEAN, "part-1": CLEAN.replace("rating", "plays")}), "not parts of one table"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(RatinglabError, match=message):
        read(content)


def test_folders_of_partitions_hold_columns(tmp_path):
    TABLE.to_parquet(tmp_path / "set", partition_cols=["item"])
    assert rows_of(read_dataset(tmp_path / "set", ReadOptions())) == ROWS
    assert rows_of(read_dataset(tmp_path / "set", ReadOptions(where="item=20"))) == ROWS[1:2]


def test_parts_are_joined_by_name_and_type(tmp_path):
    parts = {
        "day=1/part-0.parquet": parquet(user=[1], item=[7], rating=[4]),
        "day=2/part-0.parquet": parquet(rating=[2.5], item=["007"], user=["1"]),
        "day=3/part-0.parquet": parquet(user=[1.0], item=["8"], rating=["5"]),
    }
    for name, content in parts.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(content)
    assert rows_of(read_dataset(tmp_path, ReadOptions())) == [("1", "007", 2.5), ("1", "7", 4), ("1", "8", 5)]


def test_typed_numbers_and_times_are_not_parsed_as_text():
    time = pd.Timestamp("2024-03-01 09:00:00.25", tz="Asia/Tokyo")
    table = pd.DataFrame({"user": 1, "item": [1, 2], "plays": [1.234, 2.0], "time": time})
    dataset = read_dataset(table, ReadOptions(decimal=",", date_format="%d/%m/%Y"))
    assert (dataset.events.values.tolist(), dataset.times.tolist()) == ([1.234, 2], [1709251200.25] * 2)


def test_a_pattern_reads_several_files(read):
    archive = zipped({"jan.csv": CLEAN[:-7], "feb.csv": "item,user,rating\n10,2,1\n", "notes.txt": "x"})
    assert rows_of(read(archive, member="*.csv")) == ROWS


@pytest.mark.parametrize(
    ("content", "options", "right"),
    [
        (PIVOT.to_csv(), {}, ROWS),
        ("Survey\n\n" + PIVOT.to_csv(sep=";", decimal=","), {}, ROWS),
        (PIVOT.rename_axis(None).to_csv(na_rep="NA"), {"unrated": "NA"}, ROWS),
        (PIVOT.T.to_csv(), {}, ROWS),
        (PIVOT.rename(columns=str).to_parquet(), {}, ROWS),
        (workbook({"A": [(None, 10, 20), (1, 3.5, 5), (2, 1)]}), {}, ROWS),
        ('"10" "20"\n"1" 3.5 5\n"2" 1 NA\n', {"unrated": "NA"}, ROWS),
        ("Sent,Who,10,20\nMon,1,3.5,5\nTue,2,1,\n", {"columns": "user=Who"}, ROWS),
        ("3.5 5\n1 0\n", {"unrated": 0}, BY_POSITION),
        ("\n3.5,5\n \n\n1,\n", {}, BY_POSITION),
        ("Title,\n,\n3.5,5\n1,\n", {}, BY_POSITION),
        ("3.5,5,\n1,,\n", {}, BY_POSITION),
        ("2,3.5,5\n1,1,99\n0,99,99.0\n", {"unrated": 99}, BY_POSITION),
        ("Up,Jaws\n3.5,5\n1,\n", {}, [("1", "Jaws", 5), ("1", "Up", 3.5), ("2", "Up", 1)]),
        ("ann,3.5,5\nbo,1,\n", {}, [("ann", "1", 3.5), ("ann", "2", 5), ("bo", "1", 1)]),
        (",,\n,,4\n,,\n2,,\n", {}, [("2", "3", 4), ("4", "1", 2)]),
        (
            "5,3,4\n1,2,2\n",
            {},
            [("1", "1", 5), ("1", "2", 3), ("1", "3", 4), ("2", "1", 1), ("2", "2", 2), ("2", "3", 2)],
        ),
    ],
    ids=range(17),
)
def test_matrices(read, content, options, right):
    assert rows_of(read(content, layout="wide", **options)) == right


def test_a_matrix_keeps_its_row_numbers_across_blocks(read, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_CHARACTERS", 101)
    cells = np.random.default_rng(0).integers(0, 6, (200, 7))
    dataset = read(written(lambda file: np.savetxt(file, cells, "%d")), layout="wide", unrated=0)
    assert rows_of(dataset) == [(str(u + 1), str(i + 1), cells[u, i]) for u, i in np.argwhere(cells)]


def test_two_matrices_in_one_archive_line_up(read):
    options = {"layout": "wide", "unrated": 0, "member": "train", "test_member": "test"}
    dataset = read(zipped({"train": "0 0 0\n0 4 0\n2 0 0\n", "test": "0 0 5\n0 0 0\n0 1 0\n"}), **options)
    assert rows_of(dataset, dataset.ratings(~dataset.held_out)) == [("2", "2", 4), ("3", "1", 2)]
    assert rows_of(dataset, dataset.ratings(dataset.held_out)) == [("1", "3", 5), ("3", "2", 1)]
    with pytest.raises(RatinglabError, match="do not line up"):
        read(zipped({"train": "0 4 0\n2 0 0\n", "test": "0 5\n1 0\n"}), **options)


@pytest.mark.parametrize("content", [CLEAN, zipped({"train.csv": CLEAN})], ids=["plain", "one member"])
def test_the_training_file_never_stands_in_for_a_test_member(read, content):
    with pytest.raises(RatinglabError, match="no test ratings 'test'"):
        read(content, test_member="test")


def test_a_bad_cell_is_named_by_line_and_column(read):
    with pytest.raises(RatinglabError, match="line 3, column 2: the rating '9'"):
        read("user,a,b\n1,,5\n2,9,\n", layout="wide", scale=(1, 5))
    with pytest.raises(RatinglabError, match="line 1, column 2: the rating 'x'"):
        read("3,x,4,4\n2,1,5,3\n", layout="wide")


def test_where(read):
    content = "user,item,rating,shop,ok\n1,10,3.5,A,1\n9,9,x,C,1\n1,20,5,b,1.0\n9,8,2,A,0\n2,10,1, A,True\n"
    assert rows_of(read(content, where=["shop=a", "shop=b", "5=1"])) == ROWS
    assert rows_of(read(content, where=["shop != c", "ok!=0"])) == ROWS
    assert "is never 'D'" in warnings_of(read(content, where=["shop!=C", "shop!=D"]))
    with pytest.raises(RatinglabError, match="line 3: the rating 'x'"):
        read(content, where="shop=C")
    with pytest.raises(RatinglabError, match="no rows in which shop=D"):
        read(content, where="shop=D")


def test_unrated_rows_leave_nothing_behind(read):
    dataset = read("user,item,rating,date\n1,1,4,2024-02-13\n2,2,0.0,NA\n3,3,n/a,\n", unrated=[0, "N/A"])
    assert (dataset.user_ids, dataset.times.tolist(), warnings_of(dataset)) == (["1"], [1707782400], "")


@pytest.mark.parametrize(
    ("totals", "suspect"),
    [
        ({0: 90, 1: 9, 2: 20, 3: 50, 4: 70, 5: 40}, "0"),
        ({0: 900, 1: 30, 2: 20, 3: 25, 4: 15, 5: 9}, "0"),
        ({-1: 3, 1: 9, 2: 20, 3: 50, 4: 70, 5: 40}, "-1"),
        ({1: 50, 2: 90, 3: 300, 4: 600, 5: 400, 6: 1}, "6"),
        ({1: 50, 2: 90, 3: 300, 4: 600, 5: 400, 33: 1, 45: 1}, "33"),
        ({0: 50, 1: 90, 99: 30}, "99"),
        ({0: 1, 1: 300, 2: 280, 3: 500, 4: 700, 5: 600}, None),
        ({-1: 120, 0: 60, 1: 300}, None),
        ({-2: 90, -1: 20, 0: 60, 1: 30, 2: 80}, None),
        ({0: 300, 1: 20}, None),
        ({1: 90, 2: 10, 3: 20, 4: 50, 5: 400}, None),
        ({0: 100, 1: 60, 2: 30, 3: 10, 4: 3}, None),
        ({1: 500, 2: 60, 5: 30}, None),
    ],
)
def test_only_what_stands_apart_is_called_a_code(totals, suspect):
    values = np.repeat(list(totals), list(totals.values()))
    dataset = read_dataset(pd.DataFrame({"user": 1, "item": range(len(values)), "rating": values}), ReadOptions())
    assert len(dataset.events) == len(values)
    assert f"`--unrated {suspect}" in warnings_of(dataset) if suspect else not warnings_of(dataset)


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        (("99999999000", "100000001000"), [99_999_999, 100_000_001]),
        (("20240213", "19991231"), [1707782400, 946598400]),
        (("20240213.0", "19991231.0"), [1707782400, 946598400]),
        (("20240213000001", "19991231000000"), [1707782401, 946598400]),
        (("202402130001", "199912310000"), [1707782460, 946598400]),
        (("20240213", "20240299"), [20240213, 20240299]),
        (("1.6e+18", "1600000001000000000"), [1.6e9, 1.6e9 + 1]),
        (("2024-02-13 00:00:00 UTC", "2024-02-13 00:00:00.25 UTC"), [1707782400, 1707782400.25]),
    ],
)
def test_a_column_of_times_has_one_unit(read, times, seconds):
    dataset = read("user,item,rating,time\n" + "".join(f"1,{k},3,{time}\n" for k, time in enumerate(times)))
    assert dataset.times.tolist() == seconds


def test_mixed_units_are_not_put_in_a_wrong_order(read):
    dataset = read("user,item,rating,time\n1,1,3,1600000000000\n1,2,3,1700000000\n")
    assert dataset.times is None
    assert "line 3: the time has fewer digits" in dataset.why_no_times


def test_at_equal_times_the_later_line_wins(read):
    dataset = read("user,item,rating,time\n1,1,4,5\n1,1,3,5\n1,1,5,2\n")
    assert rows_of(dataset) == [("1", "1", 3)]
    assert "the later line counts as the latest" in warnings_of(dataset)


def test_a_test_member_never_reaches_a_transform(cli, tmp_path):
    (tmp_path / "both.zip").write_bytes(zipped({"train": CLEAN, "test": "user,item,rating\n2,20,4\n"}))
    outcome = cli("transform", "both.zip", "--transform", "none", "--member", "train", "--test-member", "test")
    assert outcome.out == CLEAN

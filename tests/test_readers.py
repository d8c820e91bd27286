"""Each kind of file that users have, and its right result."""

import gzip
import io
import json
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import frame, rows_of, split
from ratinglab import RatinglabError
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers import text
from ratinglab.data.readers.read import read_dataset

CLEAN = "user,item,rating\n1,10,3.5\n1,20,5\n2,10,1\n"
ROWS = [("1", "10", 3.5), ("1", "20", 5), ("2", "10", 1)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="ratings.csv", test=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(tmp_path / name, ReadOptions.checked(options, "Options"), test)

    return read


def warnings_of(dataset):
    return " ".join(warning for reading in dataset.readings for warning in reading["warnings"])


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def workbook(sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
            for cell in sheet[sheet.max_row]:
                cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


SHEET = [("user", "item", "rating"), (1, 10, 3.5), (1.0, "20", 5), ("2", 10, "1")]
SAME_AS_CLEAN = {
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "title": "User item ratings, 2024\n\n" + CLEAN,
    "padded title": "Export,,\n,,\n" + CLEAN,
    "title and no header": "Export\n" + CLEAN.partition("\n")[2],
    "empty rows": "\n" + CLEAN.replace("5\n", "5\n\n,,\n  \n"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "decimal comma, no header": "1;10;3,5\n1;20;5,0\n2;10;1,0\n",
    "quoted decimal comma": CLEAN.replace("3.5", '"3,5"'),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "colons": CLEAN.replace(",", "::"),
    "spaces": CLEAN.replace(",", " "),
    "aligned spaces": "  user  item rating\n   1    10    3.5\n   1    20      5 \n   2    10      1\n",
    "space after commas": CLEAN.replace(",", ", ").replace("20", '"20"'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "case and order": 'RATING,Title,MovieID,UserID\n3.5,"A, ""B""\nC",10,1\n5,x,20,1\n1,y,10,2\n',
    "pandas' index": ",userId,movieId,rating\n0,1,10,3.5\n1,1,20,5\n2,2,10,1\n",
    "Amazon 2023": "rating,asin,parent_asin,user_id\n3.5,A,10,1\n5,B,20,1\n1,C,10,2\n",
    "Book-Crossing": '"User-ID";"ISBN";"Book-Rating"\n"1";"10";"3.5"\n"1";"20";"5"\n"2";"10";"1"\n',
    "RecBole": "user_id:token\titem_id:token\trating:float\n1\t10\t3.5\n1\t20\t5\n2\t10\t1\n",
    "Amazon 2014": "\n".join(
        json.dumps({"reviewerID": u, "asin": i, "overall": r, "helpful": [0]}) for u, i, r in ROWS
    ),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"set/README": "x", "set/ratings.csv": CLEAN, "set/movies.csv": "y"}),
    "zip from a Mac": zipped({"mine.csv": CLEAN, "__MACOSX/._mine.csv": "x"}),
    "xlsx": workbook({"Notes": [("hello",)], "Data": [("A title",), (), *SHEET]}),
    "Parquet": frame([(float(u), int(i), r) for u, i, r in ROWS]).to_parquet(),
}


@pytest.mark.parametrize("kind", SAME_AS_CLEAN)
def test_the_same_as_the_clean_file(read, kind):
    assert rows_of(read(SAME_AS_CLEAN[kind])) == ROWS


def test_blocks_end_at_whole_records(read, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_CHARACTERS", 101)
    lines = [f'{user},7,3,"a\nreview, of two lines"\n' for user in range(300)]
    assert len(read("user,item,rating,review\n" + "".join(lines)).events) == 300
    with pytest.raises(RatinglabError, match="line 602: the rating 'x'"):
        read("user,item,rating,review\n" + "".join(lines) + "1,8,x,y\n")


def test_ids_come_back_as_written(read):
    ids = [
        "007",
        "7",
        "7.0",
        "7.1",
        "NA",
        "null",
        "1e5",
        "100000",
        "9223372036854775809",
        "9223372036854775808",
        "映画",
        "é",
    ]
    dataset = read("user,item,rating\n" + "".join(f"{name},{name},3\n" for name in ids))
    assert dataset.user_ids == dataset.item_ids == sorted(ids)


def test_ids_that_look_alike_stay_apart_with_a_warning(read):
    dataset = read("user,item,rating\nabc,\u00e9,3\nABC,e\u0301,4\n")
    assert (len(dataset.user_ids), len(dataset.item_ids)) == (2, 2)
    assert warnings_of(dataset).count("only in case or Unicode form") == 2
    assert "9.78e+12, look like long numbers that were rounded" in warnings_of(read(CLEAN + "1,9.78E+12,3\n"))


def test_a_whole_id_is_the_same_with_a_final_zero(read):
    assert rows_of(read("user,item,rating\n1.0,10.00,3.5\n1,20.0,5\n2.0,10,1\n")) == ROWS
    assert read(CLEAN, test=frame([("1.0", 30, 3)])).user_ids == ["1", "2"]


def test_plain_integers_are_sorted_as_numbers(read):
    assert read("user,item,rating\n10,1,3\n9,1,3\n-2,1,3\n").user_ids == ["-2", "9", "10"]


@pytest.mark.parametrize("kind", ["xlsx", "Parquet", "Amazon 2014"])
def test_an_id_is_the_same_in_every_format(read, tmp_path, kind):
    (tmp_path / "test.csv").write_text("user,item,rating\n2,20,4\n")
    dataset = read(SAME_AS_CLEAN[kind], test=tmp_path / "test.csv")
    assert (dataset.user_ids, dataset.item_ids) == (["1", "2"], ["10", "20"])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_must_be_named(read, encoding):
    content = "user,item,rating\nZoë,1,3\n".encode(encoding)
    with pytest.raises(RatinglabError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding).user_ids == ["Zoë"]


@pytest.mark.parametrize("values", [[0, 3, 10], [-10, -0.29, 10], [0, 0.1, 1], [0.5, 2.5, 5], [-1, 1, 1], [0, 55, 100]])
def test_ratings_are_never_shifted_or_dropped(read, values):
    assert (
        read("user,item,rating\n" + "".join(f"1,{k},{v}\n" for k, v in enumerate(values))).events.values.tolist()
        == values
    )


def test_words_go_through_a_map(read):
    assert read("user,item,thumbs\n1,1,Up\n1,2,down\n", values="up=1,DOWN=0").events.values.tolist() == [1, 0]
    assert read("user,item,thumbs\n1,1,Yes\n1,2,no\n", values={True: 1, False: 0}).events.values.tolist() == [1, 0]


def test_an_empty_rating_is_left_out_and_counted(read):
    dataset = read(CLEAN + "3,30,\n4,10, \n")
    assert (rows_of(dataset), dataset.user_ids) == (ROWS, ["1", "2"])
    assert "Left out 2 row(s) with an empty rating, first ratings.csv, line 5" in warnings_of(dataset)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN + "\n3,10,6\n", {"scale": (1, 5)}, r"line 6: the rating '6' is outside the scale"),
        (CLEAN + "3,10,inf\n", {}, "line 5: the rating 'inf'"),
        (CLEAN + "3,10,1e999\n", {}, "line 5: the rating '1e999'"),
        ("Title\n" + CLEAN + "3,10,good\n", {}, "line 6: the rating 'good'"),
        (CLEAN + "3,10,-2\n", {"signal": "counts"}, "line 5: the count '-2' is negative"),
        ('user,item,plays\n1,1,"1,234"\n1,2,7\n', {}, "line 2: the count '1,234' .*--decimal"),
        ("user;item;plays\n1;1;1.234\n1;2;7\n", {}, "--decimal"),
        (CLEAN + ",10,3\n", {}, "line 5: the user is empty"),
        (CLEAN + "3,1", {}, "line 5: found 2 fields, not 3.*cut off"),
        (CLEAN + "3,10,4,5\n", {}, "line 5: found 4 fields"),
        (CLEAN + '3,"10,4\n4,10,2\n', {}, "line 5: a quote is not closed"),
        ('user,item,rating,note\n1,1,3,"open\n1,2,3,x\n1,3,3,"again\n', {}, "line 2: a quote is not closed"),
        (CLEAN + "1,10,2\n", {}, "user '1' and item '10'.*--duplicates"),
        ("1\t1800029049\t12\t5\n1\t1804857429\t8\t4\n", {}, "fourth column.*--columns"),
        ("1,2,3,4,5\n", {}, "5 columns.*--columns"),
        ("Kunde,Artikel,Note\n1,2,3\n", {}, "no user and item columns.*--columns"),
        ("user,item,Bewertung\n1,2,3\n", {}, "no rating column.*--columns"),
        ("user,artist,track,plays\n1,2,3,4\n", {}, "'artist' and 'track' could each be the item"),
        ("9,10,4\n" + CLEAN, {}, "above the header"),
        ("user,item,rating\n1,1,978300760\n1,2,978302109\n", {}, "'rating' .* look like times"),
        ("1,4,1193\n1,5,661\n", {}, "'column 3' .* look like ids"),
        (CLEAN, {"where": "rating>=3"}, "= or !="),
        (CLEAN, {"where": {"rating<": 3}}, "= or !="),
        (CLEAN, {"where": "rating==3"}, "= or !="),
        (CLEAN, {"columns": "user=who"}, "no column 'who'"),
        ("", {}, "is empty"),
        ("user,item,rating\n", {}, "no rows of data"),
        ("user,item,rating\n1,1,\n", {}, "every rating is empty"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "cut off"),
        (SAME_AS_CLEAN["zip"][:-30], {}, "cut off"),
        (SAME_AS_CLEAN["Parquet"][:-30], {}, "cut off"),
        (SAME_AS_CLEAN["Amazon 2014"][:-5], {}, "line 3.*cut off"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), {}, "`--member a.csv` or `--member b.csv`"),
        (workbook({"A": SHEET, "B": SHEET}), {}, "`--member A` or `--member B`"),
        (zipped({"../ratings.csv": CLEAN}), {}, "points outside"),
        (tarred({"/etc/ratings.csv": CLEAN.encode()}), {}, "points outside"),
        (CLEAN, {"max_rows": 2}, "--max-rows"),
        (SAME_AS_CLEAN["Parquet"], {"max_rows": 2}, "--max-rows"),
        (CLEAN + "x" * 99 + ",1,1\n", {"max_field": 50}, "line 5.*--max-field"),
        (gzip.compress(b"x" * 10**7), {"max_field": 50}, "--max-field"),
        (gzip.compress(CLEAN.encode() + b"\n" * 10**7), {"max_bytes": "1MB"}, "--max-bytes"),
        (zipped({"ratings.csv": CLEAN + "\n" * 10**7}), {"max_bytes": "1MB"}, "--max-bytes"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_a_message_names_the_cause(read, content, options, message):
    with pytest.raises(RatinglabError, match=message):
        read(content, **options)


def test_a_missing_file(tmp_path):
    with pytest.raises(RatinglabError, match=r"nowhere\.csv: No such file"):
        read_dataset(tmp_path / "nowhere.csv", ReadOptions())


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("10,1,3.5\n20,1,5\n10,2,1\n", {"columns": "item,user,rating"}),
        ("1\t10\t9\t3.5\n1\t20\t13\t5\n2\t10\t1\t1\n", {"columns": "user,item,-,rating"}),
        ("1\t10\t9\t3.5\n1\t20\t13\t5\n2\t10\t1\t1\n", {"columns": "user=1,item=2,rating=4"}),
        ("Note,Kunde,Artikel\n3.5,1,10\n5,1,20\n1,2,10\n", {"columns": "Kunde,Artikel,Note"}),
        ("Note,Kunde,Artikel\n3.5,1,10\n5,1,20\n1,2,10\n", {"columns": "rating,user,item"}),
        ("user,item,Note\n1,10,3.5\n1,20,5\n2,10,1\n", {"columns": {"rating": "note"}}),
        (CLEAN.replace(",", "#"), {"sep": "#"}),
        (CLEAN.replace(",", "<>"), {"sep": "<>"}),
        (zipped({"a.csv": "x", "b.csv": CLEAN}), {"member": "b.csv"}),
        (workbook({"A": SHEET[:2], "B": SHEET}), {"member": "B"}),
    ],
    ids=range(10),
)
def test_options_settle_what_is_ambiguous(read, content, options):
    assert rows_of(read(content, **options)) == ROWS


def test_a_decimal_mark_settles_thousands(read):
    content = "user;item;plays\n1;1;1.234\n"
    assert [read(content, decimal=mark).events.values[0] for mark in ",."] == [1234, 1.234]


def test_the_assumed_order_is_told(read):
    assert "assumed the order user, item, rating, time" in warnings_of(read("1::2::3::978300760\n"))


def test_exact_copies_merge(read):
    dataset = read(CLEAN + "1,10,3.5\n1,10,3.50\n")
    assert rows_of(dataset) == ROWS
    assert "Merged 2 duplicate" in warnings_of(dataset)


def test_the_latest_rating_wins(read):
    dataset = read("user,item,rating,time\n1,1,2,300\n1,1,5,100\n1,1,4,100\n")
    assert rows_of(dataset) == [("1", "1", 2)]
    assert "2 duplicate row(s)" in warnings_of(dataset)


@pytest.mark.parametrize(("rule", "value"), [("first", 2), ("last", 1), ("mean", 8 / 3), ("max", 5)])
def test_a_rule_for_duplicates(read, rule, value):
    assert rows_of(read("user,item,rating\n1,1,2\n1,1,5\n1,1,1\n", duplicates=rule)) == [("1", "1", value)]


def test_counts_are_summed_and_a_log_is_counted(read):
    assert rows_of(read("user,item,weight\n1,1,700\n1,1,700\n", signal="counts")) == [("1", "1", 1400)]
    for log in ("user,item\na,x\na,x\na,y\n", "a,x\na,x\na,y\n", "user,item,time\na,x,1\na,x,1\na,y,2\n"):
        dataset = read(log)
        assert (dataset.declared.counts, rows_of(dataset)) == (True, [("a", "x", 2), ("a", "y", 1)])


def test_pairs_in_both_files_are_counted(read):
    dataset = read(CLEAN, test=frame([(1, 10, 2), (1, 20, 5), (2, 20, 4)]))
    assert "2 user and item pair(s) are in both" in warnings_of(dataset)
    assert rows_of(dataset.without_test_file()) == ROWS


@pytest.mark.parametrize(
    "times",
    [
        ("1707782400", "1704153600", "1706745600"),
        ("1707782400000", "1704153600000", "1706745600000"),
        ("1707782400.0", "1704153600.0", "1706745600.0"),
        ("2024-02-13", "2024-01-02", "2024-02-01"),
        ("2024-02-13T01:00:00+01:00", "2024-01-02 00:00:00Z", "2024-02-01T00:00"),
        ("13/02/2024", "02/01/2024", "01/02/2024"),
        ("2/13/2024 0:00", "1/2/2024 0:00", "2/1/2024 0:00"),
        ("13.02.24", "02.01.24", "01.02.24"),
        ("13 Feb 2024", "2 January 2024", "1 Feb 2024"),
    ],
)
def test_times_in_any_spelling(read, times):
    dataset = read("user,item,rating,date\n" + "".join(f"1,{k},3,{time}\n" for k, time in enumerate(times)))
    assert dataset.times.tolist() == [1707782400, 1704153600, 1706745600]


def test_ambiguous_dates_matter_only_to_a_split_by_time(read):
    content = "user,item,rating,date\n" + "".join(f"1,{day},3,0{day}/02/2024\n" for day in range(1, 6))
    assert len(split(read(content), "random", 0, 0)) == 5
    with pytest.raises(RatinglabError, match=r"line 2: the time '01/02/2024' is ambiguous.*--date-format"):
        split(read(content), "latest", 0, 0)
    assert np.diff(read(content, date_format="%d/%m/%Y").times).tolist() == [86_400] * 4


# Synthetic, in the Netflix Prize's layout.
MOVIES = {1: b"1:\n30,3,2005-09-06\n8,5,2005-05-13\n", 2: b"2:\n30,4,2004-01-31\n", 3: b"3:\n9,1,2005-01-01\n"}
MOVIE_FILES = {f"training_set/mv_{movie:07}.txt": block for movie, block in MOVIES.items()}
PRIZE = {"download/probe.txt": b"1:\n30\n", "download/training_set.tar": tarred(MOVIE_FILES)}


@pytest.mark.parametrize(
    "files",
    [
        {"nf_prize_dataset.tar.gz": gzip.compress(tarred(PRIZE))},
        PRIZE,
        MOVIE_FILES,
        {
            "combined_data_1.txt": MOVIES[1] + MOVIES[2],
            "combined_data_2.txt": MOVIES[3],
            "movie_titles.csv": b"1,2003,x",
        },
    ],
    ids=["archive", "inner tar", "per movie", "joined"],
)
def test_netflix(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    dataset = read_dataset(tmp_path, ReadOptions())
    assert rows_of(dataset) == [("8", "1", 5), ("9", "3", 1), ("30", "1", 3), ("30", "2", 4)]
    assert dataset.times[1] == pd.Timestamp("2005-01-01").timestamp()


def test_an_error_in_netflixs_layout_names_its_line(read):
    with pytest.raises(RatinglabError, match="line 8: the rating '9'"):
        read(b"".join(MOVIES.values()) + b"7,9,2005-01-01\n", scale=(1, 5))


def test_lastfm(licensed):
    dataset = read_dataset(licensed / "lastfm-2k/user_artists.dat.gz", ReadOptions(signal="counts"))
    assert (len(dataset.ratings()), len(dataset.user_ids), len(dataset.item_ids)) == (92_834, 1892, 17_632)


WRITERS = {
    "comma": lambda table: table.to_csv(index=False).encode(),
    "semicolon": lambda table: table.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode(
        "utf-8-sig"
    ),
    "tab, gzipped": lambda table: gzip.compress(table.to_csv(index=False, sep="\t").encode()),
    "zip": lambda table: zipped({"x.csv": table.to_csv(index=False)}),
    "JSON Lines": lambda table: table.to_json(orient="records", lines=True).encode(),
    "Parquet": lambda table: table.to_parquet(),
    "xlsx": lambda table: workbook({"Data": [list(table.columns), *table.values.tolist()]}),
}
IDS = st.one_of(
    st.text("07eNA.-=,;:|\"' \n<é映", min_size=1, max_size=6).map(str.strip).filter(bool), st.integers().map(str)
)


@pytest.mark.slow
@pytest.mark.parametrize("writer", WRITERS)
@given(
    ratings=st.dictionaries(st.tuples(IDS, IDS), st.integers(-40, 40).map(lambda n: n / 4), min_size=1, max_size=12),
    order=st.permutations(["user", "item", "rating"]),
)
def test_tables_survive_every_format(writer, ratings, order):
    rows = [(*pair, value) for pair, value in ratings.items()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ratings").write_bytes(WRITERS[writer](frame(rows)[order]))
        assert sorted(rows_of(read_dataset(Path(folder, "ratings"), ReadOptions()))) == sorted(rows)

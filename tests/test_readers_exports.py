"""What analytics tools and shops export: nested fields, missing ids, idle options and odd times. All are synthetic."""

import json
import re
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ratinglab
from helpers import rows_of
from ratinglab import RatinglabError
from ratinglab.data.describe import describe
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.pipeline.config import load_config
from test_cases import CASES, advice_in
from test_readers import CLEAN, ROWS, SAME_AS_CLEAN, read, warnings_of, workbook, zipped  # noqa: F401
from test_readers_events import assert_same

# ruff: noqa: F811

NESTED = [json.loads(line) for line in (CASES / "nested.jsonl").read_text().splitlines()]
MARCH = 1709251200  # 2024-03-01 00:00 UTC


def size(summary):
    return sum(summary["events"].values()), summary["users"], summary["items"]


def with_times(*times):
    return "user,item,rating,date\n" + "".join(f'1,{k},3,"{time}"\n' for k, time in enumerate(times))


@pytest.mark.parametrize(
    ("name", "start", "choices", "right", "columns"),
    [
        ("event-log.csv", [], [], (720, 60, 60), {"event": "event"}),
        ("analytics-events.csv", [], [0], (120, 12, 16), {"user": "user_pseudo_id", "time": "event_timestamp"}),
        ("analytics-events.csv", [], [0, 0], (112, 12, 15), {"amount": "quantity", "event": "event_name"}),
        ("weighted-log.csv", [], [0], (120, 12, 15), {"rating": "weight"}),
        ("nested.jsonl", [], [0], (80, 12, 15), {"user": "anonymousId", "item": "properties.product_id"}),
        ("order-lines.csv", [], [0], (89, 12, 14), {"amount": "Lineitem quantity", "time": "Created at"}),
        ("order-lines.csv", ["--columns", "user=Email,item=Lineitem sku"], [0], (89, 12, 14), {}),
    ],
)
def test_the_messages_lead_to_the_right_reading(cli, name, start, choices, right, columns):
    command = ["inspect", CASES / name, "--json", *start]
    for choice in choices:
        command += advice_in(cli(*command).err)[choice]
    summary = json.loads(cli(*command).out)
    assert size(summary) == right
    assert columns.items() <= summary["readings"][0]["columns"].items()


@pytest.mark.parametrize("name", ["analytics-events.csv", "nested.jsonl", "order-lines.csv", "weighted-log.csv"])
def test_every_piece_of_advice_works_in_python(name, recwarn):
    try:
        ratinglab.read_events(CASES / name)
        message = " ".join(str(one.message) for one in recwarn)
    except RatinglabError as error:
        message = str(error)
    offered = re.findall(r"`(\w+=[^`]+)`", message)
    assert offered
    assert "--" not in message
    for keywords in offered:
        assert len(ratinglab.read_events(CASES / name, **eval(f"dict({keywords})")))


def test_weights_are_allowed_to_be_negative_and_never_suggested(cli):
    outcome = cli("inspect", CASES / "cart-removals.csv")
    assert "view: 77; cart: 17; purchase: 15; remove_from_cart: 11" in outcome.out
    assert outcome.err == ""
    weights = ReadOptions(values="view=0,cart=1,purchase=5,remove_from_cart=-1")
    assert read_dataset(CASES / "cart-removals.csv", weights).events.values.sum() == 17 + 5 * 15 - 11


def test_values_apply_beside_a_quantity():
    table = pd.read_csv(CASES / "analytics-events.csv")
    weights = dict(zip(sorted(table["event_name"].unique()), range(1, 9), strict=False))
    dataset = read_dataset(CASES / "analytics-events.csv", ReadOptions(columns="user=user_pseudo_id", values=weights))
    assert dataset.events.values.sum() == (table["event_name"].map(weights) * table["quantity"].fillna(1)).sum()


def test_where_counts_the_rows_whose_cell_is_empty(cli):
    assert "--where" not in cli("inspect", CASES / "order-lines.csv", "--skip-empty").err
    outcome = cli("inspect", CASES / "order-lines.csv", "--skip-empty", "--where", "Financial Status=paid")
    assert "--where left out 52 row(s) whose cell is empty" in outcome.err


def test_skipped_rows_leave_nothing_behind(read):
    dataset = read(CLEAN + ",30,oops\n7, ,2\n", skip_empty=True)
    assert (rows_of(dataset), dataset.user_ids, dataset.item_ids) == (ROWS, ["1", "2"], ["10", "20"])
    assert "Left out 2 of 5 rows: 1 with no user and 1 with no item" in warnings_of(dataset)
    with pytest.raises(RatinglabError, match="every row lacks a user or an item"):
        read("user,item\n,1\n", skip_empty=True)


@pytest.mark.parametrize("form", ["array", "Parquet", "Arrow", "dictionaries", "normalized"])
def test_nested_fields_are_the_same_in_every_form(tmp_path, form):
    source = tmp_path / "file"
    if form == "array":
        source.write_text(json.dumps(NESTED, indent=1))
    elif form == "Parquet":
        pq.write_table(pa.Table.from_pylist(NESTED), source)
    else:
        source = {"Arrow": pa.Table.from_pylist, "dictionaries": pd.DataFrame, "normalized": pd.json_normalize}[form](
            NESTED
        )
        assert ratinglab.read_events(source, columns={"user": "anonymousId"})["item"].nunique() == 15
    for columns in ("user=anonymousId", "user=anonymousId,item=properties.product_id"):
        options = ReadOptions(columns=columns)
        assert_same(read_dataset(source, options), read_dataset(CASES / "nested.jsonl", options))


def test_a_nested_field_never_displaces_a_plain_one(read):
    lines = [
        {"user": u, "WineID": i, "rating": r, "shop": {"item_id": 0, "rating": 1, "user_id": 5}} for u, i, r in ROWS
    ]
    assert rows_of(read("\n".join(map(json.dumps, lines)))) == ROWS


def test_a_field_that_first_comes_late(read):
    lines = [{"user": k, "item": 1, "event": "view"} for k in range(150)]
    content = "\n".join(map(json.dumps, [*lines, lines[0] | {"event": "buy", "quantity": 3, "order": {"n": 4}}]))
    assert "Ignored 'quantity'" in warnings_of(read(content))
    assert [read(content, columns=f"amount={name}").amounts().max() for name in ("quantity", "order.n")] == [3, 4]
    with pytest.raises(RatinglabError, match=r"no field 'order\.m'"):
        read(content, columns="amount=order.m")


def test_a_column_that_differs_in_every_row_is_not_offered_as_an_id(read):
    rows = "".join(f"{k % 5},t{k},{k % 3},{k % 7},4\n" for k in range(30))
    with pytest.raises(RatinglabError, match="item=shelf_id` or `--columns item=wine_id") as raised:
        read("user,trace_id,shelf_id,wine_id,rating\n" + rows)
    assert "item=trace_id" not in str(raised.value)
    assert "differs in every row" in warnings_of(read("user,trace_id,a,b,rating\n" + rows))


def test_an_unused_column_of_times_is_named(cli):
    Path("file").write_text("who,what,rating,seen,phone\na,x,4,2024-03-01 00:00,5551234567\n")
    command = ["inspect", "file", "--columns", "user=who,item=what"]
    [flags] = advice_in(cli(*command).err)
    assert "time 2024-03-01 00:00:00" in cli(*command, *flags).out


@pytest.mark.parametrize(
    ("content", "options"),
    [(CLEAN, {"values": "view=1"}), ("user,item\na,x\n", {"values": "view=1"}), (CLEAN, {"date_format": "%Y"})],
)
def test_an_option_that_has_no_effect_is_an_error_by_default(read, content, options):
    with pytest.raises(RatinglabError, match="has no effect"):
        read(content, **options)
    assert "has no effect" in warnings_of(read(content, **options, if_no_effect="warn"))
    assert "has no effect" not in warnings_of(read(content, **options, if_no_effect="pass"))


@pytest.mark.parametrize(
    ("content", "options", "warning"),
    [
        (SAME_AS_CLEAN["Parquet"], {"sep": ";"}, "--sep has no effect"),
        (CLEAN, {"member": "x"}, "--member has no effect"),
        ("user,item,event\na,x,view\n", {"values": "view=1,biy=2"}, "weighs 'biy', but no event"),
    ],
    ids=range(3),
)
def test_an_option_that_is_only_needless_is_pointed_out(read, content, options, warning):
    assert warning in warnings_of(read(content, **options))


def test_values_that_name_the_kinds_are_not_lost_to_a_column_of_ratings(read):
    dataset = read("user,item,event,value\na,x,view,9.5\na,x,buy,9.5\n", values="view=1,buy=5")
    assert rows_of(dataset) == [("a", "x", 6)]


def test_javascript_times():
    dataset = read_dataset(CASES / "time-javascript.csv", ReadOptions())
    assert (dataset.times[0], rows_of(dataset)[0]) == (MARCH, ("a", "x", 5))


@pytest.mark.parametrize(
    "time",
    [
        "Mar 1, 2024 9:00 AM GMT+9",
        "1 Mar 2024 05:30 UTC+05:30",
        "Thu Feb 29 2024 19:00:00 GMT-0500 (Eastern Time)",
        "01/Mar/2024:09:00:00 +0900",
        "Fri Mar 01 09:00:00 +0900 2024",
        "01-Mar-24",
        "March 1st, 2024",
        "Mar 1 24",
        "March 2024",
    ],
)
def test_times_with_a_named_month(read, time):
    assert read(with_times(time)).times.tolist() == [MARCH]


def test_hours_with_am_and_pm(read):
    assert read(with_times("3/1/2024 12:00:00 AM", "2/29/2024 1:00:00 PM")).times.tolist() == [MARCH, MARCH - 39_600]


@pytest.mark.parametrize(
    ("times", "problem"),
    [
        ((MARCH * 10**6, MARCH + 1), "fewer digits"),
        ((MARCH * 10**9, MARCH), "fewer digits"),
        ((MARCH * 10**9, MARCH * 10**3), "fewer digits"),
        (("1 Mar 2024", "Mar 1 10:00:00"), "--date-format"),
        (("1 Mar 2024", "02/03/2024"), "--date-format"),
        (("1 Mar 2024", "Feb 29 2024 19:00 CST"), "the zone CST"),
        (("2/13/2024", "2024-02-03"), "--date-format"),
        (("2024-03-01", "2024-02-30"), "--date-format"),
        (("13.02.2024 10:30", "13.02.2024 10.30"), "--date-format"),
        (("2024-03-01", "now"), "--date-format"),
    ],
)
def test_a_time_that_would_be_misread_is_refused_by_its_line(read, times, problem):
    dataset = read(with_times(*times))
    assert dataset.times is None
    assert re.search(f"line 3: .*({problem})", dataset.why_no_times)


@pytest.mark.parametrize("lacking", ["", "NULL", "0001-01-01T00:00:00Z", "9999-12-31", "0000-00-00 00:00:00"])
def test_a_row_without_a_time_is_left_out_and_counted(read, lacking):
    dataset = read(with_times("2024-03-01", lacking, "2024-03-02"))
    assert (dataset.times.tolist(), dataset.readings[0]["timeless"]) == ([MARCH, MARCH + 86_400], 1)
    assert "Left out 1 row(s) whose time is empty or was never set, first ratings.csv, line 3" in warnings_of(dataset)
    assert len(read(with_times("2024-03-01", lacking), columns="time=-").events) == 2
    assert len(read(with_times("2024-03-01", lacking, lacking)).events) == 3  # so few times are of no use


@pytest.mark.parametrize(
    ("name", "cause"), [("time-mixed-units.csv", "line 3: .*Are units mixed"), ("time-never-set.csv", "Left out 1 row")]
)
def test_the_cases_of_unusable_times(cli, name, cause):
    assert re.search(cause, cli("inspect", CASES / name).err)


def test_each_time_has_its_own_zone(read):
    times = ("2024-03-01T09:00+09:00", "2024-03-01 00:00", "2024-03-01 01:00:00 CET", "2024/2/29 7:00 PM EST")
    assert read(with_times(*times)).times.tolist() == [MARCH] * 4
    moments = [datetime.fromisoformat(time) for time in times[:2]]
    table = pd.DataFrame({"user": 1, "item": [1, 2], "rating": 3, "time": moments})
    assert ratinglab.read_events(table)["time"].tolist() == [MARCH] * 2


@pytest.mark.parametrize(
    ("times", "seconds", "doubt"),
    [((MARCH, 0), [MARCH, 0], "long before all others"), ((45352, 45352.34375), [MARCH, MARCH + 29_700], "days")],
)
def test_doubtful_times_are_kept_with_a_warning(read, times, seconds, doubt):
    dataset = read(with_times(*times))
    assert (dataset.times.tolist(), doubt in warnings_of(dataset)) == (seconds, True)


def test_amounts_as_accounts_and_r_write_them(read):
    content = "user,item,event,qty\n" + "".join(
        f"a,{k},buy,{n}\n" for k, n in enumerate(["NA", "(2)", "3-", "1\xa0200"])
    )
    dataset = read(content)
    assert (dataset.amounts().tolist(), dataset.events.values.tolist()) == ([1, 2, 3, 1200], [1, 0, 0, 1200])
    assert "'NA' as empty" in warnings_of(dataset)
    assert read(content, unrated="NA").amounts().tolist() == [2, 3, 1200]
    with pytest.raises(RatinglabError, match="line 6: the amount 'few'") as raised:
        read(content + "a,9,buy,few\n")
    assert "--values" not in str(raised.value)


def test_large_counts_are_not_taken_for_times_once_they_are_called_counts(cli):
    Path("file").write_text("user,item,plays\na,x,1e12\nb,x,2e12\n")
    [flags, *_] = advice_in(cli("inspect", "file").err)
    assert json.loads(cli("inspect", "file", "--json", *flags).out)["mean"] == 1.5e12


def test_a_column_with_more_text_than_one_array_holds():
    """The chunks share their memory, so that the 2.2 GB of text take 10 MB. One long id makes the parts small."""
    users = pa.chunked_array([pa.array([letter * 10_000 for letter in "ab" * 500])] * 220 + [pa.array(["c" * 500_000])])
    table = pa.table({"user": users, "item": np.arange(len(users)), "rating": np.full(len(users), 3)})
    assert size(describe(read_dataset(table, ReadOptions(max_field=500_000)))) == (220_001, 3, 220_001)


def test_online_retail_as_its_owners_pack_it(read):

    header = ("InvoiceNo", "StockCode", "Description", "Quantity", "InvoiceDate", "UnitPrice", "CustomerID", "Country")
    day = datetime(2024, 3, 1)
    lines = [
        (1, "1A", "CUP", 6, day, 2.5, 7, "X"),
        ("C2", 22, "", -1, day, 1, 7, "X"),
        (3, 22, "", 1, day, 1, None, "X"),
    ]
    archive = zipped({"Online Retail.xlsx": workbook({"Online Retail": [header, *lines]})})
    dataset = read(archive, **load_config({}).catalog["online-retail"].read_options())
    assert (describe(dataset)["events"], dataset.times.tolist()) == ({"event": 1, "reversal": 1}, [MARCH, MARCH])


def test_an_amount_that_may_be_a_price_can_be_left_out(cli):
    Path("file").write_text("user,item,event,amount\na,x,view,9.99\na,x,buy,9.99\n")
    command = ["transform", "file", "--transform", "none", "--values", "view=1,buy=5"]
    [flags] = advice_in(cli(*command).err)
    outcome = cli(*command, *flags)
    assert (outcome.out.splitlines()[1], outcome.err) == ("a,x,6", "")


@pytest.mark.parametrize("role", ["event", "amount", "time"])
def test_a_role_can_be_given_no_column(read, role):
    dataset = read("user,item,event,quantity,time\na,x,buy,2,1709251200\n", columns=f"{role}=-")
    assert {*dataset.readings[0]["columns"]} == {"user", "item", "event", "amount", "time"} - {role}
    assert warnings_of(dataset) == ""

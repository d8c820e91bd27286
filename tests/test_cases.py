"""Synthetic files of kinds that people hold. Their right values were computed with pandas."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.json
import pytest

import ratinglab
from ratinglab.data.readers.items import read_ids, read_titles

CASES = Path(__file__).parent / "cases"


def advice_in(message):
    """The words of each set of options that a message suggests."""
    return [shlex.split(flags) for flags in re.findall(r"`(--[^`]+)`", message)]


def facts(outcome):
    assert outcome.code == 0, outcome.err
    summary = json.loads(outcome.out)
    return summary["ratings"], summary["users"], summary["items"], round(summary["mean"], 3)


@pytest.mark.parametrize(
    ("name", "flags", "right"),
    [
        ("listen-count.csv", "", (480, 40, 60, 5.142)),
        ("listen-count.csv", "--signal counts", (480, 40, 60, 5.142)),
        ("clicks-zero-one.csv", "", (480, 40, 60, 0.621)),
        ("clicks-zero-one.csv", "--signal counts", (480, 40, 60, 0.621)),
        ("part-files", "", (480, 40, 60, 3.669)),
        ("joined-parts.csv", "", (480, 40, 60, 3.669)),
        ("tied-days.csv", "", (3, 2, 2, 3.667)),
        ("numbered-header.csv", "", (480, 40, 60, 3.669)),
        ("event-types.csv", "--values view=1,addtocart=3,transaction=5", (342, 40, 60, 2.515)),
        ("array.json", "", (90, 15, 25, 3.533)),
        ("purchases-and-hours.csv", "--columns user,item,kind,rating --where kind=play", (144, 30, 38, 11.633)),
    ],
)
def test_read_rightly(cli, name, flags, right):
    assert facts(cli("inspect", CASES / name, "--json", *flags.split())) == right


@pytest.mark.parametrize(
    ("name", "start", "choices", "right"),
    [
        ("unrated-zero.csv", "", [0], (231, 40, 58, 3.636)),
        ("unrated-minus-one.csv", "", [0], (407, 40, 60, 6.796)),
        ("unrated-minus-one.csv", "--scale 1 10", [0], (407, 40, 60, 6.796)),
        ("unrated-na.csv", "", [0], (456, 40, 60, 3.660)),
        ("purchases-and-hours.csv", "--columns user,item,-,rating --signal counts", [1], (144, 30, 38, 11.633)),
        ("rating-second.csv", "", [0], (480, 40, 60, 0.621)),
        ("matrix.csv", "", [0], (480, 40, 60, 3.669)),
        ("matrix-bare.csv", "", [0, 0], (1203, 60, 30, 0.013)),
        ("one-typo.csv", "", [0], (4999, 200, 150, 3.537)),
    ],
)
def test_following_the_advice_gives_the_right_data(cli, name, start, choices, right):
    command = ["inspect", CASES / name, "--json", *start.split()]
    for choice in choices:
        command += advice_in(cli(*command).err)[choice]
    outcome = cli(*command)
    assert (facts(outcome), advice_in(outcome.err)) == (right, [])


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("by-month", "", "month=4/part-0.parquet has the column 'event', which month=3/part-0.parquet lacks"),
        ("ratings.sqlite", "", "is an SQLite database.*sqlite3 -header -csv"),
        ("one-person.csv", "", "One person's ratings cannot train a recommender"),
        ("one-person.csv", "--columns item=Title", "One person's ratings cannot train a recommender"),
        ("rating-second.csv", "", "(?s)looks like ratings.*assumed the order user, item, rating"),
    ],
)
def test_a_message_names_the_cause(cli, name, flags, message):
    outcome = cli("inspect", CASES / name, *flags.split())
    assert outcome.code == 1
    assert re.search(message, outcome.err)


def inspected(cli, name, *flags):
    outcome = cli("inspect", CASES / name, "--json", *flags)
    assert outcome.code == 0, outcome.err
    summary = json.loads(outcome.out)
    return sum(summary["events"].values()), summary["users"], summary["items"]


def test_orders_without_the_cancelled_ones_or_the_guests(cli):
    columns = ["--columns", "amount=product_qty,time=date_created"]
    assert inspected(cli, "orders-with-status.csv", *columns, "--where", "status!=cancelled")[0] == 93
    warning = cli("inspect", CASES / "orders-with-status.csv", *columns).err
    assert "The user '0' has 39 of the 120 rows" in warning
    assert inspected(cli, "orders-with-status.csv", *columns, *advice_in(warning)[-1])[0] == 81


def test_a_cell_that_lists_items():
    with pytest.raises(ratinglab.RatinglabError, match=r"line 2: the item 'N16 N8 N9 N14' looks .*`item_sep=' '`"):
        ratinglab.read_events(CASES / "lists-in-cells.tsv")
    table = pd.read_csv(CASES / "lists-in-cells.tsv", sep="\t")
    lists = table.assign(item=table["item"].str.split())
    for source, options in (
        (CASES / "lists-in-cells.tsv", {"item_sep": " "}),
        (lists.astype({"item": str}), {"item_sep": ","}),
        (lists, {}),
        (pa.table(lists), {}),
    ):
        events = ratinglab.read_events(source, **options)
        assert (len(events), events["user"].nunique(), events["item"].nunique()) == (103, 12, 30)
    assert len(ratinglab.read_events(table, item_sep="none")) == 40
    titles = table.assign(item=["Rocky 2", "Apollo 13", "2001", "Blade Runner 2049"] * 10)
    assert ratinglab.read_events(titles)["item"].nunique() == 4


@pytest.mark.parametrize("form", [Path, pyarrow.json.read_json, lambda path: pd.read_json(path, lines=True)])
def test_sessions_that_hold_their_events(form):
    columns = "user=session,item=events.aid,time=events.ts,event=events.type"
    events = ratinglab.read_events(form(CASES / "nested-sessions.jsonl"), columns=columns)
    assert (len(events), events["user"].nunique(), events["item"].nunique()) == (120, 12, 15)
    assert events["time"].min() == 1710896155


def test_kinds_that_are_numbers(cli):
    command = ["inspect", CASES / "coded-kinds.csv", "--json"]
    flags = advice_in(cli(*command, "--columns", "user=session,item=aid").err)[0]
    assert json.loads(cli(*command, *flags).out)["events"] == {"0": 103, "1": 12, "2": 5}


def test_a_column_that_only_rises_is_not_offered_as_ratings(cli):
    message = cli("inspect", CASES / "order-numbers.csv").err
    assert "rating=order_number" not in message and "order=order_number" in advice_in(message)[0][1]
    table = pd.read_csv(CASES / "order-numbers.csv")
    assert inspected(cli, "order-numbers.csv", *advice_in(message)[0])[0] == len(table)
    events = ratinglab.read_events(CASES / "order-numbers.csv", columns="order=order_number", signal="counts")
    assert sorted(events["order"]) == sorted(table["order_number"])


@pytest.mark.parametrize("columns", ["gain=price", "user,item,-,time,gain=price", "amount=price,gain=price"])
def test_a_column_of_gains_changes_no_other_role(columns):
    log = pd.DataFrame({"user": 1, "item": [1, 2], "price": [2.5, 4], "time": 1_700_000_000})
    assert ratinglab.read_events(log, columns=columns)["gain"].tolist() == [2.5, 4]


@pytest.mark.parametrize("options", [{}, {"date_format": "%Y-%m-%d %H:%M:%S %Z"}])
def test_zones_by_name(options):
    times = pd.to_datetime(ratinglab.read_events(CASES / "zone-names.csv", **options)["time"], unit="s")
    assert (str(times.min()), str(times.max())) == ("2024-03-20 00:55:55", "2024-04-08 23:14:17")


def test_a_list_of_ids_below_a_title():
    assert read_ids(CASES / "sold-out.csv", "item", {"item-035"}) == ["item-035", "item-059", "item-111"]


def test_titles_beside_prices():
    assert read_titles(CASES / "titles-and-prices.csv", [], "utf-8")["item-059"] == "Oak tray"


def test_one_of_several_parts_is_read_with_a_warning(cli):
    outcome = cli("inspect", CASES / "part-files", "--member", "part-00000-ab12-c000.csv")
    assert "Read 1 of 3 part files" in outcome.err


def test_a_typo_stops_compare(cli):
    lines = (CASES / "one-typo.csv").read_text().splitlines()
    line = next(k for k, text in enumerate(lines, 1) if text.split(",")[2] == "55")
    outcome = cli("compare", CASES / "one-typo.csv")
    assert outcome.code == 1
    assert re.search(rf"Error: .*line {line}: the rating 55 ", outcome.err)
    assert not Path("results").exists()


def test_inspect_shows_the_first_rows_as_they_were_read(cli):
    assert "user 'a', item 'x', rating 1, time 2019-01-01 00:00:00" in cli("inspect", CASES / "tied-days.csv").out
    reading = json.loads(cli("inspect", CASES / "unrated-na.csv", "--unrated", "NA", "--json").out)["readings"][0]
    assert (len(reading["sample"]), reading["unrated"]) == (5, 24)
    assert reading["sample"][0] == {"user": "1000", "item": "5000", "value": 4, "time": None}


@pytest.mark.parametrize(
    ("name", "flags", "size", "warned"),
    [
        ("ml-1m/ratings.dat.gz", "", 1_000_209, ["assumed the order"]),
        ("ml-100k/u.data.gz", "", 100_000, ["assumed the order"]),
        ("ml-1m/anelli-fold0-test.tsv.gz", "", 116_671, ["assumed the order", "one event"]),
        ("lastfm-2k/user_artists.dat.gz", "--signal counts", 92_834, []),
        ("xwines-slim/XWines_Slim_1K_wines_150K_ratings.zip", "", 150_000, []),
        ("movietweetings-100k/ratings.dat.gz", "", 100_000, ["assumed the order"]),
        ("polis-vtaiwan/votes.csv.gz", "", 49_443, ["exact copies", "took the latest"]),
        ("filmtrust/filmtrust.zip", "--duplicates last", 35_494, ["assumed the order", "3 duplicate"]),
        ("jester-1/jester-data-1.csv.gz", "--layout wide --unrated 99", 1_810_455, []),
        ("coat/coat.zip", "--layout wide --unrated 0 --member test.ascii", 4640, []),
        (
            "coat/coat.zip",
            "--layout wide --unrated 0 --member train.ascii --test-member test.ascii",
            6960,
            ["366 user"],
        ),
    ],
)
@pytest.mark.slow
def test_published_datasets(cli, licensed, name, flags, size, warned):
    outcome = cli("inspect", licensed / name, "--json", *flags.split())
    assert facts(outcome)[0] == size
    assert len(outcome.err.splitlines()) == len(warned), outcome.err
    assert all(words in outcome.err for words in warned)

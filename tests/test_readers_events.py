"""Logs of events: kinds, amounts and reversals. Files are synthetic, unless a test takes `licensed`."""

import json
import random
import warnings
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

import ratinglab
from helpers import rows_of
from ratinglab import RatinglabError
from ratinglab.api.frames import read_source
from ratinglab.data.describe import describe
from ratinglab.data.log import AMOUNT, KIND
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.data.target import Target
from ratinglab.pipeline.config import Entry, load_config
from test_cases import CASES
from test_readers import read, warnings_of  # noqa: F401

# ruff: noqa: F811

KINDS = "user,item,event\na,x,View\na,x,view\na,x,buy\nb,y,view\n"
SHOP = "user,item,event_type,quantity,time\na,x,view,,1\na,x,buy,3,2\na,x,buy,3,2\na,x,buy,1.234,2\na,x,buy,0.5,2\n"
RETURNS = "user,item,quantity\na,x,3\na,x,-2\nb,x,\n"


def events_of(dataset):
    kinds = [dataset.kind_names()[code] for code in dataset.kind_codes()]
    return list(zip(kinds, dataset.amounts().tolist(), dataset.events.values.tolist(), strict=True))


def assert_same(one, other):
    apart = ("readings", "why_no_times")
    assert [v for k, v in one.facts().items() if k not in apart] == [
        v for k, v in other.facts().items() if k not in apart
    ]
    assert list(one.arrays()) == list(other.arrays())
    for name, array in one.arrays().items():
        np.testing.assert_array_equal(array, other.arrays()[name], name, strict=True)


def test_a_log_needs_no_values_and_keeps_every_row(read):
    dataset = read(KINDS)
    assert events_of(dataset) == [("buy", 1, 1), ("View", 1, 1), ("View", 1, 1), ("View", 1, 1)]
    assert (list(dataset.columns), dataset.columns[KIND].dtype) == ([KIND], np.int16)
    assert (describe(dataset)["events"], warnings_of(dataset)) == ({"View": 3, "buy": 1}, "")


def test_a_kind_is_the_same_in_any_unicode_form(read):
    assert read("user,item,event\na,x,aim\u00e9\na,y,aime\u0301\n").kinds == ["aim\u00e9"]


def test_an_event_weighs_its_kind_times_its_amount(read):
    content = "user,item,event,qty\na,w,view,\na,x,buy,3\na,y,remove,2\na,z,buy,-4\n"
    dataset = read(content, values="VIEW=0,buy=5,remove=-1")
    assert events_of(dataset) == [("view", 1, 0), ("buy", 3, 15), ("remove", 2, -2), ("reversal", 4, 0)]
    assert dataset.kind_values == {"buy": 5, "remove": -1, "reversal": 0, "view": 0}
    assert describe(dataset)["scale"]["low"] == -2
    assert read(content).events.values.tolist() == [1, 3, 2, 0]
    assert read(content, values="view=0,buy=5,remove=-1,reversal=-2").events.values[-1] == -8


def test_reversals_without_a_column_of_kinds(read):
    assert events_of(read(RETURNS)) == [("reversal", 2, 0), ("event", 3, 3), ("event", 1, 1)]
    assert read(RETURNS, values="reversal=-1").kind_values == {"event": 1, "reversal": -1}
    assert AMOUNT not in read(RETURNS.replace("-", "")).columns


def test_a_kind_without_a_weight_is_named_and_none_is_suggested(read):
    with pytest.raises(RatinglabError, match=r"line 4: .* kind 'buy'.*`--values view=1,buy=NUMBER`"):
        read(KINDS, values="view=1")


def test_a_test_file_shares_the_kinds(read):
    dataset = read(KINDS, test=pd.DataFrame({"user": ["b"], "item": ["z"], "event": ["BUY"]}))
    assert (dataset.kinds, dataset.columns[KIND][dataset.held_out].tolist()) == (["BUY", "View"], [0])


def test_the_order_of_rows_changes_nothing(read):
    header, *lines = (SHOP + "a,x,cart,3,2\na,x,CART,-3,2\na,x,cart,-1,2\nb,x,Cart,1,2\n").splitlines()
    first = read("\n".join([header, *lines]))
    for seed in range(5):
        random.Random(seed).shuffle(lines)
        assert_same(read("\n".join([header, *lines])), first)


@pytest.mark.parametrize(
    ("content", "options", "needs"),
    [
        (KINDS, {}, True),
        (KINDS, {"columns": "rating=event"}, True),
        (KINDS, {"columns": "user,item,event"}, True),
        (KINDS, {"columns": "event=event", "signal": "counts"}, True),
        (KINDS.replace("event", "type"), {}, True),
        (KINDS.replace("View", "1").replace("view", "1").replace("buy", "4"), {}, True),
        (SHOP, {"skip_empty": True}, True),
        (SHOP + "a,y,buy,-1,3\n", {}, True),
        (SHOP.replace("user", "personId"), {}, True),
        (KINDS, {"values": "view=1,buy=2"}, False),
        (KINDS, {"where": "event=view"}, False),
        (RETURNS, {}, False),
        (KINDS, {"signal": "counts"}, True),
        (SHOP, {}, True),
        ("user,item,rating,event\na,x,4,rate\na,y,2,edit\n", {}, False),
    ],
    ids=range(15),
)
def test_when_a_target_is_needed(read, content, options, needs):
    dataset = read(content, **options)
    with pytest.raises(RatinglabError, match=r"several kinds of event.*--target") if needs else nullcontext():
        Target().on(dataset)
    assert "reversal" not in Target(("*",)).on(dataset).kinds


@pytest.mark.parametrize(
    ("content", "options", "counts", "right"),
    [
        (KINDS, {"signal": "counts"}, True, [3, 1]),
        (KINDS, {"signal": "counts", "values": "view=1,buy=5"}, True, [7, 1]),
        (KINDS, {"values": "view=1,buy=5", "duplicates": "max"}, True, [5, 1]),
        (KINDS, {"values": "buy=5", "unrated": "view"}, True, [5]),
        (KINDS + "b,z,\nb,y,2.5\n", {"values": "view=1,buy=5"}, True, [7, 3.5]),
        (SHOP, {"signal": "counts", "values": "view=1,buy=5", "columns": "rating=event_type"}, True, [21]),
        ("user,item,event\na,x,1\na,x,4\n", {"columns": "rating=event"}, True, [5]),
        ("user,item,thumbs,event\na,x,up,a\na,y,down,b\n", {"values": "up=1,down=0"}, False, [1, 0]),
        ("user,item,reaction\na,x,up\na,y,down\n", {"values": "up=1,down=0"}, False, [1, 0]),
        ("user,item,event\na,x,up\na,y,down\n", {"values": "up=1,down=0", "signal": "ratings"}, False, [1, 0]),
        ("a,x,play,4\na,x,buy,1\n", {"columns": "user,item,event,rating", "where": "event=play"}, False, [4]),
        ("user,item,plays\na,x,\na,y,2\n", {}, True, [2]),
    ],
    ids=range(12),
)
def test_options_settle_the_weights(read, content, options, counts, right):
    dataset = read(content, **options)
    assert (dataset.declared.counts, [value for *_, value in rows_of(dataset)]) == (counts, right)


@pytest.mark.parametrize(
    "content",
    [
        KINDS,
        SHOP,
        RETURNS,
        KINDS + "b,z,\n",
        SHOP + "b,y,buy,-2,7\n",
        "user,item\na,x\na,x\n",
        "user,item,plays\na,x,7\n",
        "user,item,rating,time\na,x,4,5\na,x,3,5\na,x,5,2.5\n",
        (CASES / "event-log.csv").read_text(),
    ],
    ids=range(9),
)
def test_read_events_reads_back_to_the_same_dataset(read, tmp_path, content):
    dataset = read(content)
    with warnings.catch_warnings(action="ignore"):
        assert_same(read_source(ratinglab.read_events(tmp_path / "ratings.csv"), {}), dataset)


def test_read_events_has_a_row_for_each_event():
    given = pd.DataFrame({"user": 7, "item": [1, 1, 2], "action": "buy", "qty": [1.234, -2, None], "time": [1, 2, 3]})
    right = {"user": [7] * 3, "item": [1, 1, 2], "event": ["buy", "reversal", "buy"], "amount": [1.234, -2, 1]}
    assert ratinglab.read_events(given).to_dict("list") == right | {"time": [1, 2, 3]}


def test_a_log_that_read_merged_gets_a_warning():
    with pytest.warns(UserWarning, match="720 events.*`read_events`"):
        ratinglab.read(CASES / "event-log.csv")


def test_a_config_entry_is_a_log_if_it_names_an_event_or_an_amount():
    entries = [Entry(path="x", columns={role: "c"}) for role in ("event", "amount", "rating")]
    assert [entry.declared().counts for entry in entries] == [True, True, False]


@pytest.mark.parametrize(
    ("name", "flags", "events", "users"),
    [
        ("online-retail/online_retail.csv.gz", ["--skip-empty"], {"event": 397_924, "reversal": 8905}, 4372),
        (
            "deskdrop/users_interactions.csv.gz",
            [],
            {"VIEW": 61_086, "LIKE": 5745, "BOOKMARK": 2463, "COMMENT CREATED": 1611, "FOLLOW": 1407},
            1895,
        ),
    ],
)
def test_published_logs(cli, licensed, name, flags, events, users):
    summary = json.loads(cli("inspect", licensed / name, "--json", *flags).out)
    assert (summary["events"], summary["users"], summary["has_times"]) == (events, users, True)


@pytest.mark.parametrize(
    ("name", "files", "targets"),
    [
        ("online-retail", ["online_retail.csv.gz"], ()),
        ("deskdrop", ["users_interactions.csv.gz"], ("BOOKMARK", "COMMENT CREATED", "FOLLOW", "LIKE")),
        ("taobao", ["train.csv.gz", "test.csv.gz"], ("purchase",)),
    ],
)
def test_the_catalogue_describes_its_logs(licensed, name, files, targets):
    entry, (main, *test) = load_config({}).catalog[name], [licensed / name / file for file in files]
    dataset = read_dataset(main, ReadOptions(**entry.read_options()), *test)
    assert (len(dataset.events), len(dataset.user_ids), len(dataset.item_ids)) == (entry.rows, entry.users, entry.items)
    assert (dataset.declared, entry.wanted().on(dataset).kinds) == (entry.declared(), targets)

"""Whatever option a message suggests gives the right data, on the command line and in Python. Files are synthetic."""

import re
import warnings
from pathlib import Path

import pytest

import ratinglab
from ratinglab.data.options import ReadOptions
from test_cases import advice_in
from test_readers import CLEAN, SHEET, workbook, zipped

RIGHT = ["1,10,3.5", "1,20,5", "2,10,1"]
WORDS = "user,item,rating\n1,10,{}\n1,20,{}\n"
STARS = [f"{user},{item},{(3, 4, 5, 4, 1, 3, 2, 4)[(user + item) % 8]}" for user in range(1, 9) for item in range(1, 9)]
SAME_PAIR = "user,item,rating\n1,1,2\n1,1,5\n1,1,2\n1,1,1\n"
NUMBERED = "0,1,2\n0,2,2\n"


def stars(*more):
    return "\n".join(["user,item,rating", *STARS, *more])


# A file, the options that it is first read with, which suggestion is followed, and the right rows.
CASES = {
    "cp1252": ("user,item,rating\nZoë,1,3\n".encode("cp1252"), {}, 0, ["Zoë,1,3"]),
    "member": (zipped({"a.csv": "x", "b c.csv": CLEAN}), {}, 1, RIGHT),
    "mistyped member": (zipped({"a.csv": "x", "b.csv": CLEAN}), {"member": "c"}, 1, RIGHT),
    "sheet": (workbook({"A": SHEET[:2], "2024": SHEET}), {}, 1, RIGHT),
    "thousands": ('user,item,plays\n1,1,"1,234"\n', {}, 0, ["1,1,1234"]),
    "decimals": ('user,item,plays\n1,1,"1,234"\n', {}, 1, ["1,1,1.234"]),
    "opinions": (WORDS.format("Up", "down"), {}, 0, ["1,10,1", "1,20,0"]),
    "missing": (CLEAN + "3,10,NA\n3,20,#N/A\n3,30,\\N\n", {}, 0, RIGHT),
    "a word among numbers": (CLEAN + "3,10,didn't see\n", {}, 0, RIGHT),
    "off the scale": (CLEAN + "3,10,-1\n3,20,99\n", {"scale": (1, 5)}, 0, RIGHT),
    "negative count": ("user,item,plays\n1,1,4\n1,2,-1\n", {}, 0, ["1,1,4"]),
    "zero count": ("user,item,plays\n1,1,4\n1,2,0\n", {}, 0, ["1,1,4"]),
    "zero or one": ("user,item,clicks\n1,1,1\n1,2,0\n", {}, 0, ["1,1,1", "1,2,0"]),
    "spreadsheet error": (CLEAN + "#N/A,10,3\n#N/A,20,4\n", {}, 0, RIGHT),
    "spreadsheet error in xlsx": (workbook({"A": [*SHEET, (3, "#REF!", 2)]}), {}, 0, RIGHT),
    "totals": ("user,10,20\n1,3.5,5\n2,1,\nTotal,4.5,5\n", {"layout": "wide"}, 0, RIGHT),
    "margins": ("user,10,20,All\n1,3.5,5,8.5\n2,1,,1\nAll,4.5,5,9.5\n", {"layout": "wide"}, 0, RIGHT),
    "code": (stars(*(f"9,{item},99" for item in range(30))), {}, 0, STARS),
    "high code": (stars("9,1,999", "9,2,999", "9,3,999"), {}, 0, STARS),
    "codes at both ends": (stars("9,1,99", "9,2,-9"), {}, 0, STARS),
    "typo": (stars("9,1,444"), {}, 0, STARS),
    "no typo": (stars("9,1,44"), {}, 1, [*STARS, "9,1,44"]),
    "a real zero": (stars(*(f"9,{k},0" for k in range(30))), {}, 1, [*STARS, *(f"9,{k},0" for k in range(30))]),
    "unknown ratings": (CLEAN.replace("rating", "Note"), {}, 0, RIGHT),
    "unknown counts": ("user,item,spins\n1,1,300\n1,1,2\n", {}, 1, ["1,1,302"]),
    "ignored counts": ("user,item,spins\n1,1,300\n1,1,2\n", {"signal": "counts"}, 0, ["1,1,302"]),
    "ignored, no header": ("1,1,300\n", {"columns": "user,item"}, 0, ["1,1,300"]),
    "ignored, named ids": ("a,b,spins\n1,1,30\n", {"columns": "user=a,item=b"}, 1, ["1,1,30"]),
    "log": ("user,item,session_id\n1,1,7\n1,1,8\n", {}, 1, ["1,1,2"]),
    "large counts": ("user,item,weight\n1,1,300\n1,2,7\n", {}, 0, ["1,1,300", "1,2,7"]),
    "large ratings": ("user,item,score\n1,1,300\n1,2,7\n", {}, 1, ["1,1,300", "1,2,7"]),
    "sum": ("user,item,weight\n1,1,3\n1,1,7\n", {"duplicates": "sum"}, 0, ["1,1,10"]),
    "rival items": ("user,artist,track,plays\n1,2,3,4\n", {}, 1, ["1,3,4"]),
    "rival ids": ("user,ShopID,WineID,rating\n1,2,3,4\n", {}, 1, ["1,3,4"]),
    "unknown user": ("TasterID,item,rating\n1,2,3\n", {}, 0, ["1,2,3"]),
    "swapped roles": ("user,item,rating,x\n1,2,3,4\n", {"columns": "item,user,-,rating"}, 0, ["2,1,4"]),
    "rating first": ("\n".join(f"{r},{u}0,B{i}" for u, i, r in (row.split(",") for row in STARS)), {}, 0, None),
    "not wide": (CLEAN, {"layout": "wide"}, 0, RIGHT),
    "wide": ("name,A,B,C\nx,1,,3\n", {}, 0, ["x,A,1", "x,C,3"]),
    "odd first column": ("70,1,\n70,,2\n80,3,\n", {"layout": "wide"}, 1, ["1,1,1", "2,2,2", "3,1,3"]),
    "numbers as data": ("0,1,2\n5,2,4\n", {}, 0, ["0,1,2", "5,2,4"]),
    "numbers as header": (NUMBERED, {}, 0, ["0,2,2"]),
    "last": (SAME_PAIR, {}, 0, ["1,1,1"]),
    "first": (SAME_PAIR, {}, 1, ["1,1,2"]),
    "max": (SAME_PAIR, {}, 3, ["1,1,5"]),
    "kinds of row": ("user,item,kind,hours\n1,1,buy,1\n1,1,play,7\n", {}, 1, ["1,1,7"]),
}


def case(kind):
    content, options, choice, right = CASES[kind]
    Path("file").write_bytes(content.encode() if isinstance(content, str) else content)
    return options, choice, right or [f"{u}0,B{i},{r}" for u, i, r in (row.split(",") for row in STARS)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", CASES)
def test_on_the_command_line(cli, kind):
    options, choice, right = case(kind)
    command = ["transform", "file", "--transform", "none", *ReadOptions(**options).as_flags()]
    outcome = cli(*command, *advice_in(cli(*command).err)[choice])
    assert outcome.out.splitlines()[1:] == right, outcome.err
    assert advice_in(outcome.err) == []


def read_in_python(options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            rows = ratinglab.read("file", **options).itertuples(index=False)
        except ratinglab.RatinglabError as error:
            return None, str(error)
    return [f"{user},{item},{value:g}" for user, item, value in rows], " ".join(str(one.message) for one in caught)


@pytest.mark.parametrize("kind", CASES)
def test_in_python(cli, kind):
    options, choice, right = case(kind)
    message = read_in_python(options)[1]
    assert "--" not in message
    keywords = re.findall(r"`(\w+=[^`]+)`", message)[choice]
    assert read_in_python(options | eval(f"dict({keywords})"))[0] == right


@pytest.mark.parametrize(("choice", "time"), [(0, "2024-02-01"), (1, "2024-01-02")])
def test_day_or_month_first(cli, choice, time):
    Path("file").write_text("user,item,rating,date\n1,1,3,01/02/2024\n")
    assert f"time {time}" in cli("inspect", "file", *advice_in(cli("inspect", "file").err)[choice]).out


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": (-10, 1e6 + 0.25), "like": -0.5, "unrated": [-1, "NA", 99.0, "", "--"], "layout": "wide"},
        {"where": {"event": ["play", "a=b, c"], 3: -1}, "header": False, "member": "-x.csv", "test_member": "t"},
        {"columns": {"user": "a,b", "item": 'say "c"'}, "values": {"so, so": -0.5, "up": 1}, "sep": "\t"},
        {"columns": "-,user,item", "sep": " ", "decimal": ",", "encoding": "cp1252", "date_format": "%d %m"},
        {"signal": "counts", "duplicates": "max", "max_bytes": "40GB", "max_rows": 7, "max_field": 9, "header": True},
    ],
)
def test_flags_read_back_to_the_same_options(cli, monkeypatch, options):
    seen = []
    monkeypatch.setattr("ratinglab.cli.commands.inspect", lambda file, reading, as_json: seen.append(reading))
    cli("inspect", "file", *ReadOptions(**options).as_flags())
    assert ReadOptions(**seen[0]) == ReadOptions(**options)

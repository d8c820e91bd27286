"""The page that `compare` writes for synthetic ratings, as a reader meets it."""

import base64
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from browser import CHROMIUM, chromium
from helpers import synthetic

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chrome or Chromium on PATH")]

ODD_NAME = "=<b>a {x} $(touch run) 'q' \"d\" 50%_$&#.csv"
PHONE, WIDE = 390, 1400


def shell(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=isinstance(command, str),
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """The report's path, and what `compare` said."""
    folder = tmp_path_factory.mktemp("compare")
    table = synthetic(users=150, items=60)
    table.assign(user="<i>" + table["user"].astype(str)).to_csv(folder / ODD_NAME, index=False, sep=";")
    study = ["--quick", "--budget", "2", "--reference", "presence"]  # which is beaten, so that the page has a gain
    done = shell(["ratinglab", "compare", ODD_NAME, *study, "--json", "--out", "my {out}"], folder)
    return folder / "my {out}" / "report.html", json.loads(done.stdout)


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def page(tab, compared):
    tab.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "light"}])
    tab.open(compared[0], WIDE)
    yield tab
    assert tab.complaints() == []


def save(page, selector, folder):
    """Clicks each link, and returns the files that arrive."""
    page.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder), eventsEnabled=True)
    names = page.each(selector, "link => link.download")
    for place in range(len(names)):
        page.value(f"document.querySelectorAll({json.dumps(selector)})[{place}].click()")
        page.wait_for("Browser.downloadProgress", state="completed")
        time.sleep(0.15)  # Chromium ignores more than ten in a second
    return [folder / name for name in names]


def test_the_answer_comes_first_and_agrees_with_the_table(page, compared):
    said = compared[1]
    assert page.each(".headline", "line => [line.textContent, line.getBoundingClientRect().bottom < 500]") == [
        [said["answer"], True]
    ]
    rows = page.each("#evidence > .table tbody tr", "row => [...row.cells].map(cell => cell.innerText)")
    scores = [float(row[2].rstrip("≈")) for row in rows]
    assert scores == sorted(scores, reverse=True)
    assert len(rows) == len(said["table"]) + len(said["baselines"])
    rule, model = page.each("#evidence > .table .bold:not(.number)", "cell => cell.innerText")
    assert (rule.split()[0], model) == (said["best"]["transform"], said["best"]["model"])
    assert scores[[row[:2] for row in rows].index([rule, model])] == round(said["best"]["value"], 4)


def test_the_commands_run_from_the_folder_that_the_page_names(page, compared):
    folder = compared[0].parent
    assert page.value("document.body.innerText").count("in the folder that holds this report") == 2
    save(page, "a[download='repeat.yaml']", folder)
    (scores,) = folder.glob("tables/*.comparison.csv")
    before = scores.read_text()
    scores.unlink()  # the last command repeats the run, and so writes it again
    for command in page.each(".command", "box => box.innerText"):
        shell(command, folder)
    assert pd.read_csv(folder / "recommendations.csv")["user"].nunique() == 150
    weights, rows = pd.read_csv(folder / "weights.csv"), pd.read_csv(folder.parent / ODD_NAME, sep=";")
    assert len(weights.merge(rows)) == len(weights) >= (rows["rating"] >= 4).sum()
    assert scores.read_text() == before


def test_every_link_leads_to_something_that_is_then_shown(page):
    follow = "link => { link.click(); return document.getElementById(link.hash.slice(1)).checkVisibility() }"
    followed = page.each("a:not([download])", follow)
    assert len(followed) > 8
    assert all(followed)
    ids = page.each("[id]", "element => element.id")
    assert len(ids) == len(set(ids))


def test_every_download_arrives_and_is_what_the_run_stored(page, compared, tmp_path):
    folder = compared[0].parent
    (dataset,) = (path.parent for path in folder.glob("*/figures"))
    stored = {f"{dataset.name}-{path.name}": path for path in dataset.glob("figures/*.p[dn][fg]")}
    stored |= {path.name: path for path in (folder / "recipe.json", *folder.glob("tables/*.comparison*"))}
    saved = {path.name: path.read_bytes() for path in save(page, "a[download]", tmp_path)}
    assert all(saved.values())
    assert {name for name in stored if not name.endswith(".md")} <= set(saved)
    differing = [name for name in saved if name in stored and saved[name] != stored[name].read_bytes()]
    assert {Path(name).suffix for name in differing} == {".csv"}  # the page saves only the columns that it shows
    assert all(saved[name].count(b"\n") == stored[name].read_bytes().count(b"\n") for name in differing)


def test_any_two_can_be_compared(page):
    names = page.each("label:first-child option", "option => option.textContent")
    page.each(
        "select", "(box, k) => { box.selectedIndex = k + 2; box.dispatchEvent(new Event('change', {bubbles: true})) }"
    )
    sentence = page.value("document.querySelector('output').value")
    assert re.fullmatch(rf"{names[2]} .* {names[3]}: .*95% interval.*", sentence)


def test_the_users_text_stays_text(page):
    text = page.value("document.body.innerText")
    assert ODD_NAME in text
    assert "<i>1" in text
    assert page.each("i", "element => 1") == []


def test_it_fits_a_phone(page, compared):
    page.open(compared[0], PHONE)
    page.each("details", "fold => fold.open = true")
    page.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert page.value("document.documentElement.scrollWidth") <= PHONE
    assert max(page.each("#evidence > .table td:last-child", "cell => cell.getBoundingClientRect().right")) <= PHONE
    hints = page.each(
        "div.scroll", "box => [box.scrollWidth > box.clientWidth + 1, !box.previousElementSibling.hidden]"
    )
    assert [True, True] in hints
    assert all(scrolls == is_hinted for scrolls, is_hinted in hints)
    count = "word => [word.textContent, word.offsetHeight / parseFloat(getComputedStyle(word).lineHeight)]"
    assert {round(lines) for word, lines in page.each(".command span", count) if word.startswith("-")} == {1}


@pytest.mark.parametrize(("width", "height"), [(PHONE, 740), (WIDE, 660)])
def test_the_first_screen_holds_the_advice_its_gain_its_certainty_and_the_command(page, compared, width, height):
    page.open(compared[0], width)
    assert page.each("header dt", "label => label.textContent")[:2] == ["Gain", "How sure"]
    bottoms = page.each("header :is(.headline, .bars, dl, .command)", "part => part.getBoundingClientRect().bottom")
    assert len(bottoms) >= 4
    assert max(bottoms) <= height


def test_the_answer_prints_as_one_page(page):
    page.value("window.print = () => {}; document.querySelector('header .card > button').click()")
    assert len(re.findall(rb"/Type /Page\b", base64.b64decode(page.call("Page.printToPDF")["data"]))) == 1
    assert page.value("document.body.className") == ""


def test_it_suits_dark_themes_screen_readers_and_paper(page):
    colours = "[getComputedStyle(document.body).color, getComputedStyle(document.body).backgroundColor]"
    assert [int(colour[4:].split(",")[0]) > 128 for colour in page.value(colours)] == [False, True]
    page.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
    assert [int(colour[4:].split(",")[0]) > 128 for colour in page.value(colours)] == [True, False]

    assert all(page.each(".scroll", "box => box.hasAttribute('aria-label') || box.hasAttribute('aria-labelledby')"))
    assert all(page.each("img", "image => image.naturalWidth > 0 && image.alt.length > 60"))

    page.value(
        "addEventListener('beforeprint', () => window.folded = document.querySelector('main details:not([open])'))"
    )
    assert base64.b64decode(page.call("Page.printToPDF")["data"]).startswith(b"%PDF")
    assert page.value("window.folded === null")

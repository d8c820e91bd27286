"""The page for a log of events on windows. The log is the synthetic shop."""

import base64
import html
import re
import shlex
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ratinglab
from ratinglab.data import synthetic
from ratinglab.evaluation.records import Attempt
from ratinglab.report.answer.advice import strength
from ratinglab.report.answer.words import found_parts, sentences
from ratinglab.report.figures.comparison import fading, parts, windows, worth
from ratinglab.report.wording import full_name, part_label
from ratinglab.study.comparison import Change, LearnedPart, Outcome
from ratinglab.study.judge import check_search
from ratinglab.study.statistics import Verdict
from test_page import said, words

pytestmark = pytest.mark.slow

SHOP = pd.DataFrame(synthetic.shop_log(shoppers=300), columns=synthetic.COLUMNS)
ODD_TITLE = "<i>{{ 1 }}</i> & `--top 5` "
TITLES = {item: ODD_TITLE + title for item, title, *_ in synthetic.item_table()}
STUDY = {"target": "purchase", "models": ["ease"], "budget": 2, "progress": False, "cores": 1}


@pytest.fixture(scope="module")
def result():
    dates = {"horizon": "14d", "windows": 2, "until": "2024-05-20"}
    return ratinglab.compare(SHOP, transforms=["learned"], names=TITLES, **dates, **STUDY)


@pytest.fixture(scope="module")
def page(result, tmp_path_factory):
    result.report(path := tmp_path_factory.mktemp("page") / "report.html")
    return path.read_text()


@pytest.fixture
def comparison(result):
    return result._finished.comparison


def test_it_speaks_of_events_and_gives_each_windows_dates_and_scores(page, result):
    text = words(page)
    assert re.findall(r"(?i).{20}\b(?:ratings?|rated|threshold|best bet|instruction|second view|nan)\b", text) == []
    assert "A hit is a listed item with a later 'purchase' by that user." in text
    for row in result.windows.to_dict("records"):
        scores = re.search(f"{row['start'][:10]}{row['end'][:10]}{row['cases']}([0-9.]+)", text)[1]
        for arm in (full_name(result.best), "none with ease", "trending", "own-items"):
            assert f"{row[arm]:.4f}" in scores
    for arm in (result.best, *result.decision.baselines):
        assert "".join(f"{arm.described[f'ndcg{sort}@10']:.4f}" for sort in ("", "_visited", "_unvisited")) in text
    assert f"{result._finished.comparison.unseen['hidden']:.1%} were on items that exclude='target' keeps out" in text


@pytest.mark.filterwarnings("ignore:.*in both the training and the test")
def test_one_test_is_called_one_and_a_log_without_windows_has_no_ratings_either():
    is_late = SHOP["time"] >= "2024-05-01"
    given = ratinglab.compare(SHOP[~is_late], test=SHOP[is_late], transforms=["presence"], **STUDY)
    assert "cases in one test" in (text := said(given._finished.comparison))
    assert not re.search(r"(?i)\bratings?\b|such tests", text)
    folds = ratinglab.compare(SHOP, split="kfold", transforms=["presence"], **STUDY)
    assert not re.search(r"(?i)\bratings?\b|window", said(folds._finished.comparison))


def test_the_real_lists_are_those_that_were_scored_for_users_picked_by_their_history_alone(result, comparison):
    past, last = SHOP[SHOP["time"] < "2024-05-06"], SHOP[SHOP["time"] >= "2024-05-06"]
    before, then = (rows[rows["event"] == "purchase"].groupby("user")["item"].agg(set) for rows in (past, last))
    met = past.groupby("user")["item"].nunique()
    wanted = {user: items - before.get(user, set()) for user, items in then.items() if user in met}
    cases = sorted((user for user in wanted if wanted[user]), key=lambda user: met[user])
    picked, users = [cases[len(cases) * quarter // 4] for quarter in (1, 2, 3)], sorted(set(SHOP["user"]))
    cells, discounts = {cell.info.name: cell for cell in result._finished.results.cells()}, 1 / np.log2(range(2, 12))
    assert {comparison.decision.best.cell, comparison.decision.against.reference.cell} <= comparison.examples.keys()
    for name, examples in comparison.examples.items():
        scored = dict(zip(cells[name].read_array("users"), cells[name].read_array("fair/ndcg@10")[-1], strict=True))
        for user, example in zip(picked, examples, strict=True):
            latest = past[past["user"] == user].tail(8)[::-1]
            assert [(one.item, one.kind, one.value) for one in example.latest] == list(
                zip(latest["item"], latest["event"], latest["quantity"], strict=True)
            )
            assert set(example.targets) == wanted[user]
            assert example.is_hit == [item in wanted[user] for item in example.listed]
            ndcg = discounts @ example.is_hit / discounts[: len(wanted[user])].sum()
            assert ndcg == pytest.approx(scored[users.index(user)])
    assert any(any(one.is_hit) for examples in comparison.examples.values() for one in examples)


def test_titles_stay_text_and_the_lists_name_no_user(page, comparison):
    lists = re.search(r'<section id="lists_.*?</section>', page, re.DOTALL)[0]
    shown = [html.unescape(title) for title in re.findall("<bdi>(.*?)</bdi>", lists)]
    assert {TITLES[item] for one in comparison.examples[comparison.decision.best.cell] for item in one.listed} <= {
        *shown
    }
    assert "<i>" not in page
    assert "shopper-" not in lists


@pytest.mark.parametrize(
    ("low", "estimate", "label"),
    [
        (0.12, 0.2, "A clear win"),
        (0.004, 0.025, "A narrow win"),
        (0.02, 0.6, "A win of uncertain size"),
        (-0.01, 0.025, "A narrow lead, which may be chance"),
    ],
)
def test_a_narrow_win_and_a_clear_one_read_differently(comparison, low, estimate, label):
    change = Change(estimate, low, 2 * estimate - low, Verdict.BETTER if low > 0 else Verdict.UNDECIDED)
    against, [learned] = comparison.decision.against, (arm for arm in comparison.decision.arms if arm.parts)
    decision = replace(comparison.decision, best=learned, against=replace(against, change=change), shown=low > 0)
    assert strength(decision)[0] == label
    assert strength(replace(decision, best=against.reference))[0] == "A plain alternative will do"


def test_the_figures_show_what_was_learned(comparison):
    settings = {"kinds": {"view": 0.125, "cart": -0.5}, "half_life": 18, "trend": 0, "trend_half_life": 3, "recency": 1}
    adds = [Change(share, share - 0.02, share + 0.02, Verdict.BETTER) for share in (0.05, 0.3, 0)]
    found = [
        LearnedPart(*one) for one in zip(("kinds", "age", "trend"), (1, 1, 0), (2, 2, 0), adds, (1, 1, 0), strict=True)
    ]
    best = replace(
        comparison.decision.best, transform_settings=settings, transform_settings_by_fold=[settings] * 2, parts=found
    )
    compared = replace(comparison, decision=replace(comparison.decision, best=best, outcome=Outcome.CHANGE))

    [axes] = worth(compared).axes
    bars = zip(axes.get_yticklabels(), axes.patches, strict=True)
    assert {label.get_text(): bar.get_width() for label, bar in bars} == {"view": 1, "cart": -4, "purchase": 8}
    assert [text.get_text() for text in fading(compared).texts] == [
        "In training: half after 18 days",
        "In a user's history: the tenth latest counts 10%",
    ]
    labels = parts(compared).axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["fading in training", "the kind of event"]
    lines = [line.get_ydata().tolist() for line in windows(compared).axes[0].lines]
    assert all(
        arm.by_fold in lines for arm in (best, comparison.decision.against.reference, *comparison.decision.baselines)
    )


def test_who_gains_is_of_the_advice_in_groups_that_share_no_user():
    dates = {"horizon": "14d", "windows": 2}
    comparison = ratinglab.compare(
        SHOP, transforms=["presence"], **dates, **STUDY | {"models": ["random"]}, reference="none"
    )._comparison
    assert comparison.decision.outcome is Outcome.BASELINE
    groups = [group for group in comparison.groups if group.by == "ratings"]
    assert sum(group.users for group in groups) == comparison.decision.users < comparison.decision.cases
    estimates = [group.change.estimate for group in groups]
    assert min(estimates) < comparison.decision.against.change.estimate < max(estimates)


@pytest.mark.parametrize(
    ("values", "budget", "edges", "sentence"),
    [
        ([1, 2, 3, 3, 3, 3.01], 8, [], "The search looks long enough"),
        ([1, 2, 2, 2, 2, 3], 8, [], "the last third of the trials still added 50.0%: try --budget 16"),
        ([1, 2], 2, [], "only 2 trials for ease: try --budget 8"),
        ([3, 2, 1, 1, 1, 1], 8, ["regularization"], "edge of its range for regularization: try a value beyond"),
    ],
)
def test_it_says_whether_the_search_was_enough(result, comparison, values, budget, edges, sentence):
    cell = next(
        cell
        for cell in result._finished.results.cells()
        if cell.info.name == comparison.decision.under_reference_rule.cell
    )
    repeat = replace(cell.repeats[0], attempts=[Attempt({}, {}, value) for value in values], on_edge=edges)
    check = check_search(replace(cell, info=replace(cell.info, budget=budget), repeats=[repeat]), delta=0.01)
    assert sentence in said(replace(comparison, searches=[check]))


def test_from_the_example_to_each_command_on_its_page_and_new_titles_rerun_nothing(cli, monkeypatch):
    monkeypatch.setattr(synthetic, "shop_log", lambda seed: SHOP.to_numpy().tolist())
    told = cli("example", "-o", "my shop's.csv").out
    assert "synthetic" in told
    command = [*shlex.split(told.splitlines()[-1])[1:], "--transform", "presence", "--windows", "2", "--horizon", "14d"]
    command += ["--model", "ease", "--model", "item-knn", "--budget", "1", "--cores", "1"]
    assert (first := cli(*command)).code == 0, first.err
    assert re.search("<bdi>(Budget|Classic|Compact|Premium) ", Path("results/report.html").read_text())

    cells = {path: path.stat().st_mtime_ns for path in Path("results").glob("*/cells/*.npz")}
    pd.Series(TITLES).to_csv("my shop's-titles.csv", header=False)
    assert cli(*command, "--names", "my shop's-titles.csv").code == 0
    assert cells == {path: path.stat().st_mtime_ns for path in cells} != {}
    page = Path("results/report.html").read_text()
    assert "<bdi>&lt;i&gt;" in page
    assert not re.search(r"(?i)\b(ratings?|threshold)\b", words(page))

    monkeypatch.chdir("results")
    offered = dict(re.findall(r'download="([^"]*\.json)" href="[^,]*,(.*?)"', page))
    applied = set()
    for line in map(words, re.findall(r'<pre class="command">(.*?)</pre>', page)[:-1]):  # the last repeats the run
        copied = shlex.split(line)
        assert (outcome := cli(*copied[1:])).code == 0, outcome.err
        assert Path(copied[copied.index("-o") + 1]).stat().st_size > 1000
        applied |= {Path(word).name: Path(word).read_bytes() for word in copied if word.endswith(".json")}.items()
    assert applied == {(name, base64.b64decode(content)) for name, content in offered.items()}
    assert len(applied) > 1


@pytest.mark.parametrize("rows", [400, 1500])
def test_every_command_on_the_page_of_a_tiny_log_runs_on_that_log(cli, monkeypatch, rows):
    pd.DataFrame(synthetic.shop_log()[:rows], columns=synthetic.COLUMNS).to_csv("tiny.csv", index=False)
    command = ["compare", "tiny.csv", "--target", "purchase", "--quick", "--cores", "1"]
    assert (first := cli(*command)).code == 0 and "--core " not in first.out
    assert rows > 400 or "about five for each of a few hundred users will do" in first.out
    page = Path("results/report.html").read_text()
    assert cli(*shlex.split(first.out.splitlines()[-2].partition(": ratinglab ")[2])).code == 0
    for advice in set(re.findall(r"<code>(--(?:budget|refresh|split) \w+)</code>", page)):
        assert (outcome := cli(*command, *advice.split(), "--out", advice.split()[0][2:])).code == 0, outcome.err
    monkeypatch.chdir("results")
    for line in map(words, re.findall(r'<pre class="command">(.*?)</pre>', page)[:-1]):  # the last repeats the run
        assert (outcome := cli(*shlex.split(line)[1:])).code == 0, outcome.err


def test_the_answer_says_what_ones_own_signal_adds_and_the_pages_commands_find_its_file(cli, monkeypatch):
    SHOP.to_csv("shop.csv", index=False)
    Path("mine.py").write_text("def flat(history, candidates):\n    return candidates['price'] > 0\n")
    options = ["--target", "purchase", "--transform", "learned", "--reference", "none", "--quick", "--cores", "1"]
    told = cli("compare", "shop.csv", *options, "--add-signal", "mine.py:flat").out
    assert "Of your signals, flat adds" in told and "You can do without." in told
    monkeypatch.chdir("results")
    assert "| flat | ease | +0.0%" in Path("tables/shop.comparison.signals.md").read_text()
    assert "we added flat" in Path("tables/shop.comparison.methods.tex").read_text()
    lines = list(map(words, re.findall(r'<pre class="command">(.*?)</pre>', Path("report.html").read_text())[:-1]))
    assert any("--add-signal ../mine.py:flat" in line for line in lines)
    for line in lines:
        assert (outcome := cli(*shlex.split(line)[1:])).code == 0, outcome.err


def test_the_headline_names_every_difference_from_the_reference():
    result = ratinglab.compare(SHOP, transforms=["learned"], reference="none", windows=3, **STUDY)
    best, headline = result.best, str(result).splitlines()[0]
    assert result.decision.is_gain and "EASE with a learned ranking" in headline
    assert ("Ignore the quantity" in headline) == ("amounts" not in [part.name for part in found_parts(best)])
    of_rule = [part for part in found_parts(best) if not part.signal]
    comparison = result._finished.comparison
    for part in of_rule:
        assert any(said in headline for said in (part_label(part, comparison), *sentences(part, best, comparison)))
    assert of_rule


def test_the_example_is_seeded_and_overwrites_nothing_else(cli, monkeypatch):
    monkeypatch.setattr(synthetic, "shop_log", partial(synthetic.shop_log, shoppers=150))
    assert cli("example").code == cli("example").code == 0
    log = pd.read_csv("synthetic-shop.csv")
    assert list(log["event"].value_counts().index) == ["view", "cart", "purchase"]
    assert log[log["event"] == "purchase"].duplicated(["user", "item"]).mean() > 0.1
    assert set(log["item"]) <= set(pd.read_csv("synthetic-shop-titles.csv")["item"])
    assert "will not be overwritten" in cli("example", "--seed", "1").err
    assert pd.read_csv("synthetic-shop.csv").equals(log)


def test_the_version_is_printed(cli):
    assert cli("--version").out == f"ratinglab {version('ratinglab')}\n"

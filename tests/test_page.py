"""What the page says of each kind of result. All ratings are synthetic."""

import base64
import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

import ratinglab
from helpers import synthetic
from project import ROOT
from ratinglab.report.answer.advice import Answered, what_counts
from ratinglab.report.answer.tables import comparison_tables
from ratinglab.report.answer.usage import Usage, shell_usage
from ratinglab.report.figures.comparison import intervals, threshold_sweep, who_gains, worth
from ratinglab.report.page import DatasetPart, Report, render, who_was_scored
from ratinglab.report.references import bibtex
from ratinglab.report.registry import TableKind
from ratinglab.study.tables import PART_LESS_WHOLE, breakdown_rows

pytestmark = pytest.mark.slow

STARS = synthetic(users=150, items=60)
SUMMARY = {"readings": [], "users": 150, "items": 60, "ratings": 3000, "density": 1 / 3, "mean": 3}
SUMMARY["scale"] = {"low": 1, "high": 5, "like": 4, "declared": False}


def compare(ratings=STARS, **options):
    return ratinglab.compare(ratings, **{"models": ["ease"], "budget": 2, "progress": False, "cores": 1} | options)


def words(page):
    return " ".join(html.unescape(re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", "", page, flags=re.DOTALL)).split())


def said(comparison, usage=None):
    """The page's words on the answer and its evidence."""
    answered = Answered("Synthetic", comparison, usage=usage or Usage())
    summary = SUMMARY | {"scale": SUMMARY["scale"] | {"counts": comparison.recipe.scale.counts}}
    data = DatasetPart("synthetic", "Synthetic", summary, {}, [answered])
    return words(render(Report("Synthetic", [data], "1", [], False, [])).partition('<section id="data"')[0])


def texts(figure):
    return [[text.get_text() for text in axes.texts] for axes in figure.axes]


@pytest.fixture(scope="module")
def result():
    return compare(transforms=["none", "presence", "binarize", "best-threshold"])


@pytest.fixture
def comparison(result):
    return result._finished.comparison


def test_python_gets_the_real_page_whose_code_runs(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result.report("report.html")
    page = Path("report.html").read_text()
    assert page.count("<figure ") == 7
    assert not re.search(r"ratinglab (apply|recommend|run)|--like|\bnan\b|\bNone\b", words(page))
    Path("recipe.json").write_bytes(base64.b64decode(re.search(r'download="recipe.json" href="[^,]*,(.*?)"', page)[1]))
    names = {"ratings": STARS}
    for code in re.findall(r'aria-label="Python[^"]*">(.*?)</pre>', page, re.DOTALL):
        exec(html.unescape(code), names)
    assert names["recipe"] == result.recipe
    assert len(names["weights"]) == len(STARS)


def test_the_notebook_shows_the_pages_table(result):
    assert f"{result.best.value:.4f} ≈" in result._repr_html_()


@pytest.mark.parametrize(
    ("rule", "sentence"),
    [
        ("none", r"Every rating is a like, even the lowest: it weighs about 0\.\d+, and the highest 1\.\d+\."),
        ("presence", "Every rating is an equal like, whatever its value."),
        ("binarize", "A rating of 4 or 5 is a like; 1 to 3 is a dislike."),
    ],
)
def test_a_sentence_says_what_counts_as_a_like(comparison, rule, sentence):
    (arm,) = (arm for arm in comparison.decision.arms if arm.transform == rule)
    assert re.fullmatch(sentence, what_counts(replace(comparison, decision=replace(comparison.decision, best=arm))))


def test_figures_give_the_decisions_verdicts_and_no_others(comparison):
    decision = comparison.decision
    verdicts = {arm.transform: arm.change.verdict for arm in decision.arms if arm.transform != "none"}
    assert texts(intervals(comparison)) == [list(verdicts.values())]
    assert texts(who_gains(comparison))[0] == [decision.best.change.verdict]
    assert threshold_sweep(comparison).texts[-1].get_text().endswith(verdicts["best-threshold"])
    bars = worth(comparison).axes[0].patches
    assert [bar.get_height() for bar in bars] == [level.weight for level in decision.best.worth]


def test_a_difference_between_groups_is_never_called_better(result):
    verdicts = {row["verdict"] for row in breakdown_rows(result._finished.results) if row["group"] == PART_LESS_WHOLE}
    assert verdicts
    assert not verdicts & {"better", "worse"}


def test_it_says_how_many_extra_trials_a_rule_took(comparison):
    (arm,) = (arm for arm in comparison.decision.arms if arm.transform == "best-threshold")
    assert f"took extra trials for those: {len(arm.attempts) - 2} for best-threshold." in said(comparison)


def test_without_a_search_it_does_not_speak_of_tuning_and_any_list_length_has_its_table():
    fixed = {"ease": {"regularization": 50}}
    comparison = compare(transforms=["none", "wcc"], settings=fixed, metric="recall@20")._finished.comparison
    assert "No settings were searched" in said(comparison)
    assert "Precision@20" in comparison_tables("", comparison)[TableKind.LISTS].columns


def test_a_choice_on_the_edge_is_warned_of_where_the_recipe_is(comparison):
    usage = shell_usage(comparison, {"path": "my.csv"}, "out")
    for edges in ([], ["regularization"]):
        decision = replace(
            comparison.decision,
            best=replace(comparison.decision.best, on_edge=edges, folds_on_edge=dict.fromkeys(edges, 1)),
        )
        beside = said(replace(comparison, decision=decision), usage).partition("ratinglab apply")[0]
        assert ("edge of its range for regularization" in beside) == bool(edges)


def test_a_workflows_commands_are_for_the_folder_where_it_ran_and_need_a_file_of_the_users(comparison):
    text = said(comparison, shell_usage(comparison, {"path": "data/my.csv", "sep": ";"}, "out"))
    assert "in the folder where the workflow ran, from which this report is out/report.html" in text
    assert "ratinglab apply out/ratings/recipe.json data/my.csv --sep ';'" in text
    assert "ratinglab apply" not in said(comparison, shell_usage(comparison, {"embedded": True}, "out"))


def test_counts_are_not_called_ratings():
    plays = STARS.assign(rating=np.rint(3.0 ** STARS["rating"]))
    comparison = compare(plays, transforms=["none", "log"], signal="counts")._finished.comparison
    unchanged = replace(
        comparison, decision=replace(comparison.decision, best=comparison.decision.under_reference_rule)
    )
    assert what_counts(unchanged).startswith("Every count is a like")
    assert not re.search(r"\bratings?\b", said(comparison))


def test_with_too_little_data_nothing_is_advised_or_marked():
    text = said(compare(synthetic(users=12), transforms=["none", "wcc"])._finished.comparison)
    assert "too little data" in text
    assert not re.search("≈|in bold|How to apply|Compare any two", text)


def test_users_are_counted_in_whole_numbers_and_none_are_left_unsaid():
    lines = list(who_was_scored("random", [{"ranked_users": 30.6, "new_users": 0.0, "fallback_users": 1.2}], 40))
    assert len(lines) == 2
    assert "31 of the 40 users" in lines[0]
    assert "up to 1 user," in lines[1]


def test_the_bibtex_agrees_with_the_citation_file():
    cited = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    entries = bibtex(cited["version"]).split("\n\n")
    for work, entry in zip([cited, *cited["references"]], entries, strict=True):
        fields = {key: value.strip("{}") for key, value in re.findall(r"(\w+) = \{(.*)\}", entry)}
        assert fields["title"] == work["title"]
        names = (one.get("name") or f"{one['family-names']}, {one['given-names']}" for one in work["authors"])
        assert fields["author"] == " and ".join(names)
        for ours, theirs in (
            ("year", "year"),
            ("volume", "volume"),
            ("journal", "journal"),
            ("series", "collection-title"),
        ):
            assert fields.get(ours, "") == str(work.get(theirs, ""))
        assert fields.get("pages", "--") == f"{work.get('start', '')}--{work.get('end', '')}"


def test_a_recipe_that_the_run_did_not_store_is_saved_from_the_page_under_the_name_in_its_command(comparison):
    text = said(comparison, shell_usage(comparison, {"path": "my.csv"}, "out", is_stored=False))
    assert re.search(r"save (ratings.comparison.kfold.recipe.json) and run .*? --recipe \1 ", text)


def test_a_report_on_rating_error_has_no_hits_and_no_lists(tmp_path):
    compare(transforms=["none", "wcc"], models=["biased-als"], metric="rmse", budget=1).report(tmp_path / "page.html")
    text = words((tmp_path / "page.html").read_text())
    assert "RMSE (lower is better)" in text
    assert not re.search("(?i)hits?\\b|Real lists|simple list", text)

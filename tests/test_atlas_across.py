"""The table across datasets, on made-up scores whose ranks and p values can be worked out by hand."""

import csv
import io
import shutil
import subprocess
from dataclasses import replace

import pytest

from atlas_cases import RMSE, arms_of, studied
from ratinglab.report.atlas import model_sentence, two_tests_sentence
from ratinglab.report.atlas_tables import atlas_tables, model_table, second_test_table
from ratinglab.report.figures.atlas import atlas_figures
from ratinglab.report.results import Atlas
from ratinglab.report.table import latex, table_file
from ratinglab.study.across import RangeUse, across, holm, two_tests
from ratinglab.study.comparison import Outcome


def ordered(count, **facts):
    """Datasets on each of which `up` beats `none`, which beats `down`."""
    return [studied(f"d{k}", {"down": 0.1 - k / 100, "none": 0.2, "up": 0.3 + k / 100}, **facts) for k in range(count)]


def mean_ranks(ranking):
    return {rule: standing.mean_rank for rule, standing in ranking.standings.items()}


def written(datasets, suffix):
    result = across(datasets)
    return table_file(model_table(result.models[0], result), "model", suffix)


def range_use(ranges, low=1, high=5, counts=False):
    return RangeUse.of({"ranges": ranges, "scale": {"low": low, "high": high, "counts": counts}})


def test_ranks_and_tests_have_their_exact_values():
    [model] = across(ordered(7)).models
    assert model.rules == ["none", "down", "up"]
    assert mean_ranks(model.by_dataset) == {"up": 1, "none": 2, "down": 3}
    up = model.by_dataset.standings["up"]
    assert (up.p, up.ahead, up.behind, up.median_gain) == pytest.approx((2 * 2 / 2**7, 7, 0, 0.65))
    assert model.by_family is None
    # Three datasets agree on one of the six orders with probability 1/36.
    assert across(ordered(3)).models[0].by_dataset.friedman_p == pytest.approx(1 / 36, abs=0.004)


def test_holms_correction_keeps_the_order():
    assert holm({"a": 0.04, "b": 0.01, "c": 0.03}) == pytest.approx({"b": 0.03, "c": 0.06, "a": 0.06})


def test_the_lowest_error_is_best():
    [model] = across(ordered(2, measure=RMSE)).models
    assert mean_ranks(model.by_dataset) == {"down": 1, "none": 2, "up": 3}
    assert model.rows[0].best == ["down"]


def test_a_family_counts_once():
    against = studied("other", {"none": 0.2, "down": 0.3, "up": 0.1})
    datasets = [*ordered(7, family="Site"), against]
    [model] = across(datasets).models
    assert mean_ranks(model.by_dataset)["up"] == 1.25
    assert (model.by_family.datasets, mean_ranks(model.by_family)) == (2, {"none": 2, "down": 2, "up": 2})
    assert model.by_family.friedman_p == 1
    assert "The 7 Site datasets are not independent" in written(datasets, "md")


def test_the_summary_says_when_a_result_rests_on_one_family():
    [model] = across([*ordered(6, family="Site"), ordered(7)[6]]).models
    assert model_sentence(model).endswith(
        "1.00, for up. Across them, up is shown to be better than none, and down is shown to be worse than none. "
        "With each family counted once, the test cannot reach 0.05 on only 2 datasets, so it shows nothing."
    )


def test_an_undefined_rule_is_marked_and_ranks_as_the_reference():
    counts = studied("plays", {"none": 0.2, "down": 0.1, "log": 0.4}, skipped={"up with ease": "It keeps nothing."})
    datasets = [*ordered(2), counts]
    ranking = across(datasets).models[0].by_dataset
    assert mean_ranks(ranking) == pytest.approx({"up": 3.5 / 3, "none": 5.5 / 3, "down": 3})  # `log` is too rare
    assert ranking.standings["up"].datasets == 2
    assert "| plays | 0.200 | 0.100 † | **0.400** \\* | n/a |" in written(datasets, "md")
    rows = {row["Dataset"]: row for row in csv.DictReader(io.StringIO(written(datasets, "csv")))}
    assert (rows["plays"]["up"], rows["plays"]["up: note"]) == ("", "It keeps nothing.")
    assert [float(rows["d0"][key]) for key in ("up", "up: change", "up: low")] == pytest.approx([0.3, 0.5, 0.45])


def test_twins_are_marked_and_share_their_ranks():
    datasets = [studied(name, {"none": 0.2, "binarize": 0.2}, twins={"binarize": "none"}) for name in "ab"]
    ranking = across(datasets).models[0].by_dataset
    assert (mean_ranks(ranking), ranking.standings["binarize"].p) == ({"none": 1.5, "binarize": 1.5}, 1)
    assert "| a | **0.200** | **0.200** \\= |" in written(datasets, "md")
    assert "binarize = none on a" in written(datasets, "md")


def test_a_dataset_without_a_verdict_is_shown_and_not_ranked():
    tiny = studied("tiny", {"none": 0.2, "down": 0.9, "up": 0.1}, outcome=Outcome.TOO_LITTLE)
    [model] = across([*ordered(2), tiny]).models
    assert (len(model.rows), model.by_dataset.datasets, mean_ranks(model.by_dataset)["up"]) == (3, 2, 1)


def test_a_grids_thresholds_are_rules_of_their_own():
    none, arm = arms_of({"none": 0.2, "threshold": 0.3})
    arms = [none, replace(arm, threshold=2.0), replace(arm, threshold=4.0)]
    assert across([studied(name, arms) for name in "ab"]).models[0].rules == ["none", "threshold ≥ 2", "threshold ≥ 4"]


def test_a_second_test_stands_beside_its_first_and_outside_the_ranks():
    second = studied("again", {"none": 0.5, "down": 0.4, "up": 0.4}, second_test_of="d1", ranks_rated=True)
    datasets = [*ordered(2), second]
    assert across(datasets) == across(ordered(2))
    [tests] = two_tests(datasets)
    rows = {row["Rule"]: row for row in second_test_table(tests).rows}
    assert {rule: row["Verdicts"] for rule, row in rows.items()} == {"none": "", "down": "agree", "up": "reversed"}
    assert [rows["up"][test].text for test in ("First test", "Second test")] == [
        "+55.0% [+50.0%, +60.0%]",
        "−20.0% [−25.0%, −15.0%]",
    ]
    assert two_tests_sentence(tests).endswith("worse in the other: up with ease.")
    assert two_tests([datasets[0], second]) == []


def test_ranges_are_shares_of_the_scale():
    use = range_use({"-10-10": 2, "-5--5": 1, "0-10": 1}, -10, 10)
    assert use.shares_by_quarter(use.spans).tolist() == [0.25, 0, 0.25, 0, 0.5]
    assert range_use({"1-5": 9}).spread == 0
    assert range_use({"1-3": 1, "3-5": 1}).spread == 0.25
    assert range_use({"9-99": 1}, 0, 9999, counts=True).spans == pytest.approx([0.25])


@pytest.fixture(scope="module")
def atlas():
    rules = ("none", "presence", "log", "wcc", "threshold", "binarize", "best-threshold", "learned", "above_median")
    scores = [{rule: 0.05 + (k * place % 7) / 200 for place, rule in enumerate(rules)} for k in range(1, 4)]
    datasets = [studied(f"d{k}", one, title=f"R&D's 100% $set_{k}", family="ours") for k, one in enumerate(scores)]
    datasets += [studied("again", scores[0], second_test_of="d1")]
    return Atlas("s", datasets, {f"d{k}": range_use({"1-5": 9, "3-4": k}) for k in range(3)})


def test_every_figure_draws_every_dataset(atlas):
    figures = {name.removeprefix("across.s."): one.draw() for name, one in atlas_figures(atlas).items()}
    panels = {name: len(figure.axes) for name, figure in figures.items()}
    assert panels == {"ranges": 3, "learned": 3, "wcc": 1, "with-ease": 8, "test-again": 2}
    assert "3 points can only hint" in atlas_figures(atlas)["across.s.wcc"].note
    assert all(one.title in figures["wcc"].get_supxlabel().replace("\xa0", " ") for one in atlas.across.datasets)
    points = [line.get_xydata()[0] for line in figures["wcc"].axes[0].lines if len(line.get_xydata()) == 1]
    assert [y for _, y in points] == pytest.approx([0.3, 0.6, 0.2])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_default_rules_and_one_more_fit_a_two_column_paper(atlas, tmp_path):
    tables = {name: latex(table) for name, table in atlas_tables(atlas).items()}
    assert tables["across.s.with-ease"].count(r"\begin{tabular}") == 1
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}Text"
    (tmp_path / "paper.tex").write_text("\n".join([start, *tables.values(), r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout

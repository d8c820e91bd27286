"""The papers' figures draw the numbers of claims.csv. All cells are synthetic."""

import numpy as np
import pytest
from matplotlib.text import Text
from pytest import approx

from paper_cells import TOP, als_cells, cell, claims_of, study_of, votes_cells
from ratinglab.csv_files import write_csv
from ratinglab.data.describe import describe
from ratinglab.papers import second_paper
from ratinglab.pipeline.config import load_config
from ratinglab.report.blocks import Picture
from ratinglab.report.figures.drawing import draw
from ratinglab.report.outputs import write_figure
from ratinglab.report.page import DatasetPart
from ratinglab.report.registry import FIGURES, STUDY_FIGURES
from ratinglab.report.results import read_rows
from ratinglab.study import tables
from ratinglab.study.results import LABELS

PAPERS_FIGURES = [name for name, kind in STUDY_FIGURES.items() if not kind.from_answer]


class Run:
    """The files that a run makes of these cells."""

    def __init__(self, root, paper, cells):
        self.folder, self.cells, self.names = root / "d", cells, [one.info.name for one in cells]
        self.claims = claims_of(paper, cells, self.folder).set_index(["claim", "protocol"])
        metrics = (
            one.labels() | {"protocol": protocol, "metric": metric, "value": value}
            for one in cells
            for repeat in one.repeats
            for protocol, values in repeat.overall.items()
            for metric, value in values.items()
        )
        write_csv(self.folder / "metrics.csv", (*LABELS, "protocol", "metric", "value"), metrics)
        write_csv(self.folder / "verdicts.csv", tables.VERDICT_COLUMNS, tables.verdict_rows(study_of(cells)))

    def draw(self, name):
        return draw(FIGURES[name].from_rows, read_rows(self.folder / FIGURES[name].inputs[0], "s", self.names))


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    correct, mahout = {"none": (0.9, 1.1), "wcc": (1.05, 1)}, {"none": (0.9, 0.95), "wcc": (1.1, 1.07)}
    return Run(tmp_path_factory.mktemp("first"), "first-paper", als_cells(correct) + als_cells(mahout, "mahout"))


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("second"), "second-paper", votes_cells())


def lines(axes):
    return {line.get_label(): line for line in axes.lines}


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize(("protocol", "panel"), [("published", 0), ("fair", 2)])
def test_the_first_papers_claims_are_what_their_figure_draws(first, protocol, panel):
    w2, w3, w4, w5 = (first.claims.loc[name, protocol] for name in ("W2", "W3", "W4", "W5"))
    none, _, wcc, *_ = (line.get_ydata() for line in first.draw(w2.figure).axes[panel].lines)
    assert [*none, *wcc] == approx([w2.reference_value, w2.value, w3.reference_value, w3.value], abs=1e-6)
    assert w4.shown == f"{np.count_nonzero(wcc < none)} of 2 sizes"
    assert first.draw(w5.figure).axes[0].patches[1].get_width() == approx(w5.estimate)


@pytest.mark.parametrize("protocol", ["published", "fair"])
def test_the_second_papers_claims_are_what_their_figures_draw(second, protocol):
    b1, b2, b3, b4, b5 = (second.claims.loc[f"B{k}", protocol] for k in range(1, 6))
    figure, panel = second.draw(b1.figure), ["published", "fair"].index(protocol)
    curves = {name: line.get_xydata() for name, line in lines(figure.axes[0]).items()}
    votes, numerical = curves[second_paper.VOTES_COUNTED.name], curves[second_paper.THRESHOLDED.name]
    assert votes.mean(axis=0) == approx([b2.value, b1.value], abs=1e-6)
    assert numerical.mean(axis=0) == approx([b2.reference_value, b1.reference_value], abs=1e-6)
    assert (votes - numerical)[[-1, 0], 1] == approx([b3.value, b3.reference_value], abs=1e-6)
    marks = {int(mark.get_text()) for mark in figure.axes[0].texts}
    assert marks == (set(TOP) if protocol == "published" else {20})  # the planted fair curves never move

    dots = second.draw(b4.figure).axes[panel].lines
    at_150 = {dot.get_label(): dot.get_xdata()[0] for dot in dots if round(dot.get_ydata()[0]) == 1}
    assert at_150[second_paper.VOTES_COUNTED.name] - at_150[second_paper.THRESHOLDED.name] == approx(
        b4.reference_value, abs=1e-6
    )

    axes = second.draw(b5.figure).axes[panel]
    bars = dict(zip((label.get_text() for label in axes.get_yticklabels()), axes.containers[0].datavalues, strict=True))
    drawn = [
        bars[arm.name]
        for arm in (second_paper.VOTES_COUNTED, second_paper.VOTES_AVERAGED, second_paper.RATINGS_COUNTED)
    ]
    assert drawn == approx([b5.value, b5.reference_value, b5.control_value], abs=1e-6)


def test_the_main_figure_of_the_first_paper_has_both_pairings_and_the_intervals_of_their_gaps(first):
    panels = first.draw("rmse_by_features").axes
    assert [axes.get_title("left").partition(", ")[2] for axes in panels] == ["Mahout's pairing", "correct pairing"]
    verdicts = read_rows(first.folder / "verdicts.csv", "s", []).query("protocol == 'published' and transform == 'wcc'")
    for axes, pairing in zip(panels, ("mahout", "correct"), strict=True):
        rows = verdicts[verdicts["settings"] == f"pairing={pairing}"]
        ends = np.array(axes.collections[0].get_segments())[:, :, 1]
        assert ends == approx(rows[["low", "high"]].add(rows["reference_value"], axis=0).to_numpy(), abs=1e-5)


@pytest.mark.parametrize("name", ["precision_recall", "precision_recall_fair"])
def test_the_curves_of_the_second_paper_differ_in_every_way_and_their_legend_only_names_them(second, name):
    figure = second.draw(name)
    for look in ("color", "marker", "linestyle"):
        assert len({getattr(line, f"get_{look}")() for line in figure.axes[0].lines}) == 3
    assert {text.get_text() for text in figure.legends[0].get_texts()} < {arm.name for arm in second_paper.ARMS}


@pytest.mark.slow
def test_only_the_png_has_a_title(second, tmp_path):
    def written(title):
        paths = tmp_path / "figure.png", tmp_path / "figure.pdf"
        write_figure([second.folder / "metrics.csv"], *paths, "precision_recall", title, "s", second.names, False)
        return [path.read_bytes() for path in paths]

    (png, pdf), (other_png, other_pdf) = written("One"), written("Another")
    assert png != other_png
    assert pdf == other_pdf


def test_a_gap_without_a_verdict_has_a_hollow_marker(tmp_path):
    run = Run(tmp_path, "first-paper", als_cells({"none": (1, 1), "wcc": (0.5, 0.995)}, noise=0.2))
    hollow = [line for line in run.draw("rmse_by_features").axes[0].lines if line.get_markerfacecolor() == "white"]
    assert [size for line in hollow for size in line.get_xdata()] == [20]


def test_the_audit_knows_its_conditions_without_the_grids_names(tmp_path):
    loses, wins = {"none": (1, 1), "wcc": (1.1, 1.1)}, {"none": (1, 1), "wcc": (0.9, 0.9)}
    run = Run(tmp_path, "first-paper", als_cells(wins))
    cells = [*als_cells(wins, dataset="d-thinned"), *run.cells, *als_cells(loses, "mahout")]
    cells += [*als_cells(loses, tuned=True), *als_cells({"none": (0.5, 0.6)}, dataset="d-leaked")]
    rows = (row for k in range(0, len(cells), 4) for row in tables.verdict_rows(study_of(cells[k : k + 4])))
    write_csv(
        run.folder / "verdicts.csv",
        tables.VERDICT_COLUMNS,
        (row | {"grid": f"g{k // 8}"} for k, row in enumerate(rows)),
    )
    [axes] = run.draw("wcc_audit").axes
    assert [label.get_text() for label in axes.get_yticklabels()] == [
        *("start: correct pairing", "on ratings both predict", "scored fairly"),
        *("Mahout's pairing", "tuned", "thinned data"),
    ]
    assert [text.get_text() for text in axes.texts] == ["better", "better", "worse", "worse", "better"]
    assert len(run.draw("wcc_audit_detail").axes) == 4
    assert run.draw("wcc_audit_leak").axes[0].containers[0].datavalues == approx([1, 0.9, 0.6], abs=1e-3)


@pytest.mark.parametrize("name", PAPERS_FIGURES)
def test_a_figure_draws_for_a_study_that_it_was_not_made_for(tmp_path, name):
    lone = cell("item-mean", "none", {}, lambda _: {"rmse": 1, "precision@10": 0.1, "recall@10": 0.1})
    shown = texts(Run(tmp_path, "second-paper", [lone]).draw(name))
    assert not any("=" in text for text in shown)


def test_a_study_without_an_answer_draws_its_rules_against_the_reference(first):
    write_csv(first.folder / "breakdown.csv", tables.BREAKDOWN_COLUMNS, [])
    [axes] = first.draw("intervals").axes
    assert [text.get_text() for text in axes.texts] == ["worse", "better", "worse", "worse"]
    assert not any(axes.has_data() for name in ("threshold_sweep", "who_gains") for axes in first.draw(name).axes)


def test_every_claims_figure_is_in_its_stock_study(first, second):
    studies = load_config({}).studies
    for run, study in ((first, "wcc"), (second, "votes")):
        assert set(run.claims["figure"]) - {"rating_ranges"} == set(studies[study].figures)
    assert {figure for name in ("wcc", "votes", "ranking", "audit") for figure in studies[name].figures} == set(
        PAPERS_FIGURES
    ) - {"sweep"}


def test_the_caption_of_the_ranges_gives_both_of_w1s_counts(embedded):
    summary = describe(embedded)
    data = DatasetPart("d", "Data", summary, {"rating_ranges": Picture(b"", b"")}, [])
    assert "All 671 users, before any split; 24% use the whole scale, or 63% if 1 star" in data.figures[0].caption
    del summary["whole_scale_users_from_one"]  # as the first release stored it
    assert data.figures[0].caption.endswith("24% use the whole scale.")

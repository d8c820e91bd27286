"""What a run exports for a paper, from two synthetic datasets and from the stored reference results."""

import html
import re
import shutil

import pandas as pd
import pytest
from pytest import approx

from atlas_cases import studied
from helpers import synthetic
from project import ROOT, run_config
from ratinglab.files import read_json
from ratinglab.pipeline.config import load_config
from ratinglab.registry import MODELS
from ratinglab.report.atlas import model_sentence
from ratinglab.report.claims import on_thinned_data
from ratinglab.report.references import OF_MODELS, bibtex, known_works
from ratinglab.report.results import read_table
from ratinglab.study.across import across
from tools.check_latex import faults

pytestmark = pytest.mark.slow

RULE = "def high_only(ratings):\n    return ratings[ratings.rating >= 4]\n"
RULES, MODELS_RUN = ["none", "wcc", "high_only", "presence"], ["item-knn", "ease"]
KNN = {"model": "user-knn", "settings": {"neighbors": 150}}
CONFIG = {
    "datasets": ["dense", "other"],
    "repeats": 2,
    "catalog": {
        "whole": {"path": "a.csv", "split": "kfold", "like": 4, "cite": "harper2015"},
        "dense": {"title": "R&D 100%", "source": "whole", "derive": {"core": 3}, "studies": ["comparison"]},
        "other": {"path": "b.csv", "split": "kfold", "like": 3, "studies": ["comparison"]},
    },
    "studies": {
        "comparison": {
            "models": MODELS_RUN,
            "transforms": ["none", "wcc", "mine.py:high_only", "presence"],
            "against": "high_only",
            "budget": 2,
            "figures": [],
        }
    },
}
needs_latex = pytest.mark.skipif(not shutil.which("bibtex"), reason="needs pdflatex and bibtex")


def run(folder, config):
    (folder / "mine.py").write_text(RULE)
    for seed, name in enumerate("ab"):
        synthetic(users=80, seed=seed).to_csv(folder / f"{name}.csv", index=False)
    run_config(config, folder)
    return folder / "results"


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    return run(tmp_path_factory.mktemp("appendix"), CONFIG)


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    votes = {"claims": "second-paper", "top": [2, 10, 20], "figures": ["precision_recall"], "grids": {"knn": KNN}}
    als = {"model": "als-wr", "transforms": ["none", "wcc"], "settings": {"features": [2, 3], "pairing": "correct"}}
    studies = {"errors": {"claims": "first-paper", "grids": {"als": als}}, "short": votes}
    entry = {"title": "Made up", "path": "a.csv", "like": 4, "studies": list(studies)}
    config = {"datasets": ["own"], "repeats": 2, "catalog": {"own": entry}, "studies": studies}
    return run(tmp_path_factory.mktemp("papers"), config)


def text(results, name):
    return (results / "tables" / name).read_text()


def test_one_table_has_every_model_in_the_configs_order_marked_against_the_chosen_rule(atlas):
    table = pd.read_csv(atlas / "tables/across.comparison.scores.csv")
    assert table[["Model", "Rule"]].to_numpy().tolist() == [[model, rule] for model in MODELS_RUN for rule in RULES]
    decision = read_json(atlas / "other/comparisons.json")[0]["decision"]
    arms = {(arm["model"], arm["transform"]): arm for arm in decision["arms"]}
    verdicts = {(pair["cell"], pair["other"]): pair["change"]["verdict"] for pair in decision["pairs"]}
    alone = pd.read_csv(atlas / "tables/other.comparison.models.csv", index_col="Rule")
    assert (alone.index.tolist(), [name for name in alone if ":" not in name]) == (RULES, MODELS_RUN)
    for (model, rule), row in table.set_index(["Model", "Rule"]).query("Rule != 'high_only'").iterrows():
        arm, chosen = arms[model, rule], arms[model, "high_only"]
        assert row["other"] == alone.loc[rule, model] == approx(arm["value"])
        assert row["other: change"] == approx(arm["value"] / chosen["value"] - 1, abs=1e-6)
        assert row["other: verdict"] == verdicts[arm["cell"], chosen["cell"]]


def test_a_caption_states_the_protocol_and_has_a_label(atlas):
    users = read_json(atlas / "dense/comparisons.json")[0]["decision"]["users"]
    stated = rf"Data: R\&D 100\%, 3-core. Split: kfold. Scored: {users} users in 2 folds (no forecast)."
    for name in ("dense.comparison", "dense.comparison.models", "across.comparison.scores"):
        caption = next(line for line in text(atlas, f"{name}.tex").splitlines() if line.startswith(r"\caption"))
        assert stated in caption
        assert "rating of 4 or more" in caption
        assert caption.endswith(rf"\label{{tab:{name}}}")


def test_the_methods_cite_what_was_used_and_the_bibtex_has_it(atlas):
    cited = re.findall(r"\\cite\{(.*?)\}", text(atlas, "dense.comparison.methods.tex"))
    assert cited == ["ratinglab", "boratto2016", "deshpande2004", "steck2019", "harper2015"]
    assert set(re.findall(r"@\w+\{(.*),", text(atlas, "references.bib"))) == {*cited, "bobadilla2010"}


def test_every_stock_dataset_has_a_reference():
    cited = [entry.cite for entry in load_config({}).catalog.values() if not entry.source]
    assert all(cited)
    assert {key for keys in cited for key in keys} | {*OF_MODELS.values()} <= known_works().keys()
    assert OF_MODELS.keys() <= MODELS.keys()


def test_each_page_opens_on_its_own_question(atlas, papers):
    def opening(results):
        page = (results / "report.html").read_text()
        return re.search("<h1>(.*?)</h1>", page)[1], re.search('<section id="(.*?)"', page)[1]

    assert opening(atlas) == ("How does high_only compare with the other rules?", "across_comparison")
    assert opening(papers) == ("Do the two papers&#39; claims hold?", "claims")
    rivals = pd.read_csv(atlas / "tables/across.comparison.rivals.csv")
    assert rivals["Rival"].tolist() == ["the best plain alternative", "none", "wcc", "presence"] * 2


def test_the_exported_claims_name_their_dataset(papers):
    assert "tested on Made up, which is not the papers' own data." in text(papers, "claims.tex")
    assert set(pd.read_csv(papers / "tables/claims.csv")["Dataset"]) == {"Made up"}


def test_the_last_screen_the_table_of_claims_and_the_page_agree_and_admit_too_few_repeats(papers):
    verdict = "supported|contradicted|inconclusive|not tested|too few repeats to judge"
    on_screen = []
    for protocol, said in re.findall(rf"  (both|published|fair) +({verdict})", (papers / "findings.txt").read_text()):
        on_screen += [said] * (2 if protocol == "both" else 1)
    main = [row for row in text(papers, "claims.md").splitlines() if re.match(r"\| (W[1-4]|B[12])\.", row)]
    entries = re.findall(rf"\| (({verdict})[^|]*) ", "\n".join(main))
    assert on_screen == [said for _, said in entries]
    assert len(on_screen) == 12
    unjudged = [entry for entry, said in entries if said == "too few repeats to judge"]
    assert unjudged
    page = html.unescape((papers / "report.html").read_text())
    assert all("[" not in entry and entry in page for entry in unjudged)


def test_the_numbers_under_a_curve_are_the_whole_curve(papers):
    curve = pd.read_csv(papers / "tables/own.short.curves.csv", index_col="Measure").loc["recall, fair"]
    metrics = pd.read_csv(papers / "own/metrics.csv").query("protocol == 'fair' and model == 'user-knn'")
    metrics = metrics.groupby("metric")["value"].mean()
    assert [curve[f"N={n}"] for n in (2, 10, 20)] == approx([metrics[f"recall@{n}"] for n in (2, 10, 20)])
    assert 'id="own.short.curves"' in (papers / "report.html").read_text()


@needs_latex
def test_all_that_is_exported_compiles_with_every_reference(atlas, papers, tmp_path):
    for results in (atlas, papers):
        shutil.copytree(results / "tables", tmp_path / "tables", dirs_exist_ok=True)
    (tmp_path / "tables/references.bib").write_text(bibtex("1", known_works()), encoding="utf-8")
    assert faults(tmp_path / "tables", tmp_path / "out") == []


@needs_latex
def test_the_check_finds_a_citation_that_leads_nowhere(tmp_path):
    (tmp_path / "references.bib").write_text(bibtex("1"), encoding="utf-8")
    (tmp_path / "methods.tex").write_text(r"\cite{nobody}")
    assert any("nobody" in fault for fault in faults(tmp_path, tmp_path / "out"))


@pytest.mark.parametrize(("datasets", "can_show"), [(6, False), (7, True)])
def test_a_test_that_cannot_reach_its_level_says_so(datasets, can_show):
    """With two rivals, Holm doubles the least p, 2 / 2**datasets."""
    scores = [{"none": 0.2, "up": 0.3 + k / 100, "down": 0.1 - k / 100} for k in range(datasets)]
    words = model_sentence(across([studied(str(k), one) for k, one in enumerate(scores)]).models[0])
    assert ("cannot reach 0.05" not in words, "up is shown to be better" in words) == (can_show, can_show)


def test_the_main_claim_is_told_with_the_thinned_data():
    verdicts = read_table(ROOT / "results/reference/ml-latest-small/verdicts.csv")
    assert on_thinned_data(verdicts).endswith(
        "WCC is better at 20 features, worse at 2 features and undecided at 10 features; "
        "with λ tuned, it is undecided at 2, 10 and 20 features."
    )
    assert on_thinned_data(verdicts[verdicts["study"] != "audit"]) == ""

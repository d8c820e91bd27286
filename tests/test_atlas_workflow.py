"""The walk-through of docs/for-a-paper.md, with synthetic files in place of its datasets."""

import re

import pandas as pd
import pytest
import yaml

from helpers import synthetic
from project import ROOT, Project, run_config
from ratinglab.files import read_json
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.exhibits import Exhibits
from ratinglab.pipeline.experiment import Experiment
from ratinglab.study.cell import cell_as_plain

PAGE = (ROOT / "docs/for-a-paper.md").read_text()
LINE = "mine.py:above_quantile"


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.mark.slow
def test_one_more_line_trains_only_its_cells_and_fills_the_table(tmp_path):
    project = Project(tmp_path)
    (tmp_path / "mine.py").write_text(block("python"))
    synthetic(seed=1).to_csv(tmp_path / "a.txt", index=False, header=False)
    second = synthetic(seed=2)
    second.assign(rating=second.rating.clip(upper=4.5) - 0.5).to_csv(tmp_path / "b.txt", index=False, header=False)
    project.config = config = yaml.safe_load(block("yaml")) | {"repeats": 2}
    config["catalog"] |= {"ml-100k": {"path": "a.txt", "member": None}, "filmtrust": {"path": "b.txt", "member": None}}
    study = config["studies"]["comparison"]
    study["budget"] = 2
    tex = tmp_path / re.search(r"\\input\{(.*)\}", block("latex"))[1]

    study["transforms"].remove(LINE)
    run_config(config, tmp_path)
    page = project.result("paper/report.html").read_text()
    assert 'id="across.comparison.with-ease"' in page
    assert "With ease, the best mean rank over 2 datasets" in page
    for name in re.findall(r"`((?:across|DATASET|references)\.[^`]+)`", PAGE):
        assert list(tex.parent.glob(name.replace("DATASET", "films"))), name
    before = pd.read_csv(tex.with_suffix(".csv"), index_col="Dataset")
    study["transforms"].append(LINE)
    trained = {job for job in project.run(str(tex.relative_to(tmp_path))) if job.startswith(("search", "train"))}
    assert trained == {
        f"search {dataset} leave-one-out_{model}_above_quantile_tuned_in-2"
        for dataset in ("films", "trust")
        for model in ("ease", "item-knn")
    }

    after = pd.read_csv(tex.with_suffix(".csv"), index_col="Dataset")
    assert after.index.tolist() == ["MovieLens 100K", "FilmTrust", "Mean rank", "p"]
    assert after[["none", "wcc"]][:2].equals(before[["none", "wcc"]][:2])
    arms = read_json(project.result("paper/trust/comparisons.json"))[0]["decision"]["arms"]
    [own] = (arm for arm in arms if (arm["transform"], arm["model"]) == ("above_quantile", "ease"))
    assert abs(after.loc["FilmTrust", "above_quantile"] - own["value"]) < 1e-6
    assert after.loc["Mean rank", ["none", "wcc", "above_quantile"]].sum() == 1 + 2 + 3
    assert "quantile" in tex.read_text()


@pytest.mark.slow
def test_in_the_atlas_that_line_changes_no_other_cell(tmp_path):
    (tmp_path / "mine.py").write_text(block("python"))
    text = (ROOT / "config/atlas.yaml").read_text()
    before, after = (
        Experiment(load_config(yaml.safe_load(one)), tmp_path)
        for one in (text, text.replace("      - default\n", f"      - default\n      - {LINE}\n"))
    )
    changed = [
        name
        for dataset, cells in after.cells.items()
        for name, cell in cells.items()
        if name not in before.cells[dataset] or cell_as_plain(cell) != cell_as_plain(before.cells[dataset][name])
    ]
    assert len(changed) == (11 + 4) * 3  # without the supplied files; with Coat's second test and four second splits
    assert all("above_quantile" in cell for cell in changed)
    tables = [name.split(".")[2] for name in Exhibits(after).across_tables]
    models = ["with-ease", "with-item-knn", "with-implicit-als", "rmse-with-biased-als"]
    findings = ["scores", "protocols", "rivals", "effects", "parts", "papers-rules", "simple-lists"]
    assert tables == [*models, "ranks", "ranges", *findings, "splits", "test-coat-assigned"]


def test_one_dataset_has_no_such_job():
    assert Exhibits(Experiment(load_config({}))).across_files() == []

"""The two promises to users of each release: what they wrote keeps working, and what they stored still opens.

Each release-N/ was recorded from its release by tools/record_release.py, on synthetic data. Do not record one again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.schema import from_plain
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.results import CellResult
from tools import record_release as build

RELEASES = {
    path.parent.name: json.loads(path.read_bytes()) for path in sorted(Path(__file__).parent.glob("*/surface.json"))
}
every_release = pytest.mark.parametrize("release", RELEASES, indirect=True)
since_the_second = pytest.mark.parametrize("release", list(RELEASES)[1:], indirect=True)
first_and_last = pytest.mark.parametrize("release", [min(RELEASES), max(RELEASES)], indirect=True)
last_release = pytest.mark.parametrize("release", [max(RELEASES)], indirect=True)


def every(part):
    cases = [(name, one) for name, recorded in RELEASES.items() for one in recorded.get(part, ())]
    return pytest.mark.parametrize(("release", "name"), cases, indirect=["release"])


@pytest.fixture
def release(request, cli):
    """What was recorded of it. What it stored is in the current folder."""
    shutil.copytree(Path(__file__).parent / request.param, Path(), dirs_exist_ok=True)
    return RELEASES[request.param]


def old_cells(names):
    """A comparison has since gained the baseline `trending`."""
    return sorted(name for name in names if "_trending_" not in name)


def missing(old, new):
    """What `new` lacks, where both map names to lists."""
    lacks = {name: [one for one in old[name] if one not in new[name]] for name in old if name in new}
    return [name for name in old if name not in new] + [(name, ones) for name, ones in lacks.items() if ones]


@every("commands")
def test_a_command_takes_its_old_flags_and_needs_no_new_one(release, name):
    old, new = release["commands"][name], build.commands()[name]
    assert set(old) <= set(new)
    for flag, was in old.items():
        assert new[flag]["nargs"] == was["nargs"], flag
        assert new[flag]["multiple"] or not was["multiple"], flag
        if new[flag]["choices"]:  # without any, it takes all text
            assert was["choices"] and set(was["choices"]) <= set(new[flag]["choices"]), flag
    assert {flag for flag in new if new[flag]["required"]} <= {flag for flag in old if old[flag]["required"]}


@every_release
def test_python_names_keep_their_parameters_in_order(release):
    new = build.python_names()
    for name, old in release["python"].items():
        positional = [parameter for parameter in old if not parameter.startswith("*")]
        assert new[name][: len(positional)] == positional, name
        assert {one.removeprefix("*") for one in old} <= {one.removeprefix("*") for one in new[name]}, name


@every_release
def test_the_stock_datasets_and_studies_keep_their_names(release):
    """The comparison has its grids for a config that speaks of them."""
    grids = load_config({"studies": {"comparison": {"grids": {}}}}).studies["comparison"].grids
    assert set(release["stock"]) <= {*build.stock_names(), *(f"study comparison, grid {name}" for name in grids)}


@every_release
def test_json_keeps_its_keys(release):
    assert missing(release["json"], build.json_keys()) == []


@pytest.mark.parametrize("config", ["workflow.yaml", "manifest-config.json"])
@every_release
def test_a_config_with_every_key_and_name_plans_the_same_cells(release, config):
    cells = Experiment(load_config(yaml.safe_load(Path(config).read_bytes()))).cells
    assert (
        old_cells(f"{name}/cells/{cell}" for name in cells for cell in cells[name]) == old_cells(release["cells"]) != []
    )


@pytest.mark.slow
@last_release
def test_snakemake_plans_those_cells_too(release):
    assert old_cells(build.planned_cells(Path(), "workflow.yaml")) == old_cells(release["cells"])


@pytest.mark.slow
@first_and_last
def test_run_repeats_a_stored_comparison(release):
    cells = {path.name for path in map(Path, release["results"]) if path.suffix == ".npz"}
    build.run("run", "--cores", "2", "--configfile", "config.yaml", folder=Path("compared"))
    assert missing(release["results"], build.result_files(Path("compared"))) == []
    assert old_cells(path.name for path in Path("compared").glob("*/cells/*.npz")) == old_cells(cells)


@pytest.mark.slow
@first_and_last
def test_compare_writes_into_a_stored_comparison_again(release):
    assert "Report: compared/report.html" in build.run_here(*build.COMPARE)
    # Which cells `compare` runs is its own choice.
    files = {name: columns for name, columns in release["results"].items() if "/cells/" not in name}
    assert missing(files, build.result_files(Path("compared"))) == []


@every_release
def test_stored_cells_open_with_the_values_of_the_stored_table(release):
    verdicts = pd.read_csv("compared/synthetic/verdicts.csv").query("metric == 'ndcg@10' and protocol == 'fair'")
    cells = {path.stem: CellResult.load(path) for path in Path("compared").glob("*/cells/*.npz")}
    [name] = set(cells) & set(verdicts["cell"]) - {name for name in cells if "biased-als" in name}
    stored = verdicts.set_index("cell").loc[name, "value"]
    values = cells[name].arrays("fair/ndcg@10")[0]
    assert np.nanmean(values, axis=1) == pytest.approx(cells[name].overall("fair", "ndcg@10"), abs=1e-6)
    by_fold = np.nanmean(values, axis=1).mean()
    assert (np.nanmean(values) if cells[name].info.windows else by_fold) == pytest.approx(stored, abs=1e-6)
    assert all(len(cell.overall("fair", "rmse")) == 5 for name, cell in cells.items() if "biased-als" in name)


@since_the_second
def test_a_stored_decision_opens(release):
    [stored] = json.loads(Path("compared/synthetic/comparisons.json").read_bytes())
    judged = from_plain(JudgedStudy, stored)
    assert judged.decision.best.value == stored["decision"]["best"]["value"]
    assert judged.recipe.model.settings == json.loads(Path("compared/recipe.json").read_bytes())["model"]["settings"]


@every("recipes")
def test_a_stored_recipe_gives_the_old_weights_and_lists(release, cli, name):
    recipe, arguments = f"recipes/{name}.json", release["recipes"][name]
    applied = cli("apply", recipe, *arguments, "--keep-zeros", "-o", "weights.csv")
    assert applied.code == 0 and "has changed" not in applied.err, applied.err
    pd.testing.assert_frame_equal(pd.read_csv("weights.csv"), pd.read_csv(f"recipes/{name}.weights.csv"), rtol=1e-6)
    assert cli("recommend", *arguments, "--recipe", recipe, "--top", 3, "-o", "lists.csv").code == 0
    old, new = pd.read_csv(f"recipes/{name}.lists.csv"), pd.read_csv("lists.csv")
    pd.testing.assert_frame_equal(new.drop(columns="item"), old.drop(columns="item"), atol=0.004)
    assert (new["item"] == old["item"]).mean() > 0.95  # items that nearly tie may change places


@pytest.mark.slow
@last_release
def test_a_log_with_kinds_beside_a_quantity_is_compared_as_before_with_every_kind_as_the_target(release):
    assert set(release["log"]) <= set(build.keys_of(json.loads(build.run_here(*build.COMPARE_LOG))))


@every("transform")
def test_a_transform_gives_the_old_rows(release, name):
    assert build.transformed(name) == release["transform"][name]


@every("split")
def test_a_split_holds_out_the_old_rows(release, name):
    assert build.held_out(name) == release["split"][name]


@pytest.mark.slow
@every("evaluate")
def test_a_model_gives_the_old_values(release, name):
    new = build.evaluated(name)
    for metric, value in release["evaluate"][name].items():
        across_machines = 0.004 if "@" in metric else 0.0001  # as docs/workflow.md states
        assert new[metric] == pytest.approx(value, abs=across_machines), metric


@pytest.mark.parametrize("toolkit", build.TOOLKITS)
@every_release
def test_an_export_has_the_old_files_and_columns(release, toolkit):
    def load(path):
        if toolkit == "lenskit":
            return pd.read_parquet(path)
        return pd.read_csv(path, sep="\t", header=None if toolkit == "surprise" else 0)

    build.run_here(*build.EXPORT, toolkit, "--out", f"new/{toolkit}")
    for path in Path(toolkit).glob("[!.]*"):
        old, new = load(path), load("new" / path)
        pd.testing.assert_frame_equal(new if toolkit == "surprise" else new.iloc[:, : old.shape[1]], old)


@pytest.mark.parametrize("toolkit", build.TOOLKITS)
@since_the_second
def test_a_stored_export_is_replaced_by_another(release, cli, toolkit):
    before = {path: path.read_bytes() for path in Path(toolkit).iterdir()}
    options = ("--transform", "binarize", "--split", "latest", "--seed", 5, "--likes-only")
    assert cli("export", "synthetic.csv", "--format", toolkit, "-o", toolkit, *options).code == 0
    assert all(path.read_bytes() != content for path, content in before.items())


@pytest.mark.parametrize("name", ["train.tsv", "test.tsv"])
@every_release
def test_a_stored_export_that_was_edited_is_left_alone(release, cli, name):
    path = Path("surprise", name)
    edited = "".join(path.read_text().splitlines(keepends=True)[:-1])
    path.write_text(edited)
    assert str(path) in cli(*build.EXPORT, "surprise", "-o", "surprise").err
    assert path.read_text() == edited

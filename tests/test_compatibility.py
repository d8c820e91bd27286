"""The two promises to users of the first release: what they wrote keeps working, and what they stored still opens.

release-1/ was recorded from that release by tools/record_release.py, on synthetic ratings. Do not record it again.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from ratinglab.pipeline.config import load_config
from tools import record_release as build

STORED = Path(__file__).parent / "release-1"
RELEASE = json.loads((STORED / "surface.json").read_bytes())


@pytest.fixture(autouse=True)
def stored(cli):
    shutil.copytree(STORED, Path(), dirs_exist_ok=True)


def missing(old, new):
    """What `new` lacks, where both map names to lists."""
    lacks = {name: [one for one in old[name] if one not in new[name]] for name in old if name in new}
    return [name for name in old if name not in new] + [(name, ones) for name, ones in lacks.items() if ones]


def stored_values(cell_file, protocol, metric):
    """One for each repeat."""
    from ratinglab.study.results import CellResult

    return CellResult.load(cell_file).overall(protocol, metric)


@pytest.mark.parametrize("command", RELEASE["commands"])
def test_a_command_takes_its_old_flags_and_needs_no_new_one(command):
    old, new = RELEASE["commands"][command], build.commands()[command]
    assert set(old) <= set(new)
    for flag, was in old.items():
        assert new[flag]["nargs"] == was["nargs"], flag
        assert new[flag]["multiple"] or not was["multiple"], flag
        if new[flag]["choices"]:  # without any, it takes all text
            assert was["choices"] and set(was["choices"]) <= set(new[flag]["choices"]), flag
    assert {flag for flag in new if new[flag]["required"]} <= {flag for flag in old if old[flag]["required"]}


def test_python_names_keep_their_parameters_in_order():
    new = build.python_names()
    for name, old in RELEASE["python"].items():
        positional = [parameter for parameter in old if not parameter.startswith("*")]
        assert new[name][: len(positional)] == positional, name
        assert {one.removeprefix("*") for one in old} <= {one.removeprefix("*") for one in new[name]}, name


def test_the_stock_datasets_and_studies_keep_their_names():
    """The comparison has its grids for a config that speaks of them."""
    grids = load_config({"studies": {"comparison": {"grids": {}}}}).studies["comparison"].grids
    assert set(RELEASE["stock"]) <= {*build.stock_names(), *(f"study comparison, grid {name}" for name in grids)}


def test_json_keeps_its_keys():
    assert missing(RELEASE["json"], build.json_keys()) == []


@pytest.mark.parametrize("config", ["workflow.yaml", "manifest-config.json"])
def test_a_config_with_every_key_and_name_plans_the_same_cells(config):
    assert build.planned_cells(Path(), config) == RELEASE["cells"] != []


def test_run_repeats_a_stored_comparison():
    cells = {path.name for path in map(Path, RELEASE["results"]) if path.suffix == ".npz"}
    build.run("run", "--cores", "2", "--configfile", "config.yaml", folder=Path("compared"))
    assert missing(RELEASE["results"], build.result_files(Path("compared"))) == []
    assert {path.name for path in Path("compared").glob("*/cells/*.npz")} == cells


def test_compare_writes_into_a_stored_comparison_again():
    assert "Report: compared/report.html" in build.run(*build.COMPARE)
    # Which cells `compare` runs is its own choice.
    files = {name: columns for name, columns in RELEASE["results"].items() if "/cells/" not in name}
    assert missing(files, build.result_files(Path("compared"))) == []


def test_stored_cells_open_with_the_values_of_the_stored_table():
    verdicts = pd.read_csv("compared/synthetic/verdicts.csv").query("metric == 'ndcg@10' and protocol == 'fair'")
    (path,) = Path("compared").glob("*/cells/*implicit-als*")
    assert stored_values(path, "fair", "ndcg@10").mean() == pytest.approx(
        verdicts.set_index("cell").loc[path.stem, "value"], abs=1e-6
    )
    (path,) = Path("compared").glob("*/cells/*biased-als*")
    assert len(stored_values(path, "fair", "rmse")) == 5


@pytest.mark.parametrize("name", RELEASE["transform"])
def test_a_transform_gives_the_old_rows(name):
    assert build.transformed(name) == RELEASE["transform"][name]


@pytest.mark.parametrize("method", RELEASE["split"])
def test_a_split_holds_out_the_old_rows(method):
    assert build.held_out(method) == RELEASE["split"][method]


@pytest.mark.parametrize("model", RELEASE["evaluate"])
def test_a_model_gives_the_old_values(model):
    new = build.evaluated(model)
    for metric, value in RELEASE["evaluate"][model].items():
        across_machines = 0.004 if "@" in metric else 0.0001  # as docs/reruns.md states
        assert new[metric] == pytest.approx(value, abs=across_machines), metric


@pytest.mark.parametrize("toolkit", build.TOOLKITS)
def test_an_export_has_the_old_files_and_columns(toolkit):
    def load(path):
        if toolkit == "lenskit":
            return pd.read_parquet(path)
        return pd.read_csv(path, sep="\t", header=None if toolkit == "surprise" else 0)

    build.run_here(*build.EXPORT, toolkit, "--out", f"new/{toolkit}")
    for path in Path(toolkit).iterdir():
        new = load("new" / path)
        pd.testing.assert_frame_equal(new if toolkit == "surprise" else new.iloc[:, :3], load(path))


@pytest.mark.parametrize("toolkit", build.TOOLKITS)
def test_a_stored_export_is_replaced_by_another(cli, toolkit):
    before = {path: path.read_bytes() for path in Path(toolkit).iterdir()}
    options = ("--transform", "binarize", "--split", "latest", "--seed", 5, "--likes-only")
    assert cli("export", "synthetic.csv", "--format", toolkit, "-o", toolkit, *options).code == 0
    assert all(path.read_bytes() != content for path, content in before.items())


@pytest.mark.parametrize("name", ["train.tsv", "test.tsv"])
def test_a_stored_export_that_was_edited_is_left_alone(cli, name):
    path = Path("surprise", name)
    edited = "".join(path.read_text().splitlines(keepends=True)[:-1])
    path.write_text(edited)
    assert str(path) in cli(*build.EXPORT, "surprise", "-o", "surprise").err
    assert path.read_text() == edited

"""What reruns after each kind of change, by the jobs that really run. Each test leaves the project up to date."""

import os
import shutil

import pytest

from helpers import synthetic
from project import Project

REPORT = {"Write the report"}
AGGREGATES = REPORT | {
    "Gather the metrics of toy",
    "Judge the studies of toy",
    "Collect the claims and write the manifest",
    "Draw rmse_by_features for toy",
    "Write the tables",
}
DESCRIPTIONS = {
    "Describe toy",
    *(f"Draw {name} for toy" for name in ("rating_ranges", "vote_distribution", "item_statistics")),
}
BASELINE = {"Train on toy: random_item-mean_none"}


def als(transforms=("none", "wcc"), features=2):
    return {f"Train on toy: random_als-wr_{transform}_features-{features}" for transform in transforms}


SPLIT_ONWARD = {"Split toy: random"} | als() | BASELINE | AGGREGATES
EVERYTHING = {"Read toy"} | DESCRIPTIONS | SPLIT_ONWARD


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reruns") / "a project", own_code=True)
    assert project.run() == EVERYTHING
    return project


def edit(project, module, addition):
    with (project.folder / "workflow/ratinglab" / module).open("a") as file:
        file.write(addition)


def test_nothing_a_comment_or_a_touch(project):
    edit(project, "models/als_wr.py", "# a comment\n")
    for name in (
        "toy.csv",
        "Snakefile",
        "workflow/ratinglab/transforms/own_mean.py",
        "results/toy/work/ratings.arrays",
    ):
        (project.folder / name).touch()
    assert project.run() == set()


def test_moving_and_copying_the_folder(project):
    moved = shutil.move(project.folder, project.folder.with_name("moved"))
    project.folder = shutil.copytree(moved, project.folder.with_name("a copy"), copy_function=shutil.copy)
    assert project.run() == set()


def test_a_plots_code_or_a_deleted_figure(project):
    manifest = project.result("manifest.json").stat().st_mtime_ns
    edit(project, "report/figures/rating_ranges.py", "_SHOWN = 2\n")
    project.result("toy/figures/rmse_by_features.pdf").unlink()
    assert project.run() == {"Draw rating_ranges for toy", "Draw rmse_by_features for toy"} | REPORT
    assert project.result("manifest.json").stat().st_mtime_ns == manifest


def test_the_plots_style(project):
    edit(project, "report/figures/style.py", "WIDTH = 7\n")
    assert project.run() == {job for job in EVERYTHING if job.startswith("Draw")} | REPORT


def test_one_more_feature_size_and_transform_then_one_fewer(project):
    before = project.artifacts(".csv", ".png", ".html", ".md")
    project.config["features"].append(3)
    project.config["studies"]["small"]["grids"]["als"]["transforms"].append("zscore")
    assert project.run() == als(["none", "wcc", "zscore"], features=3) | als(["zscore"]) | AGGREGATES
    project.config["features"].pop()
    project.config["studies"]["small"]["grids"]["als"]["transforms"].pop()
    assert project.run() == AGGREGATES
    assert project.artifacts(".csv", ".png", ".html", ".md") == before


def test_one_more_dataset_then_one_fewer(project):
    shared = {job for job in AGGREGATES if "toy" not in job}
    synthetic(seed=1).to_csv(project.folder / "other.csv", index=False)
    project.config["catalog"]["extra"] = {"path": "other.csv", "studies": ["small"]}
    project.config["datasets"].append("extra")
    assert project.run() == {job.replace("toy", "extra") for job in EVERYTHING}
    project.config["datasets"].pop()
    assert project.run() == shared
    assert "extra" not in project.result("claims.csv").read_text() + project.result("manifest.json").read_text()


def test_the_code_of_one_model_and_of_its_helper(project):
    edit(project, "models/means.py", "UNUSED = 1\n")
    assert project.run() == BASELINE | AGGREGATES
    before = project.result("toy/metrics.csv").read_text()
    edit(project, "models/solvers/least_squares.py", "UNUSED = 1\n")
    assert project.run() == als() | AGGREGATES
    assert project.result("toy/metrics.csv").read_text() == before


def test_the_code_of_one_transform(project):
    path = project.folder / "workflow/ratinglab/transforms/own_mean.py"
    path.write_text(path.read_text().replace("return Treatment.votes(reach", "return Treatment.votes(~reach"))
    assert project.run() == set()  # another transform in the same file
    path.write_text(
        path.read_text().replace("Treatment(keep=reach_own_mean(", "Treatment(values=None, keep=reach_own_mean(")
    )
    assert project.run() == als(["wcc"]) | AGGREGATES


def test_a_data_files_content_with_its_size_and_time_unchanged(project):
    path = project.folder / "toy.csv"
    status = path.stat()
    path.write_text(path.read_text().replace(",4\n", ",2\n", 30))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size
    assert project.run() == EVERYTHING


def test_the_seed(project):
    project.config["seed"] = 1
    assert project.run() == SPLIT_ONWARD


def test_the_version_of_a_numerical_library(project):
    record = project.folder / "pretend" / "numba-9.9.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: numba\nVersion: 9.9\n")
    project.environment["PYTHONPATH"] = str(record.parent)
    assert project.run() == SPLIT_ONWARD


def test_without_snakemakes_records_nothing_reruns(project):
    """Snakemake then goes by times alone, so this follows the tests that rerun what was touched or copied."""
    shutil.rmtree(project.folder / ".snakemake")
    assert project.run() == set()

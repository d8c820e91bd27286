"""The workflow on synthetic ratings: the files that it leaves, what reruns, and Snakemake's own conventions."""

import json
import os
import re
import shutil
import zipfile
from contextlib import chdir

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml
from pytest import approx

from helpers import synthetic
from project import ROOT, Project, jobs_in, small_config
from tools import config_schema, rule_graph

pytestmark = pytest.mark.slow

SHOWN = {"figure toy rmse_by_features", "tables", "report"}
JUDGED = SHOWN | {"aggregate toy", "judge toy", "collect"}
DESCRIBED = {
    "range_analysis toy",
    *(f"figure toy {name}" for name in ("rating_ranges", "vote_distribution", "item_statistics")),
}
BASELINE = {"train toy random none item-mean none default", "evaluate toy random_item-mean_none"}
FIT = "results/toy/splits/random/wcc/als-wr/features-{}/default/"


def als(*transforms, features=2):
    trained = {f"train toy random {one} als-wr {features} default" for one in transforms}
    return trained | {f"evaluate toy random_als-wr_{one}_features-{features}" for one in transforms}


TRANSFORMED = {"transform toy random none", "transform toy random wcc"} | als("none", "wcc") | BASELINE | JUDGED
EVERYTHING = {"read toy", "split toy random"} | DESCRIBED | TRANSFORMED


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("workflow") / "a project")
    output = project.output()
    assert jobs_in(output) == EVERYTHING
    assert f"{project.result('findings.txt').read_text()}Report: {project.result('report.html')}\n" in output
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of the finished project, in which every file has a new date."""
    shutil.copytree(finished.folder, tmp_path / "a copy", copy_function=shutil.copy)
    return Project(tmp_path / "a copy", small_config())


@pytest.fixture
def edit(project, tmp_path):
    """Gives the project a new checkout of the code, and returns a function that edits it."""
    for name in ("workflow", "config", "profiles", "envs"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name, copy_function=shutil.copy)
    project.snakefile = shutil.copy(ROOT / "Snakefile", tmp_path / "checkout")

    def replace(name, old, new):
        path = tmp_path / "checkout/workflow" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    return replace


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_pandas_alone_gives_wccs_training_set_and_its_rmse(finished):
    def read(name):
        return pd.read_parquet(finished.folder / name).set_index(["fold", "user", "item"])

    train, test = (read(f"results/toy/splits/random/{part}.parquet") for part in ("train", "test"))
    ratings = synthetic().astype({"user": str, "item": str}).set_index(["user", "item"])["rating"]
    assert pd.concat([train.loc[1], test.loc[1]])["rating"].sort_index().tolist() == ratings.sort_index().tolist()
    liked = train["rating"][train["rating"] >= train["rating"].groupby(["fold", "user"]).transform("mean") - 1e-9]
    pd.testing.assert_series_equal(read("results/toy/splits/random/wcc/train.parquet")["rating"], liked)

    errors = read(FIT.format(2) + "predictions.parquet")["prediction"] - test["rating"]
    metrics = pd.read_csv(finished.result("toy/metrics.csv"))
    reported = metrics.query("transform == 'wcc' and protocol == 'published' and metric == 'rmse'")["value"]
    assert np.sqrt((errors**2).groupby("fold").mean()).tolist() == approx(reported.tolist(), abs=1e-6)

    [example] = blocks("results/README.md", "python")
    ours = example.replace("ml-latest-small", "toy").replace("features-10/init-mahout", "features-2/default")
    with chdir(finished.folder):
        exec(ours, found := {})
    assert found["rmse"].tolist() == approx(reported.tolist(), abs=1e-6)


def test_any_steps_result_is_made_when_asked_for_by_path(project):
    project.config["studies"]["small"]["grids"]["tuned"] = {"model": "biased-als", "tuned": True}
    project.config["studies"]["small"]["budget"] = 2
    tuned = "results/toy/splits/random/none/biased-als/features-20/tuned_in-2/"
    other = "results/toy/splits/kfold/binarize/train.parquet"
    project.run(*(f"{fit}factors.parquet" for fit in (FIT.format(2), FIT.format(3), tuned)), other)

    for fit, size in ((FIT.format(2), 2), (FIT.format(3), 3), (tuned, 22)):
        factors = pd.read_parquet(project.folder / fit / "factors.parquet").query("fold == 1")
        rows = pd.read_parquet(project.folder / fit / "predictions.parquet").query("fold == 1").dropna()
        users, items = (factors.set_index(side).filter(like="factor_").loc[rows[side]] for side in ("user", "item"))
        assert users.shape[1] == size
        assert (users.to_numpy() * items.to_numpy()).sum(axis=1) == approx(rows["prediction"], abs=1e-4)
    with np.load(project.result("toy/cells/random_biased-als_none_features-20_tuned_in-2.npz")) as cell:
        assert (rows["prediction"] - rows["rating"]).to_numpy() == approx(cell["published/errors/1"], abs=1e-5)
    assert set(pd.read_parquet(project.folder / other)["rating"]) == {0, 1}
    assert not [job for job in project.run("-n") if job.startswith(("train", "evaluate", "search"))]


def test_each_job_says_what_it_did_and_heavy_ones_are_measured(finished):
    logs = list(finished.result("").rglob("*.log"))
    assert len(logs) == len(EVERYTHING) and all(log.read_text() for log in logs)
    kept = pd.read_parquet(finished.result("toy/splits/random/wcc/train.parquet")).query("fold == 0")
    assert f"wcc kept {len(kept)} of 960" in finished.result("toy/logs/transform/random/wcc.log").read_text()
    measured = pd.read_csv(finished.result("toy/benchmarks/train/random/wcc/als-wr/features-2/default.tsv"), sep="\t")
    assert measured["max_rss"][0] > 100 and measured["cpu_time"][0] > 0  # of the job, and not of its launcher


def test_a_new_checkout_a_comment_and_another_transforms_code_rerun_nothing(project, edit):
    edit("ratinglab/models/als_wr.py", "class AlsWr", "# a comment\nclass AlsWr")
    edit("rules/models.smk", "Decide what counts", "Settle what counts")
    edit("ratinglab/transforms/own_mean.py", "return Treatment.votes(_reach", "return Treatment.votes(~_reach")
    assert project.run() == set()


@pytest.mark.parametrize(
    ("name", "old", "new", "jobs"),
    [
        (
            "transforms/own_mean.py",
            "Treatment(keep=_reach_own_mean(",
            "Treatment(values=None, keep=_reach_own_mean(",
            {"transform toy random wcc"} | als("wcc") | JUDGED,
        ),
        ("models/solvers/least_squares.py", "\nclass ", "\nMORE = 1\nclass ", als("none", "wcc") | JUDGED),
        (
            "report/figures/data.py",
            "\ndef ",
            "\nMORE = 1\ndef ",
            DESCRIBED - {"range_analysis toy"} | {"report"},
        ),
    ],
    ids=["a transform", "a solver", "the figures"],
)
def test_changed_code_reruns_what_uses_it(project, edit, name, old, new, jobs):
    edit(f"ratinglab/{name}", old, new)
    assert project.run("-n") == jobs


def test_a_new_feature_size_trains_only_that_size_and_one_fewer_gives_the_old_bytes(project):
    before = project.artifacts(".csv", ".png", ".pdf", ".html", ".md", ".parquet")
    project.config["features"].append(3)
    assert project.run() == als("none", "wcc", features=3) | JUDGED
    project.config["features"].pop()
    assert project.run() == JUDGED
    assert before.items() <= project.artifacts(".csv", ".png", ".pdf", ".html", ".md", ".parquet").items()


def test_a_new_dataset_leaves_the_other_alone(project):
    project.config["catalog"]["extra"] = project.config["catalog"]["toy"]
    project.config["datasets"].append("extra")
    assert project.run("-n") == {job.replace("toy", "extra") for job in EVERYTHING}


def test_a_files_content_counts_and_not_its_size_or_date(project):
    path = project.folder / "toy.csv"
    path.write_text(path.read_text().replace(",4\n", ",2\n", 30))
    os.utime(path, (0, 0))
    assert project.run("-n") == EVERYTHING


def test_a_new_version_of_a_numerical_library_reruns_what_uses_it(project):
    record = project.folder / "pretend" / "numba-9.9.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: numba\nVersion: 9.9\n")
    project.environment["PYTHONPATH"] = str(record.parent)
    assert project.run("-n") == {"split toy random"} | TRANSFORMED


def test_list_changes_names_what_changed_and_touch_accepts_it(project):
    def changed():
        return set(re.findall(r"^results/.*", project.output("--list-changes", "params"), re.MULTILINE))

    assert changed() == set()
    project.config["delta"] = 0.02
    before, listed = project.artifacts(".csv"), changed()
    assert {"results/toy/verdicts.csv", "results/manifest.json"} <= listed
    assert not [name for name in listed if "/splits/" in name or "/cells/" in name or "metrics" in name]
    project.run("--touch")
    assert (project.run(), project.artifacts(".csv")) == (set(), before)


def test_forcerun_and_until(project):
    assert project.run("-n", "--forcerun", "transform") == TRANSFORMED
    before = project.artifacts(".parquet")
    assert project.run("--forcerun", "split", "--until", "transform") == {
        "split toy random",
        *(f"transform toy random {name}" for name in ("none", "wcc")),
    }
    assert project.artifacts(".parquet") == before


def test_results_without_snakemakes_records_are_not_taken_for_another_config(project):
    shutil.rmtree(project.folder / ".snakemake")
    project.config["seed"] = 1
    code, output = project.attempt()
    assert code != 0 and "Add --forceall" in output
    assert project.run("--forceall", "results/toy/splits/random/test.parquet") == {"read toy", "split toy random"}
    assert project.run("-n") >= TRANSFORMED


def test_a_users_rule_reruns_with_its_code_and_with_the_files_that_it_declares(project):
    rule = project.folder / "mine.py"
    rule.write_text("def high(ratings):\n    return ratings[ratings.rating > int(open('low.txt').read())]\n")
    (project.folder / "low.txt").write_text("2")
    project.config["studies"]["small"]["grids"]["als"]["transforms"].append("mine.py:high")
    project.config["depends_on"] = ["low.txt"]
    target, own = "results/toy/metrics.csv", {"transform toy random high", "aggregate toy"} | als("high")
    assert project.run(target) == own
    rule.write_text(f"# a comment\n{rule.read_text()}")
    assert project.run("-n", target) == set()
    (project.folder / "low.txt").write_text("3")
    assert project.run("-n", target) == own


def test_snakemakes_report_has_the_figures_with_captions_and_categories(project):
    project.run("--report", "report.zip")
    with zipfile.ZipFile(project.folder / "report.zip") as archive:
        page = archive.read("report/report.html").decode()
        assert sum(name.endswith(".png") and "thumbnail" not in name for name in archive.namelist()) == 4
    from ratinglab.report.registry import FIGURES

    figure = FIGURES["rmse_by_features"]
    assert json.dumps(figure.category) in page and figure.caption[:20] in page


@pytest.mark.parametrize("prefix", ["ratinglab/", ""])
def test_the_manuals_module_adds_a_rule_after_transform(tmp_path, prefix):
    project, [example] = Project(tmp_path), blocks("docs/workflow.md", "snakemake")
    ours = example.replace("path/to/ratinglab", str(ROOT)).replace("ml-latest-small", "toy")
    if not prefix:
        ours = re.sub(r' +prefix:\s+"ratinglab"\n', "", ours).replace('"ratinglab/results', '"results')
    project.snakefile, project.config = tmp_path / "Snakefile", {"ratinglab": small_config()}
    project.snakefile.write_text(ours)
    ran = project.run("all", *([f"{prefix}results/report.html"] if prefix else []))
    kept = pd.read_parquet(tmp_path / prefix / "results/toy/splits/random/wcc/train.parquet").query("fold == 0")
    assert pd.read_csv(tmp_path / "likes/wcc.csv")["likes"].sum() == len(kept)
    assert ("ratinglab_report" in ran, (tmp_path / "results").exists()) == (bool(prefix), not prefix)


def test_the_schema_is_that_of_the_types_and_takes_the_stock_configs():
    assert config_schema.SCHEMA.read_text() == config_schema.render()
    schema = yaml.safe_load(config_schema.render())
    for name in ("config", "studies", "atlas", "papers"):
        jsonschema.validate(yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()), schema)
    for wrong in ({"featuers": [2]}, {"features": [0]}, {"studies": {"mine": {"budget": "many"}}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)
    assert yaml.safe_load((ROOT / ".snakemake-workflow-catalog.yml").read_text())["usage"]["report"] is True


def test_the_manuals_picture_is_the_rule_graph():
    assert rule_graph.edges_of_picture() == rule_graph.edges_of_workflow()

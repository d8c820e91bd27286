import pytest
import yaml
from ratinglab.pipeline.manifest import used_config
from ratinglab.pipeline.plan import Plan

from project import ROOT, Project
from ratinglab import RatinglabError
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment

PAPERS = yaml.safe_load((ROOT / "config/papers.yaml").read_text())


def experiment(**overrides):
    return Experiment(load_config(overrides))


def grid(**changes):
    return {"studies": {"wcc": {"grids": {"paper": changes}}}}


def mine(**entry):
    return {"datasets": ["mine"], "catalog": {"mine": entry}}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"featuers": [2]}, "Did you mean 'features'"),
        ({"features": [0]}, "at features"),
        ({"datasets": ["ml-1n"]}, "Did you mean 'ml-1m'"),
        (grid(model="als"), "Unknown model 'als'"),
        (grid(transforms=["none", "presence"]), "studies.wcc.grids.paper: 'presence'"),
        (grid(settings={"lambda": 1}), "Unknown key 'lambda'"),
        (grid(reference="wwc"), "Unknown transform 'wwc'"),
        ({"tuning": {"biased-als": [{"alpha": 1}]}}, "Unknown key 'alpha'"),
        (mine(path="nowhere.csv"), "nowhere.csv, which does not exist"),
        (mine(pth="x"), "at catalog.mine: Unknown key 'pth'"),
        (mine(embedded=True, split="given"), "needs a `test` file"),
        (mine(embedded=True, studies=["wc"]), "Unknown study 'wc'"),
        (mine(source="mine", derive={"core": 2}), "derived from itself"),
        ({"catalog": {"../up": {"path": "x"}}}, "cannot name a folder"),
        ({"catalog": {"reference": {"path": "x"}}}, "cannot name a folder"),
        ({"datasets": ["yahoo-r4"]}, "signed agreement"),
    ],
)
def test_a_mistake_is_found_before_any_job(overrides, message):
    with pytest.raises(RatinglabError, match=message):
        experiment(**overrides)


@pytest.mark.parametrize("path", ["results/claims.csv", "results/mine/metrics.csv"])
def test_a_run_never_writes_over_its_ratings(tmp_path, path):
    (tmp_path / "results/mine").mkdir(parents=True)
    (tmp_path / path).write_text("user,item,rating\n")
    with pytest.raises(RatinglabError, match="where the run writes"):
        experiment(**mine(path=path))


def test_snakemake_shows_that_message_alone(tmp_path):
    project = Project(tmp_path)
    project.config["sead"] = 1
    code, output = project.attempt()
    assert code != 0
    assert "Unknown key 'sead'. Did you mean 'seed'?" in output
    assert "Traceback" not in output
    assert not project.result("").exists()


def test_the_default_run_has_a_cell_for_each_variant_and_size():
    default = experiment()
    sizes = {name: sum(map(len, study.grids.values())) for name, study in default.studies["ml-latest-small"].items()}
    assert (sizes["wcc"], sizes["votes"], sizes["ranking"]) == (40, 22, 40)
    assert sum(map(len, default.cells.values())) < sum(sizes.values())  # studies share cells
    assert sum(map(len, default.cells.values())) <= 170


def test_papers_skips_what_must_be_supplied():
    papers = experiment(**PAPERS)
    assert (papers.datasets, list(papers.skipped)) == (["ml-1m"], ["yahoo-r4", "netflix"])


def test_every_download_in_the_catalogue_can_be_planned():
    catalog = load_config({}).catalog
    assert all(entry.title and (entry.source or (entry.credit and entry.terms)) for entry in catalog.values())
    assert len(Plan(experiment(datasets=list(catalog))).experiment.datasets) == len(catalog) - 5 == 19


def test_a_generated_grid_leaves_out_what_means_nothing():
    def transforms(grid, **entry):
        as_grids = experiment(**mine(embedded=True, **entry), studies={"comparison": {"grids": {}}})
        return {cell.arm.transform.name for cell in as_grids.studies["mine"]["comparison"].grids[grid]}

    assert not transforms("rating", scale=[1, 5]) & {"presence", "binarize", "log"}
    assert transforms("rating", signal="counts") == set()
    assert transforms("ranking", signal="counts") ^ transforms("ranking") == {"log", "threshold", "binarize"}


def test_a_config_can_choose_svdpp_and_values_may_be_strings():
    chosen = experiment(features=["3"], seed="7", studies={"comparison": {"grids": {"rating": {"model": "svdpp"}}}})
    assert "random_svdpp_wcc_features-20_tuned" in chosen.cells["ml-latest-small"]
    assert (chosen.config.features, chosen.config.seed) == ([3], 7)


def test_the_manifests_config_repeats_the_run():
    first = experiment(**PAPERS | {"seed": 3})
    second = experiment(**used_config(first))
    assert (list(Plan(second).maker), used_config(second)) == (list(Plan(first).maker), used_config(first))


def test_a_search_over_features_asks_for_the_time_of_the_most():
    plan = Plan(experiment(datasets=["ml-20m"], catalog={"ml-20m": {"studies": ["comparison"]}}))
    asked = {
        model: next(job.resources for key, job in plan.jobs.items() if f"_{model}_none_" in key[-1])
        for model in ("implicit-als", "item-knn")
    }
    assert asked["implicit-als"].minutes * 60 > 6 * asked["implicit-als"].seconds  # 128 features, at this size
    assert asked["item-knn"].minutes * 60 < 5 * asked["item-knn"].seconds


def test_jobs_on_large_data_ask_for_more():
    plan = Plan(experiment(datasets=["ml-latest-small", "ml-32m"]))
    small, large = (
        plan.jobs["train", name, "random_als-wr_none_features-2_init-mahout"].resources for name in plan.config.datasets
    )
    assert small.threads == 1 < large.threads
    assert (small.memory_mb < large.memory_mb, small.minutes < large.minutes) == (True, True)

import pytest
import yaml

from project import ROOT, Project
from ratinglab import RatinglabError
from ratinglab.pipeline import resources
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.exhibits import Exhibits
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
        ({"studies": {"comparison": {"against": "wc"}}}, "Did you mean 'wcc'"),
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


@pytest.mark.slow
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
    assert len(experiment(datasets=list(catalog)).datasets) == len(catalog) - 5 == 19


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
    second = experiment(**first.used_config())
    assert (Exhibits(second).files(), second.used_config()) == (Exhibits(first).files(), first.used_config())
    assert list(second.cells["ml-1m"]) == list(first.cells["ml-1m"])


def test_a_job_asks_for_what_its_data_and_its_model_need():
    planned = experiment(datasets=["ml-latest-small", "ml-20m"], catalog={"ml-20m": {"studies": ["wcc", "comparison"]}})

    def asked(cell, dataset="ml-20m"):
        return resources.on_cell(planned, planned.cell(dataset, cell))

    small, large = (asked("random_als-wr_none_features-2_init-mahout", name) for name in planned.datasets)
    assert small.threads == 1 < large.threads
    assert small.mem_mb < large.mem_mb and small.minutes < large.minutes
    assert asked("windows_ease_none_tuned").mem_mb > asked("windows_popularity_none").mem_mb + 500
    assert asked("windows_implicit-als_none_tuned").minutes > asked("windows_item-knn_none_tuned").minutes


@pytest.mark.parametrize(
    ("given", "columns"),
    [
        ({}, ["amount=-"]),
        ({"columns": {"user": "who"}}, ["user=who", "amount=-"]),
        ({"columns": "amount=n"}, ["amount=n"]),
    ],
)
def test_a_stored_find_amount_becomes_a_column(given, columns):
    assert load_config(mine(embedded=True, find_amount=False, **given)).catalog["mine"].columns == columns

"""The atlas's entries. Nothing here downloads: plans are made, and the licensed copies are read where they are."""

import pytest
import yaml

from project import ROOT
from ratinglab.data.derive import k_core
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.errors import RatinglabError
from ratinglab.models.base import Size
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.study.sizing import sized
from ratinglab.study.spec import Study

ATLAS = yaml.safe_load((ROOT / "config/atlas.yaml").read_text())
COPIES = {
    "ml-100k": "ml-100k/u.data.gz",
    "ml-1m": "ml-1m/ratings.dat.gz",
    "movietweetings-100k-core-5": "movietweetings-100k/ratings.dat.gz",
    "filmtrust": "filmtrust/filmtrust.zip",
    "xwines-slim-core-5": "xwines-slim/XWines_Slim_1K_wines_150K_ratings.zip",
    "jester-1": "jester-1/jester-data-1.csv.gz",
    "coat": "coat/coat.zip",
    "coat-assigned": "coat/coat.zip",
    "polis-vtaiwan": "polis-vtaiwan/votes.csv.gz",
    "lastfm-2k": "lastfm-2k/user_artists.dat.gz",
}


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    folder = tmp_path_factory.mktemp("atlas")
    for name in ("jester-1/jester-data-1", "deskdrop/users_interactions", "taobao/train", "taobao/test"):
        (folder / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"data/{name}.csv").write_text("synthetic, and never read")
    return Experiment(load_config(ATLAS), folder)


def test_the_atlas_is_the_comparison_on_thirteen_datasets_and_a_second_test(atlas):
    assert [list(studies) for studies in atlas.studies.values()] == [["comparison"]] * 14
    entries = [atlas.entries[name] for name in atlas.datasets]
    assert all(entry.title and entry.credit and entry.terms and entry.domain for entry in entries)
    assert [entry.second_test_of for entry in entries if entry.second_test_of] == ["coat"]
    assert [entry.family for entry in entries if entry.family] == ["MovieLens"] * 3


def test_without_the_supplied_files_the_rest_goes_on(tmp_path):
    experiment = Experiment(load_config(ATLAS), tmp_path)
    assert len(experiment.datasets) == 11
    assert "save it unchanged as CSV" in experiment.skipped["jester-1"]


def test_an_entrys_own_keys_reach_only_its_jobs(atlas):
    def planned(dataset):
        scoring = next(iter(atlas.cells[dataset].values())).scoring
        return atlas.repeats(dataset), scoring.scored_users, scoring.candidates

    assert planned("jester-1") == (3, 20_000, "catalogue")
    assert planned("coat-assigned") == (5, None, "rated")
    assert planned("coat") == (5, None, "catalogue")


def test_a_derived_dataset_takes_its_sources_keys():
    own = {"embedded": True, "repeats": 3, "scored_users": 9, "domain": "films", "family": "ours"}
    catalog = {"whole": own, "dense": {"source": "whole", "derive": {"core": 5}, "repeats": 2}}
    experiment = Experiment(load_config({"datasets": ["dense"], "catalog": catalog}))
    assert (experiment.repeats("dense"), experiment.judging("dense").scored_users) == (2, 9)
    assert (experiment.entries["dense"].domain, experiment.entries["dense"].family) == ("films", "ours")


def test_a_users_own_dataset_called_coat_takes_nothing_from_ours():
    own = load_config({"catalog": {"coat": {"title": "coat.csv", "path": "coat.csv"}}}).catalog["coat"]
    copy = load_config({"catalog": {"coat": {"path": "coat.zip"}}}).catalog["coat"]
    assert (own.layout, own.credit, copy.layout) == ("long", "", "wide")


@pytest.mark.parametrize(("first", "message"), [("cot", "Did you mean 'coat'"), ("mine", "no second test itself")])
def test_a_second_test_names_a_first(first, message):
    with pytest.raises(RatinglabError, match=message):
        load_config({"catalog": {"mine": {"path": "mine.csv", "second_test_of": first}}})


@pytest.mark.parametrize("name", COPIES)
def test_an_entry_fits_its_file_and_is_sized_as_compare_would(atlas, licensed, name):
    entry, read, file = atlas.entries[name], atlas.origin(name).entry, licensed / COPIES[name]
    if not file.exists():
        pytest.skip(f"{COPIES[name]} is not among the licensed datasets")
    options = read.read_options() | ({} if file.suffix == ".zip" else {"member": None})
    dataset = read_dataset(file, ReadOptions(**options), None)
    ratings = dataset.events if read.test_member else dataset.ratings()
    assert Size.of(ratings) == Size(read.rows, read.users, read.items)
    if read.scale:
        low, high = read.scale
        assert read.like == ratings.values[ratings.values >= low + 0.75 * (high - low)].min()

    sizing = sized(k_core(dataset, entry.derive.core) if entry.derive else dataset, Study(), quick=False)
    assert atlas.studies[name]["comparison"].splits[0] == sizing.split
    repeats = sizing.repeats if entry.windows else atlas.repeats(name)
    assert (repeats, atlas.judging(name).scored_users) == (sizing.repeats, sizing.scored_users)
    assert sizing.study.keys() <= {"drop_behind"}  # the atlas tests every arm; nothing limits EASE's items

"""Values from Mahout 0.9, CF4J 1.1.1, MyMediaLite and independent counts."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks.published_split import published_split
from helpers import dataset_of, labels_for, numeric_ids, split, trial
from ratinglab import tasks
from ratinglab.data.describe import describe
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.data.sampling import mahout_doubles
from ratinglab.evaluation import protocols
from ratinglab.evaluation.lookup import find_transform

FILES = {"ml-100k": "ml-100k/u.data.gz", "ml-1m": "ml-1m/ratings.dat.gz"}
STARS = ReadOptions(scale=(1, 5), like=4)


@pytest.fixture(scope="module")
def dataset(request):
    if request.param == "embedded":
        return request.getfixturevalue("embedded")
    return read_dataset(request.getfixturevalue("licensed") / FILES[request.param], STARS)


@pytest.fixture(scope="module")
def every_fifth(embedded):
    users, items = numeric_ids(embedded)
    return labels_for((users + items) % 5 == 0)


@pytest.fixture(scope="module")
def published(licensed):
    parts = published_split(licensed / "ml-1m")
    train, test = (pd.DataFrame({"user": part.users(), "item": part.items, "plays": 1}) for part in parts)
    return dataset_of(train, test)


@pytest.fixture(scope="module")
def u1(licensed):
    return read_dataset(licensed / "ml-100k/u1.base.gz", STARS, licensed / "ml-100k/u1.test.gz")


@pytest.mark.parametrize(
    ("dataset", "means", "kept", "ranges"),
    [
        (
            "embedded",
            (3.543608, 3.292054, 0.513986),
            (54_765, 51_568),
            {"1-5": 262, "0.5-5": 164, "2-5": 121, "3-5": 50},
        ),
        ("ml-100k", (3.529860, 3.076045, 0.920928), (54_544, 55_375), {"1-5": 715, "2-5": 185, "3-5": 26}),
        (
            "ml-1m",
            (3.581564, 3.238892, 0.959919),
            (545_279, 575_281),
            {"1-5": 4645, "2-5": 1107, "3-5": 252, "1-4": 20, "4-5": 10},
        ),
    ],
    indirect=["dataset"],
)
def test_counts(dataset, means, kept, ranges):
    summary = describe(dataset)
    assert (summary["mean"], summary["mean_of_item_means"], summary["mean_of_item_deviations"]) == approx(
        means, abs=1e-6
    )
    assert ranges.items() <= summary["ranges"].items()
    assert (
        tuple(len(tasks.transformed(dataset, find_transform(name), 0, print).ratings) for name in ("wcc", "threshold"))
        == kept
    )


def test_size_of_the_embedded_data(embedded):
    summary = describe(embedded)
    assert (summary["ratings"], summary["users"], summary["items"]) == (100_004, 671, 9066)


@pytest.mark.parametrize("dataset", ["ml-1m"], indirect=True)
def test_votes(dataset):
    assert list(describe(dataset)["votes"].values()) == [56_174, 107_557, 261_197, 348_971, 226_310]


def test_mahouts_random_stream():
    assert mahout_doubles(3) == approx([0.30185423, 0.02986683, 0.13271151], abs=1e-8)
    assert mahout_doubles(2, skip=1) == approx([0.02986683, 0.13271151], abs=1e-8)


def as_mahout(dataset, transform, pairing, labels=None):
    """The rows scored, and the RMSE at 2, 10 and 20 features."""
    results = [
        trial(dataset, "als-wr", transform, labels, features=size, init="mahout", pairing=pairing).scores["published"]
        for size in (2, 10, 20)
    ]
    return results[0].overall["scored"], [result.overall["rmse"] for result in results]


@pytest.mark.parametrize(
    ("transform", "pairing", "scored", "errors"),
    [
        ("none", "mahout", 19_327, (0.911089, 0.936874, 0.959566)),
        ("wcc", "mahout", 18_518, (1.057010, 1.041944, 1.035207)),
        ("none", "correct", 19_327, (0.917443, 1.002570, 1.021640)),
        ("wcc", "correct", 18_518, (1.057412, 1.018765, 1.001672)),
    ],
)
def test_mahout(embedded, every_fifth, transform, pairing, scored, errors):
    assert as_mahout(embedded, transform, pairing, every_fifth) == (scored, approx(errors, abs=1e-4))


def test_mahouts_own_split(embedded):
    _, errors = as_mahout(embedded, "none", "mahout", split(embedded, "mahout", 0, 0))
    assert errors == approx((0.919313, 0.943242, 0.957980), abs=1e-4)


@pytest.mark.parametrize(
    ("pairing", "errors"), [("mahout", (0.971882, 0.995211, 1.009037)), ("correct", (0.937611, 0.989604, 1.002271))]
)
def test_mahout_on_movielens_100k(u1, pairing, errors):
    assert as_mahout(u1, "none", pairing) == (19_968, approx(errors, abs=1e-4))


@pytest.mark.parametrize(
    ("model", "transform", "rmse"),
    [("als-wr", "none", 0.998170), ("als-wr", "wcc", 1.018963), ("bias", "none", 0.884475)],
)
def test_fair_protocol(embedded, every_fifth, model, transform, rmse):
    settings = {"features": 10, "init": "mahout"} if model == "als-wr" else {}
    overall = trial(embedded, model, transform, every_fifth, **settings).scores["fair"].overall
    assert (overall["scored"], overall["rmse"]) == (20_054, approx(rmse, abs=1e-5))


@pytest.mark.parametrize(
    ("dataset", "expected", "tolerance"),
    [
        ("embedded", (0.630597, 0.214717, 0.602271, 0.597793, 0.582029, 0.739793), 1e-4),
        ("ml-100k", (0.720745, 0.261434, 0.652824, 0.714469, 0.613791, 0.861483), 1e-4),
        ("ml-1m", (0.685216, 0.173672, 0.675658, 0.547398, 0.661066, 0.673079), 0.015),
    ],
    indirect=["dataset"],
)
def test_cf4j(dataset, expected, tolerance, monkeypatch):
    monkeypatch.setattr(protocols, "tie_order", lambda train, rng: np.arange(train.n_items))  # as CF4J breaks ties
    users, items = numeric_ids(dataset)
    labels = labels_for((users % 5 == 0) & (items % 5 == 0))
    overall = trial(dataset, "user-knn", labels=labels, top=(2, 10, 20)).scores["published"].overall
    found = [overall[f"{metric}@{n}"] for n in (2, 10, 20) for metric in ("precision", "recall")]
    assert found == approx(expected, abs=tolerance)


def test_mymedialites_user_mean(u1):
    overall = trial(u1, "user-mean").scores["published"].overall
    assert (overall["rmse"], overall["mae"]) == (approx(1.063, abs=5e-4), approx(0.85019, abs=5e-6))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["biased-als", "svdpp"])
@pytest.mark.parametrize("dataset", ["ml-1m"], indirect=True)
def test_tuned_rating_models_are_competitive(dataset, model):
    labels = split(dataset, "random", 0, 0)
    assert trial(dataset, model, labels=labels, tuned=True).scores["fair"].overall["rmse"] <= 0.860


@pytest.mark.parametrize(
    ("model", "settings", "expected", "tolerance"),
    [
        ("popularity", {}, (0.1622, 0.1393, 0.0858), 1e-4),
        ("ease", {"regularization": 238.56}, (0.3362, 0.2737, 0.1941), 5e-4),
    ],
)
def test_the_published_ranking_split(published, model, settings, expected, tolerance):
    assert (len(published.events), len(published.user_ids), len(published.item_ids)) == (571_531, 5_949, 2_810)
    overall = trial(published, model, **settings).scores["fair"].overall
    assert [overall[f"{metric}@10"] for metric in ("ndcg", "precision", "recall")] == approx(expected, abs=tolerance)


@pytest.mark.slow
def test_searched_implicit_als_reaches_irspacks(published):
    found = trial(published, "implicit-als", labels=split(published, "given"), tuned=True)
    assert found.scores["fair"].overall["ndcg@10"] >= 0.99 * 0.3305

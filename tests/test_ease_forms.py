"""The sparse EASE, and the choice between it and the dense one, on synthetic weights."""

import gc
import weakref

import numpy as np
import pytest

import plain_models
import ratinglab
from helpers import planted
from ratinglab import RatinglabError
from ratinglab.evaluation.lookup import find_model
from ratinglab.machine import memory_limit
from ratinglab.models import item_knn
from ratinglab.models.base import Size
from ratinglab.models.ease import Ease
from ratinglab.models.solvers import sparse_ease
from test_scorers import fitted_on, weights_of
from test_solvers import SHAPES, assert_close, everyone, sparse_ease_scores


def scores_of(weights, **settings):
    return fitted_on(weights, "ease", regularization=5, **settings).scores(everyone(weights))


@pytest.mark.parametrize("regularization", [0.5, 1e4])
@pytest.mark.parametrize("shape", SHAPES)
def test_with_every_earlier_item_as_a_parent_the_sparse_form_is_exact(monkeypatch, shape, regularization):
    monkeypatch.setattr(sparse_ease, "_PARENTS", 60)
    weights = weights_of(shape)[:, :60]
    weights = np.vstack([weights, np.where(np.arange(60) == 5, np.nan, 0.37)])  # so that every two items share a user
    assert_close(sparse_ease_scores(weights, regularization), plain_models.ease(weights, regularization), 1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_sparse_form_is_its_formula(monkeypatch, shape):
    monkeypatch.setattr(sparse_ease, "_PARENTS", 4)
    monkeypatch.setattr(sparse_ease, "_ROW_ENTRIES", (2, 9))
    weights = weights_of(shape)
    weights *= np.random.default_rng(1).uniform(0.5, 2, weights.shape)  # no ties
    expected = plain_models.sparse_ease(weights, 3.0, parents=4, shrinkage=20, entries=(2, 9))
    assert_close(sparse_ease_scores(weights, 3.0), expected, 1e-5)


@pytest.mark.parametrize("regularization", [0.1, 1e7])
@pytest.mark.parametrize("spread", [(-12, 0), (0, 6)])
def test_the_sparse_form_has_no_denormal_or_infinite_entry_on_extreme_weights(spread, regularization):
    weights = weights_of("wide", "ones") * 10.0 ** np.random.default_rng(1).choice(spread, (70, 1))
    weights[:, 9] = weights[:, 8]
    arrays = fitted_on(weights, "ease", form="sparse", regularization=regularization).scorer().arrays()
    sizes = np.abs(arrays.get("values", arrays.get("matrix")))
    assert np.isfinite(sizes).all() and sizes[sizes > 0].min() >= np.float32(1e-26)


@pytest.mark.parametrize(
    ("rows", "users", "items", "dense"),
    [
        (100_000, 943, 1682, True),  # the sizes of MovieLens 100K,
        (180_000, 6000, 3200, True),  # MovieLens 1M's top ratings,
        (130_000, 3000, 3400, True),  # half a year of Online Retail,
        (40_000, 1895, 2987, True),  # Deskdrop,
        (100_000, 671, 9066, True),  # the embedded data,
        (92_834, 1892, 17_632, True),  # Last.fm,
        (950_000, 15_449, 11_953, False),  # Taobao
        (870_000, 2469, 68_509, False),  # and Complete Journey
        (60_000, 5000, 5000, False),
    ],
)
def test_the_form_follows_the_size_of_the_data(rows, users, items, dense):
    size = Size(rows, users, items)
    assert Ease().is_dense(size) == dense
    assert Ease(form="dense").is_dense(size) and not Ease(form="sparse").is_dense(size)
    assert Ease().limit(size) == ""


def test_the_sparse_form_is_taken_where_the_dense_one_cannot_fit(empty_process):
    size = Size(1_000_000, 6040, 3706)
    with memory_limit("250MB"):
        assert not Ease().is_dense(size) and Ease().memory(size) < 250e6
    with memory_limit("10MB"), pytest.raises(RatinglabError, match="'ease' needs about"):
        scores_of(weights_of("tall"), form="dense")


@pytest.mark.parametrize("form", ["auto", "sparse"])
def test_past_a_given_limit_ease_keeps_the_most_rated_items(form):
    weights = weights_of("tall")
    cut = weights.copy()
    cut[:, np.argsort(np.isnan(weights).sum(axis=0), kind="stable")[30:]] = np.nan
    expected = plain_models.ease(cut, 5) if form == "auto" else sparse_ease_scores(cut)
    assert_close(scores_of(weights, max_items=30, form=form), expected, 1e-4)


def test_with_few_users_ease_keeps_every_item():
    weights = weights_of("wide")
    assert_close(scores_of(weights, max_items=69), plain_models.ease(weights, 5), 1e-4)


@pytest.mark.parametrize(("model", "settings"), [("ease", {"form": "sparse"}), ("ease", {}), ("item-knn", {})])
def test_a_fit_is_freed_as_soon_as_its_trial_ends(model, settings):
    weights = weights_of("tall")
    fitted = fitted_on(weights, model, **settings)
    fitted.scores(everyone(weights))
    fit = weakref.ref(fitted.scores.__self__)
    gc.disable()
    try:
        del fitted
        assert fit() is None
    finally:
        gc.enable()


@pytest.mark.slow
def test_the_search_keeps_to_what_a_large_catalogue_can_afford(monkeypatch):
    large, small = Size(20_000_000, 500_000, 200_000), Size(1_000_000, 6000, 3700)
    for name, key, most in (("item-knn", "neighbors", 335), ("implicit-als", "features", 64)):
        model = find_model(name)
        assert model.space_on(large)[key].at(1) == most and model.space_on(small) == model.space

    monkeypatch.setattr(item_knn, "_SEARCHED_ENTRIES", 250 * 120)
    asked = {"models": "item-knn", "transforms": "decay", "windows": 3, "progress": False}
    tried = ratinglab.compare(planted(), **asked).trials["tried"].str.extract(r"neighbors=(\d+)")[0].dropna()
    assert tried.astype(int).max() == 250
    assert ratinglab.compare(planted(), settings={"item-knn.neighbors": 900}, **asked).best.settings["neighbors"] == 900

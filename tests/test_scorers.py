"""Any query's scores, by the search's path and by the scorer that is saved, on synthetic weights."""

import io
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

import numpy as np
import pytest
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from threadpoolctl import threadpool_limits

import plain_models
import ratinglab
from helpers import dataset_of, planted
from ratinglab.evaluation.lookup import find_model, find_transform
from ratinglab.models.base import Context
from ratinglab.models.custom import narrowed
from ratinglab.models.scorers import SCORERS, restored_scorer
from ratinglab.models.scorers.base import row_of
from ratinglab.models.solvers import ease, item_knn, linear
from ratinglab.transforms.weights import as_matrix
from test_solvers import SHAPES, as_ratings, assert_close, everyone, synthetic_weights

CASES = {
    "ease": ("ease", {"regularization": 5}),
    "low-rank ease": ("ease", {"regularization": 5}),
    "sparse ease": ("ease", {"regularization": 5, "form": "sparse"}),
    "item-knn": ("item-knn", {"neighbors": 30}),
    "sparse item-knn": ("item-knn", {"neighbors": 30}),
    "implicit-als": ("implicit-als", {"regularization": 2, "iterations": 3}),
    "wide implicit-als": ("implicit-als", {"regularization": 2, "iterations": 2, "features": 128}),
    "bpr": ("bpr", {"iterations": 5}),
    "implicit's als": (partial(AlternatingLeastSquares, 8, 2.0, iterations=2), {}),
    "implicit's knn": (partial(CosineRecommender, 10), {}),
    "popularity": ("popularity", {}),
}
pytestmark = pytest.mark.filterwarnings("ignore:Method expects CSR", "ignore:OpenBLAS is configured")


def training_of(weights):
    """A model reads these very weights."""
    training = find_transform("none").training(dataset_of(planted(users=5)).history(), Context([]).rng())
    ratings = as_ratings(weights)
    signed = ratings.values.astype(np.float64)
    return replace(training, ratings=ratings.with_values(np.where(signed > 0, 5, 1)), weights=signed, mean_like=1)


def fitted_on(weights, model, searched=False, **settings):
    chosen, training, context = find_model(model).with_settings(settings), training_of(weights), Context([])
    return chosen.trainer(training, context)(chosen) if searched else chosen.train(training, context)


def weights_of(shape, kind="stars"):
    weights = synthetic_weights(shape, kind)
    return np.where(weights == 0, np.nan, weights)


def queries_like(weights):
    """Other rows than training had. User 0 has none, and user 1 an unknown item alone."""
    rng = np.random.default_rng(1)
    query = np.where(rng.random(weights.shape) < rng.uniform(0.03, 0.6, (len(weights), 1)), 1.0, np.nan)
    query *= rng.choice([-1, 0.25, 1, 2], weights.shape)
    query[:2], query[1, 5] = np.nan, 1
    return query


def expected_scores(weights, query, matrix):
    known = ~np.isnan(weights).all(axis=0)
    x = np.nan_to_num(query) * known
    return np.where(np.outer((np.abs(x) @ np.abs(matrix)).any(axis=1), known), x @ matrix, np.nan)


def low_rank(monkeypatch):
    monkeypatch.setattr(ease, "_DENSE_SCORER_ITEMS", 0)


@pytest.fixture(params=CASES)
def case(request, monkeypatch):
    if request.param == "low-rank ease":
        low_rank(monkeypatch)
    if request.param.startswith("sparse"):
        monkeypatch.setattr(linear, "_DENSE_SCORER_ITEMS", 0)
    (model, settings), weights = CASES[request.param], weights_of("wide")
    model = model() if callable(model) else model
    return fitted_on(weights, model, **settings), as_ratings(queries_like(weights)), find_model(model)


def test_the_searchs_path_and_the_scorer_agree(case):
    fitted, query, model = case
    users = np.arange(query.n_users)
    scores = fitted.scorer().block(query, users)
    assert_close(fitted.for_query(query)(users), scores, 1e-4)
    assert np.isnan(scores[:2]).all() == (model.name != "popularity")
    assert np.isfinite(scores[2:, :5]).mean() > 0.9


def test_a_restored_scorer_gives_the_same_bits_on_any_threads_and_alignment(case):
    fitted, query, _ = case
    scorer, file, users = fitted.scorer(), io.BytesIO(), np.arange(query.n_users)
    np.savez(file, **scorer.arrays())
    file.seek(0)
    shifted = {key: np.append(array.flat[:1], array)[1:].reshape(array.shape) for key, array in np.load(file).items()}
    with threadpool_limits(1):
        expected = scorer.block(query, users)
    with threadpool_limits(2):
        restored = restored_scorer(scorer.kind, shifted)
        np.testing.assert_array_equal([restored.scores(*row_of(query, user)) for user in users], expected)
    assert all(query.n_users not in array.shape[:1] for array in shifted.values())


def test_parts_add_up_to_the_score(case):
    fitted, query, model = case
    scorer, (items, weights) = fitted.scorer(), row_of(query, 7)
    listed = np.array([40, 2, items[-1], 17])
    parts = scorer.parts(items, weights, listed)
    if model.name in ("bpr", "popularity"):
        assert parts is None
    else:
        assert parts.shape == (len(items), 4)
        assert_close(parts.sum(axis=0), scorer.scores(items, weights)[listed], 1e-4)


def test_an_item_past_the_catalogue_counts_for_nothing(case):
    scorer, (items, weights) = case[0].scorer(), row_of(case[1], 7)
    longer = scorer.scores(np.append(items, 10_000), np.append(weights, np.float32(1)))
    np.testing.assert_array_equal(longer, scorer.scores(items, weights))


@pytest.mark.parametrize(
    ("kind", "regularization"), [("stars", 0.1), ("stars", 30), ("counts", 0.1), ("counts", 1e5), ("faded", 30)]
)
@pytest.mark.parametrize("shape", SHAPES)
def test_ease_scores_any_query_by_its_formula(monkeypatch, shape, kind, regularization):
    weights = weights_of(shape, "ones" if kind == "faded" else kind)
    if kind == "faded":
        weights = weights * 10 ** np.random.default_rng(2).uniform(-14, 1, weights.shape).clip(-11)
    query, users = queries_like(weights), everyone(weights)
    expected = expected_scores(weights, query, plain_models.ease_matrix(weights, regularization))
    fitted = fitted_on(weights, "ease", searched=True, regularization=regularization)
    assert_close(fitted.for_query(as_ratings(query))(users), expected, 2e-4)
    matrix = fitted.scorer().matrix
    assert not ((matrix != 0) & (np.abs(matrix) < 1e-26)).any()
    assert_close(fitted.scorer().block(as_ratings(query), users), expected, 2e-4)
    low_rank(monkeypatch)
    assert_close(fitted.scorer().block(as_ratings(query), users), expected, 2e-4)


@pytest.mark.parametrize("is_full", [False, True])
def test_item_knn_scores_any_query_by_its_formula(monkeypatch, is_full):
    monkeypatch.setattr(item_knn, "is_full", lambda matrix: is_full)
    weights = weights_of("tall")
    query = queries_like(weights)
    expected = expected_scores(weights, query, plain_models.item_knn_matrix(weights, 9, 2))
    fitted = fitted_on(weights, "item-knn", neighbors=9, shrinkage=2)
    assert_close(fitted.for_query(as_ratings(query))(everyone(query)), expected, 1e-5)
    assert_close(fitted.scorer().block(as_ratings(query), everyone(query)), expected, 1e-5)


@pytest.mark.parametrize("features", [4, 100])
def test_implicit_als_folds_in_as_the_package_does(features):
    weights = np.delete(np.delete(weights_of("tall"), 3, axis=0), 5, axis=1)
    query = as_ratings(np.abs(queries_like(weights))[2:])
    package = AlternatingLeastSquares(features, 2.0, 4.0, iterations=2, num_threads=1, random_state=0)
    scorer, users = fitted_on(weights, package).scorer(), np.arange(query.n_users)
    with threadpool_limits(1):
        package.fit(as_matrix(as_ratings(weights)), show_progress=False)
    expected = package.recalculate_user(users, as_matrix(query)) @ package.item_factors.T
    told = query.user_counts() > 0
    assert_close(scorer.block(query, users)[told], expected[told], 1e-3)
    nearest, cosines = package.similar_items(7, N=10)
    assert_close(scorer.similarities(7)[nearest], cosines, 1e-4)


@pytest.mark.parametrize("searched", [False, True])
def test_a_faint_dislike_is_no_milder_than_no_rating(searched):
    weights = weights_of("tall")
    settings = {"alpha": 0.25, "regularization": 0.1, "iterations": 3, "features": 4}
    likes = np.where(weights > 0, weights, np.nan)
    likes[:, 0] = weights[:, 0] = 1  # so that both have the same users
    disliking, silent = (fitted_on(one, "implicit-als", searched, **settings) for one in (weights, likes))
    assert_close(disliking.scores(everyone(weights)), silent.scores(everyone(weights)), 2e-3)


def test_bpr_places_a_new_user_near_a_trained_one_with_the_same_likes():
    dataset, context = dataset_of(planted(users=300)), Context([])
    training = find_transform("binarize").training(dataset.history(), context.rng())
    fitted = find_model("bpr").with_settings({"features": 8}).train(training, context)
    likes = training.ratings.select(training.likes())
    users = np.arange(likes.n_users)
    trained, new = fitted.scores(users), fitted.for_query(replace(likes, values=np.ones(len(likes), np.float32)))(users)
    assert np.nanmean((trained - new) ** 2) < 0.2 * np.nanmean((trained - trained[::-1]) ** 2) / 2


@pytest.mark.slow
def test_the_scorers_need_numpy_alone_and_are_named_by_their_kind():
    assert {kind: resolve_name(path).kind for kind, path in SCORERS.items()} == {kind: kind for kind in SCORERS}
    modules = ", ".join(path.partition(":")[0] for path in SCORERS.values())
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "scipy", "pydantic", "pandas"} & set(loaded)


class Together:
    def __init__(self, counts):
        self.counts = counts

    def score(self, queries):
        return queries @ self.counts

    def arrays(self):
        return {"known": self.counts}


class Unrestorable(ratinglab.Model):
    def fit(self, weights):
        return Together((weights.T @ weights).toarray())


class Restorable(Unrestorable):
    def restore(self, arrays):
        return Together(arrays["known"])


class Plain:
    fit, restore = Unrestorable.fit, Restorable.restore


@pytest.mark.parametrize("model", [Restorable, Plain, Plain()])
def test_a_users_model_scores_queries_and_is_restored(model):
    weights = weights_of("tall")
    fitted, query, x = fitted_on(weights, model), queries_like(weights), np.nan_to_num(weights)
    restored = find_model(model).restored(fitted.scorer().arrays())
    expected = np.nan_to_num(query) @ x.T @ x
    expected[:2] = np.nan
    assert_close(fitted.for_query(as_ratings(query))(np.arange(9)), expected[:9], 1e-5)
    assert_close(restored.block(as_ratings(query), np.arange(9)), expected[:9], 1e-5)
    assert_close(fitted.scores(np.arange(3)), (x @ x.T @ x)[:3], 1e-5)


def test_a_users_model_is_told_what_saving_needs():
    with pytest.raises(ratinglab.RatinglabError, match=r"restore\(arrays\)"):
        fitted_on(weights_of("tall"), Unrestorable).scorer().arrays()
    with pytest.raises(ratinglab.RatinglabError, match="arrays of numbers"):
        fitted = fitted_on(weights_of("tall"), Restorable)
        fitted.scorer()._fitted.counts = as_matrix(as_ratings(weights_of("tall")))
        fitted.scorer().arrays()


@pytest.mark.parametrize(("shift", "factor"), [(0, 1), (1e12, 1), (-1e12, 1), (0, 1e200), (0, 1e-200)])
def test_float64_scores_keep_their_order_and_their_ties(shift, factor):
    scores = np.random.default_rng(0).integers(-50, 50, (3, 80)) * 0.1 * factor + shift
    scores[0, :2] = np.nan, np.inf
    narrow = narrowed(scores)
    assert narrow.dtype == np.float32
    np.testing.assert_array_equal(narrow[:, :, None] > narrow[:, None], scores[:, :, None] > scores[:, None])
    if factor == 1:
        np.testing.assert_allclose(narrow, scores, rtol=1e-5)

"""The kernels of the ranking models, on synthetic weights, against plain NumPy and against `implicit`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

import plain_models
from ratinglab.data.ratings import Ratings
from ratinglab.kernels import one_blas_thread
from ratinglab.models.solvers import item_knn, linear
from ratinglab.models.solvers.ease import EaseSolver
from ratinglab.models.solvers.implicit_cg import ImplicitSolver
from ratinglab.models.solvers.item_knn import ItemKnnSolver
from ratinglab.models.solvers.sparse_ease import SparseEaseSolver

# Users, items, and the share of pairs with a weight. In "sparse", many items have a single rating.
SIZES = {"tall": (150, 70, 0.4), "wide": (70, 150, 0.4), "sparse": (300, 280, 0.012), "lopsided": (80, 4000, 0.1)}
SHAPES = ["tall", "wide", "sparse"]


@pytest.fixture(autouse=True)
def _one_blas_thread():
    with one_blas_thread():
        yield


def synthetic_weights(shape, kind="stars"):
    """users × items with NaN for no weight. One user and one item have none."""
    users, items, density = SIZES[shape]
    rng = np.random.default_rng(0)
    values = {
        "stars": rng.choice([-1, 0, 0.75, 1, 1.25], (users, items), p=[0.2, 0.02, 0.28, 0.3, 0.2]),
        "ones": np.ones((users, items)),
        "counts": np.ceil(rng.lognormal(3, 2, (users, items))),
    }[kind]
    weights = np.where(rng.random((users, items)) < density * rng.uniform(0.1, 1.5, items), values, np.nan)
    weights[3], weights[:, 5] = np.nan, np.nan
    return weights


def as_ratings(weights):
    present = ~np.isnan(weights)
    offsets = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
    return Ratings(
        offsets, np.nonzero(present)[1].astype(np.int32), weights[present].astype(np.float32), len(weights.T)
    )


def everyone(weights):
    return np.arange(len(weights))


def assert_close(found, expected, share):
    """To a share of the largest value."""
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, rtol=0, atol=share * np.nanmax(np.abs(expected)))


def ease_solver(weights, kind=EaseSolver):
    return kind(as_ratings(weights), ~np.isnan(weights).all(axis=0))


def ease_scores(weights, regularization=5.0):
    return ease_solver(weights).fit(regularization).scores(everyone(weights))


def sparse_ease_scores(weights, regularization=5.0):
    return ease_solver(weights, SparseEaseSolver).fit(regularization).scores(everyone(weights))


def knn_scores(weights, neighbors=20, shrinkage=2.0):
    return ItemKnnSolver(as_ratings(weights)).fit(neighbors, shrinkage).scores(everyone(weights))


def als_scores(weights):
    users, items = ImplicitSolver(as_ratings(weights), 1).factors(20, 1.0, 3.0, 2, 0)
    return np.einsum("uf,if->ui", users, items)


@pytest.mark.parametrize("regularization", [0.01, 50])
@pytest.mark.parametrize("own_items", [1, 30])
def test_ease_from_few_users_scores_short_and_long_queries_exactly(own_items, regularization):
    rng = np.random.default_rng(0)
    raters = rng.random((100, 400)).argsort(axis=0) < 3
    weights = np.where(raters, rng.integers(1, 6, raters.shape), 0.0)
    query = np.where(rng.random((70, 400)).argsort(axis=1) < own_items, 1.5, np.nan)
    inverse = np.linalg.inv(weights.T @ weights + regularization * np.eye(400))
    fit = ease_solver(np.where(raters, weights, np.nan)).fit(regularization)
    expected = np.nan_to_num(query) @ (np.eye(400) - inverse / inverse.diagonal())
    assert_close(fit.for_query(as_ratings(query))(everyone(query)), expected, 1e-5)


@pytest.mark.parametrize("kind", ["stars", "counts"])
@pytest.mark.parametrize("shape", SHAPES)
def test_ease_is_its_formula_at_every_regularization(shape, kind):
    weights = synthetic_weights(shape, kind)
    solver = ease_solver(weights)
    for regularization in (0.1, 3, 100, 1e4, 1e6):
        scores, expected = (
            solver.fit(regularization).scores(everyone(weights)),
            plain_models.ease(weights, regularization),
        )
        unseen = np.isnan(weights)
        assert_close(scores[unseen], expected[unseen], 1e-4)
        np.testing.assert_allclose(scores[~unseen], expected[~unseen], rtol=1e-4, atol=1e-5 * np.nanmax(weights))


def test_ease_stays_exact_for_an_item_that_two_users_played_very_often():
    weights = synthetic_weights("wide")
    weights[:2, 0] = 123_457, 76_543
    played = np.nan_to_num(weights)
    others = np.delete(played, 0, axis=1)
    # An item's scores are its ridge regression on the other items.
    expected = played[:, 0] - 0.1 * np.linalg.solve(others @ others.T + 0.1 * np.eye(len(played)), played[:, 0])
    unseen = np.isnan(weights[:, 0]) & played.any(axis=1)
    assert_close(ease_scores(weights, 0.1)[unseen, 0], expected[unseen], 1e-4)


def test_ease_fits_items_that_share_no_user():
    weights = np.array([[1, 2, np.nan], [np.nan, np.nan, 1]])
    assert_close(ease_scores(weights), plain_models.ease(weights, 5), 1e-6)


@pytest.mark.parametrize("shape", [(4, 3), (3, 4)])
def test_ease_says_when_its_system_cannot_be_solved(shape):
    with pytest.raises(np.linalg.LinAlgError):
        ease_scores(np.full(shape, 2.0**40), regularization=1e-9)


@pytest.mark.parametrize("kind", ["stars", "ones", "counts"])
@pytest.mark.parametrize("shape", SHAPES)
def test_item_knn_is_its_formula(shape, kind):
    weights = synthetic_weights(shape, kind)
    solver = ItemKnnSolver(as_ratings(weights))
    for neighbors, shrinkage in [(1, 0), (2, 0), (5, 3.3), (40, 100), (3000, 1)]:
        expected = plain_models.item_knn(weights, neighbors, shrinkage)
        assert_close(solver.fit(neighbors, shrinkage).scores(everyone(weights)), expected, 1e-5)


def test_item_knn_gives_the_same_when_it_has_no_room_for_its_cosines(monkeypatch):
    weights = synthetic_weights("sparse")
    expected = knn_scores(weights)
    monkeypatch.setattr(item_knn, "_KEPT_COSINES", 400)
    monkeypatch.setattr(item_knn, "_BLOCK", 100)
    np.testing.assert_array_equal(knn_scores(weights), expected)


@pytest.mark.parametrize("dense_rows", [0, 1, 7])
def test_item_knn_is_its_formula_with_room_for_few_dense_rows(monkeypatch, dense_rows):
    weights = synthetic_weights("tall")
    monkeypatch.setattr(linear, "_DENSE_SCORER_ITEMS", 0)
    monkeypatch.setattr(linear, "DENSE_FLOATS", dense_rows * weights.shape[1])
    scores = ItemKnnSolver(as_ratings(weights)).fit(40, 3.0).scores(everyone(weights))
    assert_close(scores, plain_models.item_knn(weights, 40, 3.0), 1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "features"), [*(("tall", features) for features in (1, 7, 16, 40, 64, 200, 512)), ("lopsided", 40)]
)
def test_implicit_als_equals_the_package_and_plain_numpy_from_the_same_seed(shape, features):
    weights = synthetic_weights(shape)
    known_users, known_items = ~np.isnan(weights).all(axis=1), ~np.isnan(weights).all(axis=0)
    users, items = ImplicitSolver(as_ratings(weights), 1).factors(features, 8.0, 3.0, 3, seed=7)
    assert not users[~known_users].any() and not items[~known_items].any()

    known = weights[known_users][:, known_items]
    rows = as_ratings(known)
    package = AlternatingLeastSquares(features, 8.0, 3.0, iterations=3, num_threads=1, random_state=7)
    package.fit(csr_matrix((rows.values, rows.items, rows.offsets), known.shape), show_progress=False)
    assert_close(users[known_users], package.user_factors, 1e-3)
    assert_close(items[known_items], package.item_factors, 1e-3)

    rng = np.random.default_rng(7)
    start = [rng.random((count, features), dtype=np.float32) * 0.01 for count in known.shape]
    plain_users, plain_items = plain_models.implicit_als(known, *start, 8.0, 3.0, 3)
    assert_close(users[known_users], plain_users, 1e-3)
    assert_close(items[known_items], plain_items, 1e-3)


@pytest.mark.parametrize("shape", ["tall", "lopsided"])
def test_implicit_als_that_diverges_returns_factors_that_are_not_finite(shape):
    users, items = ImplicitSolver(as_ratings(synthetic_weights(shape)), 1).factors(40, 1.0, 1e36, 3, 0)
    assert not np.isfinite(users).all() and not np.isfinite(items).all()


@pytest.mark.parametrize("shape", ["sparse", "lopsided"])
def test_implicit_als_gives_the_same_bits_on_any_number_of_threads(shape):
    weights = as_ratings(synthetic_weights(shape))
    one, three = (ImplicitSolver(weights, threads).factors(40, 0.5, 10.0, 4, 0) for threads in (1, 3))
    np.testing.assert_array_equal(np.vstack(one), np.vstack(three))


@pytest.mark.parametrize("scores_of", [ease_scores, sparse_ease_scores, knn_scores, als_scores])
@pytest.mark.parametrize("shape", SHAPES)
def test_ids_without_rows_change_no_other_score(shape, scores_of):
    weights = synthetic_weights(shape)
    padded = np.full((2 * len(weights), 3 * len(weights.T)), np.nan)
    padded[1::2, 1::3] = weights
    np.testing.assert_array_equal(scores_of(padded)[1::2, 1::3], scores_of(weights))


@pytest.mark.parametrize("shape", SHAPES)
def test_scores_depend_neither_on_the_other_users_of_a_call_nor_on_other_threads(shape):
    weights = synthetic_weights(shape)
    ease, knn = ease_solver(weights), ItemKnnSolver(as_ratings(weights))
    some = np.array([9, 3, 60, 9], dtype=np.int32)
    with ThreadPoolExecutor(3) as pool:
        for make in (lambda: ease.fit(5).scores, lambda: knn.fit(30, 1).scores):
            expected = make()(everyone(weights))[some]
            for made in [pool.submit(make) for _ in range(3)]:
                np.testing.assert_array_equal(made.result()(some), expected)

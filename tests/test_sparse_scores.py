"""Lists from scores that follow the history are those from a score for every item, on synthetic weights."""

from dataclasses import replace

import numpy as np
import pytest

import ratinglab
from helpers import planted
from ratinglab.data.ratings import Ratings
from ratinglab.evaluation.ranking import CompiledTopItems, sweep
from ratinglab.models.base import Fitted, from_item_scores
from ratinglab.models.scorers import linear as scorers
from ratinglab.models.scorers.base import OneUser, row_of
from ratinglab.models.scorers.reached import LARGE_CATALOGUE, SparseScores
from ratinglab.models.solvers import linear as solvers
from ratinglab.models.solvers.item_knn import ItemKnnSolver
from ratinglab.recommender import lists as selection
from ratinglab.recommender.lists import Batch, Filter, TopItems
from ratinglab.recommender.model_scores import AnyHistory, Blended, FixedBlend, KnownUsers
from ratinglab.recommender.ranker import Ranker
from test_scorers import fitted_on, queries_like, weights_of
from test_solvers import as_ratings, everyone


def choose_sparse_scores(monkeypatch, is_sparse):
    for module in (scorers, selection):
        monkeypatch.setattr(module, "LARGE_CATALOGUE", 0 if is_sparse else 10**6)
    for module in (scorers, solvers):
        monkeypatch.setattr(module, "reaches_few", lambda items, terms: is_sparse)


@pytest.mark.parametrize(("history", "is_sparse"), [(3, True), (400, False)])
def test_histories_that_reach_the_whole_catalogue_get_a_score_for_every_item(history, is_sparse):
    items = np.arange(10 * history, dtype=np.int32)
    weights = Ratings(np.arange(11) * history, items, np.ones(len(items), np.float32), LARGE_CATALOGUE + 1)
    fitted = ItemKnnSolver(weights).fit(100, 0).fitted()
    assert isinstance(fitted.for_query(weights), SparseScores) == is_sparse
    assert isinstance(fitted.scorer().for_query(weights), SparseScores) == is_sparse


@pytest.mark.parametrize("length", [1, 7, 200])
def test_many_equal_scores_fall_to_the_drawn_order(length):
    rng = np.random.default_rng(0)
    scores, ties = rng.choice([np.nan, 0, 0, 0, 0, 1], (30, 300)).astype(np.float32), rng.permutation(300)
    nothing, users = as_ratings(np.full(scores.shape, np.nan)), np.arange(len(scores))
    for fitted, rows in ((Fitted(lambda some: scores[some]), scores), (from_item_scores(scores[0]), scores[0 * users])):
        for select in (TopItems(), CompiledTopItems(fitted, nothing, 1)):
            lists = select(fitted.scores, users, nothing, np.ones(300, dtype=bool), length, ties)
            assert lists.items.tolist() == [np.lexsort((ties, -row))[:length].tolist() for row in rows]


def blend_of(rng, count):
    trend = rng.choice([np.nan, -0.1, 0, 0.2, 0.5], count).astype(np.float32)
    return FixedBlend(0.3, {"trending": (1, trend), "conversion": (1, rng.choice([0, 0.1], count).astype(np.float32))})


@pytest.mark.slow
@pytest.mark.parametrize("blended", [False, True])
@pytest.mark.parametrize("path", ["trained", "tried", "reported"])
@pytest.mark.parametrize(("model", "settings"), [("ease", {"form": "sparse"}), ("item-knn", {"neighbors": 3})])
def test_sparse_scores_give_the_lists_of_dense_ones(monkeypatch, model, settings, path, blended):
    choose_sparse_scores(monkeypatch, True)
    monkeypatch.setattr(solvers, "_DENSE_SCORER_ITEMS", 0)
    weights, rng = weights_of("sparse"), np.random.default_rng(0)
    fitted, count = fitted_on(weights, model, **settings), weights.shape[1]
    asked = np.where(rng.random(weights.shape) < 0.05, queries_like(weights), np.nan)
    query = as_ratings(weights if path == "trained" else asked)
    scores = {"trained": fitted.scores, "tried": fitted.for_query(query), "reported": fitted.scorer().for_query(query)}[
        path
    ]
    if blended:
        scores = Blended(KnownUsers(scores), blend_of(rng, count)).scores(query)
    assert isinstance(scores, SparseScores)

    hidden, wanted = query.select(rng.random(len(query)) < 0.5), as_ratings(queries_like(weights))
    others = (everyone(weights)[::-1], hidden, rng.random(count) < 0.9, wanted)
    for length, floor in [(5, -np.inf), (count, -np.inf), (20, 0.001)]:
        ties, sparse = rng.permutation(count), Fitted(scores, floor)
        lists, predictions = sweep(sparse, *others, length, ties, 2)
        expected, expected_predictions = sweep(replace(sparse, scores=scores.dense), *others, length, ties, 1)
        assert (expected.items[:, 0] >= 0).any()
        np.testing.assert_array_equal(lists.items, expected.items)
        np.testing.assert_array_equal(lists.scores, expected.scores)
        np.testing.assert_array_equal(predictions, expected_predictions)
        for either in (scores, scores.dense) if floor == -np.inf else ():
            np.testing.assert_equal(vars(TopItems()(either, *others[:3], length, ties)), vars(expected))


@pytest.mark.parametrize("blended", [False, True])
def test_a_served_list_from_what_is_reached_is_that_from_every_score(monkeypatch, blended):
    monkeypatch.setattr(solvers, "_DENSE_SCORER_ITEMS", 0)
    weights, rng = weights_of("sparse"), np.random.default_rng(0)
    count, scorer = weights.shape[1], fitted_on(weights, "ease", form="sparse").scorer()
    trending, blend = rng.choice([np.nan, 0, 0.2, 0.5], count).astype(np.float32), blend_of(rng, count)
    ranker = Ranker(
        Blended(AnyHistory(scorer), blend) if blended else AnyHistory(scorer),
        ~np.isnan(trending),
        rng.permutation(count),
        trending,
    )
    asked = as_ratings(np.where(rng.random(weights.shape) < 0.05, queries_like(weights), np.nan))
    for user in range(60):
        items, values = row_of(asked, user)
        batch = Batch(OneUser.of(items, values, count), OneUser.of(items[::2], values[::2], count), np.arange(1))
        top, some = rng.choice([1, 10, 100, count]), rng.integers(count + 1, size=30)
        found = []
        for is_sparse in (False, True):
            choose_sparse_scores(monkeypatch, is_sparse)
            found.append(vars(ranker.rank(batch, top, [None, Filter(without=some), Filter(some)][user % 3]).lists))
        np.testing.assert_equal(*found)


@pytest.mark.slow
def test_a_study_and_its_recommender_give_the_same_by_either_way(monkeypatch):
    monkeypatch.setattr(solvers, "_DENSE_SCORER_ITEMS", 0)
    monkeypatch.setattr(solvers, "DENSE_FLOATS", 0)
    table, found = planted(users=60), []
    for is_sparse in (False, True):
        choose_sparse_scores(monkeypatch, is_sparse)
        settings = {"ease": {"form": "sparse"}}
        result = ratinglab.compare(table, transforms="learned", models="ease", settings=settings, budget=1, quick=True)
        lists = result.recipe_for("ease").fit(table).recommend_all(table, top=5)
        found.append((result.table.to_csv(), lists.to_csv()))
    assert found[0] == found[1] and len(lists) == 300

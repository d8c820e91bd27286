"""Lists from scores that follow the history are those from a score for every item, on synthetic weights."""

from dataclasses import replace

import numpy as np
import pytest

from ratinglab.evaluation.ranking import sweep
from ratinglab.models.base import Fitted
from ratinglab.models.scorers import linear as scorers
from ratinglab.models.scorers.reached import SparseScores
from ratinglab.models.solvers import linear as solvers
from ratinglab.recommender.blending import Blending
from test_scorers import fitted_on, queries_like, weights_of
from test_solvers import as_ratings, everyone


@pytest.mark.parametrize("blended", [False, True])
@pytest.mark.parametrize("path", ["trained", "tried", "reported"])
@pytest.mark.parametrize(("model", "settings"), [("ease", {"form": "sparse"}), ("item-knn", {"neighbors": 3})])
def test_sparse_scores_give_the_lists_of_dense_ones(monkeypatch, model, settings, path, blended):
    for module in (scorers, solvers):
        monkeypatch.setattr(module, "LARGE_CATALOGUE", 0)
    monkeypatch.setattr(solvers, "_DENSE_SCORER_ITEMS", 0)
    weights, rng = weights_of("sparse"), np.random.default_rng(0)
    fitted, count = fitted_on(weights, model, **settings), weights.shape[1]
    asked = np.where(rng.random(weights.shape) < 0.05, queries_like(weights), np.nan)
    query = as_ratings(weights if path == "trained" else asked)
    scores = {"trained": fitted.scores, "tried": fitted.for_query(query), "reported": fitted.scorer().for_query(query)}[
        path
    ]
    if blended:
        trend = rng.choice([np.nan, -0.1, 0, 0.2, 0.5], count).astype(np.float32)
        scores = Blending(0.3, trend, rng.choice([0, 0.1], count).astype(np.float32)).blended(scores, query)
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

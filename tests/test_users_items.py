"""The second paper's split, on synthetic ratings."""

import numpy as np
import pytest
from pytest import approx

from helpers import dataset_of, synthetic
from ratinglab.data.folds import Holdout
from ratinglab.data.sampling import draw_among, generator
from ratinglab.data.splitters.published import UsersItems
from ratinglab.data.target import Target
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.models.base import Context, from_item_scores
from ratinglab.transforms.base import Training


@pytest.fixture(scope="module")
def dataset():
    """Every user rates every item, and neither number divides by five."""
    return dataset_of(synthetic(users=23, items=32, each=32))


def test_each_five_repeats_test_every_user_and_item_once(dataset):
    folds = UsersItems().split(dataset, seed=0, count=11).folds
    users = np.array([dataset.ratings(fold.test).user_counts() > 0 for fold in folds])
    items = np.array([dataset.ratings(fold.test).item_counts() > 0 for fold in folds])
    assert (items == [fold.rankable for fold in folds]).all()
    for tested in (users, items):
        assert set(tested[:5].sum(axis=0)) == set(tested[5:10].sum(axis=0)) == {1}
        assert len(np.unique(tested, axis=0)) == 11


def test_the_first_repeat_is_a_plain_draw_of_users_and_then_items(dataset):
    rng, test = generator(3, "test"), dataset.ratings(UsersItems().split(dataset, seed=3, count=1).folds[0].test)
    assert ((test.user_counts() > 0) == draw_among(np.ones(23, bool), 5, rng)).all()
    assert ((test.item_counts() > 0) == draw_among(np.ones(32, bool), 6, rng)).all()


@pytest.mark.parametrize(("score", "fallback_users"), [(1.0, 0), (np.nan, 12)])
def test_fair_lists_hold_only_the_drawn_items(score, fallback_users):
    """The arm prefers every other item. Without a score for the drawn ones, the popularity list stands in."""
    dataset = dataset_of(synthetic(users=60, items=50, each=25))
    [fold] = UsersItems().split(dataset, seed=0, count=1).folds
    history = dataset.history(fold.train)
    evaluator = Evaluator(Holdout.of(dataset, fold, Target()), Context(dataset.item_ids), [10])
    fitted = from_item_scores(np.where(fold.rankable, score, 2.0))
    training = Training(history.ratings, history.scale)
    fair = evaluator.score(evaluator.predict(fitted), training, predicts_ratings=False)["fair"].overall
    assert fair["fallback_users"] == fallback_users
    assert fair["recall@10"] == 1  # ten items were drawn
    assert fair["catalogue_coverage@10"] == approx(1)

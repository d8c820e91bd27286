"""Test ratings reach no transform, fit or searched setting, and the order of rows changes nothing."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import dataset_of, split, synthetic, trial
from ratinglab.evaluation.arm import Arm, Search
from ratinglab.evaluation.backtest import Backtest, Scoring
from ratinglab.evaluation.lookup import find_model, find_splitter, find_transform, usual_metric
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.registry import MODELS, SPLITTERS, TRANSFORMS

TABLE = synthetic().assign(time=lambda table: 10**9 + table.index * 7 % 101)
SPLITS = sorted(set(SPLITTERS) - {"given", "windows", "sessions"})  # a test user's history is known in the last two
METHODS = st.sampled_from(SPLITS)
FIXED_RULES = [name for name in TRANSFORMS if not find_transform(name).is_searched]


def every_fit(dataset, arm, folds):
    """The last fold's result, and the scores of each fit that was made for it, those of the search included."""
    fits = []

    def recording(method):
        def record(evaluator, fitted, *arguments):
            if method.__name__ == "values" or evaluator.context.repeat == folds[-1].index:
                fits.append(fitted.scores(np.arange(evaluator.train.n_users)))
            return method(evaluator, fitted, *arguments)

        return record

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Evaluator, "rank", recording(Evaluator.rank))
        patch.setattr(Evaluator, "values", recording(Evaluator.values))
        return Backtest(dataset, folds).run(arm, Scoring([10], for_recipe=True))[-1], np.array(fits)


def check_test_ratings_change_nothing(model, transform, method, seed, search=None):
    dataset = dataset_of(TABLE)  # with no declared scale, so that the scale could leak too
    parts = find_transform(transform), find_model(model)
    arm, splitter = Arm(*parts, usual_metric(*parts, counts=False), search), find_splitter(method)
    folds = splitter.split(dataset, seed, 5).folds
    fold, events = folds[seed % 5], dataset.events
    noise = np.random.default_rng(seed).uniform(-50, 50, len(events))
    changed = replace(dataset, events=events.with_values(np.where(fold.train, events.values, noise)))
    assert (splitter.split(changed, seed, 5).folds[fold.index].labels == fold.labels).all()
    needed = [folds[index] for index in dict.fromkeys((fold.searched_on, fold.index))]
    (before, fits_before), (after, fits_after) = (every_fit(one, arm, needed) for one in (dataset, changed))
    assert len(fits_before) >= 1
    assert np.array_equal(fits_before, fits_after, equal_nan=True)
    assert (before.choice, before.trained) == (after.choice, after.trained)
    return before.choice


@pytest.mark.slow
@pytest.mark.parametrize("transform", FIXED_RULES)
@settings(max_examples=8)
@given(model=st.sampled_from(list(MODELS)), method=METHODS, seed=st.integers(0, 99))
def test_changing_test_ratings_changes_no_fit(transform, model, method, seed):
    check_test_ratings_change_nothing("popularity" if transform == "presence" else model, transform, method, seed)


@pytest.mark.slow
@pytest.mark.parametrize("model", [name for name in MODELS if find_model(name).space])
@settings(max_examples=4)
@given(transform=st.sampled_from(["none", "wcc", "threshold", "zscore"]), method=METHODS, seed=st.integers(0, 99))
def test_changing_test_ratings_changes_no_searched_setting(model, transform, method, seed):
    attempts = check_test_ratings_change_nothing(model, transform, method, seed, Search(3)).attempts
    # A simple list tries every half-life, and a model its defaults beside the budget.
    assert len(attempts) in ([13] if find_model(model).is_baseline else [3, 4])


@pytest.mark.parametrize("method", SPLITS)
@pytest.mark.parametrize("transform", ["learned", "best-threshold"])
def test_changing_test_ratings_changes_no_learned_rule(transform, method):
    assert check_test_ratings_change_nothing("ease", transform, method, 3, Search(3)).of_transform


@pytest.mark.parametrize("method", SPLITS)
def test_a_search_that_serves_a_fold_saw_none_of_its_test_rows(method):
    folds = find_splitter(method).split(dataset_of(TABLE), 0, 10).folds
    assert [(folds[fold.searched_on].train & fold.test).any() for fold in folds] == [False] * 10


@pytest.mark.slow
@given(model=st.sampled_from(list(MODELS)), method=METHODS, seed=st.integers(0, 99), text_ids=st.booleans())
def test_the_order_of_rows_changes_nothing(model, method, seed, text_ids):
    table = TABLE.assign(item="i" + TABLE["item"].astype(str)) if text_ids else TABLE
    results = [
        trial(dataset, model, "random-drop", split(dataset, method)).scores
        for dataset in (dataset_of(table), dataset_of(table.sample(frac=1, random_state=seed)))
    ]
    assert [scores.overall for scores in results[0].values()] == [scores.overall for scores in results[1].values()]

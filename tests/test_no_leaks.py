"""Test ratings reach no transform, fit or tuned setting, and the order of rows changes nothing."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ratinglab.data.splits import SPLITS, TEST, Draw, split

from helpers import dataset_of, synthetic, trial
from ratinglab.evaluation.arm import Arm
from ratinglab.models.table import MODELS
from ratinglab.transforms import TRANSFORMS

TABLE = synthetic().assign(time=lambda table: 10**9 + table.index * 7 % 101)
METHODS = st.sampled_from(sorted(set(SPLITS) - {"given"}))


def every_fit(dataset, model, transform, labels, tuned):
    """The trial, and the scores of each fit that it made, tuning included."""
    fits, fit = [], Arm.fit

    def recording(arm, training, context, chosen):
        fitted = fit(arm, training, context, chosen)
        fits.append(fitted.scores(np.arange(training.ratings.n_users)))
        return fitted

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Arm, "fit", recording)
        return trial(dataset, model, transform, labels, tuned=tuned), np.array(fits)


def check_test_ratings_change_nothing(model, transform, method, seed, tuned):
    dataset = dataset_of(TABLE)  # with no declared scale, so that the scale could leak too
    labels, events = split(dataset, method, Draw(seed, 0)), dataset.events
    noise = np.random.default_rng(seed).uniform(-50, 50, len(events))
    changed = replace(dataset, events=events.with_values(np.where(labels == TEST, noise, events.values)))
    assert (split(changed, method, Draw(seed, 0)) == labels).all()
    (before, fits_before), (after, fits_after) = (
        every_fit(one, model, transform, labels, tuned) for one in (dataset, changed)
    )
    assert len(fits_before) >= 1
    assert np.array_equal(fits_before, fits_after, equal_nan=True)
    assert before.chosen == after.chosen
    return before.chosen


@pytest.mark.parametrize("transform", TRANSFORMS)
@settings(max_examples=8)
@given(model=st.sampled_from(list(MODELS)), method=METHODS, seed=st.integers(0, 99))
def test_changing_test_ratings_changes_no_fit(transform, model, method, seed):
    check_test_ratings_change_nothing(
        "popularity" if transform == "presence" else model, transform, method, seed, False
    )


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.candidates])
@settings(max_examples=6)
@given(transform=st.sampled_from(["none", "wcc", "threshold", "zscore"]), method=METHODS, seed=st.integers(0, 99))
def test_changing_test_ratings_changes_no_tuned_setting(model, transform, method, seed):
    assert check_test_ratings_change_nothing(model, transform, method, seed, tuned=True) in MODELS[model].candidates


@given(model=st.sampled_from(list(MODELS)), method=METHODS, seed=st.integers(0, 99), text_ids=st.booleans())
def test_the_order_of_rows_changes_nothing(model, method, seed, text_ids):
    table = TABLE.assign(item="i" + TABLE["item"].astype(str)) if text_ids else TABLE
    results = [
        trial(dataset, model, "random-drop", split(dataset, method, Draw(0, 0))).scores
        for dataset in (dataset_of(table), dataset_of(table.sample(frac=1, random_state=seed)))
    ]
    assert [scores.overall for scores in results[0].values()] == [scores.overall for scores in results[1].values()]


def test_tuning_tries_every_candidate_and_flags_an_edge():
    dataset = dataset_of(TABLE)
    result, fits = every_fit(dataset, "als-wr", "none", split(dataset, "random", Draw(0, 0)), tuned=True)
    candidates = MODELS["als-wr"].candidates
    assert len(fits) == len(candidates) + 1 == 5
    assert result.scores["fair"].overall["on_edge"] == (result.chosen in (candidates[0], candidates[-1]))

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from helpers import dataset_of, frame, rows_of, synthetic
from ratinglab import RatinglabError
from ratinglab.evaluation.lookup import find_metric, find_model, find_splitter, find_transform
from ratinglab.models.base import Context
from ratinglab.registry import METRICS, MODELS, SPLITTERS, TRANSFORMS
from ratinglab.tasks import training_of
from ratinglab.transforms.base import Situation
from ratinglab.transforms.weights import Reads, model_input, signed_weights

# The users' means are 3 and 1, and the mean of all is 7/3.
RATINGS = [("a", 1, 1), ("a", 2, 3), ("a", 3, 3), ("a", 4, 5), ("b", 1, 1), ("b", 2, 1)]
GONE = None
TABLE = synthetic()


def training(name, rows=RATINGS, as_likes=False, **options):
    dataset = dataset_of(rows, **options)
    return dataset, training_of(find_transform(name), dataset.history(), Context([]), as_likes)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("none", [1, 3, 3, 5, 1, 1]),
        ("wcc", [GONE, 3, 3, 5, 1, 1]),
        ("wcc-zero", [0, 3, 3, 5, 1, 1]),
        ("wcc-shrunk", [GONE, 3, 3, 5, GONE, GONE]),
        ("threshold", [GONE, GONE, GONE, 5, GONE, GONE]),
        ("binarize", [0, 0, 0, 1, 0, 0]),
        ("wcc-binarize", [0, 1, 1, 1, 1, 1]),
        ("presence", [1, 1, 1, 1, 1, 1]),
        ("zscore", [-(2**0.5), 0, 0, 2**0.5, 0, 0]),
        ("percentile", [1 / 8, 1 / 2, 1 / 2, 7 / 8, 1 / 2, 1 / 2]),
        ("log", np.log([2, 4, 4, 6, 2, 2]).tolist()),
    ],
)
def test_worked_example(name, expected):
    dataset, result = training(name)
    found = {(user, int(item)): value for user, item, value in rows_of(dataset, result.ratings)}
    assert [found.get(row[:2], GONE) for row in RATINGS] == approx(expected)


@pytest.mark.parametrize("value", [0.1, 0.7, -0.1, 1e6 + 0.1])
def test_a_rating_equal_to_the_mean_stays(value):
    rows = [("a", item, value) for item in range(3)]
    assert len(training("wcc", rows, scale=(-1, 2e6))[1].ratings) == 3
    assert not training("zscore", rows, scale=(-1, 2e6))[1].ratings.values.any()


def test_random_drop_drops_as_many_as_wcc_but_others():
    dropped, filtered = (training(name, TABLE)[1].ratings for name in ("random-drop", "wcc"))
    assert dropped.user_counts().tolist() == filtered.user_counts().tolist()
    assert dropped.values.mean() < filtered.values.mean() - 0.3


@pytest.mark.parametrize("name", ["zscore", "percentile"])
def test_values_map_back_to_the_ratings(name):
    dataset, result = training(name, TABLE)
    assert result.restore(result.ratings.users(), result.ratings.values) == approx(dataset.ratings().values)


def test_percentile_maps_back_within_the_users_own_range():
    _, result = training("percentile")
    assert result.restore(np.array([0, 0, 0, 1]), np.array([-3, 11 / 16, 9, 9])) == approx([1, 4, 5, 1])


@pytest.mark.parametrize("name", ["log", "wcc-zero"])
def test_what_is_undefined_below_zero_is_refused(name):
    with pytest.raises(RatinglabError, match=f"'{name}' is undefined"):
        training(name, [("a", 1, -10), ("a", 2, 10)])


def test_a_threshold_that_nothing_reaches_is_named():
    with pytest.raises(RatinglabError, match="none reaches the threshold 9"):
        training("threshold", like=9)


@pytest.mark.parametrize("name", sorted(set(TRANSFORMS) - {"log", "learned", "best-threshold", "decay"}))
def test_likes_weigh_one_on_average_on_any_scale(name):
    for shift in (0, -1, -3, -9):
        _, result = training(name, TABLE.assign(rating=TABLE["rating"] + shift), as_likes=True)
        weights = signed_weights(result)
        assert weights[result.likes()].min() > 0, shift
        assert weights[result.likes()].mean() == approx(1), shift
        assert (weights[~result.likes()] == -1).all(), shift


@pytest.mark.parametrize("name", ["binarize", "wcc-binarize", "wcc-zero", "zscore"])
def test_a_rejected_rating_is_a_dislike(name):
    assert signed_weights(training(name)[1])[0] == -1


@pytest.mark.parametrize("down", [0, -1])
def test_a_thumb_down_is_a_dislike_even_untransformed(down):
    assert signed_weights(training("none", [("a", 1, down), ("a", 2, 1)])[1]).tolist() == [-1, 1]


@pytest.mark.parametrize("name", sorted(set(TRANSFORMS) - {"presence", "learned", "best-threshold", "decay"}))
def test_no_rule_turns_a_thumbs_down_into_a_like(name):
    rows = [("grump", 1, 0), ("grump", 2, 0), ("fan", 1, 1), ("fan", 2, 0)]
    _, result = training(name, rows, as_likes=True)
    assert model_input(result, Reads.LIKES).user_counts()[1] == 0


@pytest.mark.parametrize("name", ["none", "wcc", "wcc-shrunk", "threshold", "zscore", "percentile"])
def test_one_added_rating_does_not_switch_the_weighting(name):
    with_zero = pd.concat([TABLE, frame([(999, 1, 0)])])
    before, after = (signed_weights(training(name, rows, as_likes=True, like=4)[1]) for rows in (TABLE, with_zero))
    assert after[: len(before)] == approx(before, rel=0.01)


@pytest.mark.parametrize("shift", [0, -3])
def test_the_learned_family_holds_the_fixed_rules(shift):
    history, learned = dataset_of(TABLE.assign(rating=TABLE["rating"] + shift)).history(), find_transform("learned")
    for start, name in zip(
        learned.starts(history, Situation()), ["none", "threshold", "wcc", "binarize", "presence"], strict=False
    ):
        if (name, shift) != ("wcc", -3):  # which keeps the dislikes of a user whose mean is under 0
            ours, fixed = (
                model_input(one.training(history, None), Reads.WEIGHTS)
                for one in (learned.with_settings(start), find_transform(name))
            )
            assert (ours.pairs().tolist(), ours.values) == (fixed.pairs().tolist(), approx(fixed.values)), name


@pytest.mark.parametrize(
    ("table", "find"),
    [(TRANSFORMS, find_transform), (MODELS, find_model), (SPLITTERS, find_splitter), (METRICS, find_metric)],
)
def test_every_built_in_has_its_registered_name_and_says_what_it_means(table, find):
    assert [(find(name).name, bool(find(name).meaning)) for name in table] == [(name, True) for name in table]

"""Examples that can be worked out on paper."""

from math import log2
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import ratinglab
from helpers import dataset_of, frame, labels_for, trial
from ratinglab.data.folds import Fold
from ratinglab.data.scale import DeclaredScale
from ratinglab.evaluation.backtest import Backtest, Scoring
from ratinglab.evaluation.ranking import NO_ITEM, QuickTopItems, sweep
from ratinglab.models.base import Fitted
from ratinglab.recommender.lists import TopItems
from ratinglab.tasks import make_arm

# The items' means are a 5, b 4, c 3, d 2, e 1. Ann has met only e, and her mean is 1.
TRAIN = [*(("bob", item, value) for item, value in zip("abcde", (5, 4, 3, 2, 1), strict=True)), ("ann", "e", 1)]
TEST = [("ann", "a", 2), ("ann", "c", 5), ("ann", "new", 4)]


@pytest.fixture(scope="module")
def scores():
    return trial(dataset_of(TRAIN, TEST, scale=(1, 5)), "item-mean", top=(1, 3, 9)).scores


def test_published_error_leaves_out_what_cannot_be_predicted(scores):
    overall = scores["published"].overall
    assert (overall["test_rows"], overall["scored"], overall["coverage"]) == (3, 2, approx(2 / 3))
    assert (overall["rmse"], overall["mae"]) == approx((((9 + 4) / 2) ** 0.5, 2.5))


def test_fair_error_fills_the_gap_with_the_bias_baseline(scores):
    of_new = trial(dataset_of(TRAIN, TEST[2:], scale=(1, 5)), "bias").scores["fair"].overall["mae"]
    overall = scores["fair"].overall
    assert (overall["scored"], overall["fallback_rows"]) == (3, 1)
    assert (overall["rmse"], overall["mae"]) == approx((((9 + 4 + of_new**2) / 3) ** 0.5, (3 + 2 + of_new) / 3))


def test_published_lists_rank_the_held_out_items(scores):
    overall = scores["published"].overall  # the list is a, c; c and new are relevant
    assert [overall[f"precision@{n}"] for n in (1, 3)] == [0, 1 / 2]
    assert overall["recall@3"] == 1 / 2
    assert overall["ndcg@3"] == approx((1 / log2(3)) / (1 + 1 / log2(3)))


def test_fair_lists_rank_the_catalogue(scores):
    overall = scores["fair"].overall  # the list is a, b, c, d
    assert [overall[f"precision@{n}"] for n in (1, 3, 9)] == approx([0, 1 / 3, 1 / 9])
    assert overall["recall@3"] == 1 / 2
    assert overall["ndcg@3"] == approx((1 / 2) / (1 + 1 / log2(3)))
    assert [overall[f"catalogue_coverage@{n}"] for n in (3, 9)] == [3 / 5, 4 / 5]


def test_the_other_meanings_of_relevant(scores):
    overall = scores["fair"].overall
    assert (overall["precision_own_mean@3"], overall["recall_own_mean@3"]) == approx((2 / 3, 2 / 3))
    assert overall["ndcg_graded@3"] == approx((1 + 4 / 2) / (4 + 3 / log2(3) + 1 / 2))
    assert overall["disliked@1"] == 1


def test_low_ratings_that_pass_as_likes_are_counted():
    dataset = dataset_of(TRAIN, TEST)
    liked = [
        trial(dataset, "popularity", name).scores["fair"].overall["low_ratings_liked"]
        for name in ("none", "wcc", "binarize")
    ]
    assert liked == [3, 1, 0]


def test_fair_can_rank_rated_items_only():
    dataset, arm = dataset_of(TRAIN, TEST), make_arm("item-mean", "none", {}, DeclaredScale())
    [result] = Backtest(dataset, [Fold(labels_for(dataset.held_out))]).run(arm, Scoring([2], "rated"))
    assert result.scores["fair"].overall["precision@2"] == 1 / 2


def test_only_fair_clips():
    dataset = dataset_of([("a", "x", 5), ("a", "y", 1)], [("a", "y", 1)], scale=(1, 5))
    errors = [result.overall["mae"] for result in trial(dataset, "item-mean", "wcc-zero").scores.values()]
    assert errors == [1, 0]


def test_a_forgotten_user_gets_the_popularity_list_less_their_whole_history():
    train = [("ann", "a", 1), ("bob", "a", 5), ("bob", "b", 5), ("cy", "b", 1), ("cy", "a", 5), ("cy", "c", 5)]
    scores = trial(dataset_of(train, [("ann", "b", 5)], scale=(1, 5)), "als-wr", "threshold", top=(1,)).scores
    assert (scores["fair"].overall["fallback_users"], scores["fair"].overall["precision@1"]) == (1, 1)
    assert "precision@1" not in scores["published"].overall
    assert scores["published"].overall["recall@1"] == 0


def test_new_users_are_counted_and_left_out_of_lists(scores):
    dataset = dataset_of(TRAIN, [*TEST, ("newcomer", "a", 5)], scale=(1, 5))
    overall = trial(dataset, "item-mean", top=(3,)).scores["fair"].overall
    assert (overall["new_users"], overall["ranked_users"], overall["scored"]) == (1, 1, 4)
    assert overall["ndcg@3"] == scores["fair"].overall["ndcg@3"]


def test_counts_have_no_error_and_every_held_out_item_is_relevant():
    overall = trial(dataset_of(TRAIN, TEST, signal="counts"), "item-mean", top=(3,)).scores["fair"].overall
    assert "rmse" not in overall
    assert overall["precision@3"] == approx(2 / 3)


def test_thresholding_shortens_lists_and_leaves_the_error(embedded):
    labels = labels_for(np.arange(len(embedded.events)) % 50 == 0)
    plain, cut = (
        trial(embedded, "user-knn", labels=labels, thresholded=on).scores["published"].overall for on in (False, True)
    )
    assert cut["rmse"] == plain["rmse"]
    assert cut["recall@10"] < plain["recall@10"]


@given(seed=st.integers(0, 999), items=st.integers(2, 300), length=st.integers(1, 70), threads=st.integers(1, 3))
def test_lists_equal_a_plain_sort(seed, items, length, threads):
    rng = np.random.default_rng(seed)
    seen = rng.random((40, items)) < 0.3
    seen[0] = seen[:, 0] = True
    history = dataset_of([(user, item, 1) for user, item in np.argwhere(seen)]).ratings()
    levels = [np.nan, -1, 0, *rng.normal(size=rng.choice([2, 500]))]
    table, ties = rng.choice(levels, seen.shape).astype(np.float32), rng.permutation(items)
    fitted = Fitted(lambda users: table[users])
    lists, _ = sweep(fitted, np.arange(40), history, seen[0], history, length, ties, threads)
    for select in (TopItems(), QuickTopItems()):
        np.testing.assert_equal(vars(select(fitted.scores, np.arange(40), history, seen[0], length, ties)), vars(lists))
    for user, listed in enumerate(lists.items.tolist()):
        candidates = np.flatnonzero(~seen[user] & ~np.isnan(table[user]))
        best = sorted(candidates, key=lambda item: (-table[user, item], ties[item]))
        assert listed == [*best, *[NO_ITEM] * length][:length]


def test_mrr_map_and_hit_rate():
    test = [("ann", "b", 5), ("ann", "d", 5), ("ann", "new", 5)]  # the list is a, b, c, d
    found = ratinglab.evaluate(frame(TRAIN), frame(test), "item-mean", top=[1, 4], scale=(1, 5))["value"]
    assert found[["mrr@4", "map@4", "hit_rate@4"]].tolist() == approx([1 / 2, (1 / 2 + 2 / 4) / 3, 1])
    assert found[["mrr@1", "map@1", "hit_rate@1"]].tolist() == [0, 0, 0]


def test_a_replayed_item_is_not_relevant_and_is_counted():
    dataset = dataset_of(TRAIN, [("ann", "e", 3), ("ann", "a", 1)], signal="counts")
    overall = trial(dataset, "item-mean", top=(1,)).scores["fair"].overall
    assert (overall["recall@1"], overall["ndcg@1"], overall["repeated_rows"], overall["test_rows"]) == (1, 1, 1, 2)


def test_evaluate_does_not_print_a_baselines_error_under_a_models_name(cli):
    cases = Path(__file__).parent / "cases"
    outcome = cli("evaluate", cases / "ids-train.csv", cases / "ids-test-other-items.csv", "--model", "als-wr")
    assert (outcome.code, outcome.out) == (1, "")
    assert "No item of the test ratings is in the training ratings" in outcome.err


@pytest.mark.parametrize("side", ["user", "item"])
def test_a_test_file_with_other_ids_is_refused(side):
    test = frame(TEST)
    with pytest.raises(ratinglab.RatinglabError, match=f"No {side} of the test ratings is in the training"):
        ratinglab.evaluate(frame(TRAIN), test.assign(**{side: test[side] + "?"}), "item-mean")

import numpy as np
import pytest
from pytest import approx

from helpers import dataset_of, rows_of, split, synthetic, train_and_test
from ratinglab import RatinglabError
from ratinglab.data import derive
from ratinglab.data.folds import FIT, TEST, UNUSED, VALIDATION
from ratinglab.data.sampling import generator


@pytest.fixture(scope="module")
def timed():
    table = synthetic()
    return dataset_of(table.assign(time=10**9 + np.random.default_rng(0).permutation(len(table))))


def test_random_holds_out_a_fifth_of_each_user(timed):
    labels = split(timed, "random", 0, 0)
    for part, size in ((FIT, 14), (VALIDATION, 2), (TEST, 4)):
        assert set(timed.events.select(labels == part).user_counts()) == {size}


@pytest.mark.parametrize("name", ["random", "users-items", "mahout"])
def test_a_split_repeats_with_its_seed_and_differs_between_repeats(timed, name):
    first, again, second = (split(timed, name, 0, repeat) for repeat in (0, 0, 1))
    assert (first == again).all()
    assert ((first == TEST) != (second == TEST)).any()


def test_users_items_holds_out_a_block(embedded):
    is_test = split(embedded, "users-items", 0, 0) == TEST
    users, items = embedded.events.users(), embedded.events.items
    assert (is_test == np.isin(users, users[is_test]) & np.isin(items, items[is_test])).all()
    assert len(set(users[is_test])) == approx(671 / 5, abs=5)


def test_latest_orders_each_users_parts_in_time(timed):
    labels = split(timed, "latest", 0, 0)
    assert (labels == split(timed, "latest", 5, 3)).all()
    for own_labels, times in zip(labels.reshape(60, 20), timed.times.reshape(60, 20), strict=True):
        assert own_labels[np.argsort(times)].tolist() == [FIT] * 14 + [VALIDATION] * 2 + [TEST] * 4


def test_equal_times_hold_out_about_a_fifth_of_every_item():
    dataset = dataset_of(synthetic(users=600, items=20, each=20).assign(time=10**9))
    test = dataset.events.select(split(dataset, "latest", 0, 0) == TEST)
    assert test.item_counts() / 600 == approx(0.2, abs=0.06)


def test_time_cuts_at_one_moment(timed):
    in_order = split(timed, "time", 0, 0)[np.argsort(timed.times)]
    assert in_order.tolist() == [FIT] * 840 + [VALIDATION] * 120 + [TEST] * 240
    assert np.count_nonzero(split(timed, "time", 0, 0, moment=10**9 + 1099) == TEST) == 100


@pytest.mark.parametrize(("signal", "before", "after"), [("ratings", 2, 5), ("counts", 3, 9)])
def test_a_split_by_time_merges_repeats_within_each_period(signal, before, after):
    dataset = dataset_of([("a", "x", value, day) for day, value in enumerate([1, 2, 4, 5])], signal=signal)
    train, test = train_and_test(dataset, split(dataset, "time", 0, 0, moment=1))
    assert (rows_of(dataset, train), rows_of(dataset, test)) == ([("a", "x", before)], [("a", "x", after)])


def test_a_random_split_keeps_a_pairs_events_together():
    table = synthetic()
    dataset = dataset_of(table.loc[table.index.repeat(3)], signal="counts")
    train, test = train_and_test(dataset, split(dataset, "random", 0, 0))
    assert (len(train), len(test)) == (960, 240)


def test_a_test_file_is_used_by_given_and_by_no_other_split():
    table = synthetic()
    dataset = dataset_of(table[table.index % 12 > 0], table[::12])
    assert ((split(dataset, "given", 0, 0) == TEST) == dataset.held_out).all()
    assert ((split(dataset, "mahout", 0, 0) == UNUSED) == dataset.held_out).all()


def test_a_user_with_one_rating_keeps_it():
    dataset = dataset_of([("a", 1, 5), *(("b", item, 3) for item in range(5))])
    assert split(dataset, "random", 0, 0)[0] == FIT


@pytest.mark.parametrize(
    ("name", "message"),
    [("random", "leaves no test ratings"), ("latest", "no time column"), ("given", "needs a test file")],
)
def test_an_impossible_split_names_its_cause(name, message):
    with pytest.raises(RatinglabError, match=message):
        split(dataset_of([("a", 1, 5), ("b", 1, 3)]), name, 0, 0)


def test_the_core_is_peeled_until_it_is_stable():
    block = [(user, item, 1) for user in "ab" for item in "xy"]
    dataset = dataset_of([*block, ("c", "y", 1), ("c", "z", 1), ("d", "z", 1)])
    assert rows_of(dataset, dataset.ratings().select(derive.core(dataset.ratings(), 2))) == block


def test_thinning_reaches_both_densities():
    ratings = dataset_of(synthetic(users=400, items=100, each=50)).ratings()
    thin = ratings.select(derive.thin(ratings, 10, 8, generator(0, "thin")))
    assert [len(thin) / np.count_nonzero(counts) for counts in (thin.user_counts(), thin.item_counts())] == approx(
        [10, 8], rel=0.05
    )
    assert derive.thin_to_density(ratings, 0.1, generator(0, "thin")).sum() == 4000


def test_kfold_tests_each_rating_once_in_folds_of_like_size():
    dataset = dataset_of(synthetic(each=7))
    tests = np.array([split(dataset, "kfold", 0, k) == TEST for k in range(5)])
    assert (tests.sum(axis=0) == 1).all()
    assert set(tests.sum(axis=1)) == {84}
    assert set(tests.reshape(5, 60, 7).sum(axis=2).ravel()) == {1, 2}


def test_rolling_windows_follow_each_other_and_train_on_all_before(timed):
    by_time = np.argsort(timed.times.reshape(60, 20), axis=1)
    for k in range(5):
        labels = np.take_along_axis(split(timed, "rolling", 0, k).reshape(60, 20), by_time, axis=1)
        assert (labels[:, : 10 + 2 * k] <= VALIDATION).all()
        assert (labels[:, 10 + 2 * k :] == [TEST] * 2 + [UNUSED] * (8 - 2 * k)).all()
        assert (np.diff(labels) >= 0).all()


def test_short_histories_leave_no_window_empty():
    dataset = dataset_of(synthetic(each=4).assign(time=lambda table: 10**9 + table.index))
    tests = np.array([split(dataset, "rolling", 0, k) == TEST for k in range(5)])
    assert (tests.any(axis=1).all(), tests.sum(axis=0).max(), tests.sum()) == (True, 1, 120)


def test_leave_one_out_takes_the_last_rating_or_a_random_one(timed):
    held = split(timed, "leave-one-out").reshape(60, 20) == TEST
    assert (held == (timed.times.reshape(60, 20) == timed.times.reshape(60, 20).max(axis=1, keepdims=True))).all()
    untimed = dataset_of(synthetic())
    first, second = (split(untimed, "leave-one-out", 0, k).reshape(60, 20) == TEST for k in (0, 1))
    assert (set(first.sum(axis=1)), set(second.sum(axis=1)), (first != second).any()) == ({1}, {1}, True)


def test_a_test_file_has_no_say_in_the_core():
    block = [(user, item, 1) for user in "ab" for item in "xy"]
    core = derive.k_core(dataset_of([*block, ("c", "x", 1)], [("c", "y", 1), ("a", "x", 2)]), 2)
    assert (rows_of(core.without_test_file()), core.held_out.sum()) == (block, 1)

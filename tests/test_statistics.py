from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from ratinglab.data.folds import Dependence
from ratinglab.evaluation.backtest import Scoring
from ratinglab.evaluation.lookup import find_splitter
from ratinglab.study import statistics
from ratinglab.study.cell import Cell, run_cell
from ratinglab.study.contrasts import by_user, rmse_on_common_rows, search_luck
from ratinglab.study.statistics import Family, Interval, between_groups, linearised_rmse, mean, share_interval
from ratinglab.tasks import make_arm

USERS, REPEATS, ARMS, STUDIES = 671, 5, 8, 1000


def interval(differences, contrasts, dependence=Dependence.INDEPENDENT, luck=0):
    return Family(contrasts, dependence, luck).interval(differences)


def simulated_arms(rng, training_noise, noise_of_repeats, users=USERS, repeats=REPEATS):
    """Equal arms. Each suits each user more or less, and a fit's luck shifts all of its users together.

    A user's mean over repeats has a deviation of 1. `training_noise` is in units of the sampling noise of a mean.
    """
    lasting = rng.normal(0, (1 - noise_of_repeats**2) ** 0.5, (ARMS, 1, users))
    passing = rng.normal(0, noise_of_repeats * repeats**0.5, (ARMS, repeats, users))
    return lasting + passing + rng.normal(0, training_noise * (repeats / users) ** 0.5, (ARMS, repeats, 1))


@pytest.mark.parametrize(("training_noise", "noise_of_repeats"), [(0, 0), (0, 0.7), (1, 0.7), (1, 0)])
@pytest.mark.slow
def test_equal_arms_rarely_differ_over_repeats(training_noise, noise_of_repeats):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(STUDIES):
        reference, *others = simulated_arms(rng, training_noise, noise_of_repeats, users=100)
        alarms += any(interval(arm - reference, ARMS - 1).verdict(delta=0) != "undecided" for arm in others)
    print(f"{alarms / STUDIES:.1%} of studies name a difference")
    assert alarms <= 0.05 * STUDIES


@pytest.mark.parametrize(
    ("training_noise", "noise_of_folds", "folds"), [(0, 0.9, 5), (1, 0.9, 5), (1, 0.5, 5), (1, 0.9, 3)]
)
@pytest.mark.slow
def test_equal_arms_rarely_differ_over_folds(training_noise, noise_of_folds, folds, monkeypatch):
    monkeypatch.setattr(statistics, "_DRAWS", 1000)
    rng, alarms, studies = np.random.default_rng(0), 0, 400
    for _ in range(studies):
        reference, *others = simulated_arms(rng, training_noise, noise_of_folds, users=100, repeats=folds)
        family = Family.of([arm - reference for arm in others], Dependence.PARTITION)
        alarms += any(family.interval(arm - reference).verdict(delta=0) != "undecided" for arm in others)
    print(f"{alarms / studies:.1%} of studies name a difference")
    assert alarms <= stats.binom.ppf(0.975, studies, 0.05)


@pytest.mark.slow
def test_equal_arms_rarely_differ_when_folds_share_a_search():
    rng, alarms = np.random.default_rng(0), np.zeros(2)
    for _ in range(STUDIES):
        difference = rng.normal(size=(10, 100)) + rng.normal(0, 1000**-0.5, 2).repeat(5)[:, None]
        found = (interval(difference, 1, Dependence.PARTITION, luck) for luck in (0, 1 / 2))
        alarms += [one.verdict(delta=0) != "undecided" for one in found]
    assert alarms[1] <= 0.05 * STUDIES < alarms[0]


@pytest.mark.parametrize(("trials", "luck"), [([8, 0, 0], 1), ([8, 0, 8, 0], 1 / 2), ([8, 8], 0), ([0, 0], 0)])
def test_only_a_shared_search_widens_an_interval(trials, luck):
    repeats = [SimpleNamespace(attempts=range(count)) for count in trials]
    cell, one_test = (
        SimpleNamespace(repeats=repeats, info=SimpleNamespace(is_one_test=one, windows=[])) for one in (0, 1)
    )
    assert (search_luck([cell]), search_luck([one_test])) == (luck, 0)


def test_contrasts_that_resemble_each_other_count_for_less():
    one, other, third = np.random.default_rng(0).normal(size=(3, 5, 400))
    sizes = [Family.of(some, Dependence.INDEPENDENT).size for some in ([one, one, 0 * one], [one, other, third])]
    assert sizes == [approx(1, abs=0.05), approx(3, abs=0.15)]


@pytest.mark.parametrize(("training_noise", "effect"), [(0, 0.17), (1, 0.28)])
@pytest.mark.slow
def test_a_planted_effect_is_found(training_noise, effect):
    """The effect is in standard deviations of a user's mean difference."""
    rng, found = np.random.default_rng(1), 0
    for _ in range(400):
        reference, arm, *_ = simulated_arms(rng, training_noise, 0.7)
        found += interval(arm + effect * 2**0.5 - reference, ARMS - 1).verdict(delta=0) == "better"
    print(f"found in {found / 400:.1%}")
    assert found / 400 >= 0.75


@pytest.mark.parametrize(("model", "metric"), [("biased-als", "rmse"), ("implicit-als", "ndcg@10")])
@pytest.mark.slow
def test_one_arm_with_other_seeds_ties_with_itself(embedded, model, metric):
    folds = find_splitter("random").split(embedded, 0, REPEATS)
    cell = Cell("d", "random", "c", make_arm(model, "none", {"iterations": 4}, embedded.declared), Scoring([10]))
    copies = [run_cell(cell, embedded, folds, seed) for seed in (0, 1)]
    first, second = (by_user(copy, "fair", metric) for copy in copies)
    found = interval(first - second, contrasts=1)
    assert mean(first) == approx(copies[0].overall("fair", metric).mean(), rel=1e-6)
    assert found.estimate != 0
    assert found.verdict(delta=0.01 * mean(first)) in ("the same", "undecided")
    if metric == "rmse":
        assert rmse_on_common_rows(copies, "published")[0] == approx(copies[0].overall("published", "rmse"), rel=1e-6)


def test_without_variation_between_repeats_it_is_students_interval():
    values = np.random.default_rng(0).normal(size=40)
    found = interval(np.tile(values, (5, 1)), contrasts=2)
    assert (found.low, found.high) == approx(stats.ttest_1samp(values, 0).confidence_interval(0.975))


def test_both_terms_and_satterthwaites_freedom():
    users, repeats = np.tile([-1.0, 1.0], 20), np.array([-0.2, 0, 0.2])
    by_users, by_repeats = 1 / 39, 0.04 / 3
    bound = by_repeats * 2 / stats.chi2.ppf(0.15, 2)
    freedom = (by_users + bound) ** 2 / (by_users**2 / 39 + bound**2 / 2)
    assert interval(users + repeats[:, None], 1).high == approx(
        stats.t.ppf(0.975, freedom) * (by_users + by_repeats) ** 0.5
    )


@pytest.mark.parametrize("shape", [(1, 500), (5, 29)])
def test_too_little_data_decides_nothing(shape):
    found = interval(np.ones(shape), 1)
    assert (found.verdict(0.01), found.claim(above=0), found.claim(below=0)) == (
        "undecided",
        "inconclusive",
        "inconclusive",
    )


@pytest.mark.parametrize(
    ("low", "high", "verdict", "claim"),
    [
        (0.5, 2, "better", "supported"),
        (-2, -0.5, "worse", "contradicted"),
        (0.1, 0.9, "the same", "supported"),
        (-0.5, 2, "undecided", "inconclusive"),
    ],
)
def test_outcomes(low, high, verdict, claim):
    found = Interval((low + high) / 2, low, high)
    assert (found.verdict(delta=1), found.claim(above=0)) == (verdict, claim)


def test_a_lower_error_is_better():
    assert Interval(-3, -4, -2).verdict(1, lower_is_better=True) == "better"


def test_users_shares_average_to_the_pooled_rmse():
    assert mean(linearised_rmse(np.array([[8.0, 1, np.nan]]), np.array([[3.0, 1, np.nan]]))) == approx(1.5)


def test_a_difference_between_groups():
    assert mean(between_groups(np.array([[1, 3, np.nan]]), np.array([[np.nan, np.nan, 7]]))) == approx(-5)


def test_wilsons_interval():
    found = share_interval(4013, 7642)
    assert (found.low, found.high) == approx(stats.binomtest(4013, 7642).proportion_ci(method="wilson"))

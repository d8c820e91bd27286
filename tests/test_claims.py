"""The papers' claims and their summary, on synthetic cells with planted effects."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from paper_cells import USERS, als_cells, claims_of, knn_cell, votes_cells
from ratinglab.data.describe import describe
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.papers.claims import COLUMNS, difference
from ratinglab.report.claims import as_told, main_claim_in_words, summary_of
from ratinglab.study.statistics import mean

TITLES = {"d": "Synthetic"}
WCC_WINS, WCC_LOSES = {"none": (1.1, 1.2), "wcc": (1.05, 1.06)}, {"none": (1, 0.9), "wcc": (1.1, 1.2)}


def under(claims, protocol):
    return claims[claims["protocol"] == protocol].set_index("claim")


def words(claims):
    [paragraph] = main_claim_in_words(as_told(claims), TITLES, {})
    return paragraph


@pytest.mark.parametrize(
    ("errors", "whole", "verdict", "sizes"),
    [(WCC_WINS, 100, "supported", "2 of 2 sizes"), (WCC_LOSES, 180, "contradicted", "0 of 2 sizes")],
)
def test_the_first_papers_claims(tmp_path, errors, whole, verdict, sizes):
    summary = {"users": USERS, "whole_scale_users": whole}
    claims = under(claims_of("first-paper", als_cells(errors), tmp_path, summary), "fair")
    assert claims["verdict"].tolist() == [verdict] * 4 + ["described"]
    assert claims.loc["W2", ["reference_value", "value"]].tolist() == approx(errors["none"], abs=1e-3)
    assert claims.loc["W2", "arm"] == "all ratings, 20 features, correct pairing"
    assert claims.loc["W2", "other_verdict"] == "not tested"  # no cell has Mahout's pairing
    assert claims.loc[["W4", "W5"], "shown"].tolist() == [sizes, "keeps 50.0% of the ratings"]
    assert claims.loc[["W4", "W5"], ["low", "high"]].isna().all(axis=None)


def test_a_size_at_which_wcc_is_ahead_by_chance_is_no_win(tmp_path):
    cells = als_cells({"none": (1, 1), "wcc": (0.5, 0.995)}, noise=0.2)
    row = under(claims_of("first-paper", cells, tmp_path), "fair").loc["W4"]
    assert row["verdict"] == "inconclusive"
    assert row["shown"].endswith("of 2 sizes (better at 1, undecided at 1)")


@pytest.mark.parametrize(("sign", "verdict"), [(1, "supported"), (-1, "contradicted")])
def test_the_second_papers_claims(tmp_path, sign, verdict):
    def rising(gain):
        return lambda protocol, metric, n: 0.5 + gain * n

    cells = [knn_cell("binarize", "deviation", rising(0))]
    for neighbors in (100, 150, 200):
        gain = 0.01 if sign > 0 else -neighbors / 10_000
        cells += [
            knn_cell("none", "deviation", rising(0), True, neighbors),
            knn_cell("none", "deviation", rising(gain), False, neighbors),
            knn_cell("binarize", "count", rising(gain), False, neighbors),
        ]
    claims = under(claims_of("second-paper", cells, tmp_path), "fair")
    assert claims["verdict"].tolist() == [verdict] * 6
    assert claims.loc["B1", "other_estimate"] == approx(0, abs=1e-3)


def test_every_difference_adds_up(tmp_path):
    first = claims_of("first-paper", als_cells(WCC_WINS) + als_cells(WCC_LOSES, "mahout"), tmp_path)
    claims = pd.concat([first, claims_of("second-paper", votes_cells(), tmp_path)])
    assert (claims[["figure", "shown", "other_shown", "users"]].fillna("") != "").all(axis=None)
    rows = claims[~claims["claim"].isin(["W1", "W4", "W5"])]
    assert len(rows) == 16
    assert rows[["arm", "reference_arm"]].notna().all(axis=None)
    for prefix in ("", "other_"):
        gaps = rows[f"{prefix}value"] - rows[f"{prefix}reference_value"]
        assert gaps.tolist() == approx(rows[f"{prefix}estimate"].tolist(), abs=2e-6)


def test_a_published_difference_is_over_each_arms_own_users(tmp_path):
    claims = claims_of("second-paper", votes_cells(), tmp_path)
    published, fair = under(claims, "published"), under(claims, "fair")
    assert published.loc["B1", "estimate"] == approx(0.6 - 0.8, abs=1e-3)  # paired, it would be 0
    assert published.loc["B1", "users"].endswith("200 and 100")
    assert fair.loc["B1", "users"] == "the same 200 users"
    assert fair.loc["B1", "shown"].startswith("+0.200 [+0.")
    assert published.loc["B6", "shown"].startswith("precision: −0.200 [")
    assert fair.loc["B6", "shown"].startswith("recall: +0.100 [")


def test_the_error_of_a_difference_over_unequal_users_is_right():
    """Against the spread of that difference over many samples of users."""
    rng = np.random.default_rng(0)
    ease = rng.normal(size=(2000, 300))
    values, reference = ease + rng.normal(0, 0.3, ease.shape), np.where(ease > -0.5, ease, np.nan)
    reference[rng.random(ease.shape) < 0.2] = values[rng.random(ease.shape) < 0.1] = np.nan
    shares, estimates = difference(values, reference), np.nanmean(values, axis=1) - np.nanmean(reference, axis=1)
    assert np.nanmean(shares, axis=1) == approx(estimates)
    errors = np.nanstd(shares, axis=1, ddof=1) / np.sqrt(np.count_nonzero(~np.isnan(shares), axis=1))
    assert errors.mean() == approx(estimates.std(), rel=0.05)
    assert difference(values, values + ease) == approx(np.where(np.isnan(values), np.nan, -ease), nan_ok=True)


def test_a_repeat_without_any_list_leaves_the_difference_of_the_means():
    values, reference = np.random.default_rng(0).random((2, 3, 40))
    reference[1] = np.nan
    assert mean(difference(values, reference)) == approx(mean(values) - mean(reference))


@pytest.mark.parametrize(("scale", "from_one"), [((0.5, 5), 2), ((0, 5), None)])
def test_on_half_stars_one_star_counts_as_the_bottom(scale, from_one):
    ranges = [(0.5, 5), (1, 5), (1.5, 5), (1, 4.5)]
    rows = [(user, item, rating) for user, ends in enumerate(ranges) for item, rating in enumerate(ends)]
    summary = describe(read_dataset(pd.DataFrame(rows, columns=["user", "item", "rating"]), ReadOptions(scale=scale)))
    assert summary["whole_scale_users_from_one"] == from_one


def test_w1_on_the_embedded_half_stars(tmp_path, embedded):
    for _, row in claims_of("first-paper", als_cells(WCC_WINS), tmp_path, describe(embedded))[::5].iterrows():
        assert (row["estimate"], row["other_estimate"]) == approx((426 / 671, 164 / 671))
        assert (row["verdict"], row["other_verdict"]) == ("inconclusive", "supported")


def test_the_summary_blames_the_pairing_only_where_the_rows_do(tmp_path):
    def summary(correct, mahout):
        return words(claims_of("first-paper", als_cells(correct) + als_cells(mahout, "mahout"), tmp_path))

    assert "comes wholly from the pairing" in summary(WCC_WINS, WCC_LOSES)
    assert "pairing" not in summary(WCC_WINS, WCC_WINS)
    assert "wrong items" not in words(claims_of("first-paper", als_cells(WCC_WINS), tmp_path))


def test_the_last_screen_is_a_table_in_plain_words_with_the_other_reading_noted(tmp_path, embedded):
    first = claims_of("first-paper", als_cells(WCC_WINS) + als_cells(WCC_LOSES, "mahout"), tmp_path, describe(embedded))
    claims = pd.concat([first, claims_of("second-paper", votes_cells(), tmp_path)])
    screen = "\n".join(summary_of(as_told(claims), {"d": "A long title " * 9}))
    assert max(map(len, screen.splitlines())) <= 100
    assert not re.search(r"\b([WB]\d|WCC|RMSE|P/N)\b", screen)
    rows = [re.split(r"  +", line)[-3:] for line in screen.splitlines()]
    assert ["both", "inconclusive [1]", "63.5% of users against 60%"] in rows
    assert ["fair", "supported", "precision 0.300 against 0.100"] in rows
    assert "[1] Another reading of the paper: supported with only half a star counted as the bottom." in screen
    assert (
        len({found.start(1) - found.start() for found in re.finditer(r"(?m)^.*  (published|fair|both)  ", screen)}) == 1
    )


def test_with_too_few_repeats_an_open_verdict_says_so_and_has_no_interval(tmp_path, embedded):
    cells = als_cells({"none": (1, 1), "wcc": (0.5, 0.2)}, noise=0.2)
    claims = claims_of("first-paper", cells, tmp_path, describe(embedded)).query("protocol == 'fair'")
    (w1, w2, w3, *_), (_, with_enough, *_) = as_told(claims, [("d", "random")]), as_told(claims)
    assert [w1.told, w2.told, w3.told] == ["inconclusive", "too few repeats to judge", "supported"]
    assert ["[" in test.shown for test in (w1, w2, w3, with_enough)] == [True, False, True, True]
    assert with_enough.told == w2.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("counted_ratings", "ending"),
    [
        (0.3, "(precision 0.300) scores the same as the votes, so credit the counting, not the votes."),
        (0.28, "(precision 0.280) scores below the votes, but gives most of their gain."),
        (0.1, "(precision 0.100) scores below the votes."),
    ],
)
def test_the_summary_credits_the_counting_only_where_the_control_does(tmp_path, counted_ratings, ending):
    assert words(claims_of("second-paper", votes_cells(counted_ratings), tmp_path)).endswith(ending)


def test_a_summary_of_little_or_nothing(tmp_path):
    assert summary_of(as_told(pd.DataFrame(columns=COLUMNS)), {}) == []
    alone = claims_of("second-paper", votes_cells()[:1], tmp_path)
    assert words(alone).endswith("Scored as in the paper: not tested. Scored fairly: not tested.")

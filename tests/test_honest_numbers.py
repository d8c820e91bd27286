"""Every number that is shown belongs to its row, and comes with the words that it needs. The data are synthetic."""

import io
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ratinglab
from helpers import planted
from ratinglab.data.splitters.at_random import KFold
from ratinglab.report.answer.tables import comparison_tables
from ratinglab.report.registry import TableKind
from ratinglab.report.table import plain_csv
from ratinglab.report.wording import edges_in_words, full_name
from ratinglab.study.differences import Differences

pytestmark = pytest.mark.slow

RATINGS = planted(users=80)


@pytest.fixture(scope="module")
def result():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(KFold, "usual_folds", lambda *arguments: 3)
        return ratinglab.compare(RATINGS, transforms="wcc", split="kfold", budget=2, progress=False)


def test_every_number_in_a_download_belongs_to_its_row(result):
    judged, cells = result._finished.comparison, result._finished.results.cells()
    tables = {kind: pd.read_csv(io.StringIO(plain_csv(one))) for kind, one in comparison_tables("", judged).items()}
    metrics = {"nDCG@10": "ndcg@10", "RMSE": "rmse", "Precision@10": "precision@10", "Recall@10": "recall@10"}
    metrics |= {"Catalogue covered": "catalogue_coverage@10", "Lists with a known dislike": "disliked@10"}
    metrics |= {"Rows kept": "kept", "Low ratings treated as likes": "low_ratings_liked"}
    kinds = [column for column in tables[TableKind.SCORES] if column.startswith("nDCG@10, ")]
    metrics |= dict(zip(kinds, ("ndcg@10", "ndcg_own_mean@10", "ndcg_graded@10"), strict=True))

    def measured(transform, model, metric):
        [cell] = (one for one in cells if (one.transform, one.model) == (transform, model))
        return pd.Series(cell.overall("fair", metric)).mean()

    for kind, deciding in ((TableKind.SCORES, "ndcg@10"), (TableKind.RATINGS, "rmse"), (TableKind.LISTS, "")):
        numbers = tables[kind].select_dtypes("number").dropna(axis=1, how="all")
        assert len(numbers) > 3 and all(one in metrics or one.startswith("Change") for one in numbers)
        for row in tables[kind].to_dict("records"):
            for column in metrics.keys() & row.keys():
                expected = measured(row["Transform"], row["Model"], metrics[column])
                assert row[column] == approx(expected, abs=1e-5, nan_ok=True), (row["Model"], column)
            if deciding and row["Transform"] == "wcc":
                change = measured("wcc", row["Model"], deciding) / measured("none", row["Model"], deciding) - 1
                assert row["Change: low"] <= row["Change"] == approx(change, abs=1e-4)
    values = {full_name(arm): arm.value for arm in (*judged.decision.arms, *judged.decision.baselines)}
    for row in tables[TableKind.PAIRS].to_dict("records"):
        assert row["Change"] == approx(values[row["This"]] / values[row["Against"]] - 1, abs=1e-4)


@pytest.mark.parametrize(
    ("lowest", "options", "is_remarked"), [(4, {}, True), (1, {"signal": "counts"}, True), (1, {}, False)]
)
def test_the_published_protocol_on_likes_alone_is_remarked_on(lowest, options, is_remarked):
    train, test = RATINGS[RATINGS.index % 4 > 0], RATINGS[(RATINGS.index % 4 == 0) & (RATINGS.rating >= lowest)]

    def evaluated(protocol):
        with warnings.catch_warnings(record=True, action="always") as caught:
            value = ratinglab.evaluate(train, test, "popularity", protocol=protocol, **options).loc["ndcg@10", "value"]
        return value == approx(1), any("`protocol='fair'`" in str(one.message) for one in caught)

    assert (evaluated("published"), evaluated("fair")) == ((is_remarked, is_remarked), (False, False))


@pytest.mark.parametrize("split", ["kfold", "windows"])
def test_the_stored_weights_turn_per_user_values_into_the_tables_number(split):
    uneven = RATINGS[RATINGS.index % 30 < 4 + RATINGS.user % 27]
    result = ratinglab.compare(uneven, transforms="wcc", models="item-knn", split=split, budget=1, progress=False)
    cells = {cell.info.name: cell for cell in result._finished.results.cells()}
    for arm in result.decision.arms:
        values, weights = cells[arm.cell].arrays("fair/ndcg@10", "weight")
        assert np.nansum(values * weights) == approx(arm.value, abs=1e-6)
        assert np.nanmean(np.nanmean(values[:, weights.any(axis=0)], axis=0)) != approx(arm.value, abs=1e-6)


def test_on_a_scale_through_zero_the_words_say_what_a_zero_weighs(result):
    through_zero = RATINGS.assign(rating=RATINGS.rating - 3)
    options = {"transforms": "none", "models": "item-knn", "split": "kfold", "budget": 1, "progress": False}
    [arm] = ratinglab.compare(through_zero, **options).decision.arms
    assert {level.rating: level.weight for level in arm.worth}[0] == -1
    assert "a rating of 0 or less is a dislike, and weighs −1" in arm.transform_meaning
    assert not any("dislike" in arm.transform_meaning for arm in result.decision.arms)


@pytest.fixture
def differences(result):
    return Differences.of(result._finished.results, "kfold", result.decision.measure)


def test_an_edge_in_earlier_folds_is_shown(differences):
    cell = differences.arms[0]
    for repeat, edges in zip(cell.repeats, (["alpha"], ["alpha"], []), strict=True):
        repeat.on_edge[:] = edges
    assert edges_in_words(differences.result(cell)) == ["alpha (in 2 of 3 folds)"]


def with_values(differences, values_of):
    """The same arms, with made-up values."""
    cells = {
        cell: replace(cell, read_array={"fair/ndcg@10": values_of(place)}.__getitem__)
        for place, cell in enumerate(differences.arms)
    }
    references = {model: cells[cell] for model, cell in differences.references.items()}
    return Differences(differences.measure, list(cells.values()), references, [], differences.delta)


def test_no_interval_of_a_pair_is_narrower_than_its_main_one(differences):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        made_up = with_values(
            differences, lambda place, rng=rng: 9 + rng.normal(size=(3, 80)) + (place == 1) * rng.normal(0, 0.3, (3, 1))
        )
        pairs = {(pair.cell, pair.other): pair.change for pair in made_up.pairs()}
        for model, reference in made_up.references.items():
            for cell in (one for one in made_up.arms if one.model == model and one is not reference):
                main, pair = made_up.result(cell).change, pairs[cell.info.name, reference.info.name]
                assert pair.low <= main.low + 1e-9 and main.high <= pair.high + 1e-9


@pytest.mark.parametrize(("value", "lowest"), [(0, -1), (-1e-9, None)])
def test_what_cannot_be_negative_falls_by_no_more_than_all_of_it(differences, value, lowest):
    rare = np.tile(np.arange(80) < 2, (3, 1)).astype(float)
    made_up = with_values(differences, lambda place: rare if place % 2 == 0 else np.full((3, 80), float(value)))
    low = made_up.result(made_up.arms[1]).change.low
    assert low == lowest if lowest else low < -1.3

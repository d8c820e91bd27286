"""Every number that is shown belongs to its row, and comes with the words that it needs. The data are synthetic."""

import io
import warnings

import pandas as pd
import pytest
from pytest import approx

import ratinglab
from helpers import planted
from ratinglab.report.answer.tables import comparison_tables, full_name
from ratinglab.report.table_formats import plain_csv
from ratinglab.report.table_names import TableKind
from ratinglab.study import sizing

RATINGS = planted(users=80)


@pytest.fixture(scope="module")
def result():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sizing, "folds_for", lambda *arguments: 3)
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

"""A user's own rules, models, metrics and splits, from Python."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from implicit.als import AlternatingLeastSquares
from implicit.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import CosineRecommender
from pytest import approx

import ratinglab
from helpers import planted
from ratinglab import RatinglabError

RATINGS = planted(users=90)
compare = partial(ratinglab.compare, progress=False, budget=2)


def my_wcc(ratings):
    return ratings[ratings.rating >= ratings.groupby("user").rating.transform("mean") - 1e-9]


def cooccurrence(weights, power=1.0):
    together = (weights.T @ weights).toarray()
    return lambda users: weights[users] @ (np.sign(together) * np.abs(together) ** power)


def values(result):
    return result.table.set_index(["transform", "model"])["value"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "ratings", [RATINGS, RATINGS.assign(rating=(RATINGS["rating"] > 3).astype(int))], ids=["stars", "thumbs"]
)
def test_a_users_rule_scores_exactly_as_the_built_in(ratings):
    def my_binarize(ratings):
        return ratings.assign(rating=(ratings.rating >= 0.75 * ratings.rating.max()).astype(int)).iloc[::-1]

    ours, theirs = (
        values(compare(ratings, transforms=rules, models=["item-knn", cooccurrence], windows=2))
        for rules in ([my_wcc, my_binarize], ["wcc", "binarize"])
    )
    assert ours["my_wcc"].to_dict() == theirs["wcc"].to_dict()
    assert ours["my_binarize"].to_dict() == theirs["binarize"].to_dict()


def test_twins_run_once_and_keep_their_rows():
    fits = []

    def counted(weights):
        fits.append(weights.nnz)
        return cooccurrence(weights)

    table = compare(RATINGS, transforms=["wcc", my_wcc], models=counted).table.set_index("transform")
    assert (table.loc["my_wcc", "same_as"], table.loc["my_wcc", "value"]) == ("wcc", table.loc["wcc", "value"])
    with_twin = len(fits)
    compare(RATINGS, transforms="wcc", models=counted)
    assert len(fits) == 2 * with_twin  # the twin cost no fit


def test_a_rule_sees_training_rows_only_with_the_ids_as_given():
    train, test = ratinglab.split(RATINGS, "latest")
    seen = []
    compare(train, test=test, transforms=lambda ratings: seen.append(ratings) or ratings, models="ease")
    assert {tuple(one.columns) for one in seen} == {("user", "item", "rating", "time")}
    assert all(len(one.merge(train)) == len(one) and one.merge(test, on=["user", "item"]).empty for one in seen)
    assert max(map(len, seen)) == len(train)


def test_a_rule_that_edits_its_input_spoils_no_other_arm():
    def vandal(ratings):
        ratings.loc[:, "rating"] = 1.0
        return ratings

    found = values(compare(RATINGS, transforms=[vandal, "presence"], models="ease"))
    assert found["vandal", "ease"] == found["presence", "ease"] != found["none", "ease"]


def broken(ratings):
    return ratings["stars"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"transforms": broken}, r"transform 'broken' failed at test_own_components.py, line \d+. KeyError"),
        ({"transforms": lambda r: r.assign(item=r.item + 1000)}, "'lambda' returned a row that was never in its input"),
        ({"transforms": lambda r: RATINGS}, "never in its input"),
        ({"transforms": lambda r: pd.concat([r, r])}, "returned a row twice"),
        ({"transforms": lambda r: r.rating > 3}, "returned Series, not a DataFrame"),
        ({"transforms": lambda r: r.assign(rating=np.nan)}, "missing or infinite"),
        ({"transforms": lambda r: r[["user", "rating"]]}, "no column 'item'"),
        ({"transforms": lambda r: r[:0]}, "'lambda' leaves no ratings"),
        ({"transforms": 3}, "A transform is a name, a function"),
        ({"transforms": "nowhere.py:rule"}, "no file nowhere.py"),
        ({"transforms": "json:rule"}, "json has no 'rule'"),
        (
            {"models": lambda w: lambda users: np.zeros((len(users), 3))},
            r"model 'lambda' gave scores of shape \(\d+, 3\)",
        ),
        ({"models": lambda w: w}, "not a function from users"),
        ({"models": lambda w: lambda users: 1 / 0}, "model 'lambda' failed at .* ZeroDivisionError"),
        ({"metric": lambda ranked, held_out: "good"}, "metric 'lambda' failed"),
        ({"split": lambda events, fold: 1}, "must return True or False for each row"),
        ({"settings": {"eas": {"regularization": 1}}}, "Did you mean 'ease'"),
        ({"settings": {"regularization": 1}}, "say whose setting"),
        ({"metric": "recall@20", "relevant": "graded"}, "relevant is liked or own-mean"),
        ({"metric": "recall@0"}, "top"),
        ({"seed": -1}, "seed"),
        ({"budget": 0}, "budget"),
        ({"transforms": "threshold", "signal": "counts"}, "Give one with `like`"),
    ],
)
def test_a_failure_names_its_component(keywords, message):
    with pytest.raises(RatinglabError, match=message) as failure:
        compare(RATINGS, **{"transforms": "none", "models": "ease"} | keywords)
    assert " --" not in str(failure.value)


def test_components_of_one_name_are_numbered():
    rules = [lambda r: r[r.rating > 2], lambda r: r[r.rating > 3]]
    assert set(compare(RATINGS, transforms=rules, models="ease").table["transform"]) == {"none", "lambda", "lambda-2"}


def test_a_model_that_keeps_state_starts_each_fit_afresh():
    class Accumulating:
        def __init__(self):
            self.together = 0

        def fit(self, weights):
            self.weights, self.together = weights, self.together + (weights.T @ weights).toarray()
            return self.scores

        def scores(self, users):
            return self.weights[users] @ self.together

    found = values(compare(RATINGS, transforms="wcc", models=[Accumulating, cooccurrence], cores=2))["wcc"]
    assert found["Accumulating"] == approx(found["cooccurrence"])


@pytest.mark.slow
def test_a_functions_keywords_are_its_settings():
    plain, fixed = (
        compare(RATINGS, transforms="threshold", models=cooccurrence, settings=one)
        for one in (None, {"cooccurrence.power": 0.2})
    )
    assert (plain.recipe.settings, fixed.recipe.settings) == ({"power": 1}, {"power": 0.2})
    assert plain.best.value != fixed.best.value


@pytest.mark.slow
def test_a_rules_class_form_is_searched():
    class AtLeast(ratinglab.Transform):
        lowest: int = 1
        space = {"lowest": ratinglab.Range(1, 5, whole=True, start=2, bounded=True)}

        def apply(self, ratings):
            return ratings[ratings.rating >= self.lowest]

    best = compare(planted(), transforms=AtLeast, models="ease", budget=6).best
    assert (best.transform, best.transform_settings) == ("AtLeast", {"lowest": 4})


def test_a_users_metric_and_split_equal_the_built_ins():
    def my_recall(ranked, held_out):
        liked = {item for item, rating in held_out.items() if rating >= 4}
        return len(liked & set(ranked)) / len(liked) if liked else None

    def last_fifth(events, fold):
        from_end = events.groupby("user").time.rank(ascending=False)
        return from_end <= events.groupby("user").time.transform("size") / 5

    shared = {"transforms": "wcc", "models": "ease", "settings": {"ease.regularization": 50}}
    ours, theirs = (
        compare(RATINGS, metric=my_recall, split=last_fifth, **shared),
        compare(RATINGS, metric="recall", split="latest", **shared),
    )
    assert values(ours).to_dict() == approx(values(theirs).to_dict())


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:OpenBLAS")
def test_models_of_implicit_are_passed_as_they_are_and_stay_unfitted():
    als = AlternatingLeastSquares(factors=8, alpha=5, regularization=0.01)
    models = [als, "implicit-als", BayesianPersonalizedRanking(factors=8, iterations=5), CosineRecommender(K=20)]
    fixed = {"implicit-als": {"features": 8, "alpha": 5, "regularization": 0.01}}
    found = values(compare(RATINGS, transforms="threshold", models=models, settings=fixed))["threshold"]
    assert found["AlternatingLeastSquares"] == found["implicit-als"]
    assert len(found) == 4 and als.item_factors is None
    als.item_factors = np.ones((1, 8))
    with pytest.raises(RatinglabError, match="has been fitted"):
        compare(RATINGS, models=als)


@pytest.mark.slow
def test_a_cache_never_serves_a_rule_whose_helper_or_values_have_changed(tmp_path):
    def value_of(source):
        namespace = {}
        exec(source, namespace)
        return values(compare(RATINGS, transforms=namespace["rule"], models="ease", cache=tmp_path))["rule", "ease"]

    source = "LOWEST = 3\ndef keep(r): return r.rating >= LOWEST\ndef rule(r): return r[keep(r)]"
    assert len({value_of(one) for one in (source, source.replace("3", "4"), source.replace(">=", "<="))}) == 3

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import logs
import ratinglab
from helpers import dataset_of, planted, split, synthetic, trial
from ratinglab import Range
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.data.target import Target
from ratinglab.evaluation.arm import Arm, Search
from ratinglab.evaluation.backtest import Backtest, Scoring
from ratinglab.evaluation.lookup import find_metric, find_model, find_splitter, find_transform
from ratinglab.evaluation.optimiser import Optimiser
from ratinglab.models.implicit_als import ImplicitAls
from ratinglab.study.cell import Cell, run_cell
from ratinglab.study.recipe import RecipeFile
from ratinglab.study.results import CellResult

QUIET = {"progress": False, "cores": 1}


def cell_of(rule, model):
    arm = Arm(find_transform(rule), find_model(model), find_metric("ndcg@10"), Search())
    return Cell("synthetic", "split", "cell", arm, Scoring([10], for_recipe=True))


PLANTED = planted()


@pytest.mark.parametrize("peak", [(0.5,), (3e4,), (3, 700), (200, 2, 9)])
def test_a_planted_optimum_is_found(peak):
    space = {f"x{k}": Range(0.01, 1e6, log=True, start=30) for k in range(len(peak))}

    def score(settings):
        return 1 / (
            1 + 0.05 * sum(math.log10(value / top) ** 2 for value, top in zip(settings.values(), peak, strict=True))
        )

    optimiser = Optimiser(space, score)
    optimiser.evaluate({key: values.first() for key, values in space.items()})
    optimiser.run(3 + 4 * len(peak))
    assert len(optimiser.tried) == 4 + 4 * len(peak)
    assert score(optimiser.best()) > 0.99


@pytest.mark.parametrize("peak", [0.4, 20, 60])
def test_a_setting_that_follows_another_gets_further_along_a_ridge(peak):
    def score(settings):
        across = math.log(settings["regularization"] / settings["alpha"] ** 0.75 / 9)
        return 1 / (1 + across**2 + 0.02 * math.log(settings["alpha"] / peak) ** 2)

    def shortfall(regularization):
        optimiser = Optimiser({"regularization": regularization, "alpha": ImplicitAls.space["alpha"]}, score)
        optimiser.evaluate({"regularization": 20, "alpha": 3})
        optimiser.run(11)
        return 1 - score(optimiser.best())

    following = ImplicitAls.space["regularization"]
    assert shortfall(following) < 0.5 * shortfall(replace(following, follows=()))


def test_implicit_als_starts_with_less_regularization_on_less_data():
    def first(users):
        dataset = dataset_of(synthetic(users=users))
        result = trial(dataset, "implicit-als", labels=split(dataset, "random"), tuned=True, features=4)
        return result.choice.attempts[0]

    assert first(40).of_model["regularization"] < 0.7 * first(400).of_model["regularization"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "starts"), [("learned", ["none", "threshold", "wcc"]), ("best-threshold", ["threshold"])]
)
def test_a_searched_rule_starts_from_fixed_rules_at_their_own_settings(rule, starts):
    def best(transform, budget):
        options = {"transforms": transform, "reference": transform, "models": "item-knn", "budget": budget}
        options["split"] = "rolling"  # with one set of validation rows, so that values can be compared
        return ratinglab.compare(PLANTED, **options, **QUIET).trials.query("repeat == 0 and model == 'item-knn'")[
            "value"
        ]

    tried = best(rule, 6)
    assert all(np.isclose(tried, best(start, 3).max()).any() for start in starts)


class Blurred(ratinglab.Model):
    """Co-occurrence, under noise that vanishes where `level` is 40."""

    level: float = 1
    space = {"level": Range(0.01, 1e4, log=True)}

    def fit(self, weights):
        together = (weights.T @ weights).toarray()
        noise = np.random.default_rng(0).normal(size=together.shape) * together.std() * math.log(self.level / 40)
        return lambda users: weights[users] @ (together + 3 * noise)


class Misses(ratinglab.Metric):
    lower_is_better = True

    def score(self, ranked, held_out):
        return sum(held_out.get(item, 0) < 4 for item in ranked)


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["recall@5", Misses])
def test_a_study_finds_it_whichever_way_its_metric_points(metric):
    result = ratinglab.compare(
        PLANTED, transforms="threshold", reference="threshold", models=Blurred, metric=metric, **QUIET
    )
    assert 15 < result.recipe.settings["level"] < 100


def test_a_rating_model_is_searched_for_the_lowest_error():
    dataset = dataset_of(synthetic(users=200))
    choice = trial(dataset, "biased-als", labels=split(dataset, "random"), tuned=True).choice
    values = {attempt.of_model["regularization"]: attempt.value for attempt in choice.attempts}
    assert (len(values), choice.on_edge) == (8, [])
    assert values[choice.of_model["regularization"]] == min(values.values())


def test_a_candidate_that_diverges_is_recorded(monkeypatch):
    from ratinglab.models.svdpp import Svdpp

    monkeypatch.setattr(Svdpp, "space", {"learning_rate": Range(1e-3, 1e9, log=True, start=0.1)})
    dataset = dataset_of(synthetic())
    choice = trial(dataset, "svdpp", labels=split(dataset, "random"), tuned=True).choice
    failed = [attempt for attempt in choice.attempts if attempt.value is None]
    assert failed and all("diverged" in attempt.failure for attempt in failed)
    assert choice.of_model["learning_rate"] < 1


@pytest.mark.slow
def test_every_arm_has_the_budget_and_a_fixed_setting_is_kept():
    rules, fixed = ["wcc", "best-threshold", "learned"], {"item-knn": {"shrinkage": 500}}
    result = ratinglab.compare(PLANTED, transforms=rules, models="item-knn", settings=fixed, budget=5, **QUIET)
    assert result.recipe.settings["shrinkage"] == 500
    assert not result.trials["tried"].str.contains("shrinkage").any()
    trials = result.trials.query("repeat == 0 and model == 'item-knn'").groupby("transform").size()
    assert (trials["none"], trials["wcc"]) == (5 + 1, 5 + 1)  # and the default
    assert trials["best-threshold"] > 5 + 3 + 3
    assert trials["learned"] > 5 + 5


@pytest.mark.parametrize(("splitter", "validated"), [("windows", [True, False, False]), ("kfold", [True] * 3)])
@pytest.mark.slow
def test_every_arm_has_a_validation_score_on_the_same_cases(splitter, validated):
    dataset = dataset_of(planted())
    folds = find_splitter(splitter).split(dataset, 0, 3)
    cases, scores = set(), {}
    for rule, model in (("threshold", "ease"), ("presence", "ease"), ("none", "popularity"), ("none", "trending")):
        result = run_cell(cell_of(rule, model), dataset, folds, seed=0)
        assert [repeat.validation_score is not None for repeat in result.repeats] == validated
        assert result.info.transform.is_plain
        cases.add(tuple(repeat.validation_cases for repeat in result.repeats))
        scores[rule, model] = result.repeats[0].validation_score
    assert len(cases) == 1 and min(cases)[0] > 100
    assert scores["threshold", "ease"] > scores["presence", "ease"] > scores["none", "popularity"]


class Indifferent(ratinglab.Model):
    """Random scores, which `level` only draws anew."""

    level: float = 7
    space = {"level": Range(0.01, 1e4, log=True)}

    def fit(self, weights):
        scores = np.random.default_rng(int(1000 * self.level)).random(weights.shape)
        return lambda users: scores[users]


def test_the_default_is_tried_and_seldom_left_by_luck():
    dataset = dataset_of(synthetic(users=100))
    arm = Arm(find_transform("none"), find_model(Indifferent), find_metric("ndcg@10"), Search())
    folds = find_splitter("random").split(dataset, 0, 20).folds
    choices = [one.choice for one in Backtest(dataset, folds).run(arm, Scoring([10]))]
    assert all({"level": 7} in [attempt.of_model for attempt in one.attempts] for one in choices)
    assert sum(one.of_model == {"level": 7} for one in choices) >= 15  # the highest trial would be it 1 time in 9


@pytest.mark.slow
def test_ease_keeps_its_default_score_on_movielens_100k(licensed):
    """Its first windows favour a regularization of 250,000, which then scores 0.89 of the default."""
    dataset = read_dataset(licensed / "ml-100k/u.data.gz", ReadOptions())
    windows, searched = find_splitter("windows").split(dataset, 0, 5), cell_of("none", "ease")
    results = (
        run_cell(one, dataset, windows, 0)
        for one in (searched, replace(searched, arm=replace(searched.arm, search=None)))
    )
    ours, default = (result.overall("fair", "ndcg@10").mean() for result in results)
    assert ours > 0.97 * default


@pytest.mark.slow
def test_the_recipe_learns_from_the_last_window_and_keeps_the_tested_form(tmp_path):
    """Only in the last window does everyone turn to the items of the days before it."""
    log, until = logs.shop(), logs.START + 60 * logs.DAY
    last = until - 7 * logs.DAY
    rush = log[["user"]].drop_duplicates().merge(pd.DataFrame({"item": range(100, 105)}), how="cross")
    rush = rush.assign(event="purchase", amount=1, time=np.where(rush["user"] < 10, last - 3600, until - 3600))
    weeks = {"horizon": 7, "windows": 2, "until": until, "serve": "batch"}

    def run(table, rule, model):
        dataset = dataset_of(table)
        windows = find_splitter("windows").with_settings(weeks).split(dataset, 0, 2, Target(("purchase",), "target"))
        run_cell(cell_of(rule, model), dataset, windows, 0).save(tmp_path / "cell.npz")
        return CellResult.load(tmp_path / "cell.npz")

    before, after = (
        run(table, "none", "trending") for table in (pd.concat([log, rush[rush["user"] < 10]]), pd.concat([log, rush]))
    )
    assert [one.chosen for one in before.repeats] == [one.chosen for one in after.repeats]
    assert RecipeFile.of(after).model.settings["half_life"] < 2
    assert RecipeFile.of(after).model.settings != RecipeFile.of(before).model.settings
    assert RecipeFile.of(run(log, "presence", "ease")).model.settings["form"] == "dense"


def test_a_choice_on_the_edge_is_flagged_in_the_answer():
    class Narrow(Blurred):
        space = {"level": Range(0.1, 15, log=True)}

    result = ratinglab.compare(PLANTED, transforms="threshold", reference="threshold", models=Narrow, **QUIET)
    assert (result.recipe.settings["level"], result.best.on_edge) == (approx(15, rel=0.1), ["level"])
    assert "edge of its range for level" in " ".join(result.notes)

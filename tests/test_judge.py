"""Decisions and their words, on synthetic cells with planted effects."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from ratinglab.components import Spec
from ratinglab.data.scale import Scale
from ratinglab.evaluation.backtest import FoldResult
from ratinglab.evaluation.lookup import find_metric, find_model, find_transform
from ratinglab.evaluation.protocols import Scores
from ratinglab.evaluation.records import TrainingFacts
from ratinglab.report.answer.words import answer_for
from ratinglab.study import tables
from ratinglab.study.cell import gathered
from ratinglab.study.comparison import Outcome
from ratinglab.study.contrasts import StudyOutline
from ratinglab.study.judge import judge
from ratinglab.study.results import CellInfo, ComponentInfo
from ratinglab.study.tables import breakdown_rows

USERS = 200
USES_PART = np.arange(USERS) < 80
SUMMARY = {"users": USERS, "ratings": 20 * USERS, "scale": {"low": 1, "high": 5, "like": 4, "counts": False}}


@pytest.fixture
def cell():
    rng = np.random.default_rng(0)

    def cell(
        model, transform, mean, metric="ndcg@10", views=(), noise=0.002, forgets=False, fallback=0, threshold=None
    ):
        """Each user has one test row. With `forgets`, the arm itself cannot predict those of USES_PART."""
        trials, name = [], f"{model} {transform} {threshold}"
        for _ in range(5):
            scores = Scores({"test_users": USERS, "new_users": 0, "fallback_users": fallback, "test_rows": USERS})
            for key, centre in {metric: mean, **dict(views)}.items():
                scores.add_mean(key, centre + rng.normal(0, noise, USERS))
            if metric == "rmse":
                scores.by_user |= {"squared_error": scores.by_user["rmse"] ** 2, "scored": np.ones(USERS)}
                scores.errors = np.where(USES_PART & forgets, np.nan, scores.by_user["rmse"])
            profile = {"range_used": np.where(USES_PART, 0.5, 1), "train_rows": np.arange(USERS) % 9 + 1}
            trained = TrainingFacts(
                Scale(1, 5, 4), {"threshold": threshold} if threshold else {}, 1, False, 20, 0, 0, name, []
            )
            trials.append(
                FoldResult(
                    np.arange(USERS),
                    profile,
                    dict.fromkeys(("published", "fair"), scores),
                    threshold=threshold,
                    trained=trained,
                )
            )
        parts = (
            ComponentInfo(Spec(transform, "", {}), is_control=find_transform(transform).is_control),
            ComponentInfo(Spec(model, "", {}), is_baseline=find_model(model).is_baseline),
        )
        return gathered(
            CellInfo("d", name, "random", *parts, {}, find_metric(metric).measure(), metric == "rmse"), trials
        )

    return cell


def study_of(cells, protocol="fair", grids=None):
    grids = grids or {"any name": list(range(len(cells)))}
    return StudyOutline("s", grids, dict.fromkeys(grids, "none"), [protocol], [], [10], 0.01, True).filled(cells)


def judged(cells, **options):
    return judge(study_of(cells, **options), "d", "random", SUMMARY)


@pytest.mark.parametrize(
    ("wcc", "threshold", "noise", "outcome", "advised", "headline"),
    [
        (0.6, 0.55, 0.002, Outcome.CHANGE, "wcc", "Apply wcc. Train EASE on that (rule: wcc)."),
        (
            0.5,
            0.5,
            0.002,
            Outcome.NO_DIFFERENCE,
            "none",
            "Keep the ratings as they are, and train EASE on them. No rule does better.",
        ),
        (0.4, 0.5, 0.002, Outcome.NO_DIFFERENCE, "none", "Keep the ratings as they are"),
        (
            0.49,
            0.49,
            0.3,
            Outcome.KEEP,
            "none",
            "Keep the ratings as they are, and train EASE on them. No rule is expected to gain over 1%.",
        ),
    ],
)
def test_the_recipe_is_the_advice(cell, wcc, threshold, noise, outcome, advised, headline):
    found = judged(
        [
            cell("ease", name, mean, noise=noise)
            for name, mean in {"none": 0.5, "wcc": wcc, "threshold": threshold}.items()
        ]
    )
    assert (found.decision.outcome, found.decision.best.transform, found.recipe.transform.name) == (
        outcome,
        advised,
        advised,
    )
    assert answer_for(found).headline.startswith(headline)


def test_a_likely_gain_is_advised_without_being_called_shown(cell):
    cells = [cell("ease", "none", 0.5, noise=0.3), cell("ease", "wcc", 0.5, noise=0.3)]
    none, wcc = (one.read_array("fair/ndcg@10") for one in cells)
    wcc += none.mean() - wcc.mean() + 0.024
    found = judged(cells)
    decision = found.decision
    assert (decision.best.transform, decision.shown, decision.best.change.verdict) == ("wcc", False, "undecided")
    assert 0.01 < decision.expected_change < decision.best.change.estimate and 0.7 < decision.chance_better < 0.975
    assert any("not shown (95% interval" in line.lower() for line in answer_for(found).details)


def test_the_highest_of_equal_arms_is_expected_to_gain_little_and_is_seldom_shown(cell):
    rules = ["none", "wcc", "threshold", "binarize", "presence", "zscore"]
    decisions = [judged([cell("ease", name, 0.5, noise=0.3) for name in rules]).decision for _ in range(40)]
    measured, expected = np.mean([(one.arms[0].change.estimate, one.arms[0].expected) for one in decisions], axis=0)
    assert expected < measured / 2
    assert sum(one.shown for one in decisions) <= 2


@pytest.mark.parametrize(
    ("rule", "model", "advice"), [(0.503, 0.4, "none"), (0.51, 0.4, "wcc"), (0.51, 0.507, "popularity")]
)
def test_the_simpler_is_kept_where_the_gain_is_under_delta(cell, rule, model, advice):
    best = judged(
        [cell("ease", "none", 0.5), cell("ease", "wcc", rule), cell("popularity", "none", model)]
    ).decision.best
    assert advice in (best.model, best.transform) and (advice == "popularity") == (best.model == "popularity")


def test_what_is_said_of_one_model_does_not_depend_on_the_others(cell):
    def arms_of(model, means):
        return [
            cell(model, name, mean, noise=0.3) for name, mean in zip(("none", "wcc", "binarize"), means, strict=True)
        ]

    ease, others = arms_of("ease", (0.5, 0.54, 0.47)), arms_of("bpr", (0.2, 0.6, 0.1))
    alone, beside = (
        next(one.advised for one in judged(cells).decision.by_model if one.advised.model == "ease")
        for cells in (ease, others + ease)
    )
    assert (alone.transform, alone.change, alone.expected) == (beside.transform, beside.change, beside.expected)


def test_the_folds_most_like_the_final_fit_count_most(cell):
    cells = [cell("ease", "none", 0.5), cell("ease", "wcc", 0.5)]
    cells[1].read_array("fair/ndcg@10")[:] += np.array([[-0.08], [-0.04], [0], [0.04], [0.06]], dtype=np.float32)

    def expected():
        return next(arm.expected for arm in judged(cells).decision.arms if arm.transform == "wcc")

    assert expected() < 0
    for one in cells:
        for rows, repeat in enumerate(one.repeats, 3):
            repeat.overall["fair"]["training_rows"] = rows
    assert expected() > 0


def test_a_cost_that_a_user_would_mind_is_among_the_eight_lines(cell):
    cells = [
        cell("ease", "none", 0.5, views={"disliked@10": 0.04}),
        cell("ease", "wcc", 0.6, views={"disliked@10": 0.12}),
    ]
    details = answer_for(judged(cells)).details
    assert "The cost: lists with a disliked item rise from 4.0% to 12%." in details and len(details) <= 5


def test_a_clear_winner_keeps_its_gain_and_risks_nothing(cell):
    decision = judged([cell("ease", "none", 0.5), cell("ease", "wcc", 0.6), cell("ease", "binarize", 0.4)]).decision
    assert (decision.expected_change, decision.at_stake) == (approx(0.2, abs=1e-3), 0)
    assert [arm.transform for arm in decision.arms if arm.tied_with_best] == ["wcc"]


def test_all_arms_of_a_model_are_compared_together_whichever_grid_names_them(cell):
    cells = [cell("ease", "none", 0.5), cell("ease", "wcc", 0.55), cell("ease", "threshold", 0.6, threshold=3.0)]
    found = judged(cells, grids={"first": [0, 1], "second": [0, 2]})
    assert (found.decision.best.transform, found.recipe.transform.settings) == ("threshold", {"threshold": 3})


def test_a_better_model_beats_a_better_rule_and_each_model_gets_its_own_advice(cell):
    means = {
        ("ease", "none"): 0.6,
        ("ease", "binarize"): 0.5,
        ("implicit-als", "none"): 0.5,
        ("implicit-als", "binarize"): 0.55,
    }
    found = judged([cell(*arm, mean) for arm, mean in means.items()])
    assert (found.recipe.model.name, found.recipe.transform.name) == ("ease", "none")
    assert found.recipes_by_model["implicit-als"].transform.name == "binarize"
    assert any(
        detail.startswith("If you must use implicit-als: use binarize, +10.") for detail in answer_for(found).notes
    )


@pytest.mark.parametrize(
    ("metric", "model", "baseline", "means"),
    [("ndcg@10", "ease", "popularity", (0.4, 0.5, 0.6)), ("rmse", "biased-als", "global-mean", (0.685, 0.637, 0.62))],
)
def test_no_advice_loses_to_a_baseline(cell, metric, model, baseline, means):
    arms = ((model, "none"), (model, "wcc"), (baseline, "none"))
    found = judged([cell(*arm, mean, metric) for arm, mean in zip(arms, means, strict=True)])
    assert (found.decision.outcome, found.recipe.model.name) == (Outcome.BASELINE, baseline)
    assert answer_for(found).headline.startswith(f"Use {baseline}")


def test_a_control_or_an_arm_that_fell_back_on_popularity_is_never_advised(cell):
    found = judged(
        [cell("ease", "none", 0.5), cell("ease", "random-drop", 0.7), cell("ease", "threshold", 0.6, fallback=150)]
    )
    assert found.decision.best.transform == "none"
    assert "the same list as everyone: threshold with ease" in " ".join(answer_for(found).notes)


def test_another_way_to_score_is_named_only_where_it_disagrees(cell):
    def views(own_mean, graded):
        return {"ndcg_own_mean@10": own_mean, "ndcg_graded@10": graded}

    found = judged([cell("ease", "none", 0.5, views=views(0.5, 0.5)), cell("ease", "wcc", 0.6, views=views(0.6, 0.4))])
    assert [(one.metric, one.arm.transform) for one in found.decision.disagreements] == [("ndcg_graded@10", "wcc")]
    assert "if relevance is graded by the rating, wcc does worse" in " ".join(answer_for(found).notes)


def test_the_verdicts_table_has_the_decisions_intervals(cell):
    cells = [cell(model, name, 0.5, noise=0.2) for model in ("ease", "bpr") for name in ("none", "wcc", "binarize")]
    rows = pd.DataFrame(tables.verdict_rows(study_of(cells))).set_index("cell")
    for arm in judged(cells).decision.arms:
        row = rows.loc[arm.cell]
        assert (row["verdict"], row["tied_with_best"], row["value"]) == (
            arm.change.verdict,
            arm.tied_with_best,
            approx(arm.value),
        )
        assert arm.transform == "none" or row["high"] / row["reference_value"] == approx(arm.change.high)


def test_each_outcome_and_the_set_tied_with_the_best(cell):
    planted = {"none": 1, "wcc": 1.1, "zscore": 0.9, "percentile": 0.903, "threshold": 1.003}
    rows = pd.DataFrame(
        tables.verdict_rows(study_of([cell("als-wr", name, rmse, "rmse") for name, rmse in planted.items()]))
    )
    assert rows["verdict"].tolist() == ["reference", "worse", "better", "better", "the same"]
    assert rows.loc[rows["tied_with_best"], "transform"].tolist() == ["zscore", "percentile"]
    assert rows["estimate"][1] == approx(0.1, abs=1e-3)


@pytest.mark.parametrize(("protocol", "verdict"), [("fair", "undecided"), ("published", "better")])
def test_a_win_that_comes_from_forgotten_rows_is_withheld(cell, protocol, verdict):
    cells = [
        cell("als-wr", "none", 1, "rmse"),
        cell("als-wr", "wcc", np.where(USES_PART, 0.2, 1.05), "rmse", forgets=True),
    ]
    row = list(tables.verdict_rows(study_of(cells, protocol)))[1]
    assert (row["verdict"], row["withheld"], row["common_value"]) == (
        verdict,
        protocol == "fair",
        approx(1.05, abs=1e-3),
    )


def test_the_breakdown_finds_who_gains(cell):
    cells = [cell("als-wr", "none", 1, "rmse"), cell("als-wr", "wcc", np.where(USES_PART, 0.8, 1), "rmse")]
    rows = pd.DataFrame(breakdown_rows(study_of(cells))).set_index("group")
    assert rows.loc[["whole scale", "part of the scale"], "verdict"].tolist() == ["the same", "better"]
    assert rows.loc["part less whole", "estimate"] == approx(-0.2, abs=1e-3)
    assert rows["exploratory"].all()

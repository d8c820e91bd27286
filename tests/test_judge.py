"""Decisions and their words, on synthetic cells with planted effects."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from benchmarks.decision import Simulation
from ratinglab.components import Spec
from ratinglab.data.durations import DAY
from ratinglab.data.folds import Dependence, Window
from ratinglab.data.scale import Scale
from ratinglab.data.target import Target
from ratinglab.evaluation.backtest import FoldResult
from ratinglab.evaluation.lookup import find_metric, find_model, find_transform
from ratinglab.evaluation.protocols import Scores
from ratinglab.evaluation.records import TrainingFacts
from ratinglab.report.answer.rows import as_json
from ratinglab.report.answer.words import answer_for
from ratinglab.study import tables
from ratinglab.study.cell import gathered
from ratinglab.study.comparison import Outcome
from ratinglab.study.contrasts import StudyOutline
from ratinglab.study.differences import Differences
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
            scores.overall["covered_cases"] = 150
            for key, centre in {metric: mean, **dict(views)}.items():
                scores.add_mean(key, centre + rng.normal(0, noise, USERS))
            if metric == "rmse":
                scores.by_user |= {"squared_error": scores.by_user["rmse"] ** 2, "scored": np.ones(USERS)}
                scores.errors = np.where(USES_PART & forgets, np.nan, scores.by_user["rmse"])
            profile = {"range_used": np.where(USES_PART, 0.5, 1), "train_rows": np.arange(USERS) % 9 + 1}
            trained = TrainingFacts(
                Scale(1, 5, 4), {"threshold": threshold} if threshold else {}, 1, False, 20, 0, 0, name, []
            )
            protocols = dict.fromkeys(("published", "fair"), scores)
            trials.append(FoldResult(np.arange(USERS), profile, protocols, threshold=threshold, trained=trained))
        rule, is_logged = find_transform(transform), model == "ours"
        is_baseline = is_logged or find_model(model).is_baseline
        parts = (
            ComponentInfo(Spec(transform, "", {}), is_control=rule.is_control, is_plain=rule.is_plain),
            ComponentInfo(Spec(model, "", {}), "a list", is_baseline=is_baseline, is_logged=is_logged),
        )
        info = CellInfo("d", name, "random", *parts, {}, find_metric(metric).measure(), metric == "rmse")
        return validated(gathered(info, trials), np.mean(mean) + rng.normal(0, noise / USERS**0.5, 5))

    return cell


def validated(cell, scores, cases=USERS):
    repeats = zip(cell.repeats, scores, strict=True)
    return replace(
        cell, repeats=[replace(one, validation_score=score, validation_cases=cases) for one, score in repeats]
    )


def scoring(cell, by_fold):
    """With these means in its folds."""
    values = cell.read_array("fair/ndcg@10")
    values += np.c_[by_fold] - values.mean(axis=1, keepdims=True)
    for repeat, score in zip(cell.repeats, by_fold, strict=True):
        repeat.overall["fair"]["ndcg@10"] = score
    return cell


def on_windows(cell, **facts):
    windows = [Window(k * 7 * DAY, (k + 1) * 7 * DAY, "batch", USERS) for k in range(5)]
    return replace(cell, info=replace(cell.info, windows=windows, dependence=Dependence.PERIODS, **facts))


def study_of(cells, protocol="fair", grids=None, theirs=""):
    grids = grids or {"any name": list(range(len(cells)))}
    references = dict.fromkeys(grids, "none")
    return StudyOutline("s", grids, references, [protocol], [], [10], 0.01, True, users_reference=theirs).filled(cells)


def judged(cells, **options):
    return judge(study_of(cells, **options), "d", "random", SUMMARY)


AS_THEY_ARE = "Nothing beats the plain alternative. Train EASE on the ratings as they are (rule: none)."


@pytest.mark.parametrize(
    ("wcc", "presence", "noise", "outcome", "advised", "headline"),
    [
        (0.6, 0.55, 0.002, Outcome.CHANGE, "wcc", "Apply wcc. Train EASE on that (rule: wcc)."),
        (0.499, 0.499, 0.002, Outcome.NO_DIFFERENCE, "none", AS_THEY_ARE),
        (0.47, 0.47, 0.4, Outcome.KEEP, "none", AS_THEY_ARE),
        (0.55, 0.6, 0.002, Outcome.CHANGE, "presence", "Nothing beats the plain alternative. "),
        (0.603, 0.6, 0.002, Outcome.CHANGE, "presence", "Nothing clearly beats the plain alternative. "),
    ],
)
def test_the_recipe_is_the_advice(cell, wcc, presence, noise, outcome, advised, headline):
    means = {"none": 0.5, "wcc": wcc, "presence": presence}
    found = judged([cell("ease", name, mean, noise=noise) for name, mean in means.items()])
    decision, answer = found.decision, answer_for(found)
    assert (decision.outcome, decision.best.transform, found.recipe.transform.name) == (outcome, advised, advised)
    assert answer.headline.startswith(headline) and decision.is_gain == (advised == "wcc")
    assert "today" not in str(answer).lower()


def test_the_gain_is_over_the_best_plain_alternative_and_the_table_keeps_its_own(cell):
    means = {("ease", "none"): 0.1, ("ease", "presence"): 0.4, ("ease", "wcc"): 0.55, ("trending", "none"): 0.5}
    found = judged([cell(*arm, mean, views={"precision@10": mean / 10}, noise=0.0002) for arm, mean in means.items()])
    printed = as_json(found)
    assert printed["against"] == approx(
        {"name": "trending", "value": 0.5, "change": 0.1, "low": 0.1, "high": 0.1}, abs=1e-3
    )
    assert (printed["table"][0]["change"], printed["shown"]) == (approx(4.5, 0.01), True)
    assert answer_for(found).details[0] == (
        "Against the best plain alternative (trending): +10.0% in nDCG@10; 55 hits in 100 lists against 50."
    )
    forecast = found.recipe.forecast
    assert (forecast.value, forecast.baselines) == (approx(0.55, 0.01), {"trending": approx(0.5, 0.01)})


def test_each_window_is_scored_with_what_led_before_it(cell):
    none = scoring(validated(cell("ease", "none", 0.5), [0.5] * 5, 2 * USERS), [0.5] * 5)
    wcc = scoring(validated(cell("ease", "wcc", 0.5), [0.45] * 5, 2 * USERS), [0.58, 0.58, 0.6, 0.7, 0.6])
    decision = judged([on_windows(none), on_windows(wcc)]).decision
    assert [leader.split()[1] for leader in decision.against.leaders] == ["none", "none", "wcc", "wcc", "wcc"]
    gains, change = np.array([0, 0, 0.1, 0.2, 0.1]) / 0.5, decision.against.change
    t = stats.t(4, gains.mean(), stats.sem(gains))
    assert (change.estimate, change.low, change.high) == approx((t.mean(), *t.interval(0.95)), abs=1e-3)
    assert (decision.chance_better, decision.shown, decision.best.transform) == (approx(t.sf(0), 1e-3), False, "wcc")


def test_a_plain_alternative_that_only_led_early_does_not_raise_the_gain(cell):
    early = validated(cell("trending", "none", 0.45), [0.9] * 5)
    found = judged(
        [on_windows(one) for one in (cell("ease", "none", 0.5), validated(cell("ease", "wcc", 0.6), [1] * 5), early)]
    )
    against = as_json(found)["against"]
    assert (against["name"], against["change"]) == ("none with ease", approx(0.2, abs=1e-3))


def test_without_windows_each_fold_is_scored_with_what_led_on_its_validation_rows(cell):
    wcc = validated(cell("ease", "wcc", 0.6), [0.6, 0.4, 0.6, 0.6, 0.6])
    assert judged([cell("ease", "none", 0.5), wcc]).decision.against.change.estimate == approx(0.16, abs=1e-3)


@pytest.mark.parametrize(("split", "gain"), [(on_windows, 0.16), (lambda cell: cell, 0.2)])
def test_stored_cells_without_validation_scores_are_judged_on_the_other_folds(cell, split, gain):
    cells = [split(validated(cell("ease", name, mean), [None] * 5, 0)) for name, mean in (("none", 0.5), ("wcc", 0.6))]
    decision = judged(cells).decision
    assert (decision.best.transform, decision.against.change.estimate) == ("wcc", approx(gain, abs=1e-3))


def test_a_likely_gain_is_advised_without_being_called_shown(cell):
    none, wcc = (
        scoring(cell("ease", name, mean, noise=0.3), [mean] * 5) for name, mean in (("none", 0.5), ("wcc", 0.52))
    )
    found = judged([validated(none, [0.5] * 5), validated(wcc, [0.6] * 5)])
    decision = found.decision
    assert (decision.best.transform, decision.shown) == ("wcc", False)
    assert decision.against.change.low < 0 and 0.8 < decision.chance_better < 0.975
    assert answer_for(found).details[1].startswith("Likely, but it could be chance: 95% interval −")


@pytest.mark.slow
def test_simulated_studies_are_seldom_wrong_and_find_a_real_gain(cell):
    rules = ("none", "presence", "wcc", "binarize", "zscore", "learned")
    study = study_of([on_windows(cell("ease", name, 0.5, noise=0.25)) for name in rules])
    simulation = Simulation(Differences.of(study, "random", find_metric("ndcg@10").measure()))
    truths = simulation.scenarios()
    equal, gain = (simulation.figures(truths[name], 100) for name in ("none: all arms are equal", "+20%"))
    assert equal.shown <= 0.05 and equal.advised <= 0.25 and -0.03 < equal.printed <= 0
    assert gain.shown >= 0.75 and 0.17 < gain.printed <= 0.2
    assert min(equal.covered, gain.covered) >= 0.93


@pytest.mark.parametrize(
    ("rule", "simple", "advice"), [(0.503, 0.4, "none"), (0.51, 0.4, "wcc"), (0.51, 0.507, "list")]
)
def test_the_plain_alternative_is_kept_where_the_gain_is_under_delta(cell, rule, simple, advice):
    found = judged([cell("ease", "none", 0.5), cell("ease", "wcc", rule), cell("popularity", "none", simple)])
    assert ("list" if found.decision.best.model == "popularity" else found.decision.best.transform) == advice
    assert ("but a change must gain 1%" in answer_for(found).details[1]) == (advice != "wcc")


@pytest.mark.parametrize(
    ("theirs", "gain", "named"),
    [
        ("none", 1, "your rule (EASE, rule none)"),
        ("trending", 2, "your list (trending)"),
        ("ours", 0.5, "your lists (ours)"),
    ],
)
def test_the_users_own_reference_replaces_the_plain_alternative(cell, theirs, gain, named):
    means = {("ease", "none"): 0.3, ("ease", "presence"): 0.5, ("ease", "wcc"): 0.6}
    means |= {("bpr", "none"): 0.1, ("trending", "none"): 0.2, ("ours", "none"): 0.4}
    found = judged([cell(*arm, mean) for arm, mean in means.items()], theirs=theirs)
    details = answer_for(found).details
    assert found.decision.against.change.estimate == approx(gain, abs=0.01)
    assert details[0].startswith(f"Against {named}: +")
    assert any(line.startswith("The best plain alternative (EASE, rule presence) scores 0.") for line in details)


def test_logged_lists_that_win_are_kept_and_are_never_the_recipe(cell):
    cells = [cell("ease", "none", 0.4), cell("ease", "wcc", 0.45), cell("ours", "none", 0.6)]
    found = judged(cells, theirs="ours")
    answer = answer_for(found)
    assert (found.decision.outcome, found.recipe.model.name, found.recipe.transform.name) == ("keep", "ease", "wcc")
    assert (answer.headline, answer.to_apply) == (
        "Keep your lists (ours): nothing that was tried beats that.",
        "To try the runner-up",
    )
    assert answer.details[1].startswith("Trying to beat it gave −25.0%")
    assert "cover 750 of 1,000 cases" in answer.details[2] and "because users saw them" in answer.details[2]

    for repeat in cells[-1].repeats:
        repeat.overall["fair"]["covered_cases"] = 0
    details = answer_for(judged(cells, theirs="ours")).details
    assert details[0].startswith("Against the best plain alternative") and "cover none of the" in details[-1]


def test_a_reference_near_zero_gets_hits_and_no_percentage(cell):
    cells = [
        cell("ease", name, mean, views={"precision@10": mean / 10}, noise=1e-5)
        for name, mean in (("none", 0.003), ("wcc", 0.3))
    ]
    found = judged(cells)
    details = answer_for(found).details
    assert details[0].endswith("30.0 hits in 100 lists against 0.3, too near 0 for a percentage.")
    assert (
        details[1].startswith("A sure gain: chance of a gain over 99%.") and as_json(found)["against"]["change"] is None
    )


def test_an_online_test_of_the_size_that_is_given_has_its_power(cell):
    none, wcc = (
        scoring(cell("ease", name, mean, noise=0.3), [mean] * 5) for name, mean in (("none", 0.5), ("wcc", 0.6))
    )
    found = judged([none, wcc])
    each = found.decision.against.online_users // 2
    ours, theirs = (np.random.default_rng(seed).normal(mean, 0.3, (2000, each)) for seed, mean in enumerate((0.6, 0.5)))
    assert np.mean(stats.ttest_ind(ours, theirs, axis=1).pvalue < 0.05) == approx(0.8, abs=0.04)
    assert f"An online test needs about {round(2 * each, -1)} users" in answer_for(found).details[2]


def test_all_that_must_be_said_fits_in_five_short_lines(cell):
    def arm(model, rule, mean, met, new, covered):
        views = {"ndcg_visited@10": met, "ndcg_unvisited@10": new, "catalogue_coverage@10": covered}
        left_out = [Window(0, 1, "batch", cases) for cases in (0, 0, 3)]
        return on_windows(
            cell(model, rule, mean, views=views, noise=1e-4), windows_left_out=left_out, target=Target(exclude="none")
        )

    cells = [arm("ease", "none", 0.3, 0.3, 0.02, 0.5), arm("ease", "wcc", 0.5, 0.6, 0.001, 0.1)]
    cells += [arm("trending", "none", 0.1, 0.1, 0.065, 0.01), arm("ours", "none", 0.4, 0.5, 0.01, 0.5)]
    gain, sure, logged, new_items, online = answer_for(judged(cells, theirs="ours")).details
    assert gain.endswith("The cost: the share of items listed falls from 50% to 10%.")
    assert sure.endswith("batch; 2 empty windows and 1 short window left out.")
    assert new_items == (
        "On repeats, nDCG@10 is 0.600 against 0.500; on items new to the user, 0.001 against 0.010, "
        "where trending scores 0.065."
    )
    assert max(map(len, (gain, sure, logged, online))) <= 180


def test_the_table_of_one_model_does_not_depend_on_the_others(cell):
    def arms_of(model, means):
        return [
            cell(model, name, mean, noise=0.3) for name, mean in zip(("none", "wcc", "binarize"), means, strict=True)
        ]

    ease, others = arms_of("ease", (0.5, 0.54, 0.47)), arms_of("bpr", (0.2, 0.7, 0.1))
    alone, beside = (
        next(one.advised for one in judged(cells).decision.by_model if one.advised.model == "ease")
        for cells in (ease, others + ease)
    )
    assert (alone.transform, alone.change) == (beside.transform, beside.change)


def test_a_cost_that_a_user_would_mind_is_among_the_eight_lines(cell):
    cells = [
        cell("ease", "none", 0.5, views={"disliked@10": 0.04}),
        cell("ease", "wcc", 0.6, views={"disliked@10": 0.12}),
    ]
    details = answer_for(judged(cells)).details
    assert "The cost: lists with a disliked item rise from 4.0% to 12%." in details and len(details) <= 5


def test_a_clear_winner_keeps_its_gain_and_risks_nothing(cell):
    decision = judged([cell("ease", "none", 0.5), cell("ease", "wcc", 0.6), cell("ease", "binarize", 0.4)]).decision
    assert (decision.against.change.estimate, decision.at_stake) == (approx(0.2, abs=1e-3), 0)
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
    assert answer_for(found).headline.startswith(f"Nothing beats the plain alternative. Use {baseline}")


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

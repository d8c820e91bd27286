"""Results in, a typed decision out. Nothing here reads a file, or depends on the name of a grid or a figure."""

from dataclasses import replace
from typing import Any

import numpy as np

from ratinglab.data.scale import Scale
from ratinglab.evaluation.records import Measure
from ratinglab.study.comparison import ArmResult, Change, Decision, JudgedStudy, ModelAdvice, Outcome
from ratinglab.study.groups import StudyResults
from ratinglab.study.pool import Pool
from ratinglab.study.recipe import RecipeFile
from ratinglab.study.results import CellResult
from ratinglab.study.second_views import disagreements
from ratinglab.study.statistics import FEWEST_USERS, Verdict

_NO_MEASURE = Measure("ndcg@10", "nDCG@10", "", top=10)


def judge(study: StudyResults, dataset: str, split: str, summary: dict[str, Any]) -> JudgedStudy:
    """The first metric that the study's arms were run for decides. `summary` is what `describe` says of the data."""
    cells = [cell for cell in study.cells() if cell.info.split == split]
    measures = list(dict.fromkeys(cell.info.measure for cell in cells))
    pools = [pool for measure in measures if (pool := Pool.of(study, split, measure)).arms]
    if pools and (pools[0].measure != measures[0] or (study.skipped and _is_lone_baseline(pools[0]))):
        pools = []
    scale = Scale(*(summary["scale"][key] for key in ("low", "high", "like", "counts")))
    by_name = {cell.info.name: cell for cell in cells}

    def recipe(arm: ArmResult) -> RecipeFile:
        return RecipeFile.of(by_name[arm.cell]) if arm.cell else RecipeFile.untested(scale)

    decision = decide(pools[0]) if pools else _without_results(measures[0] if measures else _NO_MEASURE)
    if decision.outcome is Outcome.TOO_LITTLE:
        decision = replace(decision, why_too_little=_why_too_little(decision, cells, study, summary))
    rating = next((decide(pool) for pool in pools[1:] if pool.measure.key == "rmse"), None)
    repeated, held_out = (
        sum(one.overall("fair", key).sum() for one in cells[:1]) for key in ("repeated_rows", "test_rows")
    )
    return JudgedStudy(
        dataset,
        study.name,
        split,
        cells[0].info.split_meaning if cells else "",
        len(cells[0].repeats) if cells else 0,
        study.delta,
        decision,
        rating if rating and rating.outcome is not Outcome.TOO_LITTLE else None,
        recipe(decision.best),
        {advice.advised.model: recipe(advice.advised) for advice in decision.by_model},
        study.skipped,
        list(dict.fromkeys(cell.info.limit for cell in cells if cell.info.limit)),
        float(repeated / (held_out or 1)),
    )


def decide(pool: Pool) -> Decision:
    """The instruction is the highest-scoring arm that is a reference, or is shown to beat its own model's reference."""
    arms = pool.ranked([pool.result(cell) for cell in pool.arms])
    baselines = pool.ranked([pool.result(cell) for cell in pool.baselines])
    advice = _advice(arms)
    best, best_bet, reference = advice.advised, advice.best_bet, pool.reference_name()
    by_model = [_advice([arm for arm in arms if arm.model == model]) for model in dict.fromkeys(a.model for a in arms)]
    decision = Decision(
        pool.measure, Outcome.TOO_LITTLE, reference, best, arms, baselines, by_model=by_model, users=pool.users
    )
    if pool.users < FEWEST_USERS or pool.folds < 2:
        return decision

    others = [arm for arm in arms if arm.change.verdict is not Verdict.REFERENCE and not arm.is_control]
    if baselines and (best.mostly_popularity or pool.ranked([best, baselines[0]])[0] is not best):
        outcome, best = Outcome.BASELINE, baselines[0]
        best_bet = arms[0] if pool.ranked([best, arms[0]])[0] is not best else None
    elif best.change.verdict is Verdict.BETTER:
        outcome = Outcome.CHANGE
    elif any(arm.change.verdict is Verdict.UNDECIDED for arm in others if arm.model == best.model) or best_bet:
        outcome = Outcome.KEEP
    else:
        outcome = Outcome.NO_DIFFERENCE
    picked = best if outcome is Outcome.CHANGE else best_bet
    return replace(
        decision,
        outcome=outcome,
        best=best,
        best_bet=best_bet,
        expected_change=pool.unflattered_change(picked) if picked else None,
        at_stake=pool.at_stake(best),
        disagreements=[] if outcome is Outcome.BASELINE else disagreements(pool, best, arms),
        pairs=pool.pairs(),
    )


def _is_lone_baseline(pool: Pool) -> bool:
    return len(pool.arms) == 1 and pool.arms[0].info.model.is_baseline


def _advice(ranked: list[ArmResult]) -> ModelAdvice:
    own = [arm for arm in ranked if not arm.is_control and not arm.mostly_popularity]
    safe = [arm for arm in own if arm.change.verdict in (Verdict.REFERENCE, Verdict.BETTER)]
    references = [arm for arm in ranked if arm.change.verdict is Verdict.REFERENCE]
    advised = (safe or references)[0]
    higher = own[: own.index(advised)] if advised in own else own
    return ModelAdvice(advised, next((arm for arm in higher if arm.change.verdict is Verdict.UNDECIDED), None))


def _without_results(measure: Measure) -> Decision:
    untested = ArmResult("none", "popularity", 0.0, Change(None, None, None, Verdict.REFERENCE))
    return Decision(measure, Outcome.TOO_LITTLE, "none", untested, [])


def _why_too_little(decision: Decision, cells: list[CellResult], study: StudyResults, summary: dict[str, Any]) -> str:
    users, a_user = summary["users"], summary["ratings"] / summary["users"]
    if users < FEWEST_USERS:
        return f"A verdict needs {FEWEST_USERS} users, and this data has {users}."
    if cells and len(cells[0].repeats) < 2:
        return "A verdict needs two repeats or more."
    if a_user < 5:
        return (
            f"Each user has too few ratings, {a_user:.1f} on average: a user needs some to train on, one to choose "
            "settings with and one to test on. Collect more for each user, or keep those who have five with --core 5."
        )
    if not decision.arms and study.skipped:
        return next(iter(study.skipped.values()))
    like = summary["scale"]["like"]
    needs = f"A verdict needs {FEWEST_USERS} users with a relevant held-out item, and this data has {decision.users}."
    return (
        needs
        if like is None or np.isnan(like)
        else f"{needs} Is the like threshold, {like:g}, too high? --like sets it."
    )

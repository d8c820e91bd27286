"""Results in, a typed decision out. Nothing here reads a file, or depends on the name of a grid or a figure."""

from dataclasses import replace
from typing import Any

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.scale import Scale
from ratinglab.data.target import Target
from ratinglab.evaluation.records import UNRENEWED, Measure
from ratinglab.study.comparison import ArmResult, Change, Decision, JudgedStudy, Outcome, SearchCheck
from ratinglab.study.contrasts import StudyResults
from ratinglab.study.decision import decide
from ratinglab.study.declared import stitched
from ratinglab.study.differences import Differences
from ratinglab.study.recipe import Forecast, RecipeFile
from ratinglab.study.results import CellInfo, CellResult, arm_key
from ratinglab.study.statistics import FEWEST_USERS, Verdict
from ratinglab.study.tables import changes_by_group
from ratinglab.transforms.base import BLEND

_NO_MEASURE = Measure("ndcg@10", "nDCG@10", "", top=10)


def judge(study: StudyResults, dataset: str, split: str, summary: dict[str, Any]) -> JudgedStudy:
    """The first metric that the study's arms were run for decides. `summary` is what `describe` says of the data."""
    cells = [cell for cell in study.cells() if cell.info.split == split]
    measures = list(dict.fromkeys(cell.info.measure for cell in cells))
    by_measure = [one for measure in measures if (one := Differences.of(study, split, measure)).arms]
    if by_measure and (by_measure[0].measure != measures[0] or (study.skipped and _is_lone_baseline(by_measure[0]))):
        by_measure = []
    scale = Scale(*(summary["scale"][key] for key in ("low", "high", "like", "counts")))
    by_name, readings = {cell.info.name: cell for cell in cells}, summary.get("readings", [])

    def recipe(arm: ArmResult) -> RecipeFile:
        if not arm.cell:
            return RecipeFile.untested(scale).with_format(readings)
        cell = by_name[arm.cell]
        measured = _gains(arm) | {"forecast": _forecast(arm, decision, cell)}
        return RecipeFile.of(cell).model_copy(update=measured).with_format(readings)

    decision = decide(by_measure[0]) if by_measure else _without_results(measures[0] if measures else _NO_MEASURE)
    if decision.outcome is Outcome.TOO_LITTLE:
        decision = replace(decision, why_too_little=_why_too_little(decision, cells, study, summary))
    rating = next((decide(one) for one in by_measure[1:] if one.measure.key == "rmse"), None)
    repeated, held_out = (
        sum(one.overall("fair", key).sum() for one in cells[:1]) for key in ("repeated_rows", "test_rows")
    )
    dropped = [info for info in study.dropped if info.split == split]
    untested = {
        info.model.spec.name: recipe(unchanged).with_untested_model(info)
        for info in dropped
        if decision.against
        and (unchanged := decision.under_reference_rule)
        and info.transform.spec.name == decision.reference
    }
    return JudgedStudy(
        dataset,
        study.name,
        split,
        cells[0].info.split_meaning if cells else "",
        len(cells[0].repeats) if cells else 0,
        study.delta,
        decision,
        rating if rating and rating.outcome is not Outcome.TOO_LITTLE else None,
        recipe(decision.for_recipe),
        {advice.advised.model: recipe(advice.advised) for advice in decision.by_model} | untested,
        study.skipped,
        list(dict.fromkeys(cell.info.limit for cell in cells if cell.info.limit)),
        float(repeated / (held_out or 1)),
        is_one_test=bool(cells) and cells[0].info.is_one_test,
        windows=cells[0].info.windows if cells else [],
        target=cells[0].info.target if cells else Target(),
        unseen=_unseen(cells[0]) if cells else {},
        dropped={_dropped_name(info, decision): info.drop.change for info in dropped if info.drop},
        is_searched_on_sample=any(cell.info.is_searched_on_sample for cell in cells),
        events_after_until=cells[0].info.events_after_until if cells else 0,
        by_step=any(cell.info.by_step for cell in cells),
        windows_left_out=cells[0].info.windows_left_out if cells else [],
        **_users_words(summary),
        **_of_the_advice(decision, by_name, study.delta),
    )


def _is_lone_baseline(differences: Differences) -> bool:
    return len(differences.arms) == 1 and differences.arms[0].info.model.is_baseline


def _without_results(measure: Measure) -> Decision:
    untested = ArmResult("none", "popularity", 0.0, Change(None, None, None, Verdict.REFERENCE))
    return Decision(measure, Outcome.TOO_LITTLE, "none", untested, [])


def _why_too_little(decision: Decision, cells: list[CellResult], study: StudyResults, summary: dict[str, Any]) -> str:
    users, a_user = summary["users"], summary["ratings"] / summary["users"]
    if users < FEWEST_USERS:
        return f"A verdict needs {FEWEST_USERS} users, and this data has {users}."
    if cells and len(cells[0].repeats) < 2 and not cells[0].info.is_one_test:
        return "A verdict needs two repeats or more."
    if a_user < 5:
        rows = "items" if summary["scale"]["counts"] else "ratings"
        return (
            f"Each user has too few {rows}, {a_user:.1f} on average: a user needs some to train on, one to choose "
            "settings with and one to test on. Collect more: about five for each of a few hundred users will do."
        )
    if not decision.arms and study.skipped:
        return next(iter(study.skipped.values()))
    like = summary["scale"]["like"]
    needs = f"A verdict needs {FEWEST_USERS} users with a relevant held-out item, and this data has {decision.users}."
    if cells and cells[0].info.windows:
        return f"{needs} Test more of the log, with more --windows or a longer --horizon, or take --split kfold."
    return (
        needs
        if like is None or np.isnan(like)
        else f"{needs} Is the like threshold, {like:g}, too high? --like sets it."
    )


def _gains(arm: ArmResult) -> dict[str, float]:
    """Over the reference rule: as tested, and as the weights alone gave it."""
    if (gain := arm.change.estimate) is None:
        return {}
    added = next((part.adds.estimate for part in arm.parts if part.name == BLEND), None)
    alone = {} if added is None or added <= -1 else {"gain_without_blend": round((1 + gain) / (1 + added) - 1, 4)}
    return {"gain": round(gain, 4)} | alone


def _forecast(arm: ArmResult, decision: Decision, cell: CellResult) -> Forecast | None:
    """For a model that is not renewed after its training, since that is what `score` measures."""
    windows, unrenewed = cell.info.windows, decision.measure.key + UNRENEWED
    by_fold = cell.overall("fair", unrenewed).tolist() or [score for score in arm.by_fold if score is not None]
    if not by_fold or not np.isfinite(arm.value):
        return None
    simple_lists = [one for one in decision.baselines if not one.is_logged]
    return Forecast(
        metric=decision.measure.key,
        value=arm.described.get(unrenewed, arm.value),
        low=min(by_fold),
        high=max(by_fold),
        cases=decision.cases,
        baselines={one.model: one.described.get(unrenewed, one.value) for one in simple_lists},
        horizon=float(np.mean([window.end - window.start for window in windows])) / DAY if windows else None,
    )


def _dropped_name(info: CellInfo, decision: Decision) -> str:
    """A model is dropped by its reference arm."""
    rule, model = info.transform.spec.name, info.model.spec.name
    return model if rule == decision.reference else arm_key(rule, model)


def _unseen(cell: CellResult) -> dict[str, float]:
    """The shares of the targets that no list could find, by cause."""
    targets = cell.overall("fair", "targets").sum()
    causes = ("on_new_items", "of_new_users", "hidden") if targets else ()
    return {cause: float(cell.overall("fair", f"targets_{cause}").sum() / targets) for cause in causes}


def _users_words(summary: dict[str, Any]) -> dict[str, Any]:
    columns = summary["readings"][0]["columns"] if summary.get("readings") else {}
    if not summary["scale"]["counts"]:
        return {}
    kinds = dict(sorted(summary.get("events", {}).items(), key=lambda pair: -pair[1]))
    return {
        "kinds": kinds,
        "event_word": "event",
        "amount_word": columns.get("amount", columns.get("rating", "amount")),
    }


def _of_the_advice(decision: Decision, cells: dict[str, CellResult], delta: float) -> dict[str, Any]:
    if not (against := decision.against) or not decision.best_of_models:
        return {}
    ours, theirs = stitched([cells[name] for name in against.leaders]), cells[against.reference.cell]
    has_groups = decision.is_gain and against.change.estimate is not None
    named = [arm.cell for arm in (decision.best, against.reference, decision.simple_list) if arm]
    searched = dict.fromkeys(arm.cell for arm in (decision.best_of_models, against.reference) if arm in decision.arms)
    return {
        "examples": {name: cells[name].repeats[-1].examples for name in named},
        "groups": changes_by_group(ours, theirs, decision.measure.key) if has_groups else [],
        "searches": [check for name in searched if (check := check_search(cells[name], delta))],
    }


def check_search(cell: CellResult, delta: float) -> SearchCheck | None:
    """The late gain is of the first fold's search, which is the only one that starts from nothing on windows.

    A rule with parts is searched until no step gains, so its late gains are no sign of a search cut short.
    """
    info, first = cell.info, cell.repeats[0]
    sign = -1 if info.measure.lower_is_better else 1
    values = [sign * attempt.value for attempt in first.attempts if attempt.value is not None]
    if not info.searched or not values:
        return None
    early = max(values[: -(len(values) // 3) or None])
    late_gain = (max(values) - early) / abs(early) if early and len(values) >= 3 and not first.parts else None
    is_short = info.budget < (usual := 4 + 4 * len(info.searched))
    is_rising = late_gain is not None and late_gain > delta
    on_edge = list(dict.fromkeys(key for repeat in cell.repeats for key in repeat.on_edge))
    return SearchCheck(info.name, info.budget, max(2 * info.budget, usual), late_gain, is_short, is_rising, on_edge)

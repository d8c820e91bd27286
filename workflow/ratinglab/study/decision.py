"""The decision: the advice, what it gains, what it costs, and where another view would differ."""

from dataclasses import replace
from math import ceil

import numpy as np
from scipy.special import ndtri

from ratinglab.study.comparison import ArmResult, Change, Contrast, Cost, Decision, Disagreement, ModelAdvice, Outcome
from ratinglab.study.contrasts import overall_value
from ratinglab.study.declared import Declared, declare, stitched
from ratinglab.study.differences import PROTOCOL, Differences
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import FEWEST_USERS, LEVEL, Verdict

ONLINE_POWER = 0.8
_NEAR_ZERO, _FEWEST_HITS = 0.2, 10  # a reference is near 0 under this share of the leaders' score, or these cases
_MEANINGS = {
    "": "relevant means a rating that reaches the like threshold",
    "_own_mean": "relevant means a rating at or above the user's own mean",
    "_graded": "relevance is graded by the rating",
}
_OWN_ITEMS = "only each user's own held-out items are ranked, so that guessing what they will try earns nothing"
_DISLIKES = "you count the lists that hold an item which the user went on to rate low"
_MORE_DISLIKED, _LESS_COVERED = 1.25, 0.5  # ratios to the reference that a user would mind
_LEAST_RISE = 0.02  # of the share of lists with a dislike


def decide(differences: Differences) -> Decision:
    cells = [*differences.arms, *differences.baselines]
    results = {cell: differences.result(cell) for cell in cells}
    arms, baselines = (
        differences.ranked([results[cell] for cell in some]) for some in (differences.arms, differences.baselines)
    )
    models = list(dict.fromkeys(arm.model for arm in arms))
    unchanged = [ModelAdvice(results[differences.references[model]], None) for model in models]
    decision = Decision(
        differences.measure,
        Outcome.TOO_LITTLE,
        differences.reference_name(),
        unchanged[0].advised,
        arms,
        baselines,
        by_model=unchanged,
        users=differences.users,
        cases=differences.cases,
    )
    if not differences.has_intervals(FEWEST_USERS):
        return decision

    def advice(declared: Declared) -> ModelAdvice:
        advised, leader = results[declared.advised], results[declared.leader]
        return ModelAdvice(advised, leader if differences.sign * (leader.value - advised.value) > 0 else None)

    def advice_for(model: str) -> ModelAdvice:
        own = [cell for cell in differences.arms if cell.model == model]
        return advice(declared if declared.advised in own else declare(differences, own))

    declared = declare(differences, cells)
    overall, by_model = advice(declared), list(map(advice_for, models))
    best, reference = overall.advised, results[declared.reference]
    of_models = max(
        (one.advised for one in by_model), key=lambda arm: (not arm.mostly_popularity, differences.sign * arm.value)
    )
    is_model = declared.advised in differences.arms
    return replace(
        decision,
        outcome=_outcome(best, reference, arms),
        best=best,
        best_bet=overall.best_bet,
        at_stake=differences.at_stake(best),
        by_model=by_model,
        disagreements=_disagreements(differences, best, arms) if is_model else [],
        pairs=differences.pairs(),
        against=_contrast(declared, differences, results),
        chance_better=declared.chance,
        shown=declared.is_shown,
        best_of_models=best if is_model else of_models,
        simple_list=next((arm for arm in baselines if not arm.is_logged), None),
        costs=_costs(best, reference, differences),
    )


def _outcome(best: ArmResult, reference: ArmResult, arms: list[ArmResult]) -> Outcome:
    if best.is_logged:
        return Outcome.KEEP
    if best not in arms:
        return Outcome.BASELINE
    if best is not reference or best.change.verdict is not Verdict.REFERENCE:
        return Outcome.CHANGE
    verdicts = {arm.change.verdict for arm in arms if arm.model == best.model and not arm.is_control}
    return Outcome.KEEP if verdicts & {Verdict.UNDECIDED, Verdict.BETTER} else Outcome.NO_DIFFERENCE


def _contrast(declared: Declared, differences: Differences, results: dict[CellResult, ArmResult]) -> Contrast:
    measure, base, gain = differences.measure, declared.base, declared.difference.estimate
    sides = stitched(declared.leaders), declared.reference
    change = differences.change(declared.difference, base, measure.lower_is_better)
    contrast = Contrast(
        results[declared.reference],
        results[declared.leader],
        declared.is_users,
        change,
        (base + gain, base),
        leaders=[cell.info.name for cell in declared.leaders],
    )
    if measure.top is None:
        return contrast
    ours, theirs = (side.arrays(f"{PROTOCOL}/{measure.key}")[0] for side in sides)
    hits = [100 * measure.top * overall_value(side, PROTOCOL, f"precision@{measure.top}") for side in sides]
    is_near_zero = abs(base) < _NEAR_ZERO * abs(base + gain) or np.count_nonzero(np.nan_to_num(theirs)) < _FEWEST_HITS
    is_gain = declared.advised is not declared.reference
    return replace(
        contrast,
        change=Change(None, None, None, change.verdict) if is_near_zero else change,
        hits=None if np.isnan(hits).any() else (hits[0], hits[1]),
        online_users=online_users(gain, float(np.nanvar(ours) + np.nanvar(theirs))) if is_gain else None,
    )


def online_users(gain: float, variances: float) -> int:
    """In two equal groups together. Online, each user sees one list, so the values are not paired."""
    return 2 * ceil((ndtri((1 + LEVEL) / 2) + ndtri(ONLINE_POWER)) ** 2 * variances / gain**2)


def _costs(best: ArmResult, reference: ArmResult, differences: Differences) -> list[Cost]:
    """What gets worse under the advice, by enough that a user would mind."""
    keys = (f"{name}@{differences.measure.top}" for name in ("disliked", "catalogue_coverage"))
    disliked, covered = (Cost(key, reference.described.get(key, 0.0), best.described.get(key, 0.0)) for key in keys)
    minded = {
        disliked: disliked.after >= max(_MORE_DISLIKED * disliked.before, disliked.before + _LEAST_RISE),
        covered: covered.after < _LESS_COVERED * covered.before,
    }
    return [cost for cost, is_minded in minded.items() if is_minded and cost.metric != differences.measure.key]


def _disagreements(differences: Differences, advised: ArmResult, arms: list[ArmResult]) -> list[Disagreement]:
    """Where the advised change is shown to do harm or, if the advice is to change nothing, some change to help."""
    of_model = {arm.cell: arm for arm in arms if arm.model == advised.model and not arm.is_control and not arm.same_as}
    cells, found = [cell for cell in differences.arms if cell.info.name in of_model], []
    for metric, view in _other_metrics(differences).items():
        changes = differences.changes(metric, cells)
        if advised.change.verdict is Verdict.REFERENCE:
            against = [name for name, change in changes.items() if change.verdict is Verdict.BETTER]
        else:
            against = [
                name for name, change in changes.items() if name == advised.cell and change.verdict is Verdict.WORSE
            ]
        if against:  # the first is the one that costs least under the primary metric
            name = next(name for name in of_model if name in against)
            found.append(Disagreement(view, metric, of_model[name], changes[name]))
    return found


def _other_metrics(differences: Differences) -> dict[str, str]:
    """Other ways to score the same lists, in plain words."""
    measure = differences.measure
    if measure.top is None:
        return {}
    stem = measure.key.partition("@")[0].removesuffix("_own_mean").removesuffix("_graded")
    views = {f"{stem}{meaning}@{measure.top}": words for meaning, words in _MEANINGS.items()}
    views |= {f"ndcg_rated@{measure.top}": _OWN_ITEMS, f"disliked@{measure.top}": _DISLIKES}
    return {metric: words for metric, words in views.items() if metric != measure.key}

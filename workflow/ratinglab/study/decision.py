"""The advice: the arm with the highest expected score, unless a simpler one is about as good."""

from dataclasses import replace

from ratinglab.study.comparison import ArmResult, Cost, Decision, Disagreement, ModelAdvice, Outcome
from ratinglab.study.differences import Differences
from ratinglab.study.statistics import FEWEST_USERS, Verdict

_MEANINGS = {
    "": "relevant means a rating that reaches the like threshold",
    "_own_mean": "relevant means a rating at or above the user's own mean",
    "_graded": "relevance is graded by the rating",
}
_OWN_ITEMS = "only each user's own held-out items are ranked, so that guessing what they will try earns nothing"
_DISLIKES = "you count the lists that hold an item which the user went on to rate low"
_MORE_DISLIKED, _LESS_COVERED = 1.25, 0.5  # ratios to today's way that a user would mind
_LEAST_RISE = 0.02  # of the share of lists with a dislike


def decide(differences: Differences) -> Decision:
    arms = differences.ranked([differences.result(cell) for cell in differences.arms])
    baselines = differences.ranked([differences.result(cell) for cell in differences.baselines])
    models = dict.fromkeys(arm.model for arm in arms)
    by_model = [_advice([arm for arm in arms if arm.model == model], differences) for model in models]
    first = max(
        by_model, key=lambda one: (not one.advised.mostly_popularity, differences.sign * one.advised.expected_value)
    )
    best, runner_up = first.advised, first.best_bet
    today = next(arm for arm in arms if arm.model == best.model and arm.change.verdict is Verdict.REFERENCE)
    decision = Decision(
        differences.measure,
        Outcome.TOO_LITTLE,
        differences.reference_name(),
        best,
        arms,
        baselines,
        by_model=by_model,
        users=differences.users,
        cases=differences.cases,
    )
    if not differences.has_intervals(FEWEST_USERS):
        as_today = [ModelAdvice(_reference_of(one.advised, arms), None) for one in by_model]
        return replace(decision, best=today, by_model=as_today)

    simple = max(baselines, key=lambda arm: differences.sign * arm.expected_value, default=None)
    others = [arm for arm in arms if arm.model == best.model and arm is not today and not arm.is_control]
    model_arm = best
    if simple and (best.mostly_popularity or not _is_worth_it(best, simple, differences)):
        outcome, best, runner_up = Outcome.BASELINE, simple, best if _gain(best, simple, differences) > 0 else None
    elif best is not today:
        outcome = Outcome.CHANGE
    elif any(arm.change.verdict in (Verdict.UNDECIDED, Verdict.BETTER) for arm in others):
        outcome = Outcome.KEEP
    else:
        outcome = Outcome.NO_DIFFERENCE

    # Today's way is no gain over itself, so its chance is that of beating the next best.
    rival = today if best is not today else next((arm for arm in others if not arm.same_as), simple)
    over_today = differences.between(best, today) if outcome is Outcome.BASELINE else best.change
    picked = best if outcome is Outcome.CHANGE else runner_up
    return replace(
        decision,
        outcome=outcome,
        best=best,
        best_bet=runner_up,
        expected_change=picked.expected if picked else None,
        at_stake=differences.at_stake(best),
        disagreements=[] if outcome is Outcome.BASELINE else _disagreements(differences, best, arms),
        pairs=differences.pairs(),
        today=today,
        best_of_models=model_arm,
        simple_list=simple,
        over_today=over_today,
        over_simple_list=differences.between(model_arm, simple) if simple else None,
        chance_better=differences.expectations.chance(best.cell, rival.cell) if rival else None,
        shown=over_today.verdict is Verdict.BETTER,
        costs=_costs(best, today, differences),
    )


def _advice(arms: list[ArmResult], differences: Differences) -> ModelAdvice:
    """Of one model's arms, and from nothing else."""
    reference = _reference_of(arms[0], arms)
    rivals = [arm for arm in arms if not arm.is_control and not arm.mostly_popularity and not arm.same_as]
    highest = max(rivals, key=lambda arm: differences.sign * arm.expected_value, default=reference)
    if _is_worth_it(highest, reference, differences) or reference.mostly_popularity:
        return ModelAdvice(highest, None)
    return ModelAdvice(reference, highest if _gain(highest, reference, differences) > 0 else None)


def _reference_of(arm: ArmResult, arms: list[ArmResult]) -> ArmResult:
    return next(one for one in arms if one.model == arm.model and one.change.verdict is Verdict.REFERENCE)


def _gain(arm: ArmResult, simpler: ArmResult, differences: Differences) -> float:
    return differences.sign * (arm.expected_value - simpler.expected_value)


def _is_worth_it(arm: ArmResult, simpler: ArmResult, differences: Differences) -> bool:
    return _gain(arm, simpler, differences) > differences.delta * abs(simpler.expected_value)


def _costs(best: ArmResult, today: ArmResult, differences: Differences) -> list[Cost]:
    """What gets worse under the advice, by enough that a user would mind."""
    keys = (f"{name}@{differences.measure.top}" for name in ("disliked", "catalogue_coverage"))
    disliked, covered = (Cost(key, today.described.get(key, 0.0), best.described.get(key, 0.0)) for key in keys)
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

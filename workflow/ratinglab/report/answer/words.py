"""A decision in plain words, and the commands that apply it."""

from collections.abc import Iterator
from dataclasses import dataclass

from ratinglab.data.options import ReadOptions
from ratinglab.evaluation.records import Worth
from ratinglab.study.comparison import ArmResult, Change, Decision, JudgedStudy, Outcome
from ratinglab.study.recipe import RecipeFile
from ratinglab.study.statistics import Verdict

_MOST_NAMED = 4
_RELEVANT = {"_own_mean": "at or above the user's own mean", "_graded": "in proportion to its rating"}


@dataclass(frozen=True)
class Answer:
    headline: str  # the one instruction
    details: list[str]


def answer_for(comparison: JudgedStudy) -> Answer:
    decision = comparison.decision
    if decision.outcome is Outcome.TOO_LITTLE:
        return Answer(
            f"{_keep(decision, comparison)}: there is too little data to test a change.", [decision.why_too_little]
        )
    details = [
        *_evidence(decision, comparison),
        *_for_each_model(decision),
        *_second_views(decision),
        *_warnings(comparison),
    ]
    if comparison.rating_decision:
        details.append(_for_ratings(comparison.rating_decision))
    return Answer(_instruction(decision, comparison), details)


def percent(share: float | None, sign: str = "+") -> str:
    return "not known" if share is None else f"{share:{sign}.1%}".replace("-", "−")


def change_in_words(change: Change) -> str:
    if change.low is None:
        return percent(change.estimate)
    return f"{percent(change.estimate)} (95% interval {percent(change.low)} to {percent(change.high)})"


def rule_name(arm: ArmResult) -> str:
    return arm.transform if arm.threshold is None else f"{arm.transform} ≥ {arm.threshold:g}"


def arm_name(arm: ArmResult) -> str:
    return f"{rule_name(arm)} with {arm.model}"


def worth_in_words(worth: list[Worth]) -> str:
    levels = (f"{one.rating:.0f}" if abs(one.rating) >= 100 else f"{one.rating:.3g}" for one in worth)
    pairs = (f"{level} → {round(one.weight, 2) + 0.0:g}" for level, one in zip(levels, worth, strict=True))
    return ", ".join(pairs).replace("-", "−")


def _keep(decision: Decision, comparison: JudgedStudy) -> str:
    if decision.reference != "none":
        return f"Keep to {decision.reference}"
    return f"Keep the {'counts' if comparison.recipe.scale.counts else 'ratings'} as they are"


def _instruction(decision: Decision, comparison: JudgedStudy) -> str:
    best = decision.best
    if decision.outcome is Outcome.BASELINE:
        return f"Use {best.model}, {best.model_meaning}: no other model is shown to do better on this data."
    if decision.outcome is Outcome.CHANGE:
        meaning = f": {best.transform_meaning}" if best.transform_meaning else ""
        if comparison.recipe.scale.counts and not comparison.recipe.transform.source:
            meaning = meaning.replace("rating", "count")
        return f"Use the model {best.model} and the rule {rule_name(best)}{meaning}."
    why = "no rule is shown to do better" if decision.outcome is Outcome.KEEP else "no rule does better"
    if all(arm.change.verdict is not Verdict.BETTER for arm in decision.arms):
        return f"{_keep(decision, comparison)}, and use the model {best.model}: {why}."
    return f"{_keep(decision, comparison)}, and use the model {best.model}: with it, {why}."


def _evidence(decision: Decision, comparison: JudgedStudy) -> Iterator[str]:
    best, bet, measure = decision.best, decision.best_bet, decision.measure
    meaning = f" ({measure.meaning})" if measure.meaning else ""
    yield (
        f"It scores {best.value:.4f} in {measure.label}{meaning}, over {decision.users:,} users.{_relevant(comparison)}"
    )
    against = (
        "the same model with no rule" if decision.reference == "none" else f"{decision.reference} with the same model"
    )
    shown, flattered = best if decision.outcome is Outcome.CHANGE else bet, ""
    if shown and percent(decision.expected_change) not in (percent(None), percent(shown.change.estimate)):
        flattered = f" Picking the highest of several flatters it, so expect about {percent(decision.expected_change)}."
    if decision.outcome is Outcome.CHANGE:
        yield f"That is {change_in_words(best.change)} against {against}.{flattered}"
    elif decision.outcome is Outcome.BASELINE:
        top = decision.arms[0]
        yield f"The best of the others, {arm_name(top)}, scores {top.value:.4f}."
    elif bet:
        yield (
            f"The best bet, which is not proven, is {arm_name(bet)}: {change_in_words(bet.change)} against "
            f"{against}.{flattered}"
        )
    learned = [arm for arm in decision.arms if (arm.transform, arm.model) == ("learned", best.model) and arm != shown]
    kind = "count" if comparison.recipe.scale.counts else "rating"
    for arm in filter(None, [shown, *learned] if measure.top is not None else ()):
        yield f"What each {kind} weighs under {arm_name(arm)}, on average: {worth_in_words(arm.worth)}."
    if twins := [arm.transform for arm in decision.arms if (arm.model, arm.same_as) == (best.model, best.transform)]:
        yield f"On this data, {best.transform} is the same as {_listed(twins)}."
    tied = [arm_name(arm) for arm in decision.arms if arm.tied_with_best]
    if len(tied) > 1:
        yield f"Tied for the highest score: {_listed(tied)}."
    if decision.at_stake is not None and len(decision.arms) + len(decision.baselines) > 1:
        yield (
            f"With 95% confidence, nothing that was tried beats this advice by over {percent(decision.at_stake, '')}."
        )


def _relevant(comparison: JudgedStudy) -> str:
    measure, scale = comparison.decision.measure, comparison.recipe.scale
    if "relevant" not in measure.meaning:
        return ""
    if scale.counts and "_own_mean" not in measure.key:
        return " Every held-out item is relevant."
    usual = f"if it is rated {scale.like:g} or more" if scale.like is not None else ""
    return (
        " A held-out item is relevant "
        f"{next((words for key, words in _RELEVANT.items() if key in measure.key), usual)}."
    )


def _for_each_model(decision: Decision) -> Iterator[str]:
    for advice in decision.by_model:
        arm, bet = advice.advised, advice.best_bet
        if arm.model == decision.best.model:
            continue
        if arm.change.verdict is Verdict.BETTER:
            what = f"use {rule_name(arm)}, {change_in_words(arm.change)}"
        else:
            what = "change nothing" + (f" (best bet: {rule_name(bet)}, {percent(bet.change.estimate)})" if bet else "")
        behind = [
            base.model for base in decision.baselines if (base.value > arm.value) != decision.measure.lower_is_better
        ]
        yield (
            f"If you must use {arm.model}: {what}. It scores "
            f"{arm.value:.4f}{f', behind {behind[0]}' if behind else ''}."
        )


def _second_views(decision: Decision) -> Iterator[str]:
    for one in decision.disagreements:
        effect = "does better" if one.change.verdict is Verdict.BETTER else "does worse"
        measured = "Their share" if one.metric.startswith("disliked") else "The score"
        yield (
            f"A second view disagrees: if {one.view}, {rule_name(one.arm)} {effect}. {measured} changes by "
            f"{change_in_words(one.change)}."
        )


def _warnings(comparison: JudgedStudy) -> Iterator[str]:
    decision = comparison.decision
    if fell_back := [arm_name(arm) for arm in decision.arms if arm.mostly_popularity]:
        yield f"These could not rank for most users, so their scores are mostly popularity's: {_listed(fell_back)}."
    if edges := decision.best.on_edge:
        yield (
            f"The search for {decision.best.model} ended on the edge of its range for {_listed(edges)}, so a better "
            "value may lie beyond."
        )
    if comparison.repeated_share >= 0.005:
        yield (
            f"{comparison.repeated_share:.0%} of the held-out pairs repeat what the user had met before. Lists hold "
            "only new items, so those do not count."
        )
    yield from comparison.limits
    for reason in dict.fromkeys(comparison.skipped.values()):
        yield f"Not run: {_listed([arm for arm, why in comparison.skipped.items() if why == reason])}. {reason}"


def _for_ratings(decision: Decision) -> str:
    best = decision.best
    if decision.outcome is Outcome.BASELINE:
        return (
            f"To predict ratings, use {best.model}, {best.model_meaning} (RMSE {best.value:.3f}): no other model "
            "does better."
        )
    if decision.outcome is Outcome.CHANGE:
        return (
            f"To predict ratings, use {arm_name(best)}: its error (RMSE) is {best.value:.3f}, or "
            f"{change_in_words(best.change)}."
        )
    return (
        f"To predict ratings, change nothing: no rule is shown to lower {best.model}'s error (RMSE {best.value:.3f})."
    )


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def commands(
    recipe: RecipeFile, recipe_path: str, file: str, reading: ReadOptions, sources: dict[str, str] | None = None
) -> list[list[str]]:
    """The words of two commands: one writes lists, and one the weights for a model of the user's own.

    `sources` replaces the recipe's own `file.py:name`, for commands that are to run in another folder.
    """
    file, recipe_path = (f"./{path}" if path.startswith("-") else path for path in (file, recipe_path))
    flags = reading.model_copy(update={"scale": None, "like": None, "signal": None, "test_member": None}).as_flags()
    named = {
        kind: [f"--{kind}", (sources or {}).get(part.source, part.source)] if part.source else []
        for kind, part in (("transform", recipe.transform), ("model", recipe.model))
    }
    return [
        [
            "ratinglab",
            "recommend",
            file,
            *flags,
            "--recipe",
            recipe_path,
            *named["transform"],
            *named["model"],
            "-o",
            "recommendations.csv",
        ],
        ["ratinglab", "apply", recipe_path, file, *flags, *named["transform"], "-o", "weights.csv"],
    ]

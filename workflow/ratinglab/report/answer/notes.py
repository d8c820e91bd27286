"""All that a decision has to say beyond its few lines. The report shows these."""

from collections.abc import Iterator

from ratinglab.report.answer.learned import part_lines
from ratinglab.report.answer.phrases import (
    arm_name,
    change_in_words,
    edges_in_words,
    percent,
    rule_name,
    some_of,
    worth_in_words,
)
from ratinglab.study.comparison import Decision, JudgedStudy, Outcome
from ratinglab.study.statistics import Verdict

_RELEVANT = {"_own_mean": "at or above the user's own mean", "_graded": "in proportion to its rating"}
_HIDDEN = {
    "seen": "A list holds no item that its user has met.",
    "target": "A list holds no item that was a target of its user's before.",
    "none": "A list may hold items that its user has had before.",
}


def notes_for(comparison: JudgedStudy) -> list[str]:
    decision = comparison.decision
    return [
        *_what_is_measured(comparison),
        *_what_was_learned(comparison),
        *_rivals(decision),
        *_for_each_model(decision),
        *_second_views(decision),
        *warnings_for(comparison),
        *([_for_ratings(comparison.rating_decision)] if comparison.rating_decision else []),
    ]


def _what_is_measured(comparison: JudgedStudy) -> Iterator[str]:
    decision, measure = comparison.decision, comparison.decision.measure
    meaning = f"{measure.label} is {measure.meaning}." if measure.meaning else f"The score is {measure.label}."
    hidden = "" if measure.top is None else f" {_HIDDEN[comparison.target.exclude]}"
    yield f"{meaning}{_relevant(comparison)}{hidden} {decision.users:,} users were scored."
    keys = [f"ndcg_{kind}@{measure.top}" for kind in ("visited", "unvisited")]
    for arm in dict.fromkeys(one.cell for one in (decision.best_of_models, decision.simple_list) if one):
        own = next(one for one in (*decision.arms, *decision.baselines) if one.cell == arm)
        if all(key in own.described for key in keys):
            met, unmet = (own.described[key] for key in keys)
            yield (
                f"In nDCG@{measure.top}, {own.model if own in decision.baselines else arm_name(own)} scores {met:.4f} "
                f"on the targets that their user had met before, and {unmet:.4f} on the others."
            )


def _what_was_learned(comparison: JudgedStudy) -> Iterator[str]:
    decision = comparison.decision
    model = (decision.best_of_models or decision.best).model
    for arm in (arm for arm in decision.arms if arm.model == model and decision.measure.top is not None):
        is_advised = arm.cell == decision.best.cell and decision.outcome is Outcome.CHANGE
        if (is_advised or arm.transform == "learned") and arm.worth and not (arm.parts and comparison.kinds):
            kind = "count" if comparison.recipe.scale.counts else "rating"
            yield f"What each {kind} weighs under {arm_name(arm)}, on average: {worth_in_words(arm.worth)}."
        for line in part_lines(arm, comparison, is_advised):
            yield line if is_advised else f"With {arm_name(arm)}, which is not the advice: {line}"


def _rivals(decision: Decision) -> Iterator[str]:
    best, close = decision.best, decision.best_bet
    if close:
        yield f"{arm_name(close)} may score a little higher, but not by enough to be worth the change."
    if twins := [arm.transform for arm in decision.arms if (arm.model, arm.same_as) == (best.model, best.transform)]:
        yield f"On this data, {best.transform} is the same as {some_of(twins)}."
    tied = [arm_name(arm) for arm in decision.arms if arm.tied_with_best]
    if len(tied) > 1:
        yield f"Tied for the highest score: {some_of(tied)}."
    if decision.at_stake is not None and len(decision.arms) + len(decision.baselines) > 1:
        yield (
            f"With 95% confidence, nothing that was tried beats this advice by over {percent(decision.at_stake, '')}."
        )


def _relevant(comparison: JudgedStudy) -> str:
    measure, scale = comparison.decision.measure, comparison.recipe.scale
    if "relevant" not in measure.meaning:
        return ""
    if scale.counts and "_own_mean" not in measure.key:
        kinds = " or ".join(map(repr, comparison.target.kinds))
        return (
            f" An item is relevant if its user's later events on it include {kinds}."
            if kinds
            else " Every held-out item is relevant."
        )
    usual = f"if it is rated {scale.like:g} or more" if scale.like is not None else ""
    return (
        " A held-out item is relevant "
        f"{next((words for key, words in _RELEVANT.items() if key in measure.key), usual)}."
    )


def _for_each_model(decision: Decision) -> Iterator[str]:
    for arm in (advice.advised for advice in decision.by_model):
        if arm.model == decision.best.model:
            continue
        is_change = arm.change.verdict is not Verdict.REFERENCE
        what = f"use {rule_name(arm)}, {change_in_words(arm.change)}" if is_change else "change nothing"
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
            f"Scored in another way, the answer differs: if {one.view}, {rule_name(one.arm)} {effect}. "
            f"{measured} changes by {change_in_words(one.change)}."
        )


def warnings_for(comparison: JudgedStudy) -> Iterator[str]:
    decision = comparison.decision
    if fell_back := [arm_name(arm) for arm in decision.arms if arm.mostly_popularity]:
        yield f"These could not rank for most users, who got the same list as everyone: {some_of(fell_back)}."
    if edges := edges_in_words(decision.best):
        yield (
            f"The search for {decision.best.model} ended on the edge of its range for {some_of(edges)}, so a better "
            "value may lie beyond."
        )
    if comparison.repeated_share >= 0.005 and not comparison.unseen:
        yield (
            f"{comparison.repeated_share:.0%} of the held-out pairs repeat what the user had met before. Lists hold "
            "only new items, so those do not count."
        )
    not_run = {
        arm: why
        for arm, why in comparison.skipped.items()
        if not comparison.dropped.keys() & {arm, arm.rpartition(" with ")[2]}
    }
    for reason in dict.fromkeys(not_run.values()):
        yield f"Not run: {some_of([arm for arm, why in not_run.items() if why == reason])}. {reason}"
    if comparison.dropped:
        yield dropped_in_words(comparison.dropped)


def dropped_in_words(dropped: dict[str, float]) -> str:
    arms = ", ".join(f"{arm} ({percent(change)})" for arm, change in dropped.items())
    return (
        f"Not tested, as clearly behind on the validation windows: {arms}. "
        "A rule is measured against learned, and a model against ease. To test them too, give `--keep-all`."
    )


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
        f"To predict ratings, change nothing: no rule is expected to lower "
        f"{best.model}'s error (RMSE {best.value:.3f})."
    )

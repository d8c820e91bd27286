"""A decision in words: the few lines of the answer, the notes beyond them, and what a learned rule found."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import isclose
from pkgutil import resolve_name

from ratinglab.components import Settings
from ratinglab.data.durations import DAY, in_words
from ratinglab.data.log import REVERSAL
from ratinglab.data.target import Target
from ratinglab.evaluation.records import Measure
from ratinglab.models.scorers.base import MODEL
from ratinglab.recommender.signals import SIGNALS
from ratinglab.registry import METRICS
from ratinglab.report.answer.gain import COST, GAIN, beside_plain, facts, logged_in_words, reference_in_words
from ratinglab.report.wording import (
    arm_name,
    capitalized,
    change_in_words,
    counted,
    edges_in_words,
    full_name,
    listed,
    model_label,
    part_label,
    percent,
    rule_class,
    rule_name,
    some_of,
    value_word,
    worth_in_words,
)
from ratinglab.study.comparison import ArmResult, Change, Contrast, Decision, JudgedStudy, LearnedPart, Outcome
from ratinglab.study.race import HOW_TO_KEEP_ALL
from ratinglab.study.statistics import Verdict
from ratinglab.transforms.base import BLEND

_UNSTEADY = 4  # the ratio between a number's extremes over the windows
_RELEVANT = {"_own_mean": "at or above the user's own mean", "_graded": "in proportion to its rating"}
_HIDDEN = {
    "seen": "A list holds no item that its user has met.",
    "target": "A list holds no item that was a target of its user's before.",
    "none": "A list may hold items that its user has had before.",
}
_MOST_DETAILS = 5  # with the headline, the command and the report, that makes eight lines
_HEADLINE_ROOM = 190  # characters
_SUM_AMOUNTS = ("none", "log")
_MATTERS = 0.02  # of the score, for a signal to be named first
_CLEAR = (Verdict.BETTER, Verdict.WORSE)
_LARGE_SHARE = 0.1  # of the targets


@dataclass(frozen=True)
class Answer:
    headline: str  # what to do
    details: list[str]  # for the terminal
    notes: list[str] = field(default_factory=list)  # the rest, for the report
    to_apply: str = "To apply it"  # what stands before the recipe's command


def answer_for(comparison: JudgedStudy) -> Answer:
    decision = comparison.decision
    if decision.outcome is Outcome.TOO_LITTLE:
        headline = f"{_keep(comparison)}: there is too little data to test a change."
        return Answer(headline, [decision.why_too_little])
    told = facts(comparison)
    if len(told) > _MOST_DETAILS and {GAIN, COST} <= told.keys():
        told[GAIN] += f" {told.pop(COST)}"
    lines = [*told.values(), *caveats(comparison)]
    answer = Answer(_headline(comparison), lines[:_MOST_DETAILS], lines[_MOST_DETAILS:] + notes_for(comparison))
    return replace(answer, to_apply="To try the runner-up") if decision.best.is_logged else answer


def _headline(comparison: JudgedStudy) -> str:
    decision, against = comparison.decision, comparison.decision.against
    if decision.is_gain or not against:
        return _advice(comparison)
    beats = "clearly beats" if decision.best_bet else "beats"
    if against.is_users:
        return f"Keep {reference_in_words(comparison, against)}: nothing that was tried {beats} that."
    return f"Nothing {beats} the plain alternative. {_advice(comparison)}"


def _advice(comparison: JudgedStudy) -> str:
    best = comparison.decision.best
    if best in comparison.decision.baselines:
        return f"Use {best.model}, {best.model_meaning}."
    model, rule = model_label(best.model), rule_name(best)
    if rule_class(best.transform).changes_nothing:
        return f"Train {model} on the {comparison.event_word}s as they are (rule: {rule})."
    return (
        _learned_advice(best, comparison) or f"{_rule_in_words(best, comparison)} Train {model} on that (rule: {rule})."
    )


def _keep(comparison: JudgedStudy) -> str:
    if not rule_class(comparison.decision.reference).changes_nothing:
        return f"Keep to the rule {comparison.decision.reference}"
    if comparison.recipe.scale.counts and "values" in comparison.recipe.reading:
        return "Keep your present weights"
    return f"Keep the {comparison.event_word}s as they are"


def _learned_advice(arm: ArmResult, comparison: JudgedStudy) -> str:
    """The signals that matter, and as many of the rule's findings as fit. Every other part that is on is named."""
    parts = [part for part in found_parts(arm) if not part.signal]
    parts.sort(key=lambda part: part.name == "repeats")  # which says least by itself
    findings = [(part.name, one) for part in parts for one in sentences(part, arm, comparison)]
    unused, against = what_does_not_matter(arm, comparison), comparison.decision.against
    reference = against.reference if against and against.reference in comparison.decision.arms else None
    # The reference sums the amounts, so to stop doing that is a change, and perhaps the largest.
    stops = [unused.pop("amounts")] if "amounts" in unused and reference and reference.transform in _SUM_AMOUNTS else []
    findings = [*(("", one) for one in stops), *findings, *(("", one) for one in unused.values())]
    model, rule = model_label(arm.model), f"(rule: {rule_name(arm)})"
    lead, use = "", f" Train {model} on that {rule}."
    if signals := [part for part in found_parts(arm) if part.signal]:
        mattering = [part for part in signals if part.is_gain and abs(part.adds.estimate or 0) >= _MATTERS] or signals[
            :1
        ]
        named = listed([model if part.name == MODEL else part.signal for part in mattering[:4]])
        lead, use = f"Use {model} with a learned ranking {rule}. It goes most by {named}. ", ""

    def with_first(count: int) -> str:
        told = dict.fromkeys(name for name, _ in findings[:count])
        others = "; ".join(part_label(part, comparison) for part in parts if part.name not in told)
        also = [f"The rule also weighs: {others}."] if others else []
        return f"{lead}{' '.join([*(one for _, one in findings[:count]), *also])}{use}".strip()

    versions = [with_first(count) for count in range(len(findings), -1 if lead and not stops else 0, -1)]
    return next((one for one in versions if len(one) <= _HEADLINE_ROOM), versions[-1]) if versions else ""


def _rule_in_words(arm: ArmResult, comparison: JudgedStudy) -> str:
    """The rule's own advice if all that it names was found, and else its meaning."""
    rule, half_life = rule_class(arm.transform), arm.transform_settings.get("half_life")
    found = {
        "values": f"{value_word(comparison)}s",
        "threshold": arm.threshold,
        "half_life": in_words(half_life) if half_life else None,
        "worth": worth_in_words(arm.worth) or None,
    }
    words = rule.meaning_for_counts if comparison.recipe.scale.counts else ""
    with suppress(KeyError):
        words = rule.advice.format_map({key: one for key, one in found.items() if one is not None}) or words
    return f"{capitalized(words or arm.transform_meaning or f'apply {arm.transform}')}."


def caveats(comparison: JudgedStudy) -> Iterator[str]:
    """The weightiest first, since few fit."""
    decision, windows = comparison.decision, comparison.windows
    causes = {
        "on_new_items": "were on items that were not known yet",
        "of_new_users": "were by new users",
        "hidden": f"were hidden by `--exclude {comparison.target.exclude}`",
    }
    yield from beside_plain(decision)
    for arm in decision.baselines:
        if arm.is_logged and decision.against and arm.cell != decision.against.reference.cell:
            yield logged_in_words(arm, decision)
    if large := [f"{share:.0%} {causes[key]}" for key, share in comparison.unseen.items() if share >= _LARGE_SHARE]:
        live = "--serve live " * bool(windows and windows[0].serve == "batch")
        renew = f" To test lists that take in new items, give `{live}--refresh 1h` or set it in a config."
        renew *= bool(windows and not windows[0].refresh and comparison.unseen["on_new_items"] >= _LARGE_SHARE)
        yield f"What no list could find: of the targets, {', and '.join(large)}.{renew}"
    if comparison.repeated_share >= 0.005 and not comparison.unseen:
        yield (
            f"{comparison.repeated_share:.0%} of the held-out pairs repeat what the user had met before. Lists hold "
            "only new items, so those do not count." + " To count them, give `--exclude none`." * bool(comparison.kinds)
        )
    if windows and (tested := (windows[-1].end - windows[0].start) / DAY) < 1:
        yield f"The windows cover only {in_words(tested)}, too short to speak for next week. Export a longer log."
    if any(arm.mostly_popularity for arm in decision.arms) and windows and windows[0].serve != "batch":
        yield "A model knows only its training users, and a live test has new ones. To test it, give `--split rolling`."
    if decision.outcome is Outcome.CHANGE and (names := unsteady(decision.best)):
        yield f"Unsteady from {'window to window' if windows else 'fold to fold'}: {', '.join(names[:3])}."
    yield from comparison.limits


def notes_for(comparison: JudgedStudy, drawn: Collection[ArmResult] = ()) -> list[str]:
    """They leave out the weights of the arms that are `drawn` in a figure."""
    decision = comparison.decision
    return [
        *_what_is_measured(comparison),
        *_what_was_learned(comparison, drawn),
        *_similar_items(decision.best),
        *_rivals(decision),
        *_for_each_model(decision),
        *_disagreements(decision),
        *_warnings(comparison),
        *([_for_ratings(comparison.rating_decision)] if comparison.rating_decision else []),
    ]


def _what_is_measured(comparison: JudgedStudy) -> Iterator[str]:
    decision, measure = comparison.decision, comparison.decision.measure
    meaning = f"{measure.label} is {measure.meaning}." if measure.meaning else f"The score is {measure.label}."
    hidden = "" if measure.top is None else f" {_HIDDEN[comparison.target.exclude]}"
    yield f"{meaning}{_relevant(comparison)}{hidden} {decision.users:,} users were scored."
    yield from _goal(comparison.target)
    if decision.against:
        yield _how_the_gain_is_measured(comparison, decision.against)


def _goal(target: Target) -> Iterator[str]:
    if target.only is not None:
        yield f"Every list was limited to {counted(len(target.only), 'item')}, by `--only`."
    if target.without:
        yield f"Every list left out {counted(len(target.without), 'item')}, by `--without`."
    if target.max_repeats is not None:
        yield f"A list holds at most {counted(target.max_repeats, 'item')} of its user's own history."
    if target.gain:
        yield f"In nDCG and recall, a hit is weighed by its {target.gain!r} within each case. That is no revenue."


def _how_the_gain_is_measured(comparison: JudgedStudy, against: Contrast) -> str:
    when = "window was scored with what led on the windows before it"
    each = when if comparison.windows else "fold was scored with what led on its validation rows"
    return (
        f"Each {each}. That gave {against.scores[0]:.4f}, against {against.scores[1]:.4f} for "
        f"{full_name(against.reference)}. The gain, its interval and its chance all come from that difference, so they "
        "hold no winner's luck, and can differ from the table of all arms."
    )


def _relevant(comparison: JudgedStudy) -> str:
    measure, scale = comparison.decision.measure, comparison.recipe.scale
    if not _counts_relevant_items(measure):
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


def _counts_relevant_items(measure: Measure) -> bool:
    """Known of the built-in metrics alone. A key starts with its metric's name."""
    names = [name for name in METRICS if re.match(rf"{name}(_own_mean|_graded)?(_rated)?@", measure.key)]
    return any(resolve_name(METRICS[name]).needs_relevant for name in names)


def _what_was_learned(comparison: JudgedStudy, drawn: Collection[ArmResult]) -> Iterator[str]:
    decision = comparison.decision
    model = (decision.best_of_models or decision.best).model
    for arm in (arm for arm in decision.arms if arm.model == model and decision.measure.top is not None):
        is_advised = arm.cell == decision.best.cell and decision.outcome is Outcome.CHANGE
        is_finding = is_advised or rule_class(arm.transform).learns_weights
        if is_finding and arm.worth and arm not in drawn and not (arm.parts and comparison.kinds):
            kind = value_word(comparison)
            yield f"What each {kind} weighs under {arm_name(arm)}, on average: {worth_in_words(arm.worth)}."
        for line in _part_lines(arm, comparison, is_advised):
            yield line if is_advised else f"With {arm_name(arm)}, which is not the advice: {line}"


def _similar_items(arm: ArmResult) -> Iterator[str]:
    if "similar_hits" in (found := arm.described):
        yield (
            f"An item's ten similar items held the user's next item in {percent(found['similar_hits'], '')} of "
            f"{found['similar_pairs']:,.0f} steps. The ten that share most users with it did so in "
            f"{percent(found['co_view_hits'], '')}."
        )


def _rivals(decision: Decision) -> Iterator[str]:
    best, close = decision.best, decision.best_bet
    if close:
        yield f"{full_name(close)} scores higher, but that gain is too small or too unsure to be worth the change."
    if twins := [arm.transform for arm in decision.arms if (arm.model, arm.same_as) == (best.model, best.transform)]:
        yield f"On this data, {best.transform} is the same as {some_of(twins)}."
    tied = [arm_name(arm) for arm in decision.arms if arm.tied_with_best]
    if len(tied) > 1:
        yield (
            f"With all pairs compared at once, these cannot be told from the highest score: {some_of(tied)}. "
            "That is a stricter test than the answer's one comparison, and does not make them equal."
        )
    if decision.at_stake is not None and len(decision.arms) + len(decision.baselines) > 1:
        margin = f" by over {percent(decision.at_stake, '')}" if decision.at_stake >= 0.0005 else ""
        yield f"With 95% confidence, nothing that was tried beats this advice{margin}."


def _for_each_model(decision: Decision) -> Iterator[str]:
    for arm in (advice.advised for advice in decision.by_model):
        if arm.model == decision.best.model:
            continue
        is_change = arm.change.verdict is not Verdict.REFERENCE
        what = f"use {rule_name(arm)}, {change_in_words(arm.change)}" if is_change else f"use {rule_name(arm)}"
        behind = [
            base.model for base in decision.baselines if (base.value > arm.value) != decision.measure.lower_is_better
        ]
        yield (
            f"If you must use {arm.model}: {what}. It scores "
            f"{arm.value:.4f}{f', behind {behind[0]}' if behind else ''}."
        )


def _disagreements(decision: Decision) -> Iterator[str]:
    for one in decision.disagreements:
        effect = "does better" if one.change.verdict is Verdict.BETTER else "does worse"
        measured = "Their share" if one.metric.startswith("disliked") else "The score"
        yield (
            f"Scored in another way, the answer differs: if {one.view}, {rule_name(one.arm)} {effect}. "
            f"{measured} changes by {change_in_words(one.change)}."
        )


def _warnings(comparison: JudgedStudy) -> Iterator[str]:
    decision = comparison.decision
    if fell_back := [arm_name(arm) for arm in decision.arms if arm.mostly_popularity]:
        yield f"These could not rank for most users, who got the same list as everyone: {some_of(fell_back)}."
    if edges := edges_in_words(decision.best):
        yield (
            f"The search for {decision.best.model} ended on the edge of its range for {some_of(edges)}, so a better "
            "value may lie beyond."
        )
    not_run = comparison.not_run()
    for reason in dict.fromkeys(not_run.values()):
        yield f"Not run: {some_of([arm for arm, why in not_run.items() if why == reason])}. {reason}"
    if comparison.dropped:
        yield dropped_in_words(comparison.dropped)


def dropped_in_words(dropped: dict[str, float]) -> str:
    arms = ", ".join(f"{arm} ({percent(change)})" for arm, change in dropped.items())
    return (
        f"Not tested, as unlikely to win: {arms}. "
        f"Each figure compares it with a leading arm, before the test. To test them too, {HOW_TO_KEEP_ALL}."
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
    return f"To predict ratings, use {arm_name(best)}: no other rule clearly lowers its error (RMSE {best.value:.3f})."


def found_parts(arm: ArmResult) -> list[LearnedPart]:
    """Those in the recipe, the one that adds most first."""
    parts = [part for part in arm.parts if part.is_on and part.name != BLEND]
    return sorted(parts, key=lambda part: abs(part.adds.estimate or 0) * (-1 if part.is_gain else 1))


def sentences(part: LearnedPart, arm: ArmResult, study: JudgedStudy) -> list[str]:
    settings, event = arm.transform_settings, study.event_word
    if part.name == "kinds":
        return list(_kinds(settings.get("kinds", {}), study))
    if part.name == "ratings":
        return [f"Weigh the ratings: {worth_in_words(arm.worth)}."]
    if part.name == "amounts":
        times = 2 ** (settings["amounts"] * settings.get("repeats", 1))
        return [f"Twice the {study.amount_word} weighs {times:.2g} times as much."] if times > 1 else []
    if part.name == "repeats":
        return [f"Two {event}s on one item weigh {2 ** settings['repeats']:.2g} times as much as one."]
    if part.name == "age":
        return [f"In training, halve each {event}'s weight every {in_words(settings['half_life'])}."]
    if part.name == "recency":
        return list(_recency(settings, event))
    if part.name == "popularity":
        times = 10 ** -settings["popularity"]
        return [f"An item with ten times the users weighs {times:.2g} times as much."]
    return [f"Rank by {part.signal}."]


def what_does_not_matter(arm: ArmResult, study: JudgedStudy) -> dict[str, str]:
    """Of the parts that people set by hand, those that earned no place."""
    words = {
        "kinds": "The kind of event does not matter.",
        "amounts": f"Ignore the {study.amount_word}: it adds nothing.",
        "repeats": "Repeats do not matter.",
        "age": "Age does not matter in training.",
    }
    return {part.name: words[part.name] for part in arm.parts if part.name in words and not part.is_on}


def _part_lines(arm: ArmResult, study: JudgedStudy, is_advised: bool) -> Iterator[str]:
    """Of an arm that is not advised, only what is shown to add something is reported."""
    unclear = [part for part in found_parts(arm) if part.name in SIGNALS and part.adds.verdict not in _CLEAR]
    for part in found_parts(arm):
        if (is_advised and part not in unclear) or part.adds.verdict is Verdict.BETTER:
            words = " ".join(sentences(part, arm, study))
            score = "the model's own score" if not part.signal and any(one.signal for one in arm.parts) else "the score"
            effect = f"Taking this away changes {score} by {change_in_words(_reversed(part.adds))}."
            yield f"{words} {effect if part.folds_on else 'Only the last search chose this, so it is untested.'}"
    if is_advised and unclear:
        yield f"These signals made no clear difference: {'; '.join(part.signal for part in unclear)}."
    if is_advised and (unused := what_does_not_matter(arm, study)):
        yield " ".join(unused.values())


def _reversed(change: Change) -> Change:
    """From the score with a part to the score without it."""
    if change.estimate is None or change.estimate <= -1:
        return change
    low, estimate, high = (
        None if share is None else -share / (1 + change.estimate)
        for share in (change.high, change.estimate, change.low)
    )
    return Change(estimate, None if low is None else max(low, -1.0), high, change.verdict)


def unsteady(arm: ArmResult) -> list[str]:
    """The parts of the recipe that came and went, changed sign or moved fourfold from fold to fold."""
    numbers: dict[str, Callable[[Settings], dict[str, float]]] = {
        "kinds": lambda one: one.get("kinds", {}),
        "ratings": lambda one: {key: one[key] for key in ("bottom", "below") if key in one},
        "age": lambda one: {"": one["half_life"]} if one.get("half_life") else {},
    }
    names = []
    for part in (part for part in found_parts(arm) if not part.signal):
        by_fold = list(map(numbers.get(part.name, lambda one: {}), arm.transform_settings_by_fold))
        moved = [key for key in by_fold[-1] if _has_moved([one[key] for one in by_fold if key in one])]
        if part.name == "kinds" and moved:
            names += [f"the weight of {kind!r}" for kind in moved]
        elif moved or part.folds_on < len(by_fold):
            names.append(part.name if moved else f"{part.name} (chosen in {part.folds_on} of {len(by_fold)})")
    return names


def _has_moved(values: list[float]) -> bool:
    low, high = min(values), max(values)
    return low < 0 < high or (low > 0 and high >= _UNSTEADY * low) or (high < 0 and low <= _UNSTEADY * high)


def _kinds(learned: dict[str, float], study: JudgedStudy) -> Iterator[str]:
    weights = {kind: learned.get(kind, float(kind != REVERSAL)) for kind in study.kinds}
    base = next((kind for kind, weight in weights.items() if weight > 0), "")  # the commonest that counts
    for kind, weight in sorted(weights.items(), key=lambda pair: -pair[1]):
        if weight < 0:
            yield f"{_one(kind)} counts against an item."
        elif weight == 0 and kind != REVERSAL:
            yield f"{_one(kind)} is worth nothing."
        elif weight > 0 and (kind == REVERSAL or not isclose(weight, weights[base])):
            more, less = (kind, base) if weight >= weights[base] else (base, kind)
            yield f"{_one(more)} is worth {_several(weights[more] / weights[less], less)}."


def _is_plain(kind: str) -> bool:
    return bool(re.fullmatch(r"[a-z]*[a-gi-rt-w]", kind)) and not kind.endswith("ed")


def _one(kind: str) -> str:
    return f"{'An' if kind[0] in 'aeio' else 'A'} {kind}" if _is_plain(kind) else f"One {kind!r}"


def _several(count: float, kind: str) -> str:
    number = f"{count:.0f}" if count >= 10 else f"{count:.2g}"
    return f"{number} {kind if _is_plain(kind) else f'{kind!r} event'}{'' if number == '1' else 's'}"


def _recency(settings: Settings, event: str) -> Iterator[str]:
    if half_life := settings.get("query_half_life"):
        yield f"In a user's history, halve each {event}'s weight every {in_words(half_life)}."
    if power := settings.get("recency"):
        yield f"Favour a user's latest {event}s: the tenth latest counts {10**-power:.0%} of the latest."

"""A decision in a few short lines: what to do, what it gains, and how sure that is."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ratinglab.data.durations import DAY, in_words, spell_moment
from ratinglab.report.answer.learned import found_parts, sentences, unsteady, what_does_not_matter
from ratinglab.report.answer.notes import notes_for
from ratinglab.report.answer.phrases import arm_name, model_label, percent, rule_name, worth_in_words
from ratinglab.study.comparison import ArmResult, Cost, Decision, JudgedStudy, Outcome
from ratinglab.study.statistics import Verdict

_MOST_DETAILS = 5  # with the headline, the command and the report, that makes eight lines
_HEADLINE_ROOM = 130  # characters, for what was learned
_LIKELY = 0.9  # a chance. It is of this arm alone, while "shown" allows for the arm having been picked
_LARGE_SHARE = 0.1  # of the targets


@dataclass(frozen=True)
class Answer:
    headline: str  # what to do
    details: list[str]  # for the terminal
    notes: list[str] = field(default_factory=list)  # the rest, for the report


def answer_for(comparison: JudgedStudy) -> Answer:
    decision = comparison.decision
    if decision.outcome is Outcome.TOO_LITTLE:
        headline = f"{_keep(comparison)}: there is too little data to test a change."
        return Answer(headline, [decision.why_too_little])
    over_today, *over_simple_list = _gains(comparison)
    lines = [over_today, _how_sure(comparison), *over_simple_list, *caveats(comparison)]
    return Answer(_headline(comparison), lines[:_MOST_DETAILS], lines[_MOST_DETAILS:] + notes_for(comparison))


def hits_in_100_lists(arm: ArmResult, top: int | None) -> float | None:
    precision = arm.described.get(f"precision@{top}")
    return None if precision is None or top is None else 100 * top * precision


def _keep(comparison: JudgedStudy) -> str:
    if comparison.decision.reference != "none":
        return f"Keep to the rule {comparison.decision.reference}"
    if comparison.recipe.scale.counts and "values" in comparison.recipe.reading:
        return "Keep your present weights"
    return f"Keep the {comparison.event_word}s as they are"


def _headline(comparison: JudgedStudy) -> str:
    decision, best = comparison.decision, comparison.decision.best
    if decision.outcome is Outcome.BASELINE:
        return f"Use {best.model}, {best.model_meaning}. No model that was tried is expected to beat it."
    if decision.outcome is Outcome.CHANGE:
        rule, model = _rule_in_words(best, comparison), model_label(best.model)
        use = f"Use that with {model}" if "Mix in" in rule else f"Train {model} on that"  # a blend follows training
        return f"{rule} {use} (rule: {rule_name(best)})."
    why = (
        f"No rule is expected to gain over {comparison.delta * 100:g}%."
        if decision.outcome is Outcome.KEEP
        else "No rule does better."
    )
    return f"{_keep(comparison)}, and train {model_label(best.model)} on them. {why}"


def _rule_in_words(arm: ArmResult, comparison: JudgedStudy) -> str:
    if arm.parts:
        parts = sorted(found_parts(arm), key=lambda part: part.name == "repeats")  # which says least by itself
        every = [one for part in parts for one in sentences(part, arm, comparison)]
        every += what_does_not_matter(arm, comparison)
        told = every[:1]
        for sentence in every[1:]:
            if len(" ".join([*told, sentence])) > _HEADLINE_ROOM:
                break
            told.append(sentence)
        if told:
            return " ".join(told)
    if half_life := arm.transform_settings.get("half_life"):
        return f"Count each user's items alike, but halve their weight every {in_words(half_life)}."
    if arm.transform == "learned" and arm.worth:
        return f"Weigh the {'counts' if comparison.recipe.scale.counts else 'ratings'}: {worth_in_words(arm.worth)}."
    if arm.threshold is not None and arm.transform in ("threshold", "best-threshold"):
        return (
            f"Keep only the {'counts' if comparison.recipe.scale.counts else 'ratings'} of {arm.threshold:g} or more."
        )
    meaning = arm.transform_meaning or f"apply {arm.transform}"
    if comparison.recipe.scale.counts and not comparison.recipe.transform.source:
        meaning = meaning.replace("every rating as an equal like, whatever its value", "each user's items alike")
    return f"{meaning[0].upper()}{meaning[1:]}."


def _gains(comparison: JudgedStudy) -> Iterator[str]:
    decision = comparison.decision
    best, today, simple, modelled = decision.best, decision.today, decision.simple_list, decision.best_of_models
    if today and decision.over_today and decision.outcome in (Outcome.CHANGE, Outcome.BASELINE):
        yield (
            f"Against today's way ({model_label(today.model)}, rule {rule_name(today)}): "
            f"{percent(decision.over_today.estimate)}. {_side_by_side(best, today, decision)}"
        )
    else:
        hits = hits_in_100_lists(best, decision.measure.top)
        found = "" if hits is None else f", with {_spelled(hits)} hits in 100 lists"
        yield f"That is today's way. It scores {best.value:.4f} in {decision.measure.label}{found}."
    if simple and modelled and decision.over_simple_list:
        is_shown = decision.over_simple_list.verdict in (Verdict.BETTER, Verdict.WORSE)
        change = f"{percent(decision.over_simple_list.estimate)}, {'shown' if is_shown else 'not shown'}"
        if decision.outcome is Outcome.BASELINE:
            scores = _side_by_side(modelled, simple, decision)
            yield f"The best model ({arm_name(modelled)}) against {best.model}: {change}. {scores}"
        else:
            kind = "baseline" if decision.measure.top is None else "simple list"
            yield f"Against the best {kind} ({simple.model}): {change}. {_side_by_side(best, simple, decision)}"


def _side_by_side(arm: ArmResult, other: ArmResult, decision: Decision) -> str:
    ours, theirs = (hits_in_100_lists(one, decision.measure.top) for one in (arm, other))
    hits = "" if ours is None or theirs is None else f"; {_spelled(ours)} hits in 100 lists against {_spelled(theirs)}"
    return f"{decision.measure.label} {arm.value:.4f} against {other.value:.4f}{hits}."


def _spelled(hits: float) -> str:
    return f"{hits:.0f}" if hits >= 10 else f"{hits:.1f}"


def _how_sure(comparison: JudgedStudy) -> str:
    decision, change, test = comparison.decision, comparison.decision.over_today, _test_in_words(comparison)
    if decision.chance_better is None:
        return f"Tested on {test}."
    chance = "over 99%" if decision.chance_better > 0.99 else f"{decision.chance_better:.0%}"
    if not change or decision.outcome not in (Outcome.CHANGE, Outcome.BASELINE):
        return f"The chance that it beats the next best is {chance}. Tested on {test}."
    interval = f"95% interval {percent(change.low)} to {percent(change.high)}"
    expected = decision.expected_change if decision.outcome is Outcome.CHANGE else None
    expect = "" if expected is None else f"expect {percent(expected)}, "
    sure = "Shown" if decision.shown else "Likely, but not shown" if decision.chance_better >= _LIKELY else "Not shown"
    return f"{sure} ({interval}); {expect}chance of a gain {chance}. {test}."


def _test_in_words(comparison: JudgedStudy) -> str:
    cases, windows = f"{comparison.decision.cases:,} cases", comparison.windows
    if windows:
        with_clock = windows[-1].end - windows[0].start < 3 * DAY
        start, end = (spell_moment(moment, with_clock) for moment in (windows[0].start, windows[-1].end))
        count = f"{len(windows)} windows" if len(windows) > 1 else "one window"
        return f"{cases} in {count}, {start} to {end}, {windows[0].serve}"
    if comparison.is_one_test:
        return f"{cases} in one test ({comparison.split})"
    return f"{cases} in {comparison.folds} folds ({comparison.split}, no forecast)"


def caveats(comparison: JudgedStudy) -> Iterator[str]:
    """The weightiest first, since only two fit."""
    decision, windows = comparison.decision, comparison.windows
    if decision.costs:
        yield f"The cost: {'; '.join(map(_cost_in_words, decision.costs))}."
    causes = {
        "on_new_items": "were on new items",
        "of_new_users": "were by new users",
        "hidden": f"were hidden by `--exclude {comparison.target.exclude}`",
    }
    if large := [f"{share:.0%} {causes[key]}" for key, share in comparison.unseen.items() if share >= _LARGE_SHARE]:
        yield f"What no list could find: of the targets, {', and '.join(large)}."
    if windows and (tested := (windows[-1].end - windows[0].start) / DAY) < 1:
        yield f"The windows cover only {in_words(tested)}, too short to speak for next week. Export a longer log."
    if any(arm.mostly_popularity for arm in decision.arms) and windows and windows[0].serve == "live":
        yield "A model knows only its training users, and a live test has new ones. To test it, give `--split rolling`."
    if decision.outcome is Outcome.CHANGE and (names := unsteady(decision.best)):
        yield f"Unsteady from {'window to window' if windows else 'fold to fold'}: {', '.join(names[:3])}."
    yield from comparison.limits


def _cost_in_words(cost: Cost) -> str:
    what = (
        "lists with a disliked item rise" if cost.metric.startswith("disliked") else "the share of items listed falls"
    )
    before, after = (percent(share, "") if share < 0.1 else f"{share:.0%}" for share in (cost.before, cost.after))
    return f"{what} from {before} to {after}"

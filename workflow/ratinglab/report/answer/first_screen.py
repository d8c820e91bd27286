"""The first screen: what to do, what it gains, how sure that is, any cost, and the command."""

from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.highlights import with_roles
from ratinglab.report.answer.phrases import percent
from ratinglab.report.answer.vocabulary import full_name, hit_in_words, tested_on
from ratinglab.report.answer.words import answer_for, caveats, hits_in_100_lists
from ratinglab.report.blocks import Bar, Bars, Block, Bullets, Card, Facts, Paragraph
from ratinglab.study.comparison import Change, Decision, JudgedStudy, Outcome
from ratinglab.study.statistics import Verdict

# These choose the words for a gain, and never the advice.
_CLEAR, _NARROW = 0.05, 0.1  # a clear win is at least the first, at worst; a narrow one is measured under the second


def first_screen(answered: Answered) -> Card:
    comparison = answered.comparison
    decision, answer = comparison.decision, answer_for(comparison)
    label, style = strength(decision)
    blocks: list[Block] = [Paragraph(label, "strength"), Paragraph(answer.headline, "headline")]
    if decision.outcome is Outcome.TOO_LITTLE:
        return Card(answered.id("card"), [*blocks, *map(Paragraph, answer.details)], style)
    others = list(caveats(comparison))
    facts = [("Gain", _gain(decision)), ("How sure", _how_sure(comparison))]
    if decision.costs:
        facts.append(("Cost", others.pop(0).removeprefix("The cost: ").capitalize()))
    elif checked := _no_cost(decision):
        facts.append(("Cost", checked))
    blocks += [_bars(decision), Facts(facts), *answered.usage.first]
    return Card(answered.id("card"), [*blocks, Bullets(others), Paragraph(_terms(comparison), "aside")], style)


def strength(decision: Decision) -> tuple[str, str]:
    """How the result reads, and the style of its card."""
    change, over_simple = decision.over_today, decision.over_simple_list
    if decision.outcome is Outcome.TOO_LITTLE or not change:
        return "Too little data", "unsure"
    if decision.outcome is Outcome.BASELINE:
        return (f"A {_simple(decision)} wins", "sure") if decision.shown else (f"A {_simple(decision)} will do", "")
    if decision.outcome is not Outcome.CHANGE:
        return "No change is needed", ""
    is_small = change.estimate is not None and abs(change.estimate) < _NARROW
    if not decision.shown:
        return "A narrow lead, which may be chance" if is_small else "A lead, which may be chance", "unsure"
    is_clear = min(abs(change.low or 0), abs(change.high or 0)) >= _CLEAR
    label = "A clear win" if is_clear else "A narrow win" if is_small else "A win of uncertain size"
    if over_simple and over_simple.verdict is not Verdict.BETTER:
        return f"{label} over today's way, but unproven against a {_simple(decision)}", ""
    return label, "sure" if is_clear else ""


def _simple(decision: Decision) -> str:
    return "baseline" if decision.measure.top is None else "simple list"


def _bars(decision: Decision) -> Bars:
    arms, measure = with_roles(decision), decision.measure
    hits = [found for _, arm in arms if (found := hits_in_100_lists(arm, measure.top)) is not None]
    if len(hits) == len(arms):
        heading, values = f"Hits in 100 lists of {measure.top}", hits
        spec = ".0f" if len({round(one) for one in hits}) == len(hits) and min(hits) >= 10 else ".1f"
    else:
        heading = f"{measure.label} ({'lower' if measure.lower_is_better else 'higher'} is better)"
        values, spec = [arm.value for _, arm in arms], ".4f"
    bars = zip(arms, values, strict=True)
    return Bars(heading, [Bar(role, full_name(arm), value, format(value, spec)) for (role, arm), value in bars])


def _gain(decision: Decision) -> str:
    today, simple, score = decision.over_today, decision.over_simple_list, f"in the score ({decision.measure.label})"
    assert today
    if decision.outcome is Outcome.BASELINE:
        model = f" The best model is {_against(simple)} against it." if simple else ""
        return f"{percent(today.estimate)} {score} against today's way.{model}"
    beside = f"{_against(simple)} against the best {_simple(decision)}" if simple else ""
    if decision.outcome is Outcome.CHANGE:
        return f"{percent(today.estimate)} {score} against today's way{beside and f', and {beside}'}."
    return f"None: this is today's way.{beside and f' Its score ({decision.measure.label}) is {beside}.'}"


def _against(change: Change) -> str:
    return percent(change.estimate) + ("" if change.verdict in (Verdict.BETTER, Verdict.WORSE) else " (not shown)")


def _how_sure(comparison: JudgedStudy) -> str:
    decision, change, tested = (
        comparison.decision,
        comparison.decision.over_today,
        f"Tested on {tested_on(comparison)}.",
    )
    if decision.chance_better is None or not change:
        return tested
    chance = "over 99%" if decision.chance_better > 0.99 else f"{decision.chance_better:.0%}"
    if decision.outcome not in (Outcome.CHANGE, Outcome.BASELINE):
        return f"The chance that it beats the next best is {chance}. {tested}"
    span = f"{percent(change.low)} to {percent(change.high)}"
    expected = decision.expected_change if decision.outcome is Outcome.CHANGE else None
    expect = "" if expected is None else f"; expect {percent(expected)}"
    chances = f"The chance of a gain is {chance}."
    if decision.shown:
        return f"Shown: the 95% interval is {span}{expect}. {tested}"
    return f"Not shown: allowing for all that was tried, the 95% interval is {span}{expect}. {chances} {tested}"


def _no_cost(decision: Decision) -> str:
    key, today = f"catalogue_coverage@{decision.measure.top}", decision.today
    if not today or today.cell == decision.best.cell or key not in today.described:
        return ""
    after, before = (f"{arm.described[key]:.0%}" for arm in (decision.best, today))
    return f"No large one was found. The lists use {after} of the items, and today's {before}."


def _terms(comparison: JudgedStudy) -> str:
    decision = comparison.decision
    today = f"Today's way is taken to be the rule {decision.reference}, with {(decision.today or decision.best).model}."
    offline = "This is a test on past data, so confirm it with live users."
    if decision.measure.top is None:
        return f"{today} {offline}"
    simple = (
        f" The list {arm.model} is {arm.model_meaning}." if (arm := decision.simple_list) and arm.model_meaning else ""
    )
    return f"{hit_in_words(comparison)} Only users who had one to find are counted. {today}{simple} {offline}"

"""What the advice gains and how sure that is, in the few facts that the terminal and the page's first screen share."""

from collections.abc import Iterator

from ratinglab.data.durations import DAY, in_words, spell_moment
from ratinglab.evaluation.records import SOONER, TIMES_SOONER, UNRENEWED
from ratinglab.report.wording import change_in_words, counted, listed, model_label, percent, rule_class, rule_name
from ratinglab.study.comparison import ArmResult, Contrast, Cost, Decision, JudgedStudy
from ratinglab.study.decision import ONLINE_POWER
from ratinglab.study.declared import LEAST_CHANCE

GAIN, COST = "Gain", "Cost"


def facts(comparison: JudgedStudy) -> dict[str, str]:
    """By heading. There are none without a contrast."""
    decision, against = comparison.decision, comparison.decision.against
    if not against:
        return {}
    found = {
        GAIN if decision.is_gain else "Score": _gain(comparison, against),
        "How sure": f"{_how_sure(comparison, against)} {_test_in_words(comparison)}.",
        "Your lists": logged_in_words(against.reference, decision) if against.reference.is_logged else "",
        COST: f"The cost: {'; '.join(map(_cost_in_words, decision.costs))}." if decision.costs else "",
        "Your signals": _own_signals(decision),
        "Freshness": _freshness(comparison),
        "New items": _on_new_items(comparison, against),
        "Next step": _online_test(against),
    }
    return {heading: text for heading, text in found.items() if text}


def arm_in_words(arm: ArmResult, decision: Decision) -> str:
    return arm.model if arm in decision.baselines else f"{model_label(arm.model)}, rule {rule_name(arm)}"


def reference_in_words(comparison: JudgedStudy, against: Contrast) -> str:
    arm, decision = against.reference, comparison.decision
    if not against.is_users:
        role = "the best plain alternative"
    elif arm in decision.baselines:
        role = "your lists" if arm.is_logged else "your list"
    else:
        has_weights = rule_class(arm.transform).changes_nothing and "values" in comparison.recipe.reading
        role = "your weights" if has_weights else "your rule"
    return f"{role} ({arm_in_words(arm, decision)})"


def hits_in_100_lists(arm: ArmResult, top: int | None) -> float | None:
    precision = arm.described.get(f"precision@{top}")
    return None if precision is None or top is None else 100 * top * precision


def spelled_hits(*hits: float) -> list[str]:
    are_whole_enough = min(hits) >= 10 and len(set(map(round, hits))) == len(hits)
    return [f"{one:.0f}" if are_whole_enough else f"{one:.1f}" for one in hits]


def _gain(comparison: JudgedStudy, against: Contrast) -> str:
    decision, label = comparison.decision, comparison.decision.measure.label
    if not decision.is_gain:
        hits = hits_in_100_lists(decision.best, decision.measure.top)
        found = "" if hits is None else f", with {spelled_hits(hits)[0]} hits in 100 lists"
        return f"That scores {decision.best.value:.4f} in {label}{found}."
    lead = f"Against {reference_in_words(comparison, against)}"
    if against.change.estimate is None:
        return f"{lead}: {_side_by_side(against, label)}, too near 0 for a percentage."
    return f"{lead}: {percent(against.change.estimate)} in {label}; {_side_by_side(against, label)}."


def _side_by_side(against: Contrast, label: str) -> str:
    if against.hits:
        return "{} hits in 100 lists against {}".format(*spelled_hits(*against.hits))
    return f"{label} {against.scores[0]:.4f} against {against.scores[1]:.4f}"


def _how_sure(comparison: JudgedStudy, against: Contrast) -> str:
    decision, change = comparison.decision, against.change
    if set(against.leaders) == {against.reference.cell}:
        return f"Nothing else led {'before any window' if comparison.windows else 'on validation rows'}."
    chance = decision.chance_better or 0
    sure = f"chance of a gain {'over 99%' if chance > 0.99 else 'under 1%' if chance < 0.01 else f'{chance:.0%}'}"
    if change.low is not None:
        sure = f"95% interval {percent(change.low)} to {percent(change.high)}, {sure}"
    if decision.is_gain:
        return f"{'A sure gain' if decision.shown else 'Likely, but it could be chance'}: {sure}."
    gave = _side_by_side(against, decision.measure.label) if change.estimate is None else percent(change.estimate)
    too_small = f", but a change must gain {comparison.delta * 100:g}%" if chance >= LEAST_CHANCE else ""
    return f"Trying to beat it gave {gave} ({sure}){too_small}."


def _test_in_words(comparison: JudgedStudy) -> str:
    cases, windows = f"{comparison.decision.cases:,} {'steps' if comparison.by_step else 'cases'}", comparison.windows
    if windows:
        with_clock = windows[-1].end - windows[0].start < 3 * DAY
        start, end = (spell_moment(moment, with_clock) for moment in (windows[0].start, windows[-1].end))
        count = f"{len(windows)} windows" if len(windows) > 1 else "one window"
        left_out = f"; {words} left out" if (words := _left_out(comparison)) else ""
        return f"{cases} in {count}, {start} to {end}, {windows[0].serve}{left_out}"
    if comparison.is_one_test:
        return f"{cases} in one test ({comparison.split})"
    return f"{cases} in {comparison.folds} folds ({comparison.split}, no forecast)"


def _left_out(comparison: JudgedStudy) -> str:
    kinds = ["short" if window.cases else "empty" for window in comparison.windows_left_out]
    return listed([counted(kinds.count(kind), f"{kind} window") for kind in sorted(set(kinds))])


def logged_in_words(arm: ArmResult, decision: Decision) -> str:
    if not arm.covered_cases:
        return f"The lists {arm.model!r} cover none of the {decision.cases:,} cases, so nothing is known of them."
    rest = "; the rest got a simple list" if arm.covered_cases < decision.cases else ""
    return (
        f"The lists {arm.model!r} cover {arm.covered_cases:,} of {decision.cases:,} cases{rest}. "
        "Logged lists are favoured, because users saw them."
    )


def _cost_in_words(cost: Cost) -> str:
    what = (
        "lists with a disliked item rise" if cost.metric.startswith("disliked") else "the share of items listed falls"
    )
    before, after = (percent(share, "") if share < 0.1 else f"{share:.0%}" for share in (cost.before, cost.after))
    return f"{what} from {before} to {after}"


def _on_new_items(comparison: JudgedStudy, against: Contrast) -> str:
    """A list of what its user has had before can score well, and still find them nothing new."""
    decision = comparison.decision
    met, new = (f"ndcg_{sort}@{decision.measure.top}" for sort in ("visited", "unvisited"))
    arms = [decision.best, against.reference] if decision.is_gain else [decision.best]
    if not all(key in arm.described for arm in arms for key in (met, new)):
        return ""
    on_met, on_new = (" against ".join(f"{arm.described[key]:.3f}" for arm in arms) for key in (met, new))
    rivals = [arm for arm in decision.baselines if arm.is_plain and new in arm.described]
    best = max([*arms, *rivals], key=lambda arm: arm.described[new])
    beside = "" if best in arms else f", where {best.model} scores {best.described[new]:.3f}"
    repeats = "repeats" if comparison.target.exclude == "none" else "items that the user had met"
    return f"On {repeats}, nDCG@{decision.measure.top} is {on_met}; on items new to the user, {on_new}{beside}."


def _own_signals(decision: Decision) -> str:
    """The gain is easily taken for theirs."""
    if not (own := next(filter(None, map(ArmResult.own_signals, (decision.best, *decision.arms))), None)):
        return ""
    adds = "; ".join(f"{part.name} adds {change_in_words(part.adds)}" for part in own)
    useless = "" if any(part.is_gain for part in own) else " You can do without."
    return f"Of your signals, {adds}.{useless}"


def _freshness(comparison: JudgedStudy) -> str:
    if not comparison.windows or not (every := comparison.windows[0].refresh):
        return ""
    best, key = comparison.decision.best, comparison.decision.measure.key
    if key + SOONER not in best.described:
        return "This advice has no counters to renew, so `update` gains it little."
    return (
        f"Renewed every {in_words(every)}, it scores {best.value:.3f}; every {in_words(every / TIMES_SOONER)}, "
        f"{best.described[key + SOONER]:.3f}; only once a window, {best.described[key + UNRENEWED]:.3f}."
    )


def _online_test(against: Contrast) -> str:
    if not against.online_users:
        return ""
    return (
        f"An online test needs about {float(f'{against.online_users:.2g}'):,.0f} users like these, half on each side, "
        f"for an {ONLINE_POWER:.0%} chance to show this gain, if it holds online."
    )


def beside_plain(decision: Decision) -> Iterator[str]:
    """Where the reference is the user's own, how much of the gain needs no study."""
    plain, against = decision.best_plain(), decision.against
    if plain and against and plain.cell not in (decision.best.cell, against.reference.cell):
        yield (
            f"The best plain alternative ({arm_in_words(plain, decision)}) scores {plain.value:.4f} in "
            f"{decision.measure.label}, and the advice {decision.best.value:.4f}."
        )

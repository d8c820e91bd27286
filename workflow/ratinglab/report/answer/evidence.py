"""The page's evidence for an answer: how it was tested, the scores, any two compared, and the search."""

from collections.abc import Iterator
from dataclasses import replace

from ratinglab.registry import SPLITTERS
from ratinglab.report.answer.advice import Answered, glossary
from ratinglab.report.answer.highlights import beside_simple_lists
from ratinglab.report.answer.tables import by_score, every_arm, extra_trials
from ratinglab.report.blocks import (
    Block,
    Bullets,
    Collapsed,
    Download,
    Paragraph,
    Picker,
    Section,
    Span,
    TableBlock,
    Term,
)
from ratinglab.report.registry import TableKind
from ratinglab.report.table import Row, Table, file_as_shown, number
from ratinglab.report.wording import (
    arm_name,
    change_in_words,
    counted,
    full_name,
    listed,
    of_events,
    percent,
    window_dates,
)
from ratinglab.study.comparison import ArmResult, JudgedStudy, Outcome, SearchCheck
from ratinglab.study.statistics import Verdict

_RELATIONS = {
    Verdict.BETTER: "is better than",
    Verdict.WORSE: "is worse than",
    Verdict.SAME: "is as good as",
    Verdict.UNDECIDED: "cannot be told from",
}


def evidence_blocks(answered: Answered) -> list[Block]:
    comparison = answered.comparison
    decision = comparison.decision
    if not decision.arms:
        return []
    if decision.outcome is Outcome.TOO_LITTLE:
        warning = Paragraph("There is too little data for a verdict, so these scores may be chance alone.", "warning")
        return [
            warning,
            _method(comparison),
            *answered.blocks(TableKind.SCORES),
            *_window_blocks(answered),
            *_unseen_blocks(comparison),
            *glossary(comparison),
        ]
    parts: dict[tuple[str, str], list[Block]] = {
        ("windows", "Window by window"): _window_blocks(answered),
        ("visited", "Items met before, and new ones"): _visited_blocks(answered),
        ("unseen", "What the test could not see"): _unseen_blocks(comparison),
        ("pairs", "Compare any two"): _picker(answered),
        ("threshold", "Where to put a threshold"): list(answered.figures("threshold_sweep")),
        ("who", "Who gains"): list(answered.figures("who_gains")),
        ("ratings", "Predicting ratings"): _for_ratings(answered),
        ("tuning", "How settings were chosen"): _search_blocks(answered),
    }
    verdicts = (
        " is the range in which the true change should lie. A rule is the same if its whole interval lies within "
        f"{percent(comparison.delta, '')} of no change. Otherwise it is better or worse if the interval lies on one "
        "side of 0, and undecided if it does not."
    )
    return [
        _method(comparison),
        Paragraph(["The ", Term("95% interval"), verdicts]),
        *answered.blocks(TableKind.SCORES),
        *answered.figures("intervals"),
        Collapsed("What the lists are like", answered.blocks(TableKind.LISTS) if decision.measure.top else []),
        *(Section(answered.id(part), heading, blocks) for (part, heading), blocks in parts.items() if blocks),
    ]


def _method(comparison: JudgedStudy) -> Paragraph:
    measure, meaning = comparison.decision.measure, comparison.split_meaning
    meaning = of_events(meaning, comparison) if comparison.split in SPLITTERS else meaning
    how = f": {meaning}" if meaning else f", by the split {comparison.split}"
    spans: list[Span] = [f"Each model was tested on {comparison.event_word}s that it was not trained on{how}. "]
    if comparison.windows:
        case = "one step of a user" if comparison.by_step else "one user in one window"
        spans += ["A ", Term("case"), f" is {case}, and a score is the mean over all cases. "]
    if comparison.is_one_test:
        spans.append("This is one test, so its intervals allow for chance in the users alone. ")
    elif not comparison.windows and comparison.folds > 1:
        spans += [f"Scores are means over {comparison.folds} such tests, or ", Term("folds"), ". "]
    spans += ["The score is ", Term(measure.label), f": {measure.meaning}" if measure.meaning else ""]
    return Paragraph([*spans, f", in a list of {measure.top} for each user." if measure.top else "."])


def _window_blocks(answered: Answered) -> list[Block]:
    comparison = answered.comparison
    arms, rows = beside_simple_lists(comparison.decision), list[Row]()
    against, names = comparison.decision.against, {arm.cell: full_name(arm) for arm in by_score(comparison.decision)}
    for place, (window, (start, end)) in enumerate(zip(comparison.windows, window_dates(comparison), strict=True)):
        dates: Row = {"From": start, "To": end, "Cases": number(window.cases, ",")}
        rows.append(dates | {full_name(arm): number(arm.by_fold[place], ".4f") for arm in arms})
        if against:
            rows[-1]["Led before it"] = names[against.leaders[place]]
    note = "Dates are in UTC." + " The answer's gain is that of what led before each window." * bool(against)
    table = Table(f"{answered.title}: {comparison.decision.measure.label} in each window.", rows, note, 2)
    if not rows:
        return []
    shown = TableBlock(answered.id("windows-table"), table)
    return [*answered.figures("windows"), shown, *_left_out(comparison)]


def _left_out(comparison: JudgedStudy) -> Iterator[Block]:
    windows = comparison.windows_left_out
    for window, (start, end) in zip(windows, window_dates(replace(comparison, windows=windows)), strict=True):
        why = "the log covers too little of it" if window.cases else "it has no case"
        yield Paragraph(f"The window from {start} to {end} was left out: {why}.", "warning")


def _unseen_blocks(comparison: JudgedStudy) -> list[Block]:
    causes = {
        "on_new_items": "were on items that were not known yet. No list can hold those, so they lower every score.",
        "of_new_users": "were by users with no history. Those users were left out.",
        "hidden": f"were on items that `--exclude {comparison.target.exclude}` keeps out of that user's list. "
        "They do not count.",
    }
    lines = [f"{share:.1%} {causes[cause]}" for cause, share in comparison.unseen.items() if share >= 0.0005]
    lead: list[Span] = ["A ", Term("target"), " is what a list should find. Of those in the test, with some overlap:"]
    return [Paragraph(lead), Bullets(lines)] if lines and comparison.decision.measure.top else []


def _visited_blocks(answered: Answered) -> list[Block]:
    """A list of what the user has met already is easy to make, so the two are scored apart."""
    decision = answered.comparison.decision
    top = decision.measure.top
    keys = {
        "All targets": f"ndcg@{top}",
        "Met before": f"ndcg_visited@{top}",
        "New to the user": f"ndcg_unvisited@{top}",
    }
    rows: list[Row] = [
        {
            "Rule and model": full_name(arm),
            **{column: number(arm.described.get(key), ".4f") for column, key in keys.items()},
        }
        for arm in beside_simple_lists(decision)
        if arm.described.keys() & {keys["Met before"], keys["New to the user"]}
    ]
    caption = f"{answered.title}: nDCG@{top} on the targets that their user had met before, and on the others."
    note = "The lists are the same in each column. A column counts the users who have a target of its sort."
    return [TableBlock(answered.id("visited-table"), Table(caption, rows, note))] if rows else []


def _picker(answered: Answered) -> list[Block]:
    decision = answered.comparison.decision
    arms, changes = by_score(decision), {(pair.cell, pair.other): pair.change for pair in decision.pairs}
    if not changes:
        return []
    sentences = [
        [
            f"{full_name(one)} {_RELATIONS[change.verdict]} {full_name(other)}: {change_in_words(change)}."
            if (change := changes.get((one.cell, other.cell)))
            else "Choose two that differ."
            for other in arms
        ]
        for one in arms
    ]
    advised = [arm.cell for arm in arms].index(decision.best.cell)
    note: list[Span] = [
        "These intervals hold over all pairs at once, so they may be wider than the table's, and leave undecided "
        "what it decides. All pairs: "
    ]
    table, name = answered.tables[TableKind.PAIRS], answered.table_id(TableKind.PAIRS)
    for suffix, label in (("csv", "CSV"), ("tex", "LaTeX")):
        note += [Download(f"{name}.{suffix}", file_as_shown(table, name, suffix), label), " "]
    rival = next((place for place, arm in enumerate(arms) if place and not arm.same_as), 1)
    picker = Picker(answered.id("picker"), list(map(full_name, arms)), sentences, (0, advised or rival))
    return [picker, Paragraph(note, "aside")]


def _for_ratings(answered: Answered) -> list[Block]:
    if not answered.comparison.rating_decision:
        return []
    lead: list[Span] = [
        "To predict a rating is another task than to make a list, and it has its own answer. Its score is ",
        Term("RMSE"),
        ", the typical error of a prediction, so a change above 0 is worse.",
    ]
    return [Paragraph(lead), *answered.blocks(TableKind.RATINGS)]


def _search_blocks(answered: Answered) -> list[Block]:
    comparison = answered.comparison
    every = every_arm(comparison)
    arms = [arm for arm in every if len(arm.attempts) > (arm in comparison.decision.baselines)]
    if not arms:
        return [Paragraph("No settings were searched. Each model ran with those that it was given, or its defaults.")]
    models = [arm for arm in arms if arm.searched and arm not in comparison.decision.baselines]
    budgets = dict.fromkeys(f"{counted(arm.budget, 'trial')} with {arm.model}" for arm in models)
    where = "lie before the window that is tested" if comparison.windows else "are set aside from the training rows"
    spans: list[Span] = [
        "Settings were chosen on ",
        Term("validation rows"),
        f", which {where}, and never on the test rows. A trial tries one choice.",
    ]
    if budgets:
        spans.append(f" For the model's settings, a rule was allowed {listed(list(budgets))}.")
    if comparison.is_searched_on_sample:
        spans.append(
            " The log is so large that the first search ran on a sample of users. Every tested model was trained on"
            " them all."
        )
    if len(comparison.windows) > 1:
        spans.append(" Each later window went on from the last one's choice, with fewer trials or none.")
    if fixed := list(dict.fromkeys(arm.model for arm in every if not arm.searched)):
        spans.append(f" No settings of {listed(fixed)} were searched.")
    extras: dict[str, set[int]] = {}
    for arm in arms:
        if extra := extra_trials(arm, comparison):
            extras.setdefault(arm.transform, set()).add(extra)
    if extras:
        took = [f"{min(some)}{f' to {max(some)}' if len(some) > 1 else ''} for {rule}" for rule, some in extras.items()]
        when = ", in the first window" if len(comparison.windows) > 1 else ""
        spans.append(f" A rule with settings of its own took extra trials for those{when}: {listed(took)}.")
    table = Collapsed("What was tried and chosen", answered.blocks(TableKind.TUNING, as_cards=True))
    return [*_was_it_enough(comparison), Paragraph(spans), table]


def _was_it_enough(comparison: JudgedStudy) -> list[Block]:
    checks, arms = comparison.searches, {arm.cell: arm for arm in comparison.decision.arms}
    if not checks:
        return []
    if doubts := dict.fromkeys(doubt for check in checks for doubt in _doubts(check, arms[check.cell])):
        return [Paragraph(f"The search may not have been enough. {' '.join(doubts)}", "warning")]
    names, late = listed([arm_name(arms[check.cell]) for check in checks]), [check.late_gain for check in checks]
    gains = [gain for gain in late if gain is not None]
    settled = (
        f", and the last third of the model's trials added {percent(max(gains), '')} on validation rows"
        if gains
        else ""
    )
    enough = f"The search looks long enough. For {names}, no setting ended at the edge of its range{settled}."
    return [Paragraph(enough, "finding")]


def _doubts(check: SearchCheck, arm: ArmResult) -> list[str]:
    doubts, more = [], f"`--budget {check.longer_budget}`"
    if check.is_short:
        doubts.append(f"It had only {counted(check.budget, 'trial')} for {arm.model}: try {more}.")
    elif check.is_rising:
        added = percent(check.late_gain, "")
        doubts.append(f"For {arm_name(arm)}, the last third of the trials still added {added}: try {more}.")
    if check.on_edge:
        doubts.append(
            f"For {arm_name(arm)}, it ended at the edge of its range for {listed(check.on_edge)}: try a value beyond "
            "it with `--set`."
        )
    return doubts

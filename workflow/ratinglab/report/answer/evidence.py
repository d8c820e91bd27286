"""A comparison's numbers: the scores, any two of them, who gains, and the search."""

from ratinglab.report.answer.advice import glossary
from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.phrases import change_in_words
from ratinglab.report.answer.search import search_blocks
from ratinglab.report.answer.tables import by_score, verdicts_in_words
from ratinglab.report.answer.the_test import method, unseen_blocks, visited_blocks, window_blocks
from ratinglab.report.answer.vocabulary import full_name
from ratinglab.report.blocks import Block, Collapsed, Download, Paragraph, Picker, Section, Span, Term
from ratinglab.report.registry import TableKind
from ratinglab.report.table_formats import WRITERS
from ratinglab.study.comparison import Outcome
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
            method(comparison),
            *answered.blocks(TableKind.SCORES),
            *window_blocks(answered),
            *unseen_blocks(comparison),
            *glossary(comparison),
        ]
    parts: dict[tuple[str, str], list[Block]] = {
        ("windows", "Window by window"): window_blocks(answered),
        ("visited", "Items met before, and new ones"): visited_blocks(answered),
        ("unseen", "What the test could not see"): unseen_blocks(comparison),
        ("pairs", "Compare any two"): _picker(answered),
        ("threshold", "Where to put a threshold"): list(answered.figures("threshold_sweep")),
        ("who", "Who gains"): list(answered.figures("who_gains")),
        ("ratings", "Predicting ratings"): _for_ratings(answered),
        ("tuning", "How settings were chosen"): search_blocks(answered),
    }
    return [
        method(comparison),
        Paragraph(
            [
                "The ",
                Term("95% interval"),
                f" is the range in which the true change should lie. {verdicts_in_words(comparison)}",
            ]
        ),
        *answered.blocks(TableKind.SCORES),
        *answered.figures("intervals"),
        Collapsed("What the lists are like", answered.blocks(TableKind.LISTS) if decision.measure.top else []),
        *(Section(answered.id(part), heading, blocks) for (part, heading), blocks in parts.items() if blocks),
    ]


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
    for suffix, label in (("csv", "CSV"), ("tex", "LaTeX")):
        content = WRITERS[suffix](answered.tables[TableKind.PAIRS].labelled(answered.table_id(TableKind.PAIRS)))
        note += [Download(f"{answered.table_id(TableKind.PAIRS)}.{suffix}", content, label), " "]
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

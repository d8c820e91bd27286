"""How a comparison was tested: its windows or folds, and what it could not see."""

from ratinglab.registry import SPLITTERS
from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.highlights import beside_simple_lists
from ratinglab.report.answer.vocabulary import full_name, of_events, window_dates
from ratinglab.report.blocks import Block, Bullets, Paragraph, Span, TableBlock, Term
from ratinglab.report.table import Row, Table, number
from ratinglab.study.comparison import JudgedStudy


def method(comparison: JudgedStudy) -> Paragraph:
    measure, meaning = comparison.decision.measure, comparison.split_meaning
    meaning = of_events(meaning, comparison) if comparison.split in SPLITTERS else meaning
    how = f": {meaning}" if meaning else f", by the split {comparison.split}"
    spans: list[Span] = [f"Each model was tested on {comparison.event_word}s that it was not trained on{how}. "]
    if comparison.windows:
        spans += ["A ", Term("case"), " is one user in one window, and a score is the mean over all cases. "]
    if comparison.is_one_test:
        spans.append("This is one test, so its intervals allow for chance in the users alone. ")
    elif not comparison.windows and comparison.folds > 1:
        spans += [f"Scores are means over {comparison.folds} such tests, or ", Term("folds"), ". "]
    spans += ["The score is ", Term(measure.label), f": {measure.meaning}" if measure.meaning else ""]
    return Paragraph([*spans, f", in a list of {measure.top} for each user." if measure.top else "."])


def window_blocks(answered: Answered) -> list[Block]:
    comparison = answered.comparison
    arms, rows = beside_simple_lists(comparison.decision), list[Row]()
    for place, (window, (start, end)) in enumerate(zip(comparison.windows, window_dates(comparison), strict=True)):
        dates: Row = {"From": start, "To": end, "Cases": number(window.cases, ",")}
        rows.append(dates | {full_name(arm): number(arm.by_fold[place], ".4f") for arm in arms})
    table = Table(
        f"{answered.title}: {comparison.decision.measure.label} in each window.", rows, "Dates are in UTC.", 2
    )
    return [*answered.figures("windows"), TableBlock(answered.id("windows-table"), table)] if rows else []


def unseen_blocks(comparison: JudgedStudy) -> list[Block]:
    causes = {
        "on_new_items": "were on items that are new since training. No list can hold those, so they lower every score.",
        "of_new_users": "were by users with no history. Those users were left out.",
        "hidden": f"were on items that `--exclude {comparison.target.exclude}` keeps out of that user's list. "
        "They do not count.",
    }
    lines = [f"{share:.1%} {causes[cause]}" for cause, share in comparison.unseen.items() if share >= 0.0005]
    lead: list[Span] = ["A ", Term("target"), " is what a list should find. Of those in the test, with some overlap:"]
    return [Paragraph(lead), Bullets(lines)] if lines and comparison.decision.measure.top else []


def visited_blocks(answered: Answered) -> list[Block]:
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

"""What the report is about."""

from collections.abc import Sequence
from typing import Any

from ratinglab.report.blocks import Block, Paragraph, Term
from ratinglab.report.terminal import is_log

QUICK = Paragraph("A quick run: confirm it with a full one.", "warning")


def question(summaries: Sequence[dict[str, Any]]) -> str:
    return "What should each event be worth?" if all(map(is_log, summaries)) else "What should count as a like?"


def introduction(subject: str, summaries: Sequence[dict[str, Any]]) -> Block:
    given = "counts, such as plays" if all(summary["scale"]["counts"] for summary in summaries) else "ratings"
    start, says = f"A recommender learns from likes, but this data holds {given}", "how much of a like each one is"
    if all(map(is_log, summaries)):
        start, says = "A recommender learns from what users did", "how much each event counts"
    return Paragraph(
        [
            f"{start}. A ",
            Term("rule"),
            f" (or transform) says {says}, and a ",
            Term("model"),
            f" learns from the result. This report tests them on {subject}.",
        ]
    )

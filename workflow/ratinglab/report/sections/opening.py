"""What stands above the answer."""

from ratinglab.report.blocks import Block, Paragraph, Term


def question(subject: str, counts: bool) -> Block:
    given = "counts, such as plays" if counts else "ratings"
    return Paragraph(
        [
            f"A recommender learns from likes, but this data holds {given}. A ",
            Term("rule"),
            " (or transform) says how much of a like each one is, and a ",
            Term("model"),
            f" learns from the result. This report tests them on {subject}.",
        ]
    )


QUICK = Paragraph(
    "This is a quick run, a smaller study than the full one. Confirm its answer with a full run.", "warning"
)

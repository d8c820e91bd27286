"""The two papers: what they claim, and what became of it."""

from ratinglab.report.blocks import Block, Collapsed, Link, Paragraph, Section, Span, TableBlock, Term
from ratinglab.report.captions import figure_id
from ratinglab.report.labels import listed
from ratinglab.report.papers.claims_summary import claims_in_words
from ratinglab.report.papers.claims_tables import by_claim, claim_numbers_table, claims_table
from ratinglab.report.papers.thinned import thinned_notes
from ratinglab.report.run_results import RunResults

_NUMBERS = "claims.numbers"
# By the first letter of their claims.
_NAMED = {
    "W": "Boratto, Carta and Saia (2016), who used Yahoo! Webscope R4",
    "B": "Bobadilla, Serradilla and Bernal (2010), who used MovieLens 1M and Netflix",
}
_EXPLAINED: dict[str, list[Span]] = {
    "W": [
        "The first paper, by Boratto, Carta and Saia, proposes ",
        Term("WCC"),
        ", the weighted cut-off criterion: train only on the ratings at or above each user's own mean. It measures ",
        Term("RMSE"),
        ", the typical error of a predicted rating, as a model is given more ",
        Term("features"),
        ", the numbers that describe each user and item. Its claims start with W.",
    ],
    "B": [
        "The second paper, by Bobadilla, Serradilla and Bernal, proposes ",
        Term("P/N votes"),
        ": a rating is positive if it reaches the like threshold, ",
        Term("θ"),
        ", and otherwise not. From each user's K most similar users it makes a list of N items, and measures ",
        Term("precision"),
        ", the share of the list that the user liked, and ",
        Term("recall"),
        ", the share of their likes that it holds. Its claims start with B.",
    ],
}


def papers_named(run: RunResults) -> list[Block]:
    if not (letters := _letters(run)):
        return []
    named = ", and ".join(_NAMED[letter] for letter in letters)
    link = Link("claims", "two papers" if len(letters) > 1 else "a paper")
    titles = [run.titles[name] for name in run.claims["dataset"].unique()]
    return [Paragraph([f"On {listed(titles)}, this report tests the claims of ", link, f": {named}."])]


def claims_section(run: RunResults, figures: set[str]) -> Section:
    """`figures` are the ids of those on the page."""
    if not (letters := _letters(run)):
        return Section("claims", "")
    links, row = [], 0
    for tests in by_claim(run.claims):
        evidence = dict.fromkeys(figure_id(test.dataset, test.figure) for test in tests)
        links.append([*(Link(one) for one in evidence if one in figures), Link(_NUMBERS, "Numbers", row)])
        row += len(tests)
    found: list[Block] = []
    for letter in letters:
        paragraphs = claims_in_words(
            run.claims[run.claims["claim"].str.startswith(letter)], run.titles, thinned_notes(run)
        )
        found += [Paragraph(_EXPLAINED[letter]), *(Paragraph(text, "finding") for text in paragraphs)]
    margin: list[Span] = [
        "An ",
        Term("arm"),
        " is one side of a comparison. ",
        Term("δ"),
        f" is the least change that matters: {100 * run.config['delta']:g}% of the reference's score.",
    ]
    numbers = TableBlock(_NUMBERS, claim_numbers_table(run.claims, run.titles), as_cards=True, is_wordy=True)
    blocks: list[Block] = [
        *found,
        TableBlock("claims.verdicts", claims_table(run), as_cards=True, links=links),
        Collapsed("The numbers behind each claim", [Paragraph(margin), numbers]),
    ]
    return Section("claims", "Which of the papers' claims hold", blocks)


def _letters(run: RunResults) -> list[str]:
    return list(dict.fromkeys(claim[0] for claim in run.claims["claim"]))

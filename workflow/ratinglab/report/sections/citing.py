"""What a paper takes away: its main table, a methods paragraph, whom to cite, and the data's terms."""

from collections.abc import Iterable
from typing import Any

from ratinglab.report.answer.answered import Answered
from ratinglab.report.blocks import Block, Bullets, Collapsed, Download, Listing, Paragraph, Section
from ratinglab.report.methods import methods_paragraph
from ratinglab.report.references import FIRST_TITLE, SECOND_TITLE, bibtex
from ratinglab.report.registry import TableKind, methods_name

FIRST_PAPER = f"Boratto, Carta and Saia (2016), {FIRST_TITLE}, CEUR Workshop Proceedings 1705"
SECOND_PAPER = f"Bobadilla, Serradilla and Bernal (2010), {SECOND_TITLE}, Knowledge-Based Systems 23, 520–528"


def paper_section(answers: list[Answered], version: str) -> Section:
    parts = [Collapsed(f"{one.title}: the table and the methods", _for_paper(one, version)) for one in answers]
    return Section("paper", "For a paper", parts)


def _for_paper(answered: Answered, version: str) -> list[Block]:
    methods = methods_paragraph(answered.title, answered.comparison, answered.facts, version)
    saved = Download(methods_name(answered.comparison.dataset, answered.study), methods, "Text")
    return [
        *answered.blocks(TableKind.MODELS),
        Paragraph(["A methods paragraph: ", saved]),
        Listing("Methods", methods),
    ]


def citing_section(version: str, entries: dict[str, dict[str, Any]], models: Iterable[str] = ()) -> Section:
    """`entries` are the catalogue's, by title."""
    data = [
        f"{title}. {entry.get('credit', '')} {entry.get('terms', '')}"
        for title, entry in entries.items()
        if entry.get("credit") or entry.get("terms")
    ]
    works = [
        f"ratinglab {version}, which made this report.",
        f"{FIRST_PAPER}. It proposes the rule wcc.",
        f"{SECOND_PAPER}. It proposes the rule binarize.",
    ]
    references = bibtex(version, (key for entry in entries.values() for key in entry.get("cite", [])), models)
    blocks: list[Block] = [
        Bullets([*works, *data]),
        Paragraph(["BibTeX for these and the built-in models: ", Download("references.bib", references)]),
        Collapsed("Show the BibTeX", [Listing("BibTeX", references)]),
    ]
    return Section("citing", "Citations and terms" if data else "Citations", blocks)

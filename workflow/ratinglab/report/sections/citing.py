"""Whom to cite, and on what terms the data may be used."""

from typing import Any

from ratinglab.report.blocks import Block, Bullets, Collapsed, Download, Listing, Paragraph, Section

_FIRST_TITLE = "Improving the Accuracy of Latent-space-based Recommender Systems by Introducing a Cut-off Criterion"
_SECOND_TITLE = "A new collaborative filtering metric that improves the behavior of recommender systems"
FIRST_PAPER = f"Boratto, Carta and Saia (2016), {_FIRST_TITLE}, CEUR Workshop Proceedings 1705"
SECOND_PAPER = f"Bobadilla, Serradilla and Bernal (2010), {_SECOND_TITLE}, Knowledge-Based Systems 23, 520–528"


def bibtex(version: str) -> str:
    """The entries of CITATION.cff."""
    return f"""@misc{{ratinglab,
  title = {{{{ratinglab: what should count as a like?}}}},
  author = {{{{The ratinglab developers}}}},
  note = {{Software, version {version}}}
}}

@inproceedings{{boratto2016,
  title = {{{_FIRST_TITLE}}},
  author = {{Boratto and Carta and Saia}},
  booktitle = {{CEUR Workshop Proceedings}},
  volume = {{1705}},
  year = {{2016}}
}}

@article{{bobadilla2010,
  title = {{{_SECOND_TITLE}}},
  author = {{Bobadilla and Serradilla and Bernal}},
  journal = {{Knowledge-Based Systems}},
  volume = {{23}},
  pages = {{520--528}},
  year = {{2010}}
}}
"""


def citing_section(version: str, entries: dict[str, dict[str, Any]]) -> Section:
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
    blocks: list[Block] = [
        Bullets([*works, *data]),
        Paragraph(["BibTeX for ratinglab and the two papers: ", Download("ratinglab.bib", bibtex(version))]),
        Collapsed("Show the BibTeX", [Listing("BibTeX", bibtex(version))]),
    ]
    return Section("citing", "Citations and terms" if data else "Citations", blocks)

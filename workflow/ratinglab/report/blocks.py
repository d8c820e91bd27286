"""What a page is made of. A new section is a `Section` of these, added to the list in page.py.

Figures and tables are numbered in the order in which they stand, and each gets its downloads.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ratinglab.report.registry import FIGURES
from ratinglab.report.table import Table


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Term:
    """A word, at the place where it is explained."""

    text: str


@dataclass(frozen=True)
class Link:
    """To the section, figure or table with this `id`. Without a text it reads "Figure 3" or "Table 2"."""

    target: str
    text: str = ""
    row: int | None = None  # of a table


@dataclass(frozen=True)
class Download:
    file_name: str
    content: str
    text: str = ""


Span = str | Code | Term | Link | Download
Text = Span | Sequence[Span]


@dataclass(frozen=True)
class Paragraph:
    text: Text
    style: str = ""  # strength, headline, finding, aside or warning


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[Text]


@dataclass(frozen=True)
class Facts:
    lines: Sequence[tuple[Text, Text]]


@dataclass(frozen=True)
class Command:
    """Lines break only between its `words`, which are quoted already."""

    words: list[str]


@dataclass(frozen=True)
class Listing:
    name: str
    text: str


@dataclass(frozen=True)
class Picture:
    png: bytes
    pdf: bytes

    @classmethod
    def read(cls, png: Path) -> "Picture":
        return cls(png.read_bytes(), png.with_suffix(".pdf").read_bytes())


@dataclass(frozen=True)
class Figure:
    id: str  # and the name of its download
    heading: str
    caption: str
    alt: str
    picture: Picture


@dataclass(frozen=True)
class TableBlock:
    id: str  # and the name of its downloads
    table: Table
    as_cards: bool = False  # on a phone, for a table of long texts
    links: Sequence[Sequence[Link]] = ()  # each row's evidence
    is_wordy: bool = False  # then it is shown as cards on a wide screen too


@dataclass(frozen=True)
class Picker:
    """Two lists to choose from, and a sentence for each two choices."""

    id: str
    choices: list[str]
    sentences: list[list[str]]
    first: tuple[int, int]


@dataclass(frozen=True)
class Bar:
    label: str
    name: str
    value: float
    text: str  # the value, as it is shown


@dataclass(frozen=True)
class Bars:
    """A few values from 0. The first stands out."""

    heading: str
    bars: Sequence[Bar]

    def share(self, bar: Bar) -> float:
        return abs(bar.value) / (max(abs(one.value) for one in self.bars) or 1)


@dataclass(frozen=True)
class ListedItem:
    title: str
    note: str = ""
    is_hit: bool = False


@dataclass(frozen=True)
class ItemColumn:
    heading: str
    note: str
    entries: Sequence[ListedItem]
    is_ranked: bool = False


@dataclass(frozen=True)
class SideBySide:
    heading: str
    columns: Sequence[ItemColumn]


@dataclass(frozen=True)
class Card:
    id: str
    blocks: Sequence["Block"]
    style: str = ""  # sure or unsure


@dataclass(frozen=True)
class Collapsed:
    """Closed until it is asked for, linked to or printed."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Section:
    id: str
    heading: str
    blocks: Sequence["Block"] = field(default_factory=list)


Leaf = Paragraph | Bullets | Facts | Command | Listing | Figure | TableBlock | Picker | Bars | SideBySide
Block = Leaf | Card | Collapsed | Section


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Card | Collapsed | Section):
            yield from walk(block.blocks)


def figure_id(dataset: str, name: str) -> str:
    return f"{dataset}-{name}"


def captioned(dataset: str, name: str, picture: Picture, note: str = "", shown: str = "") -> Figure:
    """With the registry's words. `note` adds to its caption and `shown` to its alt text, for this data."""
    kind = FIGURES[name]
    caption, alt = f"{kind.caption} {note}".strip(), f"{kind.alt} {shown}".strip()
    return Figure(figure_id(dataset, name), kind.heading, caption, alt, picture)

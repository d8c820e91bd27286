"""One comparison, with what the page needs to show it."""

from dataclasses import dataclass, field
from functools import cached_property

from ratinglab.report.answer.highlights import has_content
from ratinglab.report.answer.tables import comparison_tables
from ratinglab.report.answer.usage import Usage
from ratinglab.report.blocks import Block, Figure, Picture, TableBlock
from ratinglab.report.captions import captioned
from ratinglab.report.protocol import NO_FACTS, StudyFacts
from ratinglab.report.registry import TableKind, table_name
from ratinglab.report.table import Table
from ratinglab.study.comparison import JudgedStudy


@dataclass(frozen=True)
class Answered:
    title: str
    comparison: JudgedStudy
    pictures: dict[str, Picture] = field(default_factory=dict)  # by the figure's name
    usage: Usage = field(default_factory=Usage)
    is_first_split: bool = True
    titles: dict[str, str] = field(default_factory=dict)  # by item
    facts: StudyFacts = NO_FACTS

    @property
    def study(self) -> str:
        return self.comparison.study if self.is_first_split else f"{self.comparison.study}.{self.comparison.split}"

    def id(self, part: str) -> str:
        return f"{part}_{self.comparison.dataset}_{self.study}"

    def figures(self, name: str) -> list[Figure]:
        """The figure of this name, if it was drawn and shows something."""
        if name not in self.pictures or not has_content(name, self.comparison):
            return []
        return [captioned(self.comparison.dataset, name, self.pictures[name], self.comparison)]

    def table_id(self, kind: TableKind) -> str:
        return table_name(self.comparison.dataset, self.study, kind)

    def blocks(self, kind: TableKind, as_cards: bool = False) -> list[Block]:
        """The table of this kind, if it has rows."""
        return [TableBlock(self.table_id(kind), self.tables[kind], as_cards)] if self.tables[kind].rows else []

    @cached_property
    def tables(self) -> dict[TableKind, Table]:
        return comparison_tables(self.title, self.comparison, self.facts)

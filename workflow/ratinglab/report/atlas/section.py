"""One study on several datasets."""

from collections.abc import Sequence

from ratinglab.report.atlas.overview import rivals_sentence
from ratinglab.report.atlas.results import Atlas, read_atlases
from ratinglab.report.atlas.summary import model_sentence, two_tests_sentence
from ratinglab.report.atlas.tables import atlas_tables
from ratinglab.report.atlas.words import WCC_HINT, model_title, relations
from ratinglab.report.blocks import Block, Bullets, Collapsed, Figure, Paragraph, Picture, Section, TableBlock
from ratinglab.report.registry import (
    EFFECTS,
    LEARNED,
    PAPERS,
    PARTS,
    PROTOCOLS,
    RIVALS,
    SCORES,
    SIMPLE_LISTS,
    SPLITS,
    WCC,
    across_name,
    model_part,
    second_test_part,
)
from ratinglab.report.run_results import RunResults
from ratinglab.study.across import ModelRows, TwoTests


def across_sections(run: RunResults, drawn: Sequence[str]) -> list[Section]:
    """`drawn` names the figures that the plan made."""
    atlases = read_atlases(run.locate)
    pictures = {name: Picture.read(run.locate(f"figures/{name}.png")) for name in drawn}
    return [
        Section(
            f"across{atlas.study}",
            "Across datasets" if len(atlases) == 1 else f"Across datasets: {atlas.study}",
            _Parts(atlas, pictures).blocks(),
        )
        for atlas in atlases
    ]


class _Parts:
    def __init__(self, atlas: Atlas, pictures: dict[str, Picture]) -> None:
        self.atlas, self.pictures, self.tables = atlas, pictures, atlas_tables(atlas)

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        if len(self.atlas.across.datasets) > 1:
            blocks += [*self._rivals(), *self._scores(), *self._findings(), self._ranges()]
            caption = "Each panel is a dataset, and each line a model. The curves have no intervals."
            if curves := self._figure(LEARNED, "The learned curves", caption):
                blocks.append(self._section(LEARNED, "What each rating is worth", curves))
        return [*blocks, *map(self._two_tests, self.atlas.two_tests)]

    def _rivals(self) -> list[Block]:
        sentences = (
            rivals_sentence(model, rule) for rule in self.atlas.own_rules for model in self.atlas.primary_models
        )
        return [*(Paragraph(text, "finding") for text in sentences if text), *self._table(RIVALS)]

    def _scores(self) -> list[Block]:
        across = self.atlas.across
        if not across.models:
            return [Paragraph("No dataset gave a result.")]
        first, *others = across.models
        return [
            Paragraph(" ".join(["A rule that wins on one dataset may lose on the next.", *relations(across)])),
            Bullets([model_sentence(model) for model in across.models]),
            *self._model(first),
            *(Collapsed(f"With {model_title(model)}", self._model(model)) for model in others),
            Collapsed("Ranks and tests, for every model", self._table("ranks")),
            Collapsed("Every model in one table", self._table(SCORES)),
            Collapsed("How each dataset was tested", self._table(PROTOCOLS)),
        ]

    def _findings(self) -> list[Section]:
        details = {PARTS: "Each part, by dataset", PAPERS: "The two papers' rules, by dataset"}
        folded = [Collapsed(heading, table) for part, heading in details.items() if (table := self._table(part))]
        sections = [
            self._section(EFFECTS, "Where the gain comes from", [*self._table(EFFECTS), *folded]),
            self._section(SIMPLE_LISTS, "How often a simple list wins", self._table(SIMPLE_LISTS)),
            self._section(SPLITS, "Whether another split picks another winner", self._table(SPLITS)),
        ]
        return [section for section in sections if section.blocks]

    def _model(self, model: ModelRows) -> list[Block]:
        part = model_part(model.model, model.is_primary)
        caption = "Each panel is a rule, and each row a dataset. An interval that leaves out 0 shows a difference."
        return [*self._table(part), *self._figure(part, f"Each rule's change with {model_title(model)}", caption)]

    def _ranges(self) -> Section:
        ranges = "Each bar is a dataset's users, divided by where on the scale their ratings begin and end."
        hint = WCC_HINT.format(points=len(self.atlas.across.datasets))
        wcc = f"WCC judges each rating by its user's own mean, so it might gain most where users differ most. {hint}"
        blocks = [
            *self._figure("ranges", "The ranges that users use, by domain", ranges),
            *self._table("ranges"),
            *self._figure(WCC, "WCC's change against how much users differ in range", wcc),
        ]
        return self._section("ranges", "Who uses which range", blocks)

    def _two_tests(self, tests: TwoTests) -> Section:
        part, heading = second_test_part(tests.second.comparison.dataset), f"{tests.first.title}, tested in two ways"
        caption = "Each row of panels is a model. Compare the two sides' signs: their scores differ in size."
        blocks = [Paragraph(two_tests_sentence(tests)), *self._figure(part, heading, caption), *self._table(part)]
        return self._section(part, heading, blocks)

    def _section(self, part: str, heading: str, blocks: list[Block]) -> Section:
        return Section(f"across{self.atlas.study}_{part}", heading, blocks)

    def _table(self, part: str) -> list[Block]:
        name = across_name(self.atlas.study, part)
        return [TableBlock(name, self.tables[name])] if self.tables[name].rows else []

    def _figure(self, part: str, heading: str, caption: str) -> list[Block]:
        name = across_name(self.atlas.study, part)
        if name not in self.pictures:
            return []
        return [Figure(f"{name}.figure", heading, caption, f"{heading}. {caption}", self.pictures[name])]

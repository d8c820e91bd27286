"""The page's section on one study across several datasets: its sentences, tables and figures in order."""

from collections import defaultdict
from collections.abc import Sequence

from ratinglab.report.atlas_tables import atlas_tables, gains_sentence, model_title, relations
from ratinglab.report.blocks import Block, Bullets, Collapsed, Figure, Paragraph, Picture, Section, TableBlock
from ratinglab.report.figures.atlas import atlas_figures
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
    across_caption,
    across_name,
    model_part,
    second_test_part,
)
from ratinglab.report.results import Atlas, RunResults
from ratinglab.report.wording import counted, listed
from ratinglab.study.across import Agreement, ModelRows, Ranking, TwoTests, against_rivals, agreement
from ratinglab.study.statistics import LEVEL, Verdict


def atlas_question(run: RunResults) -> str:
    """What the page opens on, if a study is about particular rules."""
    for atlas in run.atlases:
        if len(atlas.across.datasets) > 1 and (rules := atlas.own_rules):
            return f"How {'do' if len(rules) > 1 else 'does'} {listed(rules)} compare with the other rules?"
    return ""


def atlas_sections(run: RunResults, drawn: Sequence[str]) -> list[Section]:
    """`drawn` names the figures that the plan made."""
    atlases = run.atlases
    pictures = {name: Picture.read(run.locate(f"figures/{name}.png")) for name in drawn}
    return [
        Section(
            f"across_{atlas.study}",
            "Across datasets" if len(atlases) == 1 else f"Across datasets: {atlas.study}",
            _Parts(atlas, pictures).blocks(),
        )
        for atlas in atlases
    ]


class _Parts:
    def __init__(self, atlas: Atlas, pictures: dict[str, Picture]) -> None:
        self.atlas, self.pictures = atlas, pictures
        self.tables, self.figures = atlas_tables(atlas), atlas_figures(atlas)

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        if len(self.atlas.across.datasets) > 1:
            blocks += [*self._rivals(), *self._scores(), *self._findings(), self._ranges()]
            if curves := self._figure(LEARNED):
                blocks.append(self._section(LEARNED, "What each rating is worth", curves))
        return [*blocks, *map(self._two_tests, self.atlas.two_tests)]

    def _rivals(self) -> list[Block]:
        sentences = (
            _rivals_sentence(model, rule) for rule in self.atlas.own_rules for model in self.atlas.across.primary_models
        )
        return [*(Paragraph(text, "finding") for text in sentences if text), *self._table(RIVALS)]

    def _scores(self) -> list[Block]:
        across = self.atlas.across
        if not across.models:
            return [Paragraph("No dataset gave a result.")]
        first, *others = across.models
        return [
            *(Paragraph(text, "finding") for text in [gains_sentence(across)] if text),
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
        return [*self._table(part), *self._figure(part)]

    def _ranges(self) -> Section:
        blocks = [*self._figure("ranges"), *self._table("ranges"), *self._figure(WCC)]
        return self._section("ranges", "Who uses which range", blocks)

    def _two_tests(self, tests: TwoTests) -> Section:
        part, heading = second_test_part(tests.second.comparison.dataset), f"{tests.first.title}, tested in two ways"
        blocks = [Paragraph(two_tests_sentence(tests)), *self._figure(part), *self._table(part)]
        return self._section(part, heading, blocks)

    def _section(self, part: str, heading: str, blocks: list[Block]) -> Section:
        return Section(f"across_{self.atlas.study}_{part}", heading, blocks)

    def _table(self, part: str) -> list[Block]:
        name = across_name(self.atlas.study, part)
        return [TableBlock(name, self.tables[name])] if self.tables[name].rows else []

    def _figure(self, part: str) -> list[Block]:
        name = across_name(self.atlas.study, part)
        if name not in self.pictures:
            return []
        heading, caption = self.figures[name].heading, f"{across_caption(part)} {self.figures[name].note}".strip()
        return [Figure(f"{name}.figure", heading, caption, f"{heading}. {caption}", self.pictures[name])]


def _rivals_sentence(model: ModelRows, rule: str) -> str:
    effects, parts = against_rivals(model, rule), []
    verdicts = {rival: one.typical.verdict if one.typical else Verdict.UNDECIDED for rival, one in effects.items()}
    relation = {Verdict.BETTER: "is shown to beat", Verdict.WORSE: "is shown to lose to", Verdict.SAME: "scores as"}
    for verdict, words in (relation | {Verdict.UNDECIDED: "cannot be told from"}).items():
        if rivals := [rival for rival, found in verdicts.items() if found is verdict]:
            parts.append(f"{words} {listed(rivals)}")
    return (
        f"With {model.model}, by its typical change over the datasets, {rule} {'; and '.join(parts)}." if parts else ""
    )


def model_sentence(model: ModelRows) -> str:
    ranking = model.by_dataset
    if not ranking.standings:
        return f"With {model_title(model)}, there are too few rules, or datasets with a verdict, to rank."
    least = min(standing.mean_rank for standing in ranking.standings.values())
    best = [rule for rule, standing in ranking.standings.items() if standing.mean_rank == least]
    words = (
        f"With {model_title(model)}, the best mean rank over {ranking.datasets} datasets is {least:.2f}, "
        f"for {listed(best)}. Across them, {_shown(ranking, model.reference)}."
    )
    if model.by_family and (by_family := _shown(model.by_family, model.reference)) != _shown(ranking, model.reference):
        words += f" With each family counted once, {by_family}."
    return words


def _shown(ranking: Ranking, reference: str) -> str:
    differing = {rule: one for rule, one in ranking.standings.items() if one.p is not None and one.p < 1 - LEVEL}
    better = [rule for rule, one in differing.items() if one.ahead > one.behind]
    worse = [rule for rule in differing if rule not in better]
    parts = [
        f"{listed(rules)} {'is' if len(rules) == 1 else 'are'} shown to be {relation} than {reference}"
        for rules, relation in ((better, "better"), (worse, "worse"))
        if rules
    ]
    tested = {rule: one.least_p for rule, one in ranking.standings.items() if one.least_p is not None}
    hopeless = [rule for rule, least in tested.items() if least >= 1 - LEVEL]
    if len(hopeless) == len(tested):
        return f"the test cannot reach 0.05 on only {counted(ranking.datasets, 'dataset')}, so it shows nothing"
    words = ", and ".join(parts) or f"no rule is shown to differ from {reference}"
    return f"{words}; for {listed(hopeless)} there are too few datasets to reach 0.05" if hopeless else words


def two_tests_sentence(tests: TwoTests) -> str:
    arms: dict[Agreement, list[str]] = defaultdict(list)
    for model in tests.models:
        first, second = (row.arms for row in model.rows)
        for rule in model.rules:
            if rule != model.reference and rule in first and rule in second:
                arms[agreement(first[rule], second[rule])].append(f"{rule} with {model_title(model)}")
    counts = {kind: len(arms[kind]) for kind in Agreement}
    words = (
        f"Of {sum(counts.values())} verdicts, the two tests agree on {counts[Agreement.AGREE]} and disagree on "
        f"{counts[Agreement.REVERSED] + counts[Agreement.DIFFER]}. "
        f"On {counts[Agreement.OPEN]}, at least one test is undecided."
    )
    if reversals := arms[Agreement.REVERSED]:
        return f"{words} Better in one test and worse in the other: {listed(reversals)}."
    return f"{words} No verdict is shown to reverse."

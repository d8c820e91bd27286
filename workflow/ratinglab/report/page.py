"""report.html of a run: which sections it has, and in what order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ratinglab.report.answer.advice import advice_blocks, advice_sections
from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.evidence import evidence_blocks
from ratinglab.report.answer.first_screen import first_screen
from ratinglab.report.answer.usage import shell_usage
from ratinglab.report.answer.words import answer_for
from ratinglab.report.atlas.section import across_sections
from ratinglab.report.blocks import Block, Code, Collapsed, Figure, Picture, Section, Span, walk
from ratinglab.report.labels import listed
from ratinglab.report.papers.section import claims_section, papers_named
from ratinglab.report.papers.studies import study_section
from ratinglab.report.questions import own_question
from ratinglab.report.registry import TableKind
from ratinglab.report.rendering import Page, html
from ratinglab.report.run_results import DatasetResults, RunResults
from ratinglab.report.sections import opening
from ratinglab.report.sections.citing import citing_section, paper_section
from ratinglab.report.sections.data import data_blocks
from ratinglab.report.sections.repeating import repeating_section
from ratinglab.report.sections.run_limits import limits_section

_MOST_NAMED = 3  # datasets
_SETTING_LIKE: list[Span] = ["The option ", Code("--like"), " changes it, as does ", Code("like"), " in a config."]


@dataclass(frozen=True)
class Exhibits:
    """What the plan made for the page."""

    figures: list[tuple[str, str | None, str]]  # dataset, study and name; a figure of the data has no study
    tables: list[tuple[str, str, TableKind]]  # dataset, study and kind
    across: Sequence[str] = ()  # the names of the figures that span datasets
    titles: dict[str, dict[str, str]] = field(default_factory=dict)  # by dataset and item


def render(run: RunResults, exhibits: Exhibits) -> str:
    answers = [answered for data in run.datasets for answered in _answers(data, exhibits)]
    experiments = _by_dataset(run, "experiments", lambda data: _experiments(data, exhibits))
    data_parts = _by_dataset(
        run, "data", lambda data: data_blocks(data.name, data.summary, _pictures(data, None, exhibits), _SETTING_LIKE)
    )
    figures = {block.id for block in walk([*experiments, *data_parts]) if isinstance(block, Figure)}
    titles = [data.title for data in run.datasets if not data.entry.get("second_test_of")] or [run.datasets[0].title]
    subject = listed(titles) if len(titles) <= _MOST_NAMED else f"{len(titles)} datasets"
    summaries, question = [data.summary for data in run.datasets], own_question(run)
    lead, version = (
        first_screen(answers[0]) if len(answers) == 1 and not question else None,
        run.manifest["code"]["version"],
    )
    introduction, evidence = opening.introduction(subject, summaries), _evidence(answers)
    above = papers_named(run)
    if not lead and not above:
        above.insert(0, introduction)
    sections = [
        claims_section(run, figures),
        *across_sections(run, exhibits.across),
        *(advice_sections(answers[0]) if lead else [Section("answer", "The answer", _advice(answers))]),
        Section(
            "evidence",
            "How the rules compare",
            [introduction, *evidence] if evidence and introduction not in above else evidence,
        ),
        Section("experiments", "The experiments", experiments),
        Section("data", "The data", data_parts),
        limits_section(run),
        repeating_section(run),
        paper_section(answers, version),
        citing_section(version, {data.title: data.origin | data.entry for data in run.datasets}, run.models),
    ]
    return html(
        Page(
            subject,
            [opening.QUICK, *above] if run.config["quick"] else above,
            sections,
            question or opening.question(summaries),
            lead,
        )
    )


def _pictures(data: DatasetResults, study: str | None, exhibits: Exhibits) -> dict[str, Picture]:
    return {
        name: Picture.read(data.run.locate(f"{data.name}/figures/{name}.png"))
        for dataset, owner, name in exhibits.figures
        if (dataset, owner) == (data.name, study)
    }


def _answers(data: DatasetResults, exhibits: Exhibits) -> list[Answered]:
    """Only the first has a recipe on disk, and only a study's first split has figures."""
    answers: list[Answered] = []
    for comparison in data.comparisons:
        title, is_first_split = data.title, comparison is data.comparison_of(comparison.study)
        if len({one.study for one in data.comparisons}) > 1:
            title += f", study {comparison.study}"
        if len({one.split for one in data.comparisons}) > 1:
            title += f", {comparison.split} split"
        usage = shell_usage(comparison, data.origin, data.run.config["results"], is_stored=not answers)
        pictures = _pictures(data, comparison.study, exhibits) if is_first_split else {}
        names, facts = exhibits.titles.get(data.name, {}), data.facts(comparison.study)
        answers.append(Answered(title, comparison, pictures, usage, is_first_split, names, facts))
    return answers


def _experiments(data: DatasetResults, exhibits: Exhibits) -> list[Block]:
    return [
        study_section(data, study, kind, _pictures(data, study, exhibits))
        for dataset, study, kind in exhibits.tables
        if dataset == data.name and kind in (TableKind.AUDIT, TableKind.CONTRASTS)
    ]


def _advice(answers: list[Answered]) -> Sequence[Block]:
    if len(answers) > _MOST_NAMED:  # each can be read without unfolding it
        return [Collapsed(f"{one.title}. {answer_for(one.comparison).headline}", advice_blocks(one)) for one in answers]
    return _grouped([Section(one.id("answer"), one.title, advice_blocks(one)) for one in answers])


def _evidence(answers: list[Answered]) -> Sequence[Block]:
    return _grouped([Section(one.id("evidence"), one.title, evidence_blocks(one)) for one in answers])


def _by_dataset(run: RunResults, part: str, blocks: Callable[[DatasetResults], list[Block]]) -> Sequence[Block]:
    return _grouped([Section(f"{part}_{data.name}", data.title, blocks(data)) for data in run.datasets])


def _grouped(parts: list[Section]) -> Sequence[Block]:
    """One part needs no heading, and many are folded away."""
    if len(parts) == 1:
        return parts[0].blocks
    shown = [part for part in parts if part.blocks]
    return shown if len(shown) <= _MOST_NAMED else [Collapsed(part.heading, part.blocks) for part in shown]

"""The files that show a run: its figures, tables, page and last screen. Each public function is one job."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import yaml

from ratinglab.csv_files import write_csv
from ratinglab.data.dataset import load
from ratinglab.data.readers.format import Format
from ratinglab.data.readers.items import read_item_table, read_titles
from ratinglab.files import atomic, read_json, write_text
from ratinglab.report.answer.advice import Answered, strength
from ratinglab.report.answer.tables import comparison_tables
from ratinglab.report.answer.usage import folder_in_words, shell_usage
from ratinglab.report.answer.words import answer_for
from ratinglab.report.atlas import atlas_question, atlas_sections
from ratinglab.report.atlas_tables import atlas_tables
from ratinglab.report.blocks import (
    Block,
    Code,
    Collapsed,
    Command,
    Download,
    Facts,
    Figure,
    Listing,
    Paragraph,
    Picture,
    Span,
    Text,
    walk,
)
from ratinglab.report.claims import claims_question, claims_section, claims_summary, claims_table, papers_named
from ratinglab.report.experiments import experiment_section, experiment_table
from ratinglab.report.figures.atlas import AtlasFigure, atlas_figures
from ratinglab.report.figures.drawing import draw, picture_of, stacked
from ratinglab.report.page import MOST_NAMED, DatasetPart, Report, render, who_was_scored
from ratinglab.report.references import bibtex, methods_paragraph
from ratinglab.report.registry import FIGURES, REFERENCES, TableKind, methods_name, table_name
from ratinglab.report.results import DatasetResults, RunResults, read_rows
from ratinglab.report.table import Table, table_file
from ratinglab.report.terminal import wrapped
from ratinglab.report.wording import counted, listed
from ratinglab.schema import from_plain
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.results import CellResult
from ratinglab.study.tables import PER_USER_COLUMNS, per_user_rows

_NO_RESULT = "No dataset gave a result, or the model ran with too few rules."
_SETTING_LIKE: list[Span] = ["The option ", Code("--like"), " changes it, as does ", Code("like"), " in a config."]


def write_figure(
    inputs: list[Path],
    png: Path,
    pdf: Path,
    figure: str,
    title: str,
    study: str | None,
    cells: list[str],
    of_comparison: bool,
) -> None:
    """`inputs` are those of its `FigureKind`, or for a figure `of_comparison` the decisions."""
    kind = FIGURES[figure]
    if study is None:
        drawn = draw(kind.from_summary, read_json(inputs[0]))
    elif of_comparison:
        stored = next(one for one in read_json(inputs[0]) if one["study"] == study)
        drawn = draw(kind.from_answer, from_plain(JudgedStudy, stored))
    else:
        drawn = draw(kind.from_rows, read_rows(inputs[0], study, cells))
    _save(picture_of(drawn, f"{title}: {kind.heading}"), png, pdf)


def _save(picture: Picture, png: Path, pdf: Path) -> None:
    with atomic(png) as png_path, atomic(pdf) as pdf_path:
        png_path.write_bytes(picture.png)
        pdf_path.write_bytes(picture.pdf)


def write_tables(
    root: Path,
    inputs: list[Path],
    outputs: list[Path],
    tables: list[tuple[str, str, TableKind]],
    per_user: dict[str, list[str]],
) -> None:
    """`tables` has each one's dataset and study. `per_user` has, by file, the stored ratings and then the cells."""
    run = RunResults(root, inputs)
    datasets, by_name = {data.name: data for data in run.datasets}, {"claims": claims_table(run)}
    cited = (key for data in run.datasets for key in (data.origin | data.entry).get("cite", []))
    texts = {REFERENCES: bibtex(run.version, cited, run.models)}
    for dataset, study, kind in tables:
        data, name = datasets[dataset], table_name(dataset, study, kind)
        if kind in (TableKind.AUDIT, TableKind.CONTRASTS, TableKind.CURVES):
            by_name[name] = experiment_table(data, study, kind)
        elif name not in by_name:  # a comparison's are made together
            about = data.title, data.comparison_of(study), data.facts(study)
            by_name |= {table_name(dataset, study, one): table for one, table in comparison_tables(*about).items()}
            texts[methods_name(dataset, study)] = methods_paragraph(*about, run.version)
    for path in outputs:
        if path.name in per_user:
            ratings, *cells = map(run.locate, per_user[path.name])
            write_csv(path, PER_USER_COLUMNS, per_user_rows(map(CellResult.load, cells), load(ratings).user_ids))
        else:
            write_text(path, texts.get(path.name) or table_file(by_name[path.stem], path.stem, path.suffix[1:]))


def write_across(root: Path, inputs: list[Path], outputs: list[Path]) -> None:
    """A model's files are planned before it is known whether any dataset has enough data for it."""
    atlases = RunResults(root, inputs).atlases
    tables = {name: table for atlas in atlases for name, table in atlas_tables(atlas).items()}
    figures = {name: figure for atlas in atlases for name, figure in atlas_figures(atlas).items()}
    for path in outputs:
        if path.suffix == ".png":
            figure = figures.get(path.stem) or AtlasFigure(_NO_RESULT, "", lambda: stacked([])[0])
            _save(picture_of(figure.draw(), figure.heading), path, path.with_suffix(".pdf"))
        elif path.suffix != ".pdf":
            write_text(path, table_file(tables.get(path.stem, Table(_NO_RESULT, [])), path.stem, path.suffix[1:]))


def write_page(
    root: Path,
    inputs: list[Path],
    page: Path,
    last_screen: Path,
    figures: list[tuple[str, str | None, str]],
    tables: list[tuple[str, str, TableKind]],
    across: list[str],
    titles: dict[str, tuple[Path, str, bool]],
) -> None:
    """`figures` has each one's dataset, study and name, and `titles` each dataset's file of titles and its encoding."""
    run = RunResults(root, inputs)
    parts = [_dataset_part(data, figures, tables, titles.get(data.name)) for data in run.datasets]
    shown = (block for part in parts for block in walk([*part.experiments, *part.figures]))
    named = [data.title for data in run.datasets if not data.entry.get("second_test_of")] or [run.datasets[0].title]
    report = Report(
        listed(named) if len(named) <= MOST_NAMED else f"{len(named)} datasets",
        parts,
        run.version,
        run.models,
        run.config["quick"],
        _SETTING_LIKE,
        question=claims_question(run) or atlas_question(run),
        opening=papers_named(run),
        findings=[
            claims_section(run, {block.id for block in shown if isinstance(block, Figure)}),
            *atlas_sections(run, across),
        ],
        limits=list(run.manifest["skipped"].values()),
        repeating=_repeating(run),
    )
    write_text(page, render(report))
    write_text(last_screen, "".join(f"{part}\n\n" for part in (*claims_summary(run), _answer_summary(run)) if part))


def _dataset_part(
    data: DatasetResults,
    figures: list[tuple[str, str | None, str]],
    tables: list[tuple[str, str, TableKind]],
    titles: tuple[Path, str, bool] | None,
) -> DatasetPart:
    pictures: dict[str | None, dict[str, Picture]] = defaultdict(dict)  # by study; those of the data have none
    for dataset, study, name in figures:
        if dataset == data.name:
            pictures[study][name] = Picture.read(data.run.locate(f"{dataset}/figures/{name}.png"))
    experiments = [
        experiment_section(data, study, kind, pictures[study])
        for dataset, study, kind in tables
        if dataset == data.name and kind in (TableKind.AUDIT, TableKind.CONTRASTS)
    ]
    names: dict[str, str] = {}
    if titles:
        (path, encoding, is_table), readings = titles, data.summary["readings"]
        names = (
            read_item_table(path, Format.found_in(readings), encoding).titles
            if is_table
            else read_titles(path, readings, encoding)
        )
    answers = [_answered(data, one, pictures[one.study], names) for one in data.comparisons]
    sample, entry, limits = data.setting("scored_users"), data.origin | data.entry, list(_limits(data))
    return DatasetPart(data.name, data.title, data.summary, pictures[None], answers, sample, entry, limits, experiments)


def _answered(
    data: DatasetResults, comparison: JudgedStudy, pictures: dict[str, Picture], names: dict[str, str]
) -> Answered:
    """Only a dataset's first answer has a recipe on disk, and only a study's first split has figures."""
    title, is_first_split = data.title, comparison is data.comparison_of(comparison.study)
    if len({one.study for one in data.comparisons}) > 1:
        title += f", study {comparison.study}"
    if len({one.split for one in data.comparisons}) > 1:
        title += f", {comparison.split} split"
    is_stored, own_code = comparison is data.comparisons[0], data.run.manifest["code"].get("own")
    usage = shell_usage(comparison, data.origin, data.run.config["results"], is_stored, own_code)
    facts = data.facts(comparison.study)
    return Answered(title, comparison, pictures if is_first_split else {}, usage, is_first_split, names, facts)


def _limits(data: DatasetResults) -> Iterator[str]:
    """Those that only a run has: of its config, and of its studies that give no answer."""
    is_judged = any(comparison.decision.against for comparison in data.comparisons)  # as one test or windows are
    if data.setting("repeats") == 1 and not is_judged:
        yield "With one repeat there are no intervals, and so no verdicts."
    if data.setting("candidates") == "rated":
        yield "The fair protocol ranked each user's held-out items only, not the whole catalogue."
    for grid, same in data.entry.get("same_arms", {}).items():
        if pairs := "; ".join(f"{arm} as {twin}" for arm, twin in same.items()):
            yield f"In the {grid} grid, rules that give the same training data ran once: {pairs}."
    if others := data.studies.keys() - {comparison.study for comparison in data.comparisons}:
        yield from _limits_of_experiments(data, others)


def _limits_of_experiments(data: DatasetResults, studies: set[str]) -> Iterator[str]:
    verdicts = data.verdicts[data.verdicts["study"].isin(studies)]
    for split, rows in verdicts[verdicts["dataset"] == data.name].groupby("split", sort=False):
        if split not in (comparison.split for comparison in data.comparisons):
            means = [data.fair_means.loc[cell].dropna().to_dict() for cell in rows["cell"].unique()]
            yield from who_was_scored(str(split), means, data.summary["users"])
    tuned = data.tuning[data.tuning["cell"].isin(verdicts["cell"])]
    if on_edge := int(tuned["on_edge"].astype(bool).sum()):
        yield (
            f"In the experiments, the search ended at the edge of its range in {on_edge} of "
            f"{counted(len(tuned), 'tuned fit')}. tuning.csv names them."
        )
    for name, summary in data.derived_summaries().items():
        a_user, an_item = (summary["ratings"] / summary[side] for side in ("users", "items"))
        yield f"The derived dataset {name} has {a_user:.0f} ratings a user and {an_item:.0f} an item."


def _repeating(run: RunResults) -> list[Block]:
    manifest = run.manifest
    config = yaml.safe_dump(run.config, sort_keys=False, allow_unicode=True, default_flow_style=None)
    own_repeats = [f"{data.entry['repeats']} for {data.title}" for data in run.datasets if data.entry.get("repeats")]
    facts: list[tuple[Text, Text]] = [
        ("Seed", str(run.config["seed"])),
        ("Repeats", "; ".join([str(run.config["repeats"]), *own_repeats])),
        *((name, Code(", ".join(checksums))) for name, checksums in manifest["checksums"].items()),
        ("Code", [f"ratinglab {run.version}, digest ", Code(manifest["code"]["digest"])]),
        ("Packages", ", ".join(f"{name} {version}" for name, version in manifest["packages"].items())),
    ]
    folder = folder_in_words(run.config["results"])
    tables = " holds the main tables as CSV, Markdown and LaTeX, and each dataset's "
    return [
        Paragraph(["Save ", Download("repeat.yaml", config), f" in {folder}. Then run there:"]),
        Command(["ratinglab", "run", "--configfile", "repeat.yaml"]),
        Paragraph(["Beside this report, ", Code("tables/"), tables, Code("figures/"), " holds PNG and PDF."]),
        Collapsed("Seed, checksums, versions and the config", [Facts(facts), Listing("The config", config)]),
    ]


def _answer_summary(run: RunResults) -> str:
    """For the last screen. Below the papers' claims, an answer gets two sentences."""
    answers = [(data.title, data.comparisons[0]) for data in run.datasets if data.comparisons]
    if len(answers) != 1:
        return wrapped(f"{title}: {answer_for(comparison).headline}" for title, comparison in answers)
    [(title, comparison)] = answers
    decision, answer = comparison.decision, answer_for(comparison)
    lines = [f"What should count as a like in {title}? {answer.headline}"]
    if run.claims.empty:
        lines += [f"- {detail}" for detail in answer.details]
    elif decision.is_gain:
        lines.append(f"{strength(decision)[0]}. {answer.details[0]}")
    return wrapped(lines)

"""The files that show a run: its figures, tables, recipes and page. Each function is one job."""

from importlib import import_module
from pathlib import Path

from ratinglab.csv_files import write_csv
from ratinglab.data.dataset import load
from ratinglab.data.titles import read_titles
from ratinglab.files import read_json, write_text
from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.atlas.figures.layout import grid
from ratinglab.report.atlas.figures.table import atlas_figures
from ratinglab.report.atlas.results import read_atlases
from ratinglab.report.atlas.tables import atlas_tables
from ratinglab.report.figures.style import Subject, save
from ratinglab.report.findings import findings
from ratinglab.report.methods import methods_paragraph
from ratinglab.report.page import Exhibits, render
from ratinglab.report.papers.claims_tables import claims_table
from ratinglab.report.papers.study_tables import study_table
from ratinglab.report.references import bibtex
from ratinglab.report.registry import REFERENCES, TableKind, figure_module, methods_name, table_name
from ratinglab.report.run_results import RunResults
from ratinglab.report.table import Table
from ratinglab.report.table_formats import WRITERS
from ratinglab.schema import from_plain
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.results import CellResult
from ratinglab.study.tables import PER_USER_COLUMNS, per_user_rows

_NO_RESULT = "No dataset gave a result."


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
    module = import_module(figure_module(figure))
    if study is None:
        drawn = module.draw_summary(title, read_json(inputs[0]))
    elif of_comparison:
        comparison = from_plain(JudgedStudy, next(one for one in read_json(inputs[0]) if one["study"] == study))
        drawn = module.draw_comparison(Compared(title, comparison))
    else:
        drawn = module.draw(Subject(title, inputs[0], study, cells))
    save(drawn, png, pdf)


def write_tables(
    root: Path,
    inputs: list[Path],
    outputs: list[Path],
    tables: list[tuple[str, str, TableKind]],
    per_user: dict[str, list[str]],
) -> None:
    """`tables` has each one's dataset and study. `per_user` has, by file, the stored ratings and then the cells."""
    results = RunResults.declared(root, inputs)
    datasets, version = {data.name: data for data in results.datasets}, results.manifest["code"]["version"]
    by_name = {"claims": claims_table(results)}
    cited = (key for data in results.datasets for key in (data.origin | data.entry).get("cite", []))
    texts = {REFERENCES: bibtex(version, cited, results.models)}
    for dataset, study, kind in tables:
        data = datasets[dataset]
        by_name[table_name(dataset, study, kind)] = study_table(data, study, kind)
        if kind is TableKind.MODELS:
            methods = methods_paragraph(data.title, data.comparison_of(study), data.facts(study), version)
            texts[methods_name(dataset, study)] = methods
    for path in outputs:
        if path.name in per_user:
            ratings, *cells = map(results.locate, per_user[path.name])
            write_csv(path, PER_USER_COLUMNS, per_user_rows(map(CellResult.load, cells), load(ratings).user_ids))
        else:
            write_text(path, texts.get(path.name) or WRITERS[path.suffix[1:]](by_name[path.stem].labelled(path.stem)))


def write_across(root: Path, inputs: list[Path], outputs: list[Path]) -> None:
    """A model's files are planned before it is known whether any dataset has enough data for it."""
    atlases = read_atlases({path.relative_to(root).as_posix(): path for path in inputs}.__getitem__)
    tables = {name: table for atlas in atlases for name, table in atlas_tables(atlas).items()}
    figures = {name: draw for atlas in atlases for name, draw in atlas_figures(atlas).items()}
    for path in outputs:
        if path.suffix == ".png":
            figure = figures[path.stem]() if path.stem in figures else grid(_NO_RESULT, "", 1, 1, 1)[0]
            save(figure, path, path.with_suffix(".pdf"))
        elif path.suffix != ".pdf":
            write_text(path, WRITERS[path.suffix[1:]](tables.get(path.stem, Table(_NO_RESULT, [])).labelled(path.stem)))


def write_page(
    root: Path,
    inputs: list[Path],
    page: Path,
    last_screen: Path,
    figures: list[tuple[str, str | None, str]],
    tables: list[tuple[str, str, TableKind]],
    across: list[str],
    titles: dict[str, tuple[Path, str]],
) -> None:
    """`figures` has each one's dataset, study and name, and `titles` each dataset's file of titles and its encoding."""
    results = RunResults.declared(root, inputs)
    readings = {data.name: data.summary["readings"] for data in results.datasets}
    named = {name: read_titles(path, readings[name], encoding) for name, (path, encoding) in titles.items()}
    write_text(page, render(results, Exhibits(figures, tables, across, named)))
    write_text(last_screen, findings(results))

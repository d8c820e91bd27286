"""From results to figures, tables and the page. The first of `results` is the manifest, at the top of their folder."""

from pathlib import Path

from ratinglab.report import outputs
from ratinglab.report.registry import TableKind
from ratinglab.schema import Schema
from ratinglab.steps.job import log


class Figure(Schema):
    name: str
    title: str
    study: str | None  # None for a figure of the data
    cells: list[str]  # those that it shows, if it is drawn from their metrics
    of_comparison: bool  # it is drawn from its study's decision


class Page(Schema):
    figures: list[tuple[str, str | None, str]]
    tables: list[tuple[str, str, TableKind]]
    across: list[str]
    titles: dict[str, tuple[Path, str, bool]]


def figure(results: list[Path], png: Path, pdf: Path, shows: Figure) -> None:
    outputs.write_figure(results, png, pdf, shows.name, shows.title, shows.study, shows.cells, shows.of_comparison)
    log.info("Drew %s from %s.", png, " and ".join(map(str, results)))


def tables(
    results: list[Path], files: list[Path], studies: list[tuple[str, str, TableKind]], per_user: dict[str, list[str]]
) -> None:
    outputs.write_tables(results[0].parent, results, files, studies, per_user)
    log.info("Wrote %d files to %s.", len(files), files[0].parent)


def across(results: list[Path], files: list[Path]) -> None:
    outputs.write_across(results[0].parent, results, files)
    log.info("Wrote %d tables and figures that span the datasets.", len(files))


def report(results: list[Path], page: Path, findings: Path, shows: Page) -> None:
    outputs.write_page(results[0].parent, results, page, findings, **dict(shows))
    log.info("Wrote %s, with %d figures.", page, len(shows.figures) + len(shows.across))

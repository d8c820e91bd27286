from collections.abc import Callable
from pathlib import Path

from ratinglab.files import write_text
from ratinglab.report.atlas.figures.layout import grid
from ratinglab.report.atlas.figures.table import atlas_figures
from ratinglab.report.atlas.results import read_atlases
from ratinglab.report.atlas.tables import atlas_tables
from ratinglab.report.figures.style import save
from ratinglab.report.table import Table
from ratinglab.report.table_formats import WRITERS
from ratinglab.steps.job import Job

_NO_RESULT = "No dataset gave a result."


def main(job: Job) -> None:
    root = job.folder / job.settings["root"]
    write({path.relative_to(root).as_posix(): path for path in job.input}.__getitem__, job.output)


def write(locate: Callable[[str], Path], outputs: list[Path]) -> None:
    """A model's files are planned before it is known whether any dataset has enough data for it."""
    atlases = read_atlases(locate)
    tables = {name: table for atlas in atlases for name, table in atlas_tables(atlas).items()}
    figures = {name: draw for atlas in atlases for name, draw in atlas_figures(atlas).items()}
    for path in outputs:
        if path.suffix == ".png":
            figure = figures[path.stem]() if path.stem in figures else grid(_NO_RESULT, "", 1, 1, 1)[0]
            save(figure, path, path.with_suffix(".pdf"))
        elif path.suffix != ".pdf":
            write_text(path, WRITERS[path.suffix[1:]](tables.get(path.stem, Table(_NO_RESULT, [])).labelled(path.stem)))

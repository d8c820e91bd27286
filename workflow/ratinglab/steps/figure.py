from importlib import import_module
from typing import Any

from ratinglab.files import read_json
from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.figures.style import Subject, save
from ratinglab.report.figures.table import figure_module
from ratinglab.schema import from_plain
from ratinglab.steps.job import Job
from ratinglab.study.comparison import JudgedStudy


def prepare(settings: dict[str, Any]) -> None:
    import_module(figure_module(settings["figure"]))
    import_module("ratinglab.report.frames")


def main(job: Job) -> None:
    settings = job.settings
    module, title, study = (
        import_module(figure_module(settings["figure"])),
        settings["title"],
        settings["study"],
    )
    if study is None:
        figure = module.draw_summary(title, read_json(job.input[0]))
    elif settings["of_comparison"]:
        comparison = from_plain(JudgedStudy, next(one for one in read_json(job.input[0]) if one["study"] == study))
        figure = module.draw_comparison(Compared(title, comparison))
    else:
        figure = module.draw(Subject(title, job.input[0], study, settings.get("cells", [])))
    save(figure, *job.output)

from importlib import import_module
from typing import Any

from ratinglab.report.figures.style import Subject, save
from ratinglab.steps.job import Job


def prepare(settings: dict[str, Any]) -> None:
    import_module(f"ratinglab.report.figures.{settings['figure']}")
    import_module("ratinglab.report.frames")


def main(job: Job) -> None:
    settings = job.settings
    subject = Subject(settings["title"], job.input[0], settings["study"], settings.get("cells", []))
    save(import_module(f"ratinglab.report.figures.{settings['figure']}").draw(subject), *job.output)

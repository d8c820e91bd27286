from importlib import import_module

from ratinglab.report.figures.style import Subject, save
from ratinglab.steps.job import Job, run


def main(job: Job) -> None:
    settings = job.settings
    subject = Subject(settings["title"], job.input[0], settings["study"], settings.get("cells", []))
    save(import_module(f"ratinglab.report.figures.{settings['figure']}").draw(subject), *job.output)


if __name__ == "__main__":
    run(main)

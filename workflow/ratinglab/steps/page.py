from pathlib import Path

from ratinglab.report import outputs
from ratinglab.report.registry import TableKind
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    s = job.settings
    titles = {k: (job.folder / Path(v["path"]).expanduser(), v["encoding"]) for k, v in s["titles"].items()}
    page, last = job.output
    outputs.write_page(
        job.folder / s["root"],
        job.input,
        page,
        last,
        s["figures"],
        [(a, b, TableKind(c)) for a, b, c in s["tables"]],
        s["across"],
        titles,
    )

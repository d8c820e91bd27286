from ratinglab.report import outputs
from ratinglab.report.registry import TableKind
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    s = job.settings
    outputs.write_tables(
        job.folder / s["root"], job.input, job.output, [(a, b, TableKind(c)) for a, b, c in s["tables"]], s["per_user"]
    )

from ratinglab.report import outputs
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    s = job.settings
    outputs.write_across(job.folder / s["root"], job.input, job.output)

from ratinglab.data.download import fetch
from ratinglab.files import write_json
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    fetch(**job.settings["download"])
    write_json(job.output[0], job.settings["download"])

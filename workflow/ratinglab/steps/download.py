from ratinglab.data.download import fetch
from ratinglab.files import write_json
from ratinglab.steps.job import Job, run


def main(job: Job) -> None:
    fetch(**job.settings["download"])
    write_json(job.output[0], job.settings["download"])


if __name__ == "__main__":
    run(main)

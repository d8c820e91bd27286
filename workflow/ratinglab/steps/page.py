from ratinglab.files import write_text
from ratinglab.report.page import render
from ratinglab.report.run_results import RunResults
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    results = RunResults.declared(job.folder / job.settings["root"], job.input)
    write_text(job.output[0], render(results, [path for path in job.input if path.suffix == ".png"]))

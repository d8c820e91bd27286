from ratinglab.report import outputs
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    s = job.settings
    png, pdf = job.output
    outputs.write_figure(
        job.input, png, pdf, s["figure"], s["title"], s["study"], s.get("cells", []), s["of_comparison"]
    )

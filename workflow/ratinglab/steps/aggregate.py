from ratinglab.csv_files import write_csv
from ratinglab.steps.job import Job
from ratinglab.study.results import LABELS, CellResult


def main(job: Job) -> None:
    rows = (
        labels | {"protocol": protocol, "repeat": repeat, "metric": metric, "value": value}
        for result in map(CellResult.load, job.input)
        for labels in [result.labels()]
        for repeat, facts in enumerate(result.repeats)
        for protocol, overall in facts.overall.items()
        for metric, value in overall.items()
    )
    write_csv(job.output[0], (*LABELS, "protocol", "repeat", "metric", "value"), rows)

from ratinglab.evaluation.results import LABELS, CellResult
from ratinglab.report.csv_files import write_csv
from ratinglab.steps.job import Job, run


def main(job: Job) -> None:
    rows = (
        labels | {"protocol": protocol, "repeat": repeat, "metric": metric, "value": value}
        for result in map(CellResult, job.input)
        for labels in [result.labels()]
        for repeat, facts in enumerate(result.repeats)
        for protocol, overall in facts["overall"].items()
        for metric, value in overall.items()
    )
    write_csv(job.output[0], (*LABELS, "protocol", "repeat", "metric", "value"), rows)


if __name__ == "__main__":
    run(main)

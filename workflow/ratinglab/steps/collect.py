from typing import Any

from ratinglab.csv_files import write_csv
from ratinglab.files import read_json, write_json
from ratinglab.papers.claims import COLUMNS
from ratinglab.steps.job import Job
from ratinglab.study.results import FOLDER_FORMAT, CellResult

_STAGES = ("tune", "transform", "fit", "score")


def main(job: Job) -> None:
    claims, timings, manifest = job.output
    write_csv(claims, COLUMNS, (row for path in job.input if path.suffix == ".json" for row in read_json(path)))
    seconds = (_seconds(CellResult.load(path)) for path in job.input if path.suffix == ".npz")
    write_csv(timings, ("dataset", "cell", *_STAGES), seconds, sep="\t")
    write_json(manifest, {"format": FOLDER_FORMAT} | job.settings["manifest"])


def _seconds(result: CellResult) -> dict[str, Any]:
    seconds = {stage: sum(repeat.seconds[stage] for repeat in result.repeats) for stage in _STAGES}
    seconds["tune"] += result.info.drop.seconds if result.info.drop else 0
    return result.labels() | {stage: round(value, 3) for stage, value in seconds.items()}

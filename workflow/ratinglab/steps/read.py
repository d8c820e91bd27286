from pathlib import Path

from ratinglab.data.dataset import save
from ratinglab.data.download import fetch
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.errors import RatinglabError
from ratinglab.pipeline.bundle import EMBEDDED_RATINGS
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    settings = job.settings
    path, test = (
        job.folder / Path(settings[key]).expanduser() if key in settings else None for key in ("path", "test")
    )
    if settings["download"]:
        path = fetch(**settings["download"])  # fetches again only if the cache was emptied since
    options = ReadOptions(**{"if_no_effect": "warn"} | settings["options"])
    dataset = read_dataset(path or EMBEDDED_RATINGS, options, test)
    if dataset.declared.counts and not options.reads_log():
        raise RatinglabError(
            "The file holds events or counts, not ratings. Add `signal: counts` to its catalogue entry."
        )
    for reading in dataset.readings:
        for warning in reading["warnings"]:
            job.note(f"Warning: {reading['file']}: {warning}")
    save(dataset, job.output[0])

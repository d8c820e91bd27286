from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from ratinglab.data.dataset import load
from ratinglab.data.folds import Split
from ratinglab.kernels import start_numba
from ratinglab.steps.job import Job
from ratinglab.study.cell import run_cell
from ratinglab.study.cell_spec import cell_from_plain


def prepare(settings: dict[str, Any]) -> None:
    """What a warm process does once for all the jobs that it starts. It loads no code of a user's."""
    start_numba()
    for part in settings["cell"]["arm"]:
        if not part["users_digest"]:
            component = resolve_name(part["source"])
            component()
            if "implicit" in component.libraries:
                import_module("implicit")


def main(job: Job) -> None:
    ratings, folds = job.input
    dataset = job.memo.get(lambda: ratings, lambda: load(ratings))
    split = job.memo.get(lambda: folds, lambda: Split.load(folds))
    job.memo.get(lambda: "numba", start_numba)
    cell = cell_from_plain(job.settings["cell"], job.folder)
    run_cell(cell, dataset, split, job.settings["seed"], job.threads, job.memo).save(job.output[0])

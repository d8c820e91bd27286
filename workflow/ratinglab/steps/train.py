from dataclasses import replace
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from ratinglab.data.dataset import load
from ratinglab.data.folds import Split
from ratinglab.kernels import start_numba
from ratinglab.models.base import Size, refuse_too_large
from ratinglab.steps.job import Job
from ratinglab.study.cell import cell_from_plain, run_cell
from ratinglab.study.results import CellResult
from ratinglab.study.running import CellKeys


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
    (ratings, folds, *before), seed = job.input, job.settings["seed"]
    dataset = job.memo.get(lambda: ratings, lambda: load(ratings))
    split = job.memo.get(lambda: folds, lambda: Split.load(folds))
    job.memo.get(lambda: "numba", start_numba)
    cell = cell_from_plain(job.settings["cell"], job.folder)
    refuse_too_large([cell.arm.model], Size.of(dataset.events), in_study=True)
    key = job.memo.get(lambda: (folds, "keys"), lambda: CellKeys(dataset, split, seed)).of(cell, job.settings["cell"])
    leader = CellResult.load(before[0]) if before else None
    replace(run_cell(cell, dataset, split, seed, job.threads, job.memo, leader), key=key).save(job.output[0])

"""What earlier runs left in a results folder: which of it no longer holds, and which is no longer asked for."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from ratinglab.data.dataset import load
from ratinglab.data.folds import Split
from ratinglab.errors import RatinglabError
from ratinglab.pipeline import receipts
from ratinglab.pipeline.plan import Plan
from ratinglab.study.cell import cell_as_plain
from ratinglab.study.results import CellResult
from ratinglab.study.running import CellKeys, is_users, reuse_in_words

JobKey = tuple[str, ...]


def take_stock(plan: Plan, tell: Callable[[str], None], rerun: bool) -> None:
    """Before `compare` runs its plan."""
    revoke(plan, set(plan.jobs) if rerun else outdated(plan, tell, built_ins_too=True))
    done = [job.is_done(plan.experiment.folder) for job in plan.jobs.values() if job.step == "train"]
    if any(done):
        tell(reuse_in_words(sum(done), len(done), "--rerun"))


def outdated(plan: Plan, tell: Callable[[str], None], built_ins_too: bool = False) -> set[JobKey]:
    """The jobs whose stamps hold although a user's code may now give something else, and all that follow them.

    With `built_ins_too` every cell's key is checked, since `--memory` may have changed a model's form.
    """
    experiment, seed = plan.experiment, plan.config.seed
    doubted: dict[str, None] = {}

    @cache
    def keys_on(ratings: str, folds: str) -> CellKeys:
        return CellKeys(load(experiment.folder / ratings), Split.load(experiment.folder / folds), seed)

    def holds(key: JobKey) -> bool:
        job = plan.jobs[key]
        if job.step == "split":
            stored = keys_on(*job.inputs, *job.outputs)
            asked = seed, experiment.repeats(key[1]), experiment.entries[key[1]].wanted()
            old, new = (
                stored.split.arrays(),
                experiment.splitters[key[1]][key[2]].split(stored.dataset, *asked).arrays(),
            )
            return old.keys() == new.keys() and all(np.array_equal(old[name], new[name]) for name in old)
        cell = experiment.cells[key[1]][key[2]]
        now = keys_on(*job.inputs[:2]).of(cell, cell_as_plain(cell))
        return bool(now) and now == CellResult.load(experiment.folder / job.outputs[0]).key

    found: set[JobKey] = set()
    files: set[str] = set()
    for key, job in plan.jobs.items():
        if not files.intersection(job.inputs):
            names = _users_parts(plan, key)
            if not (names or (built_ins_too and job.step == "train")) or not job.is_done(experiment.folder):
                continue
            try:
                if all(plan.maker[path].is_done(experiment.folder) for path in job.inputs) and holds(key):
                    continue
            except RatinglabError:  # the job will meet the same failure, and report it
                pass
            doubted |= dict.fromkeys(names)
        found.add(key)
        files.update(job.outputs)
    if doubted:
        tell(f"Running again, since your code is not certain to give what it gave before: {', '.join(doubted)}.")
    return found


def revoke(plan: Plan, keys: set[JobKey]) -> None:
    """The last job first, so that a kill on the way leaves no result current whose input is not."""
    for key in reversed(plan.jobs):
        for output in plan.jobs[key].outputs if key in keys else ():
            receipts.revoke(plan.experiment.folder / output)


def remove_leftovers(plan: Plan) -> None:
    """After a whole run: the recipes, figures and tables of its datasets that it did not make, unless edited.

    Cells stay, since a later run may use them.
    """
    root = plan.experiment.folder / plan.paths.root
    if not plan.jobs["page",].is_done(plan.experiment.folder):
        return
    wanted: set[Path] = {plan.experiment.folder / path for path in plan.maker}
    of_datasets = ("{}/recipe.json", "{}/recipes/*", "{}/figures/*", "tables/{}.*")
    for pattern in ("recipe.json", *(one.format(name) for name in plan.experiment.datasets for one in of_datasets)):
        for path in set(root.glob(pattern)) - wanted:
            receipts.remove_if_unedited(path)


def _users_parts(plan: Plan, key: JobKey) -> list[str]:
    if key[0] == "split":
        return [key[2]] if is_users(plan.experiment.splitters[key[1]][key[2]]) else []
    if key[0] != "train":
        return []
    cell = plan.experiment.cells[key[1]][key[2]]
    parts = (cell.arm.transform, cell.arm.model, cell.arm.metric, *cell.scoring.more)
    return list(dict.fromkeys(part.name for part in parts if is_users(part)))

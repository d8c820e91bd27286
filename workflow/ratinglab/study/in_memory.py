"""A whole comparison in this process, with no files unless a cache is asked for."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.describe import describe
from ratinglab.data.folds import Split
from ratinglab.evaluation.lookup import find_splitter
from ratinglab.evaluation.memo import Memo
from ratinglab.models.base import Size
from ratinglab.object_digest import object_digest
from ratinglab.study.cell import Cell, run_cell
from ratinglab.study.cell_spec import cell_as_plain
from ratinglab.study.cells import Judging, cells_of, outline_of
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.cost import cell_bytes, cell_group, cell_seconds
from ratinglab.study.groups import StudyResults
from ratinglab.study.judge import judge
from ratinglab.study.plan import Setup, plan_study
from ratinglab.study.results import CellResult
from ratinglab.study.runner import Task, run_tasks
from ratinglab.study.sizing import Sizing
from ratinglab.study.spec import Study

DATASET, STUDY = "ratings", "comparison"


@dataclass(frozen=True)
class Finished:
    comparison: JudgedStudy
    results: StudyResults
    summary: dict[str, Any]
    scored_users: int | None = None  # if only a sample was


class InMemory:
    def __init__(self, dataset: Dataset, sizing: Sizing, seed: int, cache: Path | None = None) -> None:
        self.dataset, self.sizing, self.seed, self.cache = dataset, sizing, seed, cache
        self.plan = plan_study(Study(**sizing.study), Setup(dataset.declared))
        self.split = find_splitter(sizing.split).split(dataset, seed, sizing.repeats)
        self.judging = Judging(scored_users=sizing.scored_users)
        self.grids = {
            name: cells_of(self.plan, block, DATASET, self.split.name, self.judging)
            for name, block in self.plan.blocks.items()
        }
        self.cells = [cell for cells in self.grids.values() for cell in cells]

    def run(self, cores: int, on_progress: Callable[[float], None] = lambda share: None) -> Finished:
        results: dict[str, CellResult] = {}
        memo, size = Memo(), Size.of(self.dataset.events)
        data = _digest(self.dataset, self.split, self.seed) if self.cache else ""

        files = {cell.name: self._cached(cell, data) for cell in self.cells}  # before any code of a user's has run

        def work(cell: Cell) -> None:
            file = files[cell.name]
            if file and file.exists():
                results[cell.name] = CellResult.load(file)
                return
            results[cell.name] = run_cell(cell, self.dataset, self.split, self.seed, memo=memo)
            if file:
                results[cell.name].save(file)

        tasks = [
            Task(
                partial(work, cell),
                cell_seconds(cell.arm, size, cell.split, self.sizing.repeats),
                cell_bytes(cell.arm, size),
                group=cell_group(cell.arm),
            )
            for cell in self.cells
        ]
        total = sum(task.seconds for task in tasks)
        run_tasks(tasks, cores, lambda task: on_progress(task.seconds / total))
        outline = outline_of(self.plan, STUDY, self.grids, self.cells, self.judging.delta)
        study, summary = outline.filled([results[cell.name] for cell in self.cells]), describe(self.dataset)
        return Finished(judge(study, DATASET, self.split.name, summary), study, summary, self.sizing.scored_users)

    def _cached(self, cell: Cell, data: str) -> Path | None:
        """The name holds a digest of everything that the result is made from, so no stale one is ever opened."""
        if not self.cache:
            return None
        own = object_digest([part.users_object for part in (cell.arm.transform, cell.arm.model, cell.arm.metric)])
        key = hashlib.sha256(json.dumps([data, cell_as_plain(cell), own]).encode()).hexdigest()[:16]
        return self.cache / f"{cell.name}.{key}.npz"


def _digest(dataset: Dataset, split: Split, seed: int) -> str:
    id_types = [str(ids.dtype) for ids in dataset.given_ids or ()]
    facts = {key: value for key, value in dataset.facts().items() if key != "readings"}
    digest = hashlib.sha256(repr((facts, list(dataset.arrays()), id_types, seed, split.facts())).encode())
    for array in (*dataset.arrays().values(), *split.arrays().values()):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()

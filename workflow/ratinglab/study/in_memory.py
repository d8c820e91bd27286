"""A whole comparison in this process, with no files unless a cache is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ratinglab.data.dataset import Dataset
from ratinglab.data.describe import describe
from ratinglab.evaluation.memo import Memo
from ratinglab.models.base import Size
from ratinglab.models.memory import refuse_too_large
from ratinglab.study.cell import Cell, describe_cell, run_cell
from ratinglab.study.cell_spec import cell_as_plain
from ratinglab.study.cells import Judging, cells_of, leaders_first, outline_of
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.cost import cell_bytes, cell_group, cell_seconds
from ratinglab.study.groups import StudyResults
from ratinglab.study.judge import judge
from ratinglab.study.plan import plan_study
from ratinglab.study.results import CellResult
from ratinglab.study.reuse import CellKeys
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
    reused: list[str] = field(default_factory=list)  # the cells that came from the cache
    core: int | None = None


class InMemory:
    def __init__(
        self, dataset: Dataset, sizing: Sizing, seed: int, cache: Path | None = None, rerun: bool = False
    ) -> None:
        self.dataset, self.sizing, self.seed, self.cache = dataset, sizing, seed, cache
        self.rerun, self._reused = rerun, set[str]()
        self.plan = plan_study(Study(**sizing.study), sizing.setup(dataset))
        self.split = sizing.splitter.split(dataset, seed, sizing.repeats, sizing.holdout.wanted())
        self.judging = Judging(scored_users=sizing.scored_users)
        self.grids = {
            name: cells_of(self.plan, block, DATASET, self.split.name, self.judging)
            for name, block in self.plan.blocks.items()
        }
        self.cells = list({cell.name: cell for cells in self.grids.values() for cell in cells}.values())
        refuse_too_large((cell.arm.model for cell in self.cells), Size.of(dataset.events), in_study=True)

    def run(self, cores: int, on_progress: Callable[[float], None] = lambda share: None) -> Finished:
        study, summary = self.results(cores, on_progress), describe(self.dataset)
        judged = judge(study, DATASET, self.split.name, summary)
        return Finished(judged, study, summary, self.sizing.scored_users, sorted(self._reused))

    def results(self, cores: int, on_progress: Callable[[float], None] = lambda share: None) -> StudyResults:
        results: dict[str, CellResult] = {}
        memo, size = Memo(), Size.of(self.dataset.events)
        keys = CellKeys(self.dataset, self.split, self.seed)
        key_of = {cell.name: keys.of(cell, cell_as_plain(cell)) if self.cache else "" for cell in self.cells}

        def work(cell: Cell) -> None:
            leader = results[cell.leader.name] if cell.leader else None
            results[cell.name] = self._result(cell, key_of[cell.name], memo, leader)

        tasks: dict[str, Task] = {}
        for cell in leaders_first(self.cells):
            tasks[cell.name] = Task(
                partial(work, cell),
                cell_seconds(cell.arm, size, self.sizing.splitter, self.sizing.repeats, self.sizing.scored_users),
                cell_bytes(cell.arm, size),
                [tasks[cell.leader.name]] if cell.leader else [],
                cell_group(cell.arm),
            )
        total = sum(task.seconds for task in tasks.values())
        run_tasks(list(tasks.values()), cores, lambda task: on_progress(task.seconds / total))
        outline = outline_of(self.plan, STUDY, self.grids, self.cells, self.judging.delta)
        return outline.filled([results[cell.name] for cell in self.cells])

    def _result(self, cell: Cell, key: str, memo: Memo, leader: CellResult | None) -> CellResult:
        """Without a key, nothing is read or kept."""
        file = self.cache / f"{cell.name}.{key}.npz" if self.cache and key else None
        if file and file.exists() and not self.rerun:
            self._reused.add(cell.name)
            stored = CellResult.load(file)  # its rule may have been other code that returned the same
            rule = describe_cell(cell, self.dataset, self.split).transform
            return replace(stored, info=replace(stored.info, transform=rule))
        result = replace(run_cell(cell, self.dataset, self.split, self.seed, memo=memo, leader=leader), key=key)
        if file:
            result.save(file)
        return result

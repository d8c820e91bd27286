"""A whole comparison in this process, on several threads, within the memory at hand.

The kernels release the GIL, so threads lose little to processes. They start at once, share the data and what arms
have in common, and can call a function that was defined in a notebook.
"""

import hashlib
import json
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from time import monotonic
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be held to one thread)

from ratinglab.data.dataset import Dataset
from ratinglab.data.describe import describe
from ratinglab.kernels import one_blas_thread
from ratinglab.machine import memory_budget
from ratinglab.models.base import Size, refuse_too_large
from ratinglab.study.cell import Cell, cell_as_plain, code_behind, run_cell
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.contrasts import StudyResults
from ratinglab.study.judge import judge
from ratinglab.study.plan import Judging, cells_of, outline_of, plan_study
from ratinglab.study.race import awaited_first
from ratinglab.study.results import CellResult
from ratinglab.study.sizing import Sizing, cell_bytes, cell_group, cell_seconds
from ratinglab.study.spec import Study
from ratinglab.threads import Memo, stop_when

_SECONDS_TO_STOP = 3  # a worker that is in a longer call stops when that returns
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
    """With a `cache`, finished cells are kept there. One that holds a user's own code is never reused, since nobody
    can tell what that code reads.
    """

    def __init__(
        self,
        dataset: Dataset,
        sizing: Sizing,
        seed: int,
        cache: Path | None = None,
        rerun: bool = False,
        name: str = DATASET,
    ) -> None:
        self.dataset, self.sizing, self.seed, self.name = dataset, sizing, seed, name
        self.cache, self.rerun, self.reused = cache, rerun, set[str]()
        self.plan = plan_study(Study(**sizing.study), sizing.setup(dataset))
        self.split = sizing.made
        self.judging, self.size = Judging(scored_users=sizing.scored_users), Size.of(dataset.events)
        self.grids = {
            grid: cells_of(self.plan, block, name, sizing.splitter, self.judging)
            for grid, block in self.plan.blocks.items()
        }
        self.cells = list({cell.name: cell for cells in self.grids.values() for cell in cells}.values())
        refuse_too_large((cell.arm.model for cell in self.cells), self.size, in_study=True)

    def run(self, cores: int, on_progress: Callable[[float], None] = lambda share: None) -> Finished:
        study, summary = self.results(cores, on_progress), describe(self.dataset)
        judged = judge(study, self.name, self.split.name, summary)
        return Finished(judged, study, summary, self.sizing.scored_users, sorted(self.reused))

    def results(self, cores: int, on_progress: Callable[[float], None] = lambda share: None) -> StudyResults:
        results: dict[str, CellResult] = {}
        memo, sizing, keys = Memo(), self.sizing, {cell.name: self._key(cell) for cell in self.cells}

        def work(cell: Cell) -> None:
            results[cell.name] = self._result(cell, keys[cell.name], memo, [results[c.name] for c in cell.awaited()])

        tasks: dict[str, Task] = {}
        for cell in awaited_first(self.cells):
            tasks[cell.name] = Task(
                partial(work, cell),
                cell_seconds(cell.arm, self.size, sizing.splitter, sizing.repeats, sizing.scored_users),
                cell_bytes(cell.arm, self.size),
                [tasks[one.name] for one in cell.awaited()],
                cell_group(cell.arm),
            )
        total = sum(task.seconds for task in tasks.values())
        run_tasks(list(tasks.values()), cores, lambda task: on_progress(task.seconds / total))
        outline = outline_of(self.plan, STUDY, self.grids, self.cells, self.judging.delta)
        return outline.filled([results[cell.name] for cell in self.cells])

    def reuse_in_words(self, option: str) -> str:
        return (
            f"Reused {len(self.reused)} of {len(self.cells)} arms from an earlier run. To run them all again: {option}"
        )

    @cached_property
    def data_digest(self) -> str:
        """Of the events, the folds and the seed."""
        dataset, split = self.dataset, self.split
        facts = {key: value for key, value in dataset.facts().items() if key != "readings"}
        described = json.dumps([facts, list(dataset.arrays()), self.seed, split.facts()], default=repr)
        digest = hashlib.sha256(described.encode())
        for array in (*dataset.arrays().values(), *split.arrays().values()):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]

    def _key(self, cell: Cell) -> str:
        """Empty for a cell that cannot be reused."""
        if self.cache is None or any(part.users_source is not None for part in cell.parts()):
            return ""
        # Where memory is short a model may take a smaller form, which its estimate then shows.
        code, memory = code_behind("ratinglab.study.cell:run_cell", cell.parts()), cell.arm.model.memory(self.size)
        return hashlib.sha256(json.dumps([self.data_digest, cell_as_plain(cell), code, memory]).encode()).hexdigest()[
            :16
        ]

    def _result(self, cell: Cell, key: str, memo: Memo, awaited: list[CellResult]) -> CellResult:
        file = self.cache / f"{cell.name}.npz" if self.cache else None
        if file and key and not self.rerun and file.exists() and (stored := CellResult.load(file)).key == key:
            self.reused.add(cell.name)
            return stored
        result = replace(run_cell(cell, self.dataset, self.split, self.seed, memo=memo, awaited=awaited), key=key)
        if file:
            result.save(file)
        return result


@dataclass(eq=False)
class Task:
    work: Callable[[], object]
    seconds: float = 0  # an estimate
    memory: int = 0  # bytes
    after: list["Task"] = field(default_factory=list)
    group: str = ""  # tasks of one group never run side by side


def run_tasks(tasks: list[Task], cores: int, on_done: Callable[[Task], None] = lambda task: None) -> None:
    """After a failure no task starts, and those that are running finish, so that their work is kept.

    An interrupt stops those too.
    """
    waiting, running = _most_urgent_first(tasks), list[Task]()
    ended: SimpleQueue[tuple[Task, BaseException | None]] = SimpleQueue()
    failures, budget = list[BaseException](), memory_budget()
    workers, stop = list[Thread](), Event()

    def attempt(task: Task) -> None:
        stop_when(stop)
        try:
            with one_blas_thread():
                task.work()
        except BaseException as error:
            ended.put((task, error))
        else:
            ended.put((task, None))

    def may_start(task: Task) -> bool:
        if any(earlier in waiting or earlier in running for earlier in task.after):
            return False
        fits = task.memory + sum(other.memory for other in running) <= budget
        return not running or (fits and not (task.group and any(other.group == task.group for other in running)))

    def schedule() -> None:
        while running or (waiting and not failures):
            while not failures and len(running) < cores and (task := next(filter(may_start, waiting), None)):
                waiting.remove(task)
                running.append(task)
                workers.append(Thread(target=copy_context().run, args=(attempt, task), daemon=True))
                workers[-1].start()  # a daemon, so that Ctrl-C ends the program
            task, error = ended.get()
            running.remove(task)
            if error:
                failures.append(error)
            else:
                on_done(task)

    with one_blas_thread():
        try:
            schedule()
        finally:
            stop.set()
            deadline = monotonic() + _SECONDS_TO_STOP
            for worker in filter(Thread.is_alive, workers):
                worker.join(max(deadline - monotonic(), 0))
    if failures:
        raise failures[0]


def _most_urgent_first(tasks: list[Task]) -> list[Task]:
    """By the longest chain of work that each begins. In `tasks`, each comes after those that it waits for."""
    to_follow = dict.fromkeys(tasks, 0.0)
    for task in reversed(tasks):
        for earlier in task.after:
            to_follow[earlier] = max(to_follow.get(earlier, 0), task.seconds + to_follow[task])
    return sorted(tasks, key=lambda task: -task.seconds - to_follow[task])

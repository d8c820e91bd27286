"""A whole comparison in this process, on several threads.

The kernels release the GIL, so threads lose little to processes. They start at once, share the data and what arms
have in common, and can call a function that was defined in a notebook.

Built-ins count by their code. A user's code may read anything, so a rule counts by what it returns, and a model or
metric only where nothing but its own code and values can reach it.
"""

import hashlib
import json
import sys
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from time import monotonic
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be held to one thread)

from ratinglab.code_digest import ObjectDigest
from ratinglab.components import Component, Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.describe import describe
from ratinglab.data.folds import Split
from ratinglab.evaluation.arm import Search
from ratinglab.evaluation.metrics import Ndcg
from ratinglab.kernels import one_blas_thread
from ratinglab.machine import memory_budget
from ratinglab.models.base import Context, Fitted, Model, Size, from_item_scores, refuse_too_large
from ratinglab.study.cell import Cell, cell_as_plain, describe_cell, run_cell
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.contrasts import StudyResults
from ratinglab.study.judge import judge
from ratinglab.study.plan import Judging, cells_of, leaders_first, outline_of, plan_study
from ratinglab.study.results import CellResult
from ratinglab.study.sizing import Sizing, cell_bytes, cell_group, cell_seconds
from ratinglab.study.spec import Study
from ratinglab.threads import Memo, stop_when
from ratinglab.transforms.base import Training
from ratinglab.user_code import subclassed

_SECONDS_TO_STOP = 3  # a worker that is in a longer call stops when that returns
DATASET, STUDY = "ratings", "comparison"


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


class CellKeys:
    def __init__(self, dataset: Dataset, split: Split, seed: int) -> None:
        self.dataset, self.split, self.seed = dataset, split, seed
        self._memo = Memo()

    def of(self, cell: Cell, plain: dict[str, Any]) -> str:
        """`plain` is the cell's `cell_as_plain`. The key is empty if no stored result is certain to hold."""
        arm, plain = cell.arm, plain | {"dataset": ""}
        own = [_closed_digest(part) for part in (arm.model, arm.metric, *cell.scoring.more) if is_users(part)]
        if is_users(arm.transform) and all(own):
            can_be_heard = hasattr(arm.transform, "apply") and not arm.searches_rule()
            own.append(self._returned(cell) if can_be_heard else _closed_digest(arm.transform))
            plain["arm"] = [arm.transform.settings, *plain["arm"][1:]]
        data, size = self._memo.get(lambda: "data", lambda: (self._data(), Size.of(self.dataset.events)))
        # Where memory is short a model may take a smaller form, which its estimate then shows.
        made_from = [data, plain, own, arm.model.memory(size)]
        return hashlib.sha256(json.dumps(made_from, default=repr).encode()).hexdigest()[:16] if all(own) else ""

    def _data(self) -> str:
        dataset, split = self.dataset, self.split
        id_types = [
            (k, str(ids.dtype)) for k, ids in enumerate(dataset.given_ids or ()) if ids.inferred_type != "string"
        ]
        facts = {key: value for key, value in dataset.facts().items() if key != "readings"}
        described = json.dumps([facts, list(dataset.arrays()), id_types, self.seed, split.facts()], default=repr)
        digest = hashlib.sha256(described.encode())
        for array in (*dataset.arrays().values(), *split.arrays().values()):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def _returned(self, cell: Cell) -> str:
        """The cell is run with a model that costs nothing, so the rule gets the very inputs that it gets in earnest."""
        rule: Any = cell.arm.transform
        search = Search(listed=[{"trial": 1}]) if cell.arm.is_searched() else None
        scoring = replace(cell.scoring, more=[], top=[1])

        def listen() -> str:
            digest = hashlib.sha256()

            def apply(_: Any, given: Any) -> Any:
                output = rule.apply(given)
                digest.update(_rows_digest(output, [*given.columns, "weight"]))
                return output

            arm = replace(cell.arm, transform=subclassed(rule, apply=apply), model=_Idle(), metric=Ndcg(top=1))
            idle = replace(cell, arm=replace(arm, search=search), scoring=scoring, may_skip=False)
            try:
                run_cell(idle, self.dataset, self.split, self.seed)
            except Undefined:  # the cell itself will say why
                return ""
            return digest.hexdigest()

        return self._memo.get(lambda: repr((rule.spec(), search, scoring)), listen)


class _Idle(Model):
    name = "idle"
    trial: int = 0

    def train(self, training: Training, context: Context) -> Fitted:
        return from_item_scores(np.zeros(len(context.item_ids)))


def is_users(part: Component) -> bool:
    return part.users_source is not None


def reuse_in_words(reused: int, cells: int, option: str) -> str:
    return f"Reused {reused} of {cells} arms from an earlier run. To run them all again: {option}"


def _closed_digest(part: Component) -> str:
    digest = ObjectDigest(part.users_object)
    versions = [getattr(sys.modules.get(name), "__version__", "") for name in sorted(digest.packages)]
    return repr((digest.text, versions, sys.version_info[:2])) if digest.is_closed else ""


def _rows_digest(output: Any, columns: list[str]) -> bytes:
    import pandas as pd  # slow to import, and only a user's rule needs it

    if not isinstance(output, pd.DataFrame):  # it is about to be refused
        return b""
    read = output.loc[:, output.columns.isin(columns)]
    return repr(list(read.columns)).encode() + pd.util.hash_pandas_object(read).to_numpy().tobytes()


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

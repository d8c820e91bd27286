"""Running work on several threads, within the memory at hand.

The kernels release the GIL, so threads lose little to processes. They start at once, share the data and what arms
have in common, and can call a function that was defined in a notebook.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Thread

import psutil
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be held to one thread)

from ratinglab.kernels import one_blas_thread


@dataclass(eq=False)
class Task:
    work: Callable[[], object]
    seconds: float = 0  # an estimate; the longest start first
    memory: int = 0  # bytes
    after: list["Task"] = field(default_factory=list)
    group: str = ""  # tasks of one group never run side by side


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def memory_budget() -> int:
    return int(psutil.virtual_memory().total * 0.8)


def run_tasks(tasks: list[Task], cores: int, on_done: Callable[[Task], None] = lambda task: None) -> None:
    """After a failure no task starts, and those that are running finish, so that their work is kept."""
    waiting, running = sorted(tasks, key=lambda task: -task.seconds), list[Task]()
    ended: SimpleQueue[tuple[Task, BaseException | None]] = SimpleQueue()
    failures, budget = list[BaseException](), memory_budget()

    def attempt(task: Task) -> None:
        try:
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

    with one_blas_thread():
        while running or (waiting and not failures):
            while not failures and len(running) < cores and (task := next(filter(may_start, waiting), None)):
                waiting.remove(task)
                running.append(task)
                Thread(target=attempt, args=(task,), daemon=True).start()  # a daemon, so that Ctrl-C ends the program
            task, error = ended.get()
            running.remove(task)
            if error:
                failures.append(error)
            else:
                on_done(task)
    if failures:
        raise failures[0]

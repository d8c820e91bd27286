"""Running work on several threads, within the memory at hand.

The kernels release the GIL, so threads lose little to processes. They start at once, share the data and what arms
have in common, and can call a function that was defined in a notebook.
"""

from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Event, Thread
from time import monotonic

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be held to one thread)

from ratinglab.interrupts import stop_when
from ratinglab.kernels import one_blas_thread
from ratinglab.machine import memory_budget

_SECONDS_TO_STOP = 3  # a worker that is in a longer call stops when that returns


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

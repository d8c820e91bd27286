"""A plan's jobs on the threads of this process. They leave the same files and receipts as under Snakemake."""

from collections.abc import Callable
from functools import partial

from ratinglab.errors import RatinglabError
from ratinglab.pipeline.earlier_runs import remove_leftovers
from ratinglab.pipeline.jobs import PlannedJob
from ratinglab.pipeline.plan import Plan
from ratinglab.steps.job import Job
from ratinglab.study.running import Task, run_tasks
from ratinglab.threads import Memo

_DRAWING = ("figure", "across", "page")  # Matplotlib is not written for threads


def run_plan(plan: Plan, cores: int, on_progress: Callable[[float], None]) -> None:
    """Jobs that are done are left alone, so a run that was stopped resumes."""
    folder, memo = plan.experiment.folder, Memo()

    def work(planned: PlannedJob) -> None:
        inputs, outputs = ([folder / path for path in paths] for paths in (planned.inputs, planned.outputs))
        job = Job(
            planned.step,
            planned.argument,
            inputs,
            outputs,
            folder / planned.log,
            1,
            folder,
            memo,
            tell=lambda note: None,
        )
        try:
            job.run()
        except Exception as error:
            raise RatinglabError(
                f"{job.failure(error)}\nFinished work is kept. Mend the cause, and run the same command again."
            ) from error

    tasks: dict[str, Task] = {}  # by the job's first output
    for job in plan.jobs.values():
        after = [tasks[first] for path in job.inputs if (first := plan.maker[path].outputs[0]) in tasks]
        if job.outputs and (after or not job.is_done(folder)):
            group = "drawing" if job.step in _DRAWING else job.resources.group
            tasks[job.outputs[0]] = Task(partial(work, job), job.resources.seconds, job.resources.memory, after, group)
    total = sum(task.seconds for task in tasks.values())
    run_tasks(list(tasks.values()), cores, lambda task: on_progress(task.seconds / total))
    remove_leftovers(plan)

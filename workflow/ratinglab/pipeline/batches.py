"""Which cells a cluster runs in one submitted job. Most take seconds, which is less than a queue does."""

from ratinglab.pipeline.jobs import PlannedJob

_MINUTES = 30  # that a batch asks for, at the most, unless one cell alone needs more


def batches(jobs: list[PlannedJob]) -> dict[str, str]:
    """Each job's batch, by its output. Cells of like cost go together, so that few wait on one that is slow.

    A cell that reads another comes after it, so that no two batches wait on each other.
    """
    named: dict[str, str] = {}
    batch = minutes = 0
    depths: dict[str, int] = {}
    for job in jobs:
        depths[job.outputs[0]] = 1 + max((depths.get(path, 0) for path in job.inputs), default=0)
    for job in sorted(jobs, key=lambda job: (depths[job.outputs[0]], job.resources.minutes)):
        if minutes and minutes + job.resources.minutes > _MINUTES:
            batch, minutes = batch + 1, 0
        minutes += job.resources.minutes
        named[job.outputs[0]] = f"cells-{batch}"
    return named

"""Two places where Snakemake 9.27 does not do what its manual says. Each has a test."""

from pathlib import Path

from snakemake.io import is_flagged
from snakemake.persistence import ParamsChange, PersistenceBase


def changed_files(change):
    """`--list-changes params` also lists a file of each job whose parameters have not changed."""
    return iter(change.files if change else ())


async def record_unless_failed(persistence, job, record=PersistenceBase.finished):
    """A failed job is recorded with its new parameters, so the next run takes the old results after it for current."""
    if all(Path(file).exists() or is_flagged(file, "temp") for file in job.output):
        await record(persistence, job)


ParamsChange.__iter__ = changed_files
PersistenceBase.finished = record_unless_failed

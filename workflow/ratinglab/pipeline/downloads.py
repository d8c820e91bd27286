"""Trying a run's downloads before its jobs are settled, so that one that fails skips only its dataset."""

import json
import sys
from pathlib import Path

from ratinglab.errors import RatinglabError
from ratinglab.files import read_json, write_json
from ratinglab.pipeline.plan import Plan

_RECORD = Path(".snakemake", "ratinglab", "failed-downloads.json")
# How Snakemake's options that run no job begin. It reads the Snakefile before it tells a workflow of them.
_NO_JOBS = (
    *("--unlock", "--lint", "--list", "--summary", "--detailed-summary", "--report", "--archive", "--containerize"),
    *("--dag", "--d3dag", "--rulegraph", "--filegraph", "--delete-", "--cleanup-", "--conda-create-envs-only"),
)


def _runs_jobs() -> bool:
    return not any(word in ("-l", "-S", "-D") or word.startswith(_NO_JOBS) for word in sys.argv)


def attempt(plan: Plan) -> list[str]:
    """The datasets whose download failed. One that is read already needs none, so its results outlive the cache."""
    failed = []
    for key, job in plan.jobs.items():
        if job.step == "download" and _runs_jobs() and not plan.jobs["read", key[1]].is_done(Path()):
            from ratinglab.data.download import fetch  # slow to import, and most runs download nothing

            try:
                fetch(**json.loads(job.argument)["download"])
            except RatinglabError as error:
                print(error, file=sys.stderr)
                failed.append(key[1])
    write_json(_RECORD, failed)
    return failed


def recorded() -> list[str]:
    """What the main process found. A cluster's jobs make the plan again, and must make the same one."""
    return list(read_json(_RECORD)) if _RECORD.exists() else []

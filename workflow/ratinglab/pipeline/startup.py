"""What happens once, before any job starts."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import psutil

from ratinglab.errors import RatinglabError
from ratinglab.pipeline import lock
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.pipeline.plan import Plan

_STALE_LOCK = (
    "A run that was killed left this folder locked. Repeat your command with --unlock, as in "
    "`snakemake --unlock` or `ratinglab run --unlock` (or run `make unlock`), and then without it."
)


def plan_or_exit(overrides: dict[str, Any], is_main_process: bool, is_dry_run: bool) -> Plan:
    try:
        plan = Plan(Experiment(load_config(overrides)))
        plan.collect()  # reads every data file, so that one that cannot be read is reported here
        if is_main_process and not is_dry_run:
            lock.hold(Path())
            if lock.is_locked_by_snakemake(Path()) and "--unlock" not in sys.argv:
                raise RatinglabError(_STALE_LOCK)
    except RatinglabError as error:
        sys.exit(f"Error: {error}")
    for note in plan.experiment.skipped.values() if is_main_process else ():
        print(note, file=sys.stderr)
    return plan


def memory_budget_mb() -> int:
    """Snakemake heeds the jobs' memory only if it is told how much there is."""
    return int(psutil.virtual_memory().total * 0.8 / 10**6)


def compile_kernels() -> None:
    """Otherwise the first parallel jobs would each compile them. If this fails, so will a job, with a log."""
    subprocess.run([sys.executable, "-m", "ratinglab.steps.compile"], check=False)

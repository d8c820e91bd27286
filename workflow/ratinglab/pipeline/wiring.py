"""What the Snakemake rules ask of a plan, and what happens once around a run."""

import atexit
import logging
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from ratinglab.errors import RatinglabError
from ratinglab.files import write_text
from ratinglab.machine import memory_budget
from ratinglab.pipeline import downloads, earlier_runs, lock, receipts
from ratinglab.pipeline.batches import batches
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.pipeline.jobs import PlannedJob
from ratinglab.pipeline.manifest import refuse_later_format
from ratinglab.pipeline.plan import Plan
from ratinglab.pipeline.terminal import BRIEF, Terminal

_STALE_LOCK = (
    "A run that was killed left this folder locked. Repeat your command with --unlock, as in "
    "`snakemake --unlock` or `ratinglab run --unlock` (or run `make unlock`), and then without it."
)
_NOW = Path(".snakemake", "ratinglab", "now")
_LAUNCHER = Path(__file__).parents[1] / "steps" / "launch.py"


class Wiring:
    def __init__(self, overrides: dict[str, Any], is_main_process: bool, is_dry_run: bool) -> None:
        try:
            config = load_config(overrides)
            refuse_later_format(Path(config.results))
            self.plan = Plan(Experiment(config, failed_downloads=() if is_main_process else downloads.recorded()))
            if is_main_process and not is_dry_run:
                lock.hold(Path())
                if lock.is_locked_by_snakemake(Path()) and "--unlock" not in sys.argv:
                    raise RatinglabError(_STALE_LOCK)
                if failed := downloads.attempt(self.plan):
                    self.plan = Plan(Experiment(config, failed_downloads=failed))
            self._stale = self._stale_jobs(is_dry_run) if is_main_process else set()
            if self._stale or not _NOW.exists():
                write_text(_NOW, f"{time.time_ns()}\n")
        except RatinglabError as error:
            sys.exit(f"Error: {error}")
        for note in self.plan.experiment.skipped.values() if is_main_process else ():
            print(note, file=sys.stderr)
        self._batches = batches([job for job in self.plan.jobs.values() if job.step == "train"])
        self._may_warm = os.environ.pop("RATINGLAB_WARM", None) != "off"
        # A conda environment drops PYTHONPATH, so jobs are started by a script that knows where its package is.
        os.environ["RATINGLAB_STEP"] = str(_LAUNCHER)
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        if not is_main_process:
            os.environ["RATINGLAB_IN_BATCH"] = "1"

    def of(self, step: str, attribute: str) -> Callable[[Any], Any]:
        """A function of a rule's wildcards that gives an attribute of its job, such as `resources.minutes`."""
        return lambda wildcards: attrgetter(attribute)(self._job(step, wildcards))

    def clock(self, step: str, ancient: Callable[[str], Any]) -> Callable[[Any], Any]:
        """One more input, which is newer than a result that lacks its receipt, and is ignored for any other.

        Snakemake itself sees a change only while it has its records, and it drops a job's when that job fails.
        """
        return lambda wildcards: str(_NOW) if _key(step, wildcards) in self._stale else ancient(str(_NOW))

    def batch(self, wildcards: Any) -> str:
        return self._batches[self._job("train", wildcards).outputs[0]]

    def batch_sizes(self) -> dict[str, int]:
        return dict(Counter(self._batches.values()))

    def memory_budget_mb(self) -> int:
        """Snakemake heeds the jobs' memory only if it is told how much there is."""
        return memory_budget() // 10**6

    def start(self, runs_jobs_here: bool) -> None:
        """Compiling comes first, or the first parallel jobs would each do it. If it fails, so will a job."""
        subprocess.run([sys.executable, "-P", _LAUNCHER, "compile"], check=False)
        if runs_jobs_here and self._may_warm:
            with suppress(OSError):  # then each job starts by itself
                os.environ["RATINGLAB_WARM"] = _start_warm_process()

    def follow(self, logger: logging.Logger) -> None:
        """Ends the run with its findings."""
        logger.addFilter(Terminal(self.plan.jobs[("page",)], is_brief=bool(os.environ.pop(BRIEF, ""))))

    def finish(self) -> None:
        for output in self._batches:
            receipts.drop_kept(Path(output))
        earlier_runs.remove_leftovers(self.plan)

    def _stale_jobs(self, is_dry_run: bool) -> set[tuple[str, ...]]:
        outdated = earlier_runs.outdated(self.plan, lambda note: print(note, file=sys.stderr))
        if not is_dry_run:
            earlier_runs.revoke(self.plan, outdated)
        return outdated | {key for key, job in self.plan.jobs.items() if not job.is_done(Path())}

    def _job(self, step: str, wildcards: Any) -> PlannedJob:
        if (key := _key(step, wildcards)) not in self.plan.jobs:
            raise RatinglabError(f"The config asks for no job {' '.join(key)}.")
        return self.plan.jobs[key]


def _start_warm_process() -> str:
    """Returns its address, in a folder that only this user can enter."""
    address = str(Path(mkdtemp(prefix="ratinglab-"), "warm"))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        process = subprocess.Popen(
            [sys.executable, "-P", _LAUNCHER, "warm", str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
    atexit.register(process.communicate)
    return address


def _key(step: str, wildcards: Any) -> tuple[str, ...]:
    named = dict(wildcards.items())
    return (step, *(named[name] for name in ("dataset", "split", "cell", "figure") if name in named))

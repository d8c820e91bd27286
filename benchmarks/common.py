"""What the benchmarks share."""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

Result = TypeVar("Result")

_LAST_RELEASE = "d657620"
MOVIELENS = {"ml-100k": "ml-100k/u.data.gz", "ml-1m": "ml-1m/ratings.dat.gz"}


def movielens_1m() -> Path:
    """From the folder in RATINGLAB_TEST_DATA, or else downloaded."""
    from ratinglab.data.download import fetch
    from ratinglab.pipeline.config import load_config

    if folder := os.environ.get("RATINGLAB_TEST_DATA"):
        return Path(folder, "ml-1m", "ratings.dat.gz")
    entry = load_config({}).catalog["ml-1m"]
    return fetch("ml-1m", entry.urls, str(entry.checksum))


def shared_data(name: str) -> Path:
    """A file under RATINGLAB_TEST_DATA. Its terms keep it out of the repository."""
    if not (folder := os.environ.get("RATINGLAB_TEST_DATA")):
        sys.exit(f"Set RATINGLAB_TEST_DATA to a folder that holds {name}.")
    return Path(folder, name)


def fastest(work: Callable[[], Result], runs: int = 3) -> tuple[float, Result]:
    """The least time of several runs, which is the one that the machine disturbed least."""
    times = []
    for _ in range(runs):
        start = perf_counter()
        result = work()
        times.append(perf_counter() - start)
    return min(times), result


def in_new_process(module: str, *arguments: Any, **environment: str) -> str:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=True).stdout


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_gb: float  # of the largest process so far
    messages: str
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.cpu_seconds:.0f} s of CPU"


def cost_of(*command: Any, package: Path | None = None) -> Cost:
    """Of a Python command line, with its children. `package` is the folder of another `ratinglab` to run."""
    environment = os.environ | ({"PYTHONPATH": str(package)} if package else {})
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), perf_counter()
    done = subprocess.run([sys.executable, *map(str, command)], env=environment, capture_output=True, text=True)
    seconds, after = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stderr)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(seconds, cpu_seconds, after.ru_maxrss * 1024 / 1e9, done.stderr, done.stdout)


def ratinglab(*arguments: Any, package: Path | None = None) -> Cost:
    return cost_of("-c", "from ratinglab.cli.app import main; main()", *arguments, package=package)


def last_release(folder: Path) -> Path:
    """Unpacks it from git's history, compiles its kernels, and returns the folder of its package."""
    archive = subprocess.run(["git", "archive", _LAST_RELEASE], capture_output=True, check=True).stdout
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    cost_of("-m", "ratinglab.steps.compile", package=folder / "workflow")
    return folder / "workflow"


def peak_memory_mb() -> float:
    """Of this process. Linux only: `getrusage` would also count the parent's memory at the fork."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6

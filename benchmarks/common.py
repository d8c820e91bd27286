"""What the benchmarks share."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

Result = TypeVar("Result")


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


def peak_memory_mb() -> float:
    """Of this process. Linux only: `getrusage` would also count the parent's memory at the fork."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6

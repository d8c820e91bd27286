"""Each stage's cost at 1, 10 and 100 million synthetic ratings, through the workflow."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil

from benchmarks import synthetic_netflix
from benchmarks.common import in_new_process
from ratinglab.files import read_json

_CONFIG = {
    "datasets": ["synthetic"],
    "catalog": {"synthetic": {"title": "Synthetic", "path": "data", "scale": [1, 5], "studies": ["scale"]}},
    "studies": {
        "scale": {"grids": {"wcc": {"model": "als-wr", "transforms": ["none", "wcc"], "settings": {"features": 20}}}}
    },
}


def watch(folder: Path) -> dict[str, tuple[float, float]]:
    """Run the workflow, and return each step's highest CPU seconds and peak resident MB, mapped files included."""
    (folder / "config.json").write_text(json.dumps(_CONFIG))
    command = [
        "--cores",
        "2",
        "--quiet",
        "all",
        "--directory",
        str(folder),
        "--configfile",
        str(folder / "config.json"),
    ]
    cold = os.environ | {"RATINGLAB_WARM": "off"}  # so that each job is a process that names its step
    run = psutil.Popen([sys.executable, "-m", "snakemake", *command], env=cold)
    costs: dict[str, tuple[float, float]] = {}
    while run.poll() is None:
        with contextlib.suppress(psutil.Error, OSError, IndexError):
            for job in run.children(recursive=True):
                if (words := job.cmdline())[1:2] == ["-P"]:
                    peak = int(Path(f"/proc/{job.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
                    step = words[3]
                    seconds, megabytes = costs.get(step, (0, 0))
                    costs[step] = max(seconds, sum(job.cpu_times()[:2])), max(megabytes, peak)
        time.sleep(0.25)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)
    return costs


def main(millions: list[int]) -> None:
    in_new_process("ratinglab.steps.compile")
    nanoseconds, megabytes = {}, {}
    for size in millions:
        with TemporaryDirectory() as name:
            folder = Path(name)
            synthetic_netflix.write(folder / "data", size * 10**6)
            start = time.perf_counter()
            costs = watch(folder)
            elapsed = time.perf_counter() - start
            summary = read_json(folder / "results" / "synthetic" / "summary.json")
        print({key: summary[key] for key in ("ratings", "users", "items")}, f"in {elapsed:.0f} s", flush=True)
        seconds = {
            step: costs[step][0]
            for step in ("read", "range_analysis", "split", "transform", "train", "evaluate", "judge")
        }
        nanoseconds[f"{size}M"] = {stage: round(value / summary["ratings"] * 1e9) for stage, value in seconds.items()}
        megabytes[f"{size}M"] = {step: round(peak) for step, (_, peak) in costs.items()}
    print(f"CPU nanoseconds for each rating, for all 5 repeats:\n{pd.DataFrame(nanoseconds)}")
    print(f"Peak MB:\n{pd.DataFrame(megabytes)}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1, 10, 100])

"""Starting Snakemake on the packaged workflow."""

import os
import re
import subprocess
import sys
from collections import deque
from pathlib import Path
from typing import NoReturn

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from ratinglab.errors import RatinglabError
from ratinglab.pipeline.bundle import ROOT

_SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
_PACKAGED = ("config/papers.yaml", "profiles/slurm")
_SETS_CORES = re.compile(r"--cores|--jobs|--profile|--executor|-[a-z]*[cj](\d*|all)$")
_STEPS_DONE = re.compile(r"(\d+) of (\d+) steps")


def replace_with_snakemake(arguments: list[str]) -> NoReturn:
    """`config/papers.yaml` and `profiles/slurm` name the packaged ones wherever there is no such file."""
    arguments = [str(ROOT / word) if word in _PACKAGED and not Path(word).exists() else word for word in arguments]
    cores = [] if any(map(_SETS_CORES.match, arguments)) else ["--cores", "all"]
    os.execv(sys.executable, [*_SNAKEMAKE, *cores, *arguments])


def run_with_progress(folder: Path, arguments: list[str]) -> None:
    """Snakemake's own account goes to its log, and only its errors to the user."""
    errors, latest = [], deque[str](maxlen=12)
    console = Console(stderr=True)
    with (
        subprocess.Popen(
            [*_SNAKEMAKE, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
        ) as process,
        Progress(
            "Jobs", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), console=console, transient=True
        ) as bar,
    ):
        task = bar.add_task("", total=None)
        for line in process.stdout or ():
            latest.append(line.rstrip())
            if line.startswith("Error: "):
                errors.append(line.removeprefix("Error: ").rstrip())
            if steps := _STEPS_DONE.match(line):
                done, total = map(int, steps.groups())
                bar.update(task, completed=done, total=total)
                if not console.is_terminal and (done % 5 == 0 or done == total):
                    print(f"{done} of {total} jobs done", file=sys.stderr)
    if process.returncode:
        cause = errors[0] if errors else "\n".join(latest)
        raise RatinglabError(f"{cause}\nPaths are within {folder}. Run the same command again to resume.")

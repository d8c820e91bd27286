"""Starting Snakemake on the packaged workflow."""

import os
import re
import sys
from pathlib import Path
from typing import NoReturn

from ratinglab.pipeline.bundle import ROOT
from ratinglab.pipeline.terminal import BRIEF

_SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
_PACKAGED = ("config/papers.yaml", "config/atlas.yaml", "profiles/slurm")
_SETS_CORES = re.compile(r"--cores|--jobs|--profile|--executor|-[a-z]*[cj](\d*|all)$")
_ASKS_FOR_THE_LOG = re.compile(r"--verbose|--debug.*|--printshellcmds|-p")


def replace_with_snakemake(arguments: list[str]) -> NoReturn:
    """The stock configs and `profiles/slurm` name the packaged ones wherever there is no such file."""
    arguments = [str(ROOT / word) if word in _PACKAGED and not Path(word).exists() else word for word in arguments]
    cores = [] if any(map(_SETS_CORES.match, arguments)) else ["--cores", "all"]
    if not any(map(_ASKS_FOR_THE_LOG.fullmatch, arguments)):
        os.environ[BRIEF] = "1"
    # Snakemake reads braces in its lock folder's path as wildcards. The workflow holds a lock of its own too.
    locking = ["--nolock"] if "{" in "".join([str(Path.cwd()), *filter(os.path.isdir, arguments)]) else []
    os.execv(sys.executable, [*_SNAKEMAKE, *locking, *cores, *arguments])

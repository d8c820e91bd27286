"""A folder in which the workflow runs a small study on synthetic ratings."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from helpers import synthetic

ROOT = Path(__file__).parents[1]
_JOB = re.compile(r"^Job \d+: (.*)$", re.MULTILINE)


def small_config():
    grids = {
        "als": {"model": "als-wr", "transforms": ["none", "wcc"], "settings": {"features": "all"}},
        "baseline": {"model": "item-mean"},
    }
    return {
        "datasets": ["toy"],
        "features": [2],
        "repeats": 2,
        "catalog": {"toy": {"title": "Synthetic", "path": "toy.csv", "studies": ["small"]}},
        "studies": {"small": {"claims": "first-paper", "figures": ["rmse_by_features"], "grids": grids}},
    }


class Project:
    def __init__(self, folder, own_code=False):
        """With `own_code` the folder gets a copy of the workflow, which a test may edit."""
        self.folder, self.config, self.environment, self.own_code = Path(folder), small_config(), {}, own_code
        self.folder.mkdir(exist_ok=True)
        synthetic().to_csv(self.folder / "toy.csv", index=False)
        if own_code:
            shutil.copy(ROOT / "Snakefile", self.folder)
            for name in ("workflow", "config", "profiles", "envs"):
                shutil.copytree(ROOT / name, self.folder / name, ignore=shutil.ignore_patterns("__pycache__"))

    def start(self, *arguments, cores=2, **options):
        (self.folder / "study.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        snakefile = (self.folder if self.own_code else ROOT) / "Snakefile"
        command = [
            sys.executable,
            "-m",
            "snakemake",
            *arguments,
            "-s",
            snakefile,
            "-c",
            str(cores),
            "--configfile",
            "study.yaml",
        ]
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | self.environment, **options)

    def attempt(self, *arguments, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        return process.returncode, output

    def run(self, *arguments, **options):
        """The messages of the jobs that ran."""
        code, output = self.attempt(*arguments, **options)
        assert code == 0, output
        return set(_JOB.findall(output))

    def result(self, name):
        return self.folder / "results" / name

    def artifacts(self, *suffixes):
        paths = self.result("").rglob("*")
        finished = (path for path in paths if path.suffix in suffixes and ".partial-" not in str(path))
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in finished}


def run_config(config, folder):
    """Makes all of a config's results in `folder`."""
    from ratinglab.pipeline.config import load_config
    from ratinglab.pipeline.experiment import Experiment
    from ratinglab.pipeline.plan import Plan
    from ratinglab.steps.in_process import run_plan

    run_plan(Plan(Experiment(load_config(config), folder)), 1, lambda share: None)

"""A folder in which the workflow runs a small study on synthetic ratings."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from helpers import synthetic

ROOT = Path(__file__).parents[1]
_JOB = re.compile(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", re.MULTILINE)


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


def jobs_in(output):
    """Each job as its rule and its wildcards, such as `transform toy random wcc`."""

    def wildcards(lines):
        found = re.search(r"wildcards: (.*)", lines)
        return [pair.partition("=")[2] for pair in found[1].split(", ")] if found else []

    return {" ".join([rule, *wildcards(lines)]) for rule, lines in _JOB.findall(output) if rule != "all"}


class Project:
    def __init__(self, folder, config=None):
        self.folder, self.config, self.environment = Path(folder), config or small_config(), {}
        self.snakefile = ROOT / "Snakefile"
        self.folder.mkdir(exist_ok=True)
        if config is None:
            synthetic().to_csv(self.folder / "toy.csv", index=False)

    def start(self, *arguments, cores=2, **options):
        (self.folder / "study.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        command = [sys.executable, "-m", "snakemake", *arguments, "-s", self.snakefile, f"-c{cores}"]
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "cwd": self.folder}
        return subprocess.Popen([*command, "--configfile", "study.yaml"], env=os.environ | self.environment, **options)

    def attempt(self, *arguments, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        return process.returncode, output

    def output(self, *arguments, **options):
        code, output = self.attempt(*arguments, **options)
        assert code == 0, output
        return output

    def run(self, *arguments, **options):
        """The jobs that ran."""
        return jobs_in(self.output(*arguments, **options))

    def result(self, name):
        return self.folder / "results" / name

    def artifacts(self, *suffixes):
        """But for the files that hold times."""
        paths = (path for path in self.result("").rglob("*") if path.suffix in suffixes and path.stem != "seconds")
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths if ".partial-" not in str(path)}


def run_config(config, folder):
    """Makes all of a config's results in `folder`."""
    Project(folder, config).run()

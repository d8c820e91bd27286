"""What happens once around a run of Snakemake: the checks and downloads before it, and the tidying after it."""

import atexit
import csv
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, ClassVar

from ratinglab.errors import RatinglabError
from ratinglab.files import checksum_of, read_json, write_json, write_text
from ratinglab.machine import memory_budget
from ratinglab.pipeline import folder
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.exhibits import Exhibits
from ratinglab.pipeline.experiment import Experiment
from ratinglab.steps import compile as kernels
from ratinglab.steps.job import USAGE_FILE

_LAUNCHER = Path(__file__).parents[1] / "steps" / "launch.py"
_FAILED_DOWNLOADS = Path(".snakemake", "ratinglab", "failed-downloads.json")
# How Snakemake's options that run no job begin. It reads the Snakefile before it tells a workflow of them.
_NO_JOBS = (
    *("--unlock", "--lint", "--list", "--summary", "--detailed-summary", "--report", "--archive", "--containerize"),
    *("--dag", "--d3dag", "--rulegraph", "--filegraph", "--delete-", "--cleanup-", "--conda-create-envs-only"),
    *("--touch", "--help", "--version"),
)


class Session:
    """`workflow` is Snakemake's. A mistake in the config ends the process with its message alone."""

    latest: ClassVar["Session | None"] = None  # for `ratinglab run`, which shows its findings

    def __init__(self, workflow: Any, overrides: dict[str, Any]) -> None:
        self._workflow, self.is_module = workflow, not workflow.modifier.is_main_snakefile()
        self._folder = Path.cwd()  # which Snakemake leaves again after a run with `--directory`
        self._warm_folder: Path | None = None
        self._may_warm = os.environ.pop("RATINGLAB_WARM", None) != "off"
        is_question = any(word in ("-l", "-S", "-D", "-t") or word.startswith(_NO_JOBS) for word in sys.argv)
        self.runs_jobs = workflow.is_main_process and not workflow.output_settings.dryrun and not is_question
        try:
            config = load_config(overrides)
            self._root = "" if config.results == "." else config.results.removeprefix("./").rstrip("/") + "/"
            self.results = Path(workflow.modifier.path_modifier.modify(self.result("manifest.json"))).parent.absolute()
            folder.refuse_later_format(self.results)
            self.experiment = Experiment(config)
            if failed := self._failed_downloads(self.experiment):
                self.experiment = Experiment(config, failed_downloads=failed)
            self.exhibits, self.manifest = Exhibits(self.experiment), self.experiment.manifest()
            self.read_by_own_code = [checksum_of(Path(name).expanduser()) for name in config.depends_on]
            self._refuse_results_without_records()
        except RatinglabError as error:
            sys.exit(f"Error: {error}")
        for note in self.experiment.skipped.values() if workflow.is_main_process else ():
            print(note, file=sys.stderr)
        self._is_local = workflow.is_main_process and workflow.resource_settings.nodes is None
        if self._is_local and not self.is_module and "mem_mb" not in workflow.global_resources:
            workflow.register_resource("mem_mb", memory_budget() // 10**6)  # or the jobs' memory would not be heeded
        Session.latest = self

    def result(self, name: str) -> str:
        return self._root + name

    def users_file(self, name: str) -> str:
        """A path from the config. It is relative to where Snakemake runs, so a module's prefix must not reach it."""
        path = Path(name).expanduser()
        return str(path.absolute() if self.is_module else path)

    def step_command(self) -> str:
        """It runs this very code, and with `--sdm conda` that environment's Python."""
        python = "python" if self._workflow.deployment_settings.deployment_method else sys.executable
        return shlex.join([python, "-P", str(_LAUNCHER)])

    def start(self) -> None:
        """Compiling comes first, or the first parallel jobs would each do it. If it fails, so will a job."""
        if not self.runs_jobs:
            return
        try:
            folder.lock(Path())
        except RatinglabError as error:
            sys.exit(f"Error: {error}")
        if not kernels.mark().exists():
            subprocess.run([sys.executable, "-P", _LAUNCHER, "compile"], check=False)
        # Forking after these imports is safe on Linux alone, and a job with an environment must start in that.
        is_plain = sys.platform == "linux" and not self._workflow.deployment_settings.deployment_method
        if self._may_warm and self._is_local and is_plain:
            with suppress(OSError):  # then each job starts by itself
                self._start_warm_process()

    def finish(self) -> None:
        if not self.runs_jobs:
            return
        made = {Path(path).absolute() for job in self._workflow.dag.finished_jobs for path in job.output}
        written = folder.Written(self.results)
        if names := [name for name in self.exhibits.files() if self.results / name in made]:
            written.add(names)
        if self.has_report():
            written.remove_outdated(self.experiment.datasets, self.exhibits.files())
            print(self.findings())

    def has_report(self) -> bool:
        """Whether this run asked for it. After a run that succeeded, it is then up to date."""
        report = self.results / "report.html"
        return any(self._folder / path == report for job in self._workflow.dag.jobs for path in job.output)

    def findings(self) -> str:
        return f"\n{(self.results / 'findings.txt').read_text(encoding='utf-8')}Report: {self.results / 'report.html'}"

    def _failed_downloads(self, experiment: Experiment) -> list[str]:
        """They are tried before the jobs are settled, so that one that fails skips only its dataset."""
        if not self._workflow.is_main_process:  # a cluster's job must make the same plan as the main process
            return list(read_json(_FAILED_DOWNLOADS)) if _FAILED_DOWNLOADS.exists() else []
        failed = []
        for name, origin in experiment.origins.items() if self.runs_jobs else ():
            receipt, archive = self.results / name / "work" / "download.json", origin.download()
            is_read = (
                receipt.with_name("ratings.arrays").exists() and receipt.exists() and read_json(receipt) == archive
            )
            if archive and not is_read:
                from ratinglab.data.download import fetch  # slow to import, and most runs download nothing

                try:
                    fetch(**archive)
                except RatinglabError as error:
                    print(error, file=sys.stderr)
                    failed.append(name)
        if self.runs_jobs:
            write_json(_FAILED_DOWNLOADS, failed)
        return failed

    def _refuse_results_without_records(self) -> None:
        """Snakemake sees a changed parameter only by its own records, which a copy of the results may lack."""
        stored = [self.results / name / "work" / "ratings.arrays" for name in self.experiment.entries]
        if not self.runs_jobs or not any(map(Path.exists, stored)) or {"--forceall", "-F"} & set(sys.argv):
            return
        if any(any(Path(".snakemake").glob(records)) for records in ("metadata/*", "metadata.db", "incomplete/*")):
            return
        with suppress(OSError, ValueError):
            if read_json(self.results / "manifest.json").items() >= json.loads(json.dumps(self.manifest)).items():
                return
        raise RatinglabError(
            f"The results in {self.results} may come from other data, settings or code, and Snakemake has no record "
            "of which. Add --forceall to make them all again."
        )

    def _start_warm_process(self) -> None:
        self._warm_folder = Path(mkdtemp(prefix="ratinglab-"))  # only this user can enter it
        atexit.register(shutil.rmtree, self._warm_folder, ignore_errors=True)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address := str(self._warm_folder / "warm"))
            listener.listen()
            process = subprocess.Popen(
                [sys.executable, "-P", _LAUNCHER, "warm", str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            )
        atexit.register(process.communicate)
        os.environ["RATINGLAB_WARM"] = address

    def correct_benchmarks(self) -> None:
        """Snakemake measures the process that it starts, which only waits for a fork of the warm process."""
        if not self._warm_folder or not (record := self._warm_folder / USAGE_FILE).exists():
            return
        usage = {log: used for log, *used in map(json.loads, record.read_text(encoding="utf-8").splitlines())}
        for job in self._workflow.dag.finished_jobs:
            if job.benchmark and job.log and job.log[0] in usage:
                (seconds, megabytes), path = usage[job.log[0]], Path(job.benchmark)
                rows = list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t"))
                unknown = dict.fromkeys(("max_vms", "max_uss", "max_pss", "io_in", "io_out", "mean_load"), "NA")
                rows[-1] |= unknown | {"max_rss": f"{megabytes:.2f}", "cpu_time": f"{seconds:.2f}"}
                write_text(path, "".join("\t".join(line) + "\n" for line in (rows[0], *(one.values() for one in rows))))

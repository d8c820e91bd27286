"""ratinglab run: Snakemake on the packaged workflow, with a bar of progress in place of its log."""

import logging
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ratinglab.errors import RatinglabError
from ratinglab.files import ROOT, read_json
from ratinglab.machine import available_cores
from ratinglab.pipeline.session import Session
from ratinglab.report.terminal import progress

_PACKAGED = ("config/papers.yaml", "config/atlas.yaml", "profiles/slurm")
_SETS_CORES = re.compile(r"--cores|--jobs|--profile|--executor|-[a-z]*[cj](\d*|all)$")
_ASKS_FOR_THE_LOG = re.compile(r"--verbose|--debug.*|--printshellcmds|-p")
_MOST_FAILURES, _LAST_LINES = 5, 20


def run(arguments: list[str]) -> int:
    from snakemake import cli
    from snakemake.logging import logger

    sys.argv = ["snakemake", *snakemake_arguments(arguments)]
    screen, status = _Screen(is_brief=not any(map(_ASKS_FOR_THE_LOG.fullmatch, arguments))), 1
    logger.addFilter(screen)
    signal.signal(signal.SIGINT, screen.interrupt)
    try:
        cli.main(sys.argv[1:])
    except SystemExit as stop:
        if isinstance(stop.code, str):
            raise
        status = stop.code or 0
    finally:
        screen.close()
    screen.sum_up(has_succeeded=status == 0)
    return status


def snakemake_arguments(arguments: list[str]) -> list[str]:
    """The stock configs and `profiles/slurm` name the packaged ones wherever there is no such file.

    Snakemake's "all" counts the machine's cores, of which a container may have only a share.
    """
    words, cores = [], str(available_cores())
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word in ("--cores=all", "-call") or (word == "all" and before in ("--cores", "-c")):
            word = word.removesuffix("all") + cores
        words.append(str(ROOT / word) if word in _PACKAGED and not Path(word).exists() else word)
    _check_configs(words)
    # Snakemake reads braces in its lock folder's path as wildcards. The workflow holds a lock of its own too.
    locking = ["--nolock"] if "{" in "".join([str(Path.cwd()), *filter(os.path.isdir, words)]) else []
    limit = [] if any(map(_SETS_CORES.match, words)) else ["--cores", cores]
    return [*locking, *limit, "--snakefile", str(ROOT / "Snakefile"), *words]


def _check_configs(words: list[str]) -> None:
    """Snakemake takes every word up to the next flag for a config, and meets a missing one with a traceback."""
    flag = ""
    for word in words:
        flag = word if word.startswith("-") else flag
        if flag in ("--configfile", "--configfiles") and word != flag and not Path(word).exists():
            raise RatinglabError(f"There is no config file {word}. If it is a file to make, name it before {flag}.")


class _Screen(logging.Filter):
    """Follows a run by the events that Snakemake logs."""

    def __init__(self, is_brief: bool) -> None:
        super().__init__()
        self._is_brief, self._has_jobs, self._was_interrupted = is_brief, False, False
        self._log: Path | None = None  # once the output goes there
        self._diversion = ExitStack()
        self._advance: Callable[[float], None] = lambda share: None
        self._share_done = 0.0
        self._failed_logs: list[Path] = []

    def filter(self, record: logging.LogRecord) -> bool:
        event, fields = getattr(record, "event", ""), vars(record)
        if event == "resources_info" and not self._has_jobs:  # jobs are about to run
            self._has_jobs = True
            if self._is_brief and self._runs_jobs():
                self._divert()
        elif event == "progress":
            self._advance(fields["done"] / fields["total"] - self._share_done)
            self._share_done = fields["done"] / fields["total"]
        elif event in ("job_error", "group_error"):
            for job in fields.get("job_error_info", [fields]):
                self._failed_logs += [Path(log).absolute() for log in job["log"][:1]]
        is_preamble = record.levelno <= logging.INFO and self._log is None and self._runs_jobs()
        return not (self._is_brief and (event == "workflow_started" or is_preamble))

    def _runs_jobs(self) -> bool:
        return Session.latest is not None and Session.latest.runs_jobs

    def interrupt(self, *_: Any) -> None:
        self._was_interrupted = True
        raise KeyboardInterrupt

    def _divert(self) -> None:
        """Jobs inherit the process's streams, so it is those that are pointed at the log."""
        self._log = Path.cwd() / ".snakemake" / "log" / f"{time.strftime('%Y-%m-%dT%H%M%S')}.ratinglab.log"
        self._log.parent.mkdir(parents=True, exist_ok=True)
        print(f"Running. Log: {self._log}", file=sys.stderr, flush=True)
        screen = self._diversion.enter_context(os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "replace"))
        with self._log.open("ab") as log:
            for stream in (sys.stdout, sys.stderr):
                stream.flush()
                self._diversion.callback(os.dup2, os.dup(stream.fileno()), stream.fileno())
                self._diversion.callback(stream.flush)
                os.dup2(log.fileno(), stream.fileno())
        self._advance = self._diversion.enter_context(progress("Jobs", stream=screen))

    def close(self) -> None:
        self._diversion.close()

    def sum_up(self, has_succeeded: bool) -> None:
        session = Session.latest
        if session is None or not session.runs_jobs or (self._has_jobs and self._log is None):
            return  # Snakemake has said it all
        if has_succeeded:
            if self._is_brief and not self._has_jobs:
                print("Nothing to be done.", file=sys.stderr)
            for line in _warnings(session) if self._log else ():
                print(line, file=sys.stderr)
            if session.has_report():
                print(session.findings())
        elif self._was_interrupted:
            print(f"Stopped. Finished work is kept, so the same command resumes. Log: {self._log}", file=sys.stderr)
        elif self._log:
            causes = {_last_lines(log, 1): log for log in reversed(self._failed_logs)}
            lines = [f"{cause} (Log: {log})" for cause, log in causes.items() if cause][:_MOST_FAILURES]
            print(*lines or [_last_lines(self._log, _LAST_LINES)], sep="\n", file=sys.stderr)
            print(f"The run failed. Finished work is kept. Log: {self._log}", file=sys.stderr)


def _warnings(session: Session) -> list[str]:
    """What the readers noticed."""
    lines = []
    for dataset in session.experiment.datasets:
        with suppress(OSError):  # the run was not asked for it
            readings = read_json(session.results / dataset / "summary.json")["readings"]
            lines += [f"Warning: {reading['file']}: {text}" for reading in readings for text in reading["warnings"]]
    return list(dict.fromkeys(lines))


def _last_lines(path: Path, count: int) -> str:
    return "\n".join(path.read_text(encoding="utf-8", errors="replace").splitlines()[-count:]) if path.exists() else ""

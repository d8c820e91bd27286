"""What a run shows in the terminal. Any run ends with its findings, and a brief one shows progress in place of the log.

It follows the run as a filter on Snakemake's logger, since Snakemake calls no hook when there is nothing to be done.
"""

import atexit
import logging
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from ratinglab.pipeline.jobs import PlannedJob
from ratinglab.report.terminal import progress

BRIEF = "RATINGLAB_BRIEF"  # in the environment

_NOTHING_TO_DO, _INTERRUPTED = "Nothing to be done", "Terminating processes on user request"
_BANNER = ("Workflow has started", "Building DAG of jobs", "Using shell:")
_WARNING = re.compile(r"^Warning: .*", re.MULTILINE)
_JOB_ERROR = re.compile(r"^Error: Cannot make (?:.*by signal.*|(?s:.*?)\(Log: .*)", re.MULTILINE)
_MOST_MESSAGES, _LAST_LINES = 5, 20


class Terminal(logging.Filter):
    def __init__(self, page: PlannedJob, is_brief: bool) -> None:
        super().__init__()
        self._page, self._folder, self._is_brief = page, Path.cwd(), is_brief
        self._log: Path | None = None  # once the output goes there
        self._diversion = ExitStack()
        self._advance: Callable[[float], None] = lambda share: None
        self._share_done = 0.0
        self._has_finished = self._was_interrupted = False
        atexit.register(self._end)  # so that it comes after Snakemake's last words

    def filter(self, record: logging.LogRecord) -> bool:
        message, event = str(record.msg), getattr(record, "event", "")
        if message.startswith(_NOTHING_TO_DO):
            self._has_finished = True
        elif message.startswith(_INTERRUPTED):
            self._was_interrupted = True
        elif event == "resources_info" and self._is_brief and not self._log:  # jobs are about to run
            self._divert()
        elif event == "progress":
            share = vars(record)["done"] / vars(record)["total"]
            self._advance(share - self._share_done)
            self._share_done, self._has_finished = share, share == 1
        return not (self._is_brief and not self._log and message.startswith(_BANNER))

    def _divert(self) -> None:
        """Jobs inherit the process's streams, so it is those that are pointed at the log."""
        self._log = self._folder / ".snakemake" / "log" / f"{time.strftime('%Y-%m-%dT%H%M%S')}.ratinglab.log"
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

    def _end(self) -> None:
        self._diversion.close()
        if self._log:
            for line in self._account(self._log):
                print(line, file=sys.stderr)
        if self._has_finished and self._page.is_done(self._folder):
            report, findings = (self._folder / path for path in self._page.outputs)
            sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
            print(f"\n{findings.read_text(encoding='utf-8')}Report: {report}")

    def _account(self, log: Path) -> list[str]:
        """What the user must know of the log."""
        text = log.read_text(encoding="utf-8", errors="replace")
        warnings = _few(_WARNING.findall(text))
        if self._has_finished:
            return warnings
        if self._was_interrupted:
            return [f"Stopped. Finished work is kept, so the same command resumes. Log: {log}"]
        causes = _few(_JOB_ERROR.findall(text)) or text.splitlines()[-_LAST_LINES:]
        return [*warnings, *causes, f"The run failed. Finished work is kept. Log: {log}"]


def _few(messages: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(messages))
    more = len(distinct) - _MOST_MESSAGES
    return [*distinct[:_MOST_MESSAGES], f"The log has {more} more."] if more > 0 else distinct

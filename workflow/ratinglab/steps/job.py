"""Running one step from its command line, in a process of its own or in a fork of the warm process."""

import gc
import json
import logging
import os
import resource
import select
import socket
import sys
import traceback
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread
from typing import Any

from pydantic import TypeAdapter

from ratinglab.errors import RatinglabError

log = logging.getLogger("ratinglab.job")  # a job's log gets all of it, and the terminal the warnings
log.addHandler(logging.NullHandler())
STEPS = {
    "data": ("download", "read", "derive", "range_analysis", "split"),
    "cells": ("transform", "train", "evaluate", "search"),
    "results": ("aggregate", "judge", "collect", "recipes"),
    "report": ("figure", "tables", "across", "report"),
}
USAGE_FILE = "usage.jsonl"  # beside the warm process's socket


def source_of(step: str) -> str:
    return next(f"ratinglab.steps.{module}:{step}" for module, steps in STEPS.items() if step in steps)


def main(arguments: list[str]) -> int:
    gc.set_threshold(200_000)  # a job lives for seconds, most of them on imports, in which there is nothing to free
    step = resolve_name(source_of(arguments[0]))
    given = _parse(step, arguments[1:])
    _start_log(given.pop("log"))
    try:
        step(**given)
    except Exception as error:
        _log_failure(error)
        return 1
    return 0


def _parse(step: Callable[..., None], arguments: list[str]) -> dict[str, Any]:
    """Each parameter is an option. Paths are given as they are, and all else as JSON."""
    parser, parameters = ArgumentParser(step.__name__), signature(step).parameters
    parser.add_argument("--log", type=Path, required=True)
    for name, parameter in parameters.items():
        counts: dict[Any, Any] = {Path: None, Path | None: "?", list[Path]: "*"}
        if parameter.annotation in counts:
            parser.add_argument(f"--{name.replace('_', '-')}", type=Path, nargs=counts[parameter.annotation])
        else:
            parser.add_argument(f"--{name.replace('_', '-')}", type=TypeAdapter(parameter.annotation).validate_json)
    return vars(parser.parse_args(arguments))


def _start_log(path: Path) -> None:
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    log.handlers = [logging.FileHandler(path, "w", encoding="utf-8", errors="backslashreplace"), terminal]
    log.setLevel(logging.INFO)
    log.propagate = logging.raiseExceptions = False  # a full disk is reported once, by the step


def _log_failure(error: Exception) -> None:
    """The log's last line is the cause. Before it comes the traceback of a fault in code."""
    is_expected = isinstance(error, RatinglabError | OSError)
    if not is_expected or not isinstance(error.__cause__, OSError | None):
        log.info("".join(traceback.format_exception(error.__cause__ or error)))
    if isinstance(error, MemoryError):
        log.error("Error: There is not enough memory. Run fewer jobs at once, with --cores.")
    else:
        log.error("Error: %s", " ".join((str(error) if is_expected else repr(error)).splitlines()))


def serve(listening: str) -> None:
    """The warm process. Most jobs take less time than their imports, so it does those once, and forks for each job.

    It ends with Snakemake, which holds its standard input.
    """
    gc.disable()  # imports leave nothing to free
    listener = socket.socket(fileno=int(listening))
    with suppress(KeyboardInterrupt):
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as connection, suppress(OSError, ValueError):  # a launcher that was killed
                _start_job(listener, connection)
            _reap(os.WNOHANG)
    listener.close()
    _reap(0)


def _start_job(listener: socket.socket, connection: socket.socket) -> None:
    streams = socket.recv_fds(connection, 1, 2)[1]
    try:
        with connection.makefile("rb") as request:
            arguments = json.loads(request.readline())
        with suppress(Exception):  # the job will meet the same error, and report it
            _warm_up(arguments[0])
        gc.freeze()
        if os.fork() == 0:
            usage_file = Path(listener.getsockname()).with_name(USAGE_FILE)
            listener.close()
            _run_forked(connection, streams, arguments, usage_file)
    finally:
        for stream in streams:
            os.close(stream)


def _warm_up(step: str) -> None:
    """It loads no code of a user's, and starts no thread."""
    resolve_name(source_of(step))
    if step in STEPS["cells"]:
        resolve_name("ratinglab.steps.compile:import_models")()


def _run_forked(connection: socket.socket, streams: list[int], arguments: list[str], usage_file: Path) -> None:
    def end_with_launcher() -> None:
        with suppress(OSError):
            connection.recv(1)
        os._exit(1)

    status = 1
    try:
        for target, stream in enumerate(streams, 1):
            os.dup2(stream, target)
        Thread(target=end_with_launcher, daemon=True).start()
        gc.enable()
        status = main(arguments)
        sys.stdout.flush()
        usage = resource.getrusage(resource.RUSAGE_SELF)
        record = [arguments[arguments.index("--log") + 1], usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]
        with usage_file.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
    finally:
        with suppress(OSError):
            connection.sendall(bytes([status]))
        os._exit(status)


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass

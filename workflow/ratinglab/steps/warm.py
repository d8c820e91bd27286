"""A process that has done a step's imports, and forks for each job of a local run.

Most jobs take less time than importing Numba or Matplotlib does. Each is still a process of its own, which ends when
the `launch` that Snakemake started for it ends. This one ends with Snakemake, which holds its standard input.
"""

import gc
import json
import os
import select
import shutil
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Thread

from ratinglab.steps import job


def main(listening: str) -> None:
    gc.disable()  # imports leave nothing to free
    listener = socket.socket(fileno=int(listening))
    try:
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as connection, suppress(OSError, ValueError):  # a `launch` that was killed
                _start_job(listener, connection)
            _reap(os.WNOHANG)
    except KeyboardInterrupt:
        pass
    shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)
    listener.close()
    _reap(0)


def _start_job(listener: socket.socket, connection: socket.socket) -> None:
    streams = socket.recv_fds(connection, 1, 2)[1]
    try:
        with connection.makefile("rb") as request:
            arguments = json.loads(request.readline())
        with suppress(Exception):  # the job will meet the same error, and report it
            step = import_module(f"ratinglab.steps.{arguments[0]}")
            getattr(step, "prepare", lambda settings: None)(json.loads(arguments[1]))
        gc.freeze()
        if os.fork() == 0:
            listener.close()
            _run_job(connection, streams, arguments)
    finally:
        for stream in streams:
            os.close(stream)


def _run_job(connection: socket.socket, streams: list[int], arguments: list[str]) -> None:
    def end_with_launch() -> None:
        with suppress(OSError):
            connection.recv(1)
        os._exit(1)

    status = 1
    try:
        for target, stream in enumerate(streams, 1):
            os.dup2(stream, target)
        Thread(target=end_with_launch, daemon=True).start()
        gc.enable()
        status = job.main(arguments)
        sys.stdout.flush()
    finally:
        with suppress(OSError):
            connection.sendall(bytes([status]))
        os._exit(status)


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass

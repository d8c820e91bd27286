"""Starts a job with the package that this file is in: `python -P launch.py STEP --OPTION VALUE …`.

Only that package is taken from here. Its libraries come from the interpreter's own environment. Where a local run has
a warm process, see `job.serve`, the job is handed to that.
"""

import json
import os
import socket
import sys

_KILLED = "Error: The job was killed, most often for lack of memory. Run fewer jobs at once, with --cores."


def hand_over(address: str, arguments: list[str]) -> int | None:
    """The job's exit status, or None if no warm process is there."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(address)
            socket.send_fds(connection, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
            connection.sendall(json.dumps(arguments).encode() + b"\n")
            status = connection.recv(1)
        except OSError:
            return None
    if not status:
        with open(arguments[arguments.index("--log") + 1], "a") as log:  # noqa: PTH123  (pathlib is slow to import)
            for stream in (log, sys.stderr):
                print(_KILLED, file=stream)
    return status[0] if status else 1


def run_here(arguments: list[str]) -> int:
    from importlib import import_module, util
    from pathlib import Path

    spec = util.spec_from_file_location("ratinglab", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["ratinglab"] = package = util.module_from_spec(spec)
    spec.loader.exec_module(package)
    if arguments[0] == "compile":
        return import_module("ratinglab.steps.compile").main() or 0
    job = import_module("ratinglab.steps.job")
    return job.serve(arguments[1]) or 0 if arguments[0] == "warm" else job.main(arguments)


if __name__ == "__main__":
    warm = os.environ.get("RATINGLAB_WARM")
    status = hand_over(warm, sys.argv[1:]) if warm else None
    status = run_here(sys.argv[1:]) if status is None else status
    sys.stdout.flush()
    os._exit(status)  # every output is closed, and tearing down Numba would take longer than a small job

"""Starts a job with the package that this file is in: `python -P launch.py STEP ARGUMENT --output …`.

Only that package is taken from here. Its libraries come from the interpreter's own environment. Where a local run has
a warm process, see `warm`, the job is handed to that.
"""

import json
import os
import socket
import sys

_KILLED = 128 + 9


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
    return status[0] if status else _KILLED


def run_here(arguments: list[str]) -> int:
    from importlib import import_module, util
    from pathlib import Path

    spec = util.spec_from_file_location("ratinglab", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["ratinglab"] = package = util.module_from_spec(spec)
    spec.loader.exec_module(package)
    if arguments[0] in ("compile", "warm"):
        return import_module(f"ratinglab.steps.{arguments[0]}").main(*arguments[1:]) or 0
    return import_module("ratinglab.steps.job").main(arguments)


if __name__ == "__main__":
    warm = os.environ.get("RATINGLAB_WARM")
    status = hand_over(warm, sys.argv[1:]) if warm else None
    status = run_here(sys.argv[1:]) if status is None else status
    sys.stdout.flush()
    os._exit(status)  # every output is closed, and tearing down Numba would take longer than a small job

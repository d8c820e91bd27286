"""How a rule calls its step."""

import json
import os
import sys
import traceback
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from ratinglab.errors import RatinglabError


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    input: list[Path]
    output: list[Path]
    log: Path
    threads: int

    def note(self, message: str) -> None:
        """To the log, and to whoever watches the run."""
        print(message, file=sys.stderr)
        with self.log.open("a", encoding="utf-8") as log:
            print(message, file=log)


def run(step: Callable[[Job], None]) -> NoReturn:
    parser = ArgumentParser()
    parser.add_argument("settings", type=json.loads)
    parser.add_argument("--input", type=Path, nargs="*", default=[])
    parser.add_argument("--output", type=Path, nargs="+")
    parser.add_argument("--log", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    job = Job(**vars(parser.parse_args()))
    try:
        job.log.write_text("")
        step(job)
    except Exception as error:
        expected = isinstance(error, RatinglabError | OSError | MemoryError)
        job.note(
            f"Error: cannot make {job.output[0]} (log: {job.log}). {error if expected else traceback.format_exc()}"
        )
        sys.exit(1)
    sys.stderr.flush()
    os._exit(0)  # every output is closed, and tearing down Numba would take longer than a small job

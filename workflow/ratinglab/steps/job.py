"""Running one step: check what it reads, do it, and record what its outputs were made from."""

import gc
import json
import os
import sys
import traceback
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from ratinglab.errors import RatinglabError
from ratinglab.files import write_text
from ratinglab.pipeline import receipts
from ratinglab.threads import Memo


@dataclass
class Job:
    step: str
    argument: str
    input: list[Path]
    output: list[Path]
    log: Path
    threads: int = 1
    folder: Path = Path()  # what the paths in its settings are relative to
    memo: Memo = field(default_factory=lambda: Memo(keeps=False))
    tell: Callable[[str], None] = lambda message: print(message, file=sys.stderr)

    @cached_property
    def settings(self) -> dict[str, Any]:
        return json.loads(self.argument)

    def note(self, message: str) -> None:
        """To the log, and to whoever watches the run."""
        self.tell(message)
        with self.log.open("a", encoding="utf-8") as log:
            print(message, file=log)

    def run(self) -> None:
        stamp, in_batch = receipts.stamp_of(self.argument), "RATINGLAB_IN_BATCH" in os.environ and self.step == "train"
        if in_batch and receipts.restore(self.output[0], stamp):
            return
        write_text(self.log, "")
        for path, expected in zip(self.input, self.settings["made_from"], strict=True):
            if not receipts.is_current(path, expected):
                raise RatinglabError(
                    f"{path} was not made from this data, config and code. Run the same command again."
                )
        import_module(f"ratinglab.steps.{self.step}").main(self)
        for path in self.output:
            receipts.record(path, stamp)
        if in_batch:
            receipts.keep(self.output[0])

    def failure(self, error: BaseException) -> str:
        """One message with the file and the cause. The traceback of a fault in code goes to the log."""
        is_expected = isinstance(error, RatinglabError | OSError)
        cause = str(error) if is_expected else f"{type(error).__name__}: {error}"
        with suppress(OSError), self.log.open("a", encoding="utf-8") as log:  # the disk may be the cause
            if is_expected and (error.__cause__ is None or isinstance(error.__cause__, OSError)):
                print(cause, file=log)
            else:
                traceback.print_exception(error.__cause__ or error, file=log)
        if isinstance(error, MemoryError):
            cause = "There is not enough memory. Run fewer jobs at once, with --cores."
        return f"Cannot make {self.output[0]}. {cause} (Log: {self.log})"


def main(arguments: list[str]) -> int:
    gc.set_threshold(200_000)  # a job lives for seconds, most of them on imports, in which there is nothing to free
    parser = ArgumentParser()
    parser.add_argument("step")
    parser.add_argument("argument")
    parser.add_argument("--input", type=Path, nargs="*", default=[])
    parser.add_argument("--output", type=Path, nargs="+")
    parser.add_argument("--log", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    job = Job(**vars(parser.parse_args(arguments)))
    try:
        job.run()
    except Exception as error:
        print(f"Error: {job.failure(error)}", file=sys.stderr)
        return 1
    return 0

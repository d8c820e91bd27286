"""A job as it is planned. The Snakemake rules and `compare` run the same ones."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ratinglab.pipeline import receipts

_START_MB, _START_SECONDS = 500, 10
_LEAST_MINUTES = 3  # on a busy node, starting Snakemake alone can take one
_SAFETY = 3  # Slurm kills what overruns, and an estimate is rough


@dataclass(frozen=True)
class Resources:
    seconds: float = 1  # the estimate for one thread
    memory: int = 100 * 10**6  # bytes, beside the interpreter's
    threads: int = 1
    group: str = ""  # within one process, jobs of one group run one at a time
    seconds_at_most: float = 0  # where the job may choose to do more than `seconds` assumes

    @property
    def memory_mb(self) -> int:
        return _START_MB + self.memory // 10**6

    @property
    def minutes(self) -> int:
        seconds = _START_SECONDS + max(self.seconds, self.seconds_at_most)
        return max(math.ceil(_SAFETY * seconds / 60), _LEAST_MINUTES)


@dataclass(frozen=True)
class PlannedJob:
    step: str
    message: str
    argument: str  # JSON: its slice of the config, a digest of its code, library versions, and its inputs' stamps
    inputs: list[str]
    outputs: list[str]
    log: str
    resources: Resources

    @cached_property
    def stamp(self) -> str:
        return receipts.stamp_of(self.argument)

    def is_done(self, folder: Path) -> bool:
        return all(receipts.is_current(folder / output, self.stamp) for output in self.outputs)

"""The threads, memory and time that a job asks for. They are estimates, from the dataset's size and the model."""

import math
from dataclasses import dataclass

from ratinglab.pipeline.experiment import Experiment
from ratinglab.study.cell import Cell
from ratinglab.study.sizing import cell_bytes, cell_seconds, cell_seconds_at_most, data_bytes

_START_MB, _START_SECONDS = 500, 10
_LEAST_MINUTES = 3  # on a busy node, starting Snakemake alone can take one
_SAFETY = 3  # Slurm kills what overruns, and an estimate is rough
_SECONDS_A_RATING = 4e-6  # of a job that reads, splits or transforms
_RATINGS_A_THREAD = 5_000_000  # small cells are best run side by side
_LARGE = 2_000_000  # ratings, from which all cells' predictions would take gigabytes


@dataclass(frozen=True)
class Resources:
    seconds: float  # on one thread
    memory: int  # bytes, beside the interpreter's
    threads: int = 1

    @property
    def mem_mb(self) -> int:
        return _START_MB + self.memory // 10**6

    @property
    def minutes(self) -> int:
        return max(math.ceil(_SAFETY * (_START_SECONDS + self.seconds) / 60), _LEAST_MINUTES)


def on_data(experiment: Experiment, dataset: str) -> Resources:
    size = experiment.origin(dataset).size
    return Resources(size.rows * _SECONDS_A_RATING, data_bytes(size))


def on_cell(experiment: Experiment, cell: Cell) -> Resources:
    size = experiment.origin(cell.dataset).size
    work = cell.arm, size, experiment.splitter(cell.dataset, cell.split), experiment.repeats(cell.dataset)
    seconds = max(cell_seconds(*work, cell.scoring.scored_users), cell_seconds_at_most(*work))
    return Resources(seconds, cell_bytes(cell.arm, size), min(1 + size.rows // _RATINGS_A_THREAD, 8))


def is_large(experiment: Experiment) -> bool:
    return any(origin.size.rows >= _LARGE for origin in experiment.origins.values())

"""The default run's CPU time, beside that of its fits and scoring alone in one warm process."""

import resource
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.common import in_new_process
from ratinglab.data.arrays import map_arrays
from ratinglab.data.dataset import load
from ratinglab.evaluation.trial import Scoring, run_trial
from ratinglab.models.base import Context
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def work_alone(results: Path) -> float:
    experiment, seconds, warm = Experiment(load_config({})), 0.0, set()
    for name, cells in experiment.cells.items():
        dataset = load(results / name / "work" / "ratings.arrays")
        for cell in cells.values():
            scoring = Scoring(sorted(experiment.top[name, cell.name]))
            for repeat, labels in enumerate(
                map_arrays(results / name / "work" / f"split-{cell.split}.arrays")[1].values()
            ):
                trial = (dataset, labels, cell.arm, scoring, Context(dataset.item_ids, repeat=repeat))
                if cell.arm.model not in warm:
                    run_trial(*trial)
                    warm.add(cell.arm.model)
                seconds += sum(run_trial(*trial).seconds.values())
    return seconds


def main() -> None:
    in_new_process("ratinglab.steps.compile")
    with TemporaryDirectory() as folder:
        command = ("snakemake", "--cores", 4, "--directory", folder, "--quiet", "all")
        before, start = children_seconds(), perf_counter()
        in_new_process(*command)
        whole, elapsed, start = children_seconds() - before, perf_counter() - start, perf_counter()
        in_new_process(*command)
        print(f"The default run: {elapsed:.0f} s, and {perf_counter() - start:.1f} s when nothing has changed.")
        alone = work_alone(Path(folder, "results"))
    print(f"Its CPU time is {whole / alone:.2f} times that of its fits and scoring ({whole:.0f} s, {alone:.0f} s).")


if __name__ == "__main__":
    main()

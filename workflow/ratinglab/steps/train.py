from importlib import import_module

from ratinglab.data.arrays import map_arrays
from ratinglab.data.dataset import load
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.results import save_cell
from ratinglab.evaluation.trial import Scoring, run_trial
from ratinglab.kernels import start_numba
from ratinglab.models.base import Context
from ratinglab.steps.job import Job, run


def main(job: Job) -> None:
    dataset, (_, repeats) = load(job.input[0]), map_arrays(job.input[1])
    cell, scoring = job.settings["cell"], Scoring(**job.settings["scoring"])
    start_numba()
    import_module(cell["arm"]["module"])
    trials = []
    for repeat, labels in enumerate(repeats.values()):
        context = Context(dataset.item_ids, job.settings["seed"], repeat, job.threads)
        trials.append(run_trial(dataset, labels, Arm(**cell["arm"]), scoring, context))
    save_cell(job.output[0], cell, trials)


if __name__ == "__main__":
    run(main)

"""The study on `rolling`, beside the same arms, models and folds scripted with irspack and Optuna, both on two cores.

    python -m benchmarks.study_by_irspack [ml-100k] [ml-1m]

Each of Optuna's searches starts where ours does, and runs until it is within 1% of our validation score, or has had
twice our trials. irspack's iALS takes no dislikes, so it is given the likes. Ours also studies the rating model, which
the script leaves out.
"""

import io
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from multiprocessing import get_context
from time import perf_counter
from typing import Any

import numpy as np
import optuna
from irspack import CosineKNNRecommender, DenseSLIMRecommender, Evaluator, IALSRecommender
from threadpoolctl import threadpool_limits

from benchmarks.common import MOVIELENS, cost_of, shared_data
from ratinglab.components import Range, Settings, Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Fold
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools
from ratinglab.data.readers.read import read_dataset
from ratinglab.evaluation.arm import Arm
from ratinglab.study.in_memory import InMemory
from ratinglab.study.results import CellResult
from ratinglab.study.sizing import sized
from ratinglab.study.spec import Study
from ratinglab.transforms.parts import Situation
from ratinglab.transforms.weights import Reads, as_matrix, model_input

_CORES = 2


class Part:
    """Training rows, and irspack's evaluator of the likes among the held-out ones."""

    def __init__(self, dataset: Dataset, train: Bools, held_out: Bools) -> None:
        self.history, held = dataset.history(train), dataset.ratings(held_out)
        likes = held.select(held.values >= self.history.scale.like)
        truth, seen = as_matrix(likes.with_values(np.ones(len(likes)))), as_matrix(self.history.ratings)
        self.evaluator = Evaluator(truth, cutoff=10, masked_interactions=seen, n_threads=1)

    def ndcg(self, arm: Arm, rule: Settings, settings: Settings) -> float:
        try:
            training = arm.transform.with_settings(rule).training(self.history, np.random.default_rng(0))
        except Undefined:
            return 0.0
        with redirect_stdout(io.StringIO()):  # irspack's progress bar
            model = _recommender(arm.model.name, as_matrix(model_input(training, Reads.WEIGHTS)), settings).learn()
        return self.evaluator.get_score(model)["ndcg"]


def _recommender(name: str, weights: Any, settings: Settings) -> Any:
    if name == "ease":
        return DenseSLIMRecommender(weights, reg=settings["regularization"])
    if name == "item-knn":
        neighbors = min(settings["neighbors"], weights.shape[1] - 1)
        return CosineKNNRecommender(weights, settings["shrinkage"], normalize=True, top_k=neighbors, n_threads=1)
    likes = weights.maximum(0) * settings["alpha"]
    likes.eliminate_zeros()
    loss = {"alpha0": 1, "reg": settings["regularization"], "nu": 0, "loss_type": "ORIGINAL"}
    return IALSRecommender(likes, settings["features"], train_epochs=15, n_threads=1, **loss)


@dataclass
class Found:
    rule: Settings
    settings: Settings
    reached: bool


def search(arm: Arm, validation: Part, start: Settings, goal: float, most: int) -> Found:
    def suggested(trial: Any, space: dict[str, Range]) -> Settings:
        return {
            key: (trial.suggest_int if one.whole else trial.suggest_float)(key, one.low, one.high, log=one.log)
            for key, one in space.items()
        }

    def objective(trial: Any) -> float:
        rule: Settings = {}
        if arm.searches_rule():
            starts = arm.transform.starts(validation.history, Situation())
            rule = starts[trial.suggest_categorical("start", range(len(starts)))]
            rule = rule | suggested(trial, arm.transform.search_space(validation.history.scale))
        trial.set_user_attr("tried", (rule, suggested(trial, arm.model.space)))
        value = validation.ndcg(arm, *trial.user_attrs["tried"])
        if value >= goal:
            trial.study.stop()
        return value

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.enqueue_trial(start)
    study.optimize(objective, n_trials=most)
    rule, settings = study.best_trial.user_attrs["tried"]
    return Found(rule, settings, study.best_value >= goal)


@dataclass
class Script:
    """What each of the script's processes inherits."""

    folds: list[Fold]
    tests: list[Part]
    validations: dict[int, Part]
    arms: list[tuple[Arm, CellResult]]

    def run(self, place: int) -> tuple[list[bool], float]:
        """Whether each search reached our score, and the arm's test score as a share of ours."""
        (arm, ours), found, values = self.arms[place], {}, []
        for fold, test, repeat in zip(self.folds, self.tests, ours.repeats, strict=True):
            if repeat.attempts:
                goal = 0.99 * max(attempt.value or 0 for attempt in repeat.attempts)
                start, most = repeat.attempts[0].of_model, 2 * len(repeat.attempts)
                found[fold.index] = search(arm, self.validations[fold.index], start, goal, most)
            values.append(test.ndcg(arm, found[fold.searched_on].rule, found[fold.searched_on].settings))
        return [one.reached for one in found.values()], np.mean(values) / ours.overall("fair", "ndcg@10").mean()


_scripts: list[Script] = []


def _run_arm(place: int) -> tuple[list[bool], float]:
    return _scripts[-1].run(place)


def measure(name: str) -> None:
    dataset = read_dataset(shared_data(MOVIELENS[name]), ReadOptions())
    start = perf_counter()
    run = InMemory(dataset, sized(dataset, Study(split="rolling"), quick=False), seed=0)
    results = {cell.info.name: cell for cell in run.run(_CORES).results.cells()}
    ours = perf_counter() - start
    print(f"{name}: our study takes {ours:.0f} s.", flush=True)

    start, folds = perf_counter(), run.split.folds
    tests = [Part(dataset, fold.train, fold.test) for fold in folds]
    validations = {one.index: Part(dataset, one.fit, one.validation) for one in folds if one.searched_on == one.index}
    cells = sorted(run.grids["ranking"], key=lambda cell: not cell.arm.searches_rule())  # the longest first
    _scripts.append(Script(folds, tests, validations, [(cell.arm, results[cell.name]) for cell in cells]))
    with get_context("fork").Pool(_CORES) as pool:
        by_arm, ratios = zip(*pool.map(_run_arm, range(len(cells)), chunksize=1), strict=True)
    theirs, reached = perf_counter() - start, np.concatenate(by_arm)
    print(
        f"  {theirs / ours:.1f} times as fast as irspack with Optuna ({theirs:.0f} s), which reached our validation "
        f"score in {reached.sum()} of {len(reached)} searches. Its arms' test scores are {np.median(ratios):.3f} of "
        f"ours at the median, from {min(ratios):.3f} to {max(ratios):.3f}.",
        flush=True,
    )


if __name__ == "__main__":
    cost_of("-m", "ratinglab.steps.compile")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with threadpool_limits(1):
        for name in sys.argv[1:] or MOVIELENS:
            measure(name)

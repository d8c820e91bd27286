"""The default study, beside the same arms and windows scripted with irspack and Optuna, both on two cores.

    python -m benchmarks.study_by_irspack [ml-100k] [ml-1m]

In each window Optuna gets as many trials as we made, on the two latest validation windows, and starts from the last
window's choice. The script has no race: an arm that we drop gets the trials that `--keep-all` gives it. Its time on
the other arms alone is shown too. It has no learned ranking, no simple lists and no rating model, and is taken to use
both cores perfectly. irspack's iALS takes no dislikes, so it is given the likes. Neither side makes a report.
"""

import gc
import io
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from multiprocessing import get_context
from time import perf_counter
from types import SimpleNamespace
from typing import Any

import numpy as np
import optuna
import scipy.linalg
from irspack import CosineKNNRecommender, DenseSLIMRecommender, EvaluatorWithColdUser, IALSRecommender
from irspack.recommenders import dense_slim
from threadpoolctl import threadpool_limits

from benchmarks.common import MOVIELENS, cost_of, shared_data
from ratinglab.components import Range, Settings, Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Holdout
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.evaluation.arm import Arm
from ratinglab.recommender.queries import Weighing
from ratinglab.study.results import CellResult
from ratinglab.study.running import InMemory
from ratinglab.study.sizing import sized
from ratinglab.study.spec import Study
from ratinglab.transforms.base import Situation
from ratinglab.transforms.weights import Reads, as_matrix, model_input

_CORES, _VALIDATION_WINDOWS = 2, 2
_FORECAST = Situation(is_forecast=True)

# irspack inverts in place, which crashes SciPy 1.17 where rounding has left the matrix indefinite (SciPy's gh-26045).
dense_slim.linalg = SimpleNamespace(inv=lambda matrix, overwrite_a: scipy.linalg.inv(matrix))


class Window:
    """A window's past, its cases' histories and what they then liked."""

    def __init__(self, holdout: Holdout) -> None:
        self.holdout, self.cases = holdout, np.flatnonzero(holdout.cases())
        likes = holdout.held_out.select(holdout.is_target & holdout.may_be_listed)
        self.truth = as_matrix(likes.with_values(np.ones(len(likes))))[self.cases]
        self.seen = as_matrix(holdout.hidden)[self.cases]

    def ndcg(self, arm: Arm, of_rule: Settings, of_model: Settings) -> float:
        rule, past, rng = arm.transform.with_settings(of_rule), self.holdout.past, np.random.default_rng(0)
        try:
            training = rule.training(past, rng)
            weights = as_matrix(model_input(training, Reads.WEIGHTS))
        except Undefined:
            return 0.0
        weighing = Weighing.of(rule, Reads.WEIGHTS, past, training)
        query = as_matrix(self.holdout.queries(lambda history: weighing.query(history, rng)))
        if arm.model.name == "implicit-als":
            query = query.maximum(0) * of_model["alpha"]
            query.eliminate_zeros()
        try:
            with redirect_stdout(io.StringIO()):  # irspack's progress bar
                model = _recommender(arm.model.name, weights, of_model).learn()
        except np.linalg.LinAlgError:
            return 0.0
        asked = {"cutoff": 10, "masked_interactions": self.seen, "n_threads": 1}
        return EvaluatorWithColdUser(query[self.cases], self.truth, **asked).get_score(model)["ndcg"]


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


def search(arm: Arm, validation: list[Window], start: Settings, trials: int) -> optuna.trial.FrozenTrial:
    past = validation[-1].holdout.past

    def suggested(trial: Any, space: dict[str, Range]) -> Settings:
        return {
            key: (trial.suggest_int if one.whole else trial.suggest_float)(key, one.low, one.high, log=one.log)
            for key, one in space.items()
        }

    def objective(trial: Any) -> float:
        rule: Settings = {}
        if arm.searches_rule():
            starts = arm.transform.starts(past, _FORECAST)
            rule = starts[trial.suggest_int("start", 0, len(starts) - 1)]
            parts = arm.transform.parts(past, _FORECAST)
            for dial in (dial for part in parts for dial in part.dials):
                rule = dial.turned(rule, dial.ladder[trial.suggest_int(dial.key, 0, len(dial.ladder) - 1)])
        trial.set_user_attr("tried", tried := (rule, suggested(trial, arm.model.space)))
        return float(np.mean([window.ndcg(arm, *tried) for window in validation]))

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.enqueue_trial(start)
    study.optimize(objective, n_trials=trials)
    return study.best_trial


@dataclass
class Script:
    """What each of the script's processes inherits."""

    windows: list[Window]  # the tested ones last
    arms: list[tuple[Arm, CellResult]]

    def run(self, place: int) -> tuple[float, float]:
        """The seconds that the arm takes, and its test score as a share of ours."""
        (arm, ours), values, began = self.arms[place], [], perf_counter()
        start = ours.repeats[0].attempts[0].of_model
        for k, repeat in enumerate(ours.repeats, len(self.windows) - len(ours.repeats)):
            if repeat.attempts:
                best = search(arm, self.windows[:k][-_VALIDATION_WINDOWS:], start, len(repeat.attempts))
                start = best.params
            values.append(self.windows[k].ndcg(arm, *best.user_attrs["tried"]))
        print(f"  {ours.info.name}: {(seconds := perf_counter() - began):.0f} s", flush=True)
        return seconds, np.mean(values) / ours.overall("fair", "ndcg@10").mean()


_scripts: list[Script] = []


def _run_arm(place: int) -> tuple[float, float]:
    return _scripts[-1].run(place)


def our_study(dataset: Dataset, study: Study) -> tuple[InMemory, dict[str, CellResult]]:
    """With the results of the arms that were tested."""
    run = InMemory(dataset, sized(dataset, study, quick=False), seed=0)
    return run, {cell.info.name: cell for cell in run.run(_CORES).results.cells() if cell.repeats}


def measure(name: str) -> None:
    dataset = read_dataset(shared_data(MOVIELENS[name]), ReadOptions())
    start = perf_counter()
    run, tested = our_study(dataset, Study())
    ours = perf_counter() - start
    print(f"{name}: our study takes {ours:.0f} s.", flush=True)

    results, split = our_study(dataset, Study(drop_behind=False))[1] | tested, run.split
    windows = [Window(Holdout.of(dataset, fold, split.target)) for fold in (*split.lead_in, *split.folds)]
    cells = sorted(run.grids["ranking"], key=lambda cell: not cell.arm.searches_rule())  # the longest first
    arms = [(cell.arm, results[cell.name]) for cell in cells if cell.name in results]
    _scripts.append(Script(windows, arms))
    gc.freeze()  # irspack collects garbage in each fit, and must not pay for our objects
    with ProcessPoolExecutor(_CORES, get_context("fork")) as pool:
        seconds, ratios = np.array(list(pool.map(_run_arm, range(len(arms))))).T
    theirs, on_tested = seconds.sum() / _CORES, seconds[[one.info.name in tested for _, one in arms]].sum() / _CORES
    print(
        f"  {theirs / ours:.1f} times as fast as irspack with Optuna ({theirs:.0f} s), and {on_tested / ours:.1f} "
        "times if it is told which arms survive our race. Its arms' test scores are "
        f"{np.median(ratios):.3f} of ours at the median, from {min(ratios):.3f} to {max(ratios):.3f}.",
        flush=True,
    )


if __name__ == "__main__":
    cost_of("-m", "ratinglab.steps.compile")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    warnings.simplefilter("ignore", scipy.linalg.LinAlgWarning)  # one for each trial with a small λ
    with threadpool_limits(1):
        for name in sys.argv[1:] or MOVIELENS:
            measure(name)

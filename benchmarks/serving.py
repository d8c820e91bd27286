"""One list for a new user, ids in and ids out, beside irspack and implicit; and the cost of a cold start.

All sides get the same histories in turn, on one thread. Times are medians of CPU time.
"""

import io
import json
import subprocess
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, thread_time
from typing import Any

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from implicit.nearest_neighbours import CosineRecommender
from irspack import CosineKNNRecommender, DenseSLIMRecommender, IALSRecommender, ItemIDMapper
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import ratinglab
from benchmarks.common import movielens_1m
from ratinglab.data.scale import Scale
from ratinglab.study.recipe import RecipeFile, StoredComponent

EVENTS, TOP, HISTORIES, NEIGHBORS, FEATURES = 20, 10, 500, 100, 64
MODELS: dict[str, dict[str, Any]] = {
    "ease": {"regularization": 500},
    "item-knn": {"neighbors": NEIGHBORS},
    "implicit-als": {"features": FEATURES, "regularization": 40, "alpha": 3, "iterations": 5},
}
RULES: dict[str, dict[str, Any]] = {  # the peers have no rule, so `none` is the like for like
    "none": {},
    "learned": {"bottom": -0.5, "below": 0.5, "top": 1.4, "query_half_life": 64, "recency": 0.5, "trend": 0.25},
}
COLD_START = """
import json, sys, time
import ratinglab
assert ratinglab.Recommender.load(sys.argv[1]).recommend(json.loads(sys.argv[2]))
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
print(time.process_time(), int(status["VmHWM"].split()[0]) * 1024 / 1e6)
"""

History = list[dict[str, Any]]
Call = Callable[[History], Any]


def trained(ratings: pd.DataFrame, rule: str, model: str) -> ratinglab.Recommender:
    parts = StoredComponent(name=rule, settings=RULES[rule]), StoredComponent(name=model, settings=MODELS[model])
    stored = RecipeFile(transform=parts[0], model=parts[1], reads="weights", scale=Scale(1, 5, 4), dislikes="")
    return ratinglab.Recipe(stored).fit(ratings)


def reloaded(recommender: ratinglab.Recommender) -> ratinglab.Recommender:
    """It then scores with NumPy alone, as a server does."""
    with TemporaryDirectory() as folder:
        recommender.save(path := Path(folder, "model.npz"))
        return ratinglab.Recommender.load(path)


def by_irspack(model: Any, ids: list[str]) -> Call:
    mapper = ItemIDMapper(ids)
    with redirect_stdout(io.StringIO()):  # its progress bar
        model.learn()
    return lambda history: mapper.recommend_for_new_user(model, {one["item"]: one["rating"] for one in history}, TOP)


def by_implicit(model: Any, matrix: csr_matrix, ids: list[str]) -> Call:
    codes = {name: code for code, name in enumerate(ids)}
    with warnings.catch_warnings(action="ignore"):  # about a matrix that it makes itself
        model.fit(matrix, show_progress=False)

    def call(history: History) -> Any:
        values = np.array([one["rating"] for one in history], dtype=matrix.dtype)
        columns = np.array([codes[one["item"]] for one in history], dtype=np.int32)
        row = csr_matrix((values, columns, np.array([0, len(columns)], dtype=np.int32)), shape=(1, len(ids)))
        items, scores = model.recommend(0, row, N=TOP, recalculate_user=True)
        return list(zip([ids[item] for item in items.tolist()], scores.tolist(), strict=True))

    return call


def peers(model: str, matrix: csr_matrix, ids: list[str]) -> dict[str, Call]:
    if model == "ease":
        return {"irspack": by_irspack(DenseSLIMRecommender(matrix, reg=500), ids)}
    if model == "item-knn":
        return {
            "irspack": by_irspack(CosineKNNRecommender(matrix, normalize=True, top_k=NEIGHBORS, n_threads=1), ids),
            "implicit": by_implicit(CosineRecommender(K=NEIGHBORS, num_threads=1), matrix, ids),
        }
    factors = AlternatingLeastSquares(FEATURES, regularization=40, iterations=5, num_threads=1, random_state=0)
    return {
        "irspack": by_irspack(IALSRecommender(matrix, n_components=FEATURES, train_epochs=5, n_threads=1), ids),
        "implicit": by_implicit(factors, matrix.astype(np.float32), ids),
    }


def medians(calls: dict[str, Call], histories: list[History]) -> dict[str, float]:
    """In microseconds. The sides take turns of 50 calls or 50 ms, so that a busy machine slows them alike.

    Their order is drawn anew each round, since the first has to bring the histories into the processor's cache.
    """
    times: dict[str, list[float]] = {name: [] for name in calls}
    rng = np.random.default_rng(0)
    for first in [*range(0, len(histories), 50)] * 10:
        for name in rng.permutation(list(calls)).tolist():
            call, end = calls[name], thread_time() + 0.05
            for history in histories[first : first + 50]:
                if (start := thread_time()) > end:
                    break
                listed = call(history)
                times[name].append(thread_time() - start)
                assert len(listed) == TOP, name
    return {name: float(np.median(each)) * 1e6 for name, each in times.items()}


def histories_of(ratings: pd.DataFrame) -> list[History]:
    """The latest events of the first users."""
    latest = ratings.sort_values("time").groupby("user").tail(EVENTS).groupby("user")
    return [
        rows.drop(columns="user").to_dict("records") for _, (_, rows) in zip(range(HISTORIES), latest, strict=False)
    ]


def cold_start(recommender: ratinglab.Recommender, history: History) -> str:
    with TemporaryDirectory() as folder:
        recommender.save(path := Path(folder, "model.npz"))
        runs = []
        for _ in range(3):
            start = perf_counter()
            words = subprocess.check_output([sys.executable, "-c", COLD_START, path, json.dumps(history)]).split()
            runs.append((perf_counter() - start, *map(float, words)))
        seconds, cpu, memory = np.min(runs, axis=0)
        size = path.stat().st_size / 1e6
    return f"first list after {seconds:.2f} s ({cpu:.2f} s of CPU), file {size:.1f} MB, process {memory:.0f} MB"


def many_items(items: int = 100_000, users: int = 50_000) -> pd.DataFrame:
    """Synthetic: each item has a rating, and the others fall on items with a long tail."""
    rng, rows = np.random.default_rng(0), users * EVENTS
    chosen = rng.permutation(np.append(np.arange(items), (items * rng.random(rows - items) ** 3).astype(int)))
    columns = {"user": np.arange(rows) // EVENTS, "item": chosen.astype(str), "rating": rng.integers(1, 6, rows)}
    return pd.DataFrame(columns | {"time": 10**9 + rng.permutation(rows)}).drop_duplicates(["user", "item"])


def on_movielens() -> None:
    ratings = ratinglab.read(movielens_1m(), columns="user,item,rating,time")
    histories, (rows, _), (columns, ids) = histories_of(ratings), *map(pd.factorize, (ratings["user"], ratings["item"]))
    matrix = csr_matrix((ratings["rating"].to_numpy(), (rows, columns)))
    for model in MODELS:
        ours, theirs = {rule: trained(ratings, rule, model) for rule in RULES}, peers(model, matrix, list(ids))
        ours["none, from a file"] = reloaded(ours["none"])
        times = medians({rule: one.recommend for rule, one in ours.items()} | theirs, histories)
        print(f"MovieLens 1M, {model}: " + ", ".join(f"{name} {times[name]:.0f} µs" for name in theirs))
        for rule in ours:
            print(
                f"  {rule}: {times[rule]:.0f} µs, {min(map(times.__getitem__, theirs)) / times[rule]:.1f} times as fast"
            )
        print(f"  {cold_start(ours['learned'], histories[0])}", flush=True)


def on_many_items() -> None:
    ratings = many_items()
    histories = histories_of(ratings)
    for model in MODELS:
        ours = trained(ratings, "none", model)
        print(f"100,000 synthetic items, {model}: {medians({model: ours.recommend}, histories)[model]:.0f} µs")
        print(f"  {cold_start(ours, histories[0])}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ("movielens", "many-items"):
            {"movielens": on_movielens, "many-items": on_many_items}[part]()

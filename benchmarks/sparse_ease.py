"""The sparse EASE beside the dense one and beside SANSA, in CPU time on one thread.

python -m benchmarks.sparse_ease [ml-1m|taobao|synthetic]...

Every pair weighs 1, and a random fifth is held out. Each contender runs in a process of its own, and is credited with
its best regularization of a few. Its time is that of a whole fit, and its memory the process's peak after one.
"""

import json
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, load_npz, save_npz

from benchmarks.common import in_new_process, movielens_1m, peak_memory_mb, shared_data
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.evaluation.ranking import rows_of, sweep
from ratinglab.models.base import Fitted
from ratinglab.models.solvers.ease import EaseSolver
from ratinglab.models.solvers.sparse_ease import SparseEaseSolver

_TOP, _SCORED_USERS = 10, 6000
_SANSA = ("SANSA-10", "SANSA-50")  # with so many entries for each item
_PEERS = {"ml-1m": ("dense",), "taobao": ("dense", *_SANSA), "synthetic": _SANSA}
_PENALTIES = {"ml-1m": (200, 500, 1200), "taobao": (10, 30, 100), "synthetic": (30, 300, 3000)}
_SANSA_PENALTIES = (0.02, 0.25, 4)  # it scales the items first
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def synthetic_pairs(items: int = 100_000, events: int = 2_000_000, topic: int = 200) -> pd.DataFrame:
    """Each user draws from three topics, whose items differ in popularity. This says nothing about real users."""
    rng, users = np.random.default_rng(0), events // 30
    activity, appeal = rng.lognormal(0, 0.8, users), rng.lognormal(0, 1, items // topic)
    user = rng.choice(users, events, p=activity / activity.sum())
    topics = rng.choice(len(appeal), (users, 3), p=appeal / appeal.sum())[user, rng.integers(3, size=events)]
    return pd.DataFrame({"user": user, "item": topics * topic + (topic * rng.random(events) ** 2.5).astype(int)})


def write_split(name: str, folder: Path) -> None:
    if name == "ml-1m":
        pairs = pd.read_csv(movielens_1m(), sep=":", header=None, usecols=[0, 2])
    else:
        pairs = (
            pd.read_csv(shared_data("taobao/train.csv.gz"), usecols=[0, 1]) if name == "taobao" else synthetic_pairs()
        )
    users, items = (pd.factorize(column)[0] for _, column in pairs.drop_duplicates().items())
    is_test, shape = np.random.default_rng(0).random(len(users)) < 0.2, (users.max() + 1, items.max() + 1)
    for part, rows in (("train", ~is_test), ("test", is_test)):
        matrix = csr_matrix((np.ones(rows.sum(), np.float32), (users[rows], items[rows])), shape)
        save_npz(folder / part, matrix[:, np.unique(items[~is_test])], False)  # SANSA takes no item without a row
    print(f"{name}: {len(users):,} pairs of {shape[0]:,} users and {shape[1]:,} items", flush=True)


def as_ratings(matrix: Any) -> Ratings:
    return Ratings(matrix.indptr.astype(np.int64), matrix.indices, matrix.data, matrix.shape[1])


def fit(who: str, matrix: Any, penalty: float) -> Callable[[Ints], Floats]:
    if who not in _SANSA:
        train = as_ratings(matrix)
        solver = (EaseSolver if who == "dense" else SparseEaseSolver)(train, train.item_counts() > 0)
        return solver.fit(penalty).fitted().scores
    import sansa

    logging.disable(logging.INFO)
    density = int(who.partition("-")[2]) / matrix.shape[1]
    steps = sansa.ICFGramianFactorizerConfig(), sansa.UMRUnitLowerTriangleInverterConfig(scans=1, finetune_steps=5)
    model = sansa.SANSA(sansa.SANSAConfig(penalty, density, *steps)).fit(matrix)
    return lambda users: model.forward(matrix[users]).toarray().astype(np.float32)


def ndcg(scores: Callable[[Ints], Floats], train: Ratings, test: Ratings) -> float:
    users = np.flatnonzero(test.user_counts())
    users, ties = users[:: max(len(users) // _SCORED_USERS, 1)], np.arange(train.n_items)
    lists, _ = sweep(Fitted(scores, users_at_once=128), users, train, train.item_counts() > 0, test, _TOP, ties, 1)
    discounts = 1 / np.log2(np.arange(_TOP) + 2)
    ideal = discounts.cumsum()[np.minimum(test.user_counts()[users], _TOP) - 1]
    return float(np.mean((rows_of(lists, users, test) >= 0) @ discounts / ideal))


def measure(who: str, name: str, folder: Path) -> None:
    train, test = (load_npz(folder / f"{part}.npz") for part in ("train", "test"))
    penalties, results, megabytes = _SANSA_PENALTIES if who in _SANSA else _PENALTIES[name], [], 0.0
    small = csr_matrix(np.random.default_rng(0).random((600, 200)) < 0.05, dtype=np.float32)
    fit(who, small, penalties[-1])  # so that no compiling is timed
    for penalty in penalties:
        start = process_time()
        scores = fit(who, train, penalty)
        seconds, megabytes = process_time() - start, megabytes or peak_memory_mb()
        results.append((ndcg(scores, as_ratings(train), as_ratings(test)), seconds, megabytes, penalty))
        del scores
    print(json.dumps(max(results)))


def main(names: list[str]) -> None:
    in_new_process("ratinglab.steps.compile")
    for name in names:
        with TemporaryDirectory() as folder:
            write_split(name, Path(folder))
            for who in ("sparse", *_PEERS[name]):
                found = json.loads(in_new_process("benchmarks.sparse_ease", "--one", who, name, folder, **_ONE_THREAD))
                print("  {}: nDCG@10 {:.4f}, {:.2f} s, {:.0f} MB, at λ {}".format(who, *found), flush=True)
                if who == "sparse":
                    ours = np.array(found[:3])
                else:
                    print(
                        "    ours has {:.3f} of its nDCG, {:.3f} of its time, {:.2f} of its memory".format(
                            *ours / found[:3]
                        )
                    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        measure(sys.argv[2], sys.argv[3], Path(sys.argv[4]))
    else:
        main(sys.argv[1:] or list(_PEERS))

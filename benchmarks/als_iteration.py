"""One iteration of als-wr beside cmfrec's Cholesky solver, on MovieLens 1M, in CPU time on one thread.

On a processor with AVX-512, NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2,+fma gives our narrower code.
"""

from collections.abc import Callable
from functools import partial
from time import process_time

import numpy as np
from cmfrec import CMF
from scipy.sparse import coo_matrix
from threadpoolctl import threadpool_limits

from benchmarks.experiment import Experiment
from ratinglab.models.solvers.simd import LANES

_PENALTY, _FEW, _MANY, _RUNS = 0.05, 2, 12, 5


def cpu_seconds(work: Callable[[], object]) -> float:
    start = process_time()
    work()
    return process_time() - start


def main() -> None:
    experiment = Experiment.of("random")
    train = experiment.train
    matrix = coo_matrix((train.values.astype(np.float32), (train.users(), train.items)), (train.n_users, train.n_items))
    off = dict.fromkeys(("use_cg", "user_bias", "item_bias", "center", "precompute_for_predictions", "verbose"), False)

    def ours(features: int, iterations: int) -> None:
        experiment.fit("als-wr", 1, features=features, iterations=iterations, regularization=_PENALTY)

    def cmfrec(features: int, iterations: int) -> None:
        CMF(k=features, lambda_=_PENALTY, scale_lam=True, niter=iterations, use_float=True, nthreads=1, **off).fit(
            matrix
        )

    for features in (2, 10, 20):
        fits = [partial(fit, features, count) for fit in (ours, cmfrec) for count in (_FEW, _MANY)]
        least = np.min([[cpu_seconds(fit) for fit in fits] for _ in range(_RUNS)], axis=0)
        own, theirs = (least[1::2] - least[::2]) / (_MANY - _FEW)
        print(
            f"als-wr at {features} features, on vectors of {LANES}: an iteration in {own * 1e3:.1f} ms, "
            f"{theirs / own:.1f} times as fast as cmfrec ({theirs * 1e3:.1f} ms)",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

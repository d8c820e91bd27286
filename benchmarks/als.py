"""als-wr beside LensKit's explicit ALS and cmfrec's Cholesky ALS, all in float32 and without biases.

Each library is handed the ratings in its own form before the clock starts.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import structlog
from cmfrec import CMF
from lenskit.als import BiasedMFScorer
from lenskit.als._explicit import BiasedMFTrainer
from lenskit.data import from_interactions_df
from lenskit.training import TrainingOptions
from scipy.sparse import coo_matrix

from benchmarks.common import fastest
from benchmarks.experiment import FEATURES, Experiment
from ratinglab.models.base import Fitted, from_factors

_PENALTY = 0.05


class _UnbiasedTrainer(BiasedMFTrainer):  # type: ignore[misc]
    def prepare_matrix(self, data: Any) -> Any:
        return data.interactions().matrix().scipy(attribute="rating", layout="coo").astype(np.float32)


class _Unbiased(BiasedMFScorer):  # type: ignore[misc]
    def create_trainer(self, data: Any, options: Any) -> Any:
        return _UnbiasedTrainer(self, data, options)


def contenders(experiment: Experiment, threads: int) -> dict[str, Callable[[int, int], Fitted]]:
    train = experiment.train
    known = (train.user_counts() > 0, train.item_counts() > 0)
    matrix = coo_matrix((train.values.astype(np.float32), (train.users(), train.items)), (train.n_users, train.n_items))
    data = from_interactions_df(
        pd.DataFrame({"user_id": train.users(), "item_id": train.items, "rating": train.values})
    )

    def ours(features: int, iterations: int) -> Fitted:
        return experiment.fit("als-wr", threads, features=features, iterations=iterations, regularization=_PENALTY)

    def lenskit(features: int, iterations: int) -> Fitted:
        model = _Unbiased(embedding_size=features, epochs=iterations, regularization=_PENALTY)
        model.train(data, TrainingOptions(rng=0))
        users, items = np.zeros((train.n_users, features)), np.zeros((train.n_items, features))
        users[model.users.ids()], items[model.items.ids()] = model.user_embeddings, model.item_embeddings
        return from_factors(users, items, *known)

    def cmfrec(features: int, iterations: int) -> Fitted:
        off = dict.fromkeys(
            ("use_cg", "user_bias", "item_bias", "center", "precompute_for_predictions", "verbose"), False
        )
        model = CMF(
            k=features, lambda_=_PENALTY, scale_lam=True, niter=iterations, use_float=True, nthreads=threads, **off
        )
        model.fit(matrix)
        return from_factors(model.A_, model.B_, *known)

    return {"ours": ours, "LensKit": lenskit, "cmfrec": cmfrec}


def main(threads: int) -> None:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("warning"))  # logging would slow LensKit
    experiment = Experiment.of("random")
    whole, iteration = {}, {}
    for name, fit in contenders(experiment, threads).items():
        fit(2, 1)
        short, long = ([fastest(partial(fit, size, count)) for size in FEATURES] for count in (2, 10))
        whole[name] = sum(seconds for seconds, _ in long)
        iteration[name] = (whole[name] - sum(seconds for seconds, _ in short)) / 8
        errors = [experiment.score(long[k][1], 1, [10])["published"].overall["rmse"] for k in (0, 4, 9)]
        print(
            f"  {name:8} ten fits {whole[name]:.3f} s, an iteration of each {iteration[name]:.4f} s; "
            f"RMSE at 2, 10 and 20 features {', '.join(f'{error:.4f}' for error in errors)}"
        )
    fits, iterations = (min(times["LensKit"], times["cmfrec"]) / times["ours"] for times in (whole, iteration))
    print(
        f"als-wr, {threads} thread(s): {fits:.1f} times as fast as the faster peer, {iterations:.1f} for an iteration."
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))

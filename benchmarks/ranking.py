"""Top-20 lists and all metrics over the whole catalogue, beside implicit's `ranking_metrics_at_k`."""

import sys
from dataclasses import replace

from implicit.cpu.als import AlternatingLeastSquares
from implicit.evaluation import ranking_metrics_at_k
from scipy.sparse import csr_matrix

from benchmarks.common import fastest
from benchmarks.experiment import SCALE, Experiment
from ratinglab.models.base import from_factors


def main(threads: int) -> None:
    experiment = Experiment.of("random")
    train, test = (
        csr_matrix((part.values, part.items, part.offsets), (part.n_users, part.n_items))
        for part in (experiment.train, experiment.test)
    )
    model = AlternatingLeastSquares(factors=20, random_state=0, num_threads=threads)
    model.fit(train, show_progress=False)
    fitted = from_factors(model.user_factors, model.item_factors, train.getnnz(axis=1) > 0, train.getnnz(axis=0) > 0)

    all_relevant = replace(SCALE, like=1)  # as implicit counts them
    ours, scores = fastest(lambda: experiment.score(fitted, threads, [20], all_relevant, ratings=False), runs=7)
    theirs, metrics = fastest(
        lambda: ranking_metrics_at_k(model, train, test, K=20, show_progress=False, num_threads=threads), runs=7
    )
    print(
        f"Top-20 lists and metrics, {threads} thread(s): {theirs / ours:.1f} times as fast as implicit "
        f"({ours:.3f} s, {theirs:.3f} s); nDCG@20 {scores['fair'].overall['ndcg@20']:.6f} and {metrics['ndcg']:.6f}."
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))

"""A trial that changes only the query, beside one that refits EASE, on a window of MovieLens 1M."""

from statistics import median
from time import process_time

from benchmarks.common import movielens_1m
from ratinglab.components import Settings
from ratinglab.data.folds import Holdout
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.evaluation.arm import Arm, Search
from ratinglab.evaluation.lookup import find_metric, find_model, find_splitter, find_transform
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.evaluation.trials import Candidate, Trials
from ratinglab.kernels import one_blas_thread
from ratinglab.models.base import Context
from ratinglab.threads import Memo


def main() -> None:
    dataset = read_dataset(movielens_1m(), ReadOptions())
    split = find_splitter("windows").split(dataset, 0, 5)
    evaluator = Evaluator(Holdout.of(dataset, split.folds[-2], split.target), Context(dataset.item_ids), [10])
    arm = Arm(find_transform("learned"), find_model("ease"), find_metric("ndcg"), Search())
    trials = Trials(arm, evaluator, Memo(keeps=False))

    def seconds(key: str, values: list[float]) -> float:
        times = []
        for value in values:
            rule: Settings = {key: value}
            start = process_time()
            trials.values(Candidate(rule, {"regularization": 500}))
            times.append(process_time() - start)
        return median(times)

    with one_blas_thread():
        refit = seconds("top", [1.1, 1.2, 1.4, 2, 3])
        print(f"A trial that refits: {refit:.2f} s of CPU.")
        print(f"One that changes the query: {seconds('recency', [0.1, 0.2, 0.3, 0.5, 1]) / refit:.2f} of that.")


if __name__ == "__main__":
    main()

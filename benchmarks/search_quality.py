"""The default search beside one ten times as long, on three datasets: what its choice scores on the test rows."""

from benchmarks.common import shared_data
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.evaluation.arm import Arm, Search
from ratinglab.evaluation.backtest import Backtest, Scoring
from ratinglab.evaluation.lookup import find_metric, find_model, find_splitter, find_transform
from ratinglab.evaluation.search import model_budget
from ratinglab.kernels import one_blas_thread
from ratinglab.study.plan import DEFAULT_MODELS
from ratinglab.threads import Memo

_DATASETS = {
    "ml-100k/u.data.gz": ReadOptions(),
    "filmtrust/filmtrust.zip": ReadOptions(duplicates="last"),
    "polis-vtaiwan/votes.csv.gz": ReadOptions(),
}


def main() -> None:
    for file, options in _DATASETS.items():
        dataset = read_dataset(shared_data(file), options)
        trials = Backtest(dataset, find_splitter("kfold").split(dataset, 0, 5).folds[:1], memo=Memo())
        for model in DEFAULT_MODELS:
            parts = find_transform("none"), find_model(model), find_metric("ndcg@10")
            budget = model_budget(Arm(*parts, Search()))
            with one_blas_thread():
                [short], [long] = (trials.run(Arm(*parts, Search(n)), Scoring([10])) for n in (budget, 10 * budget))
            tested = [one.scores["fair"].overall["ndcg@10"] for one in (short, long)]
            validated = [max(attempt.value or 0 for attempt in one.choice.attempts) for one in (short, long)]
            print(
                f"{file.partition('/')[0]:14} {model:13} {budget} trials against {10 * budget}: "
                f"{tested[0] / tested[1] - 1:+.2%} on test rows, {validated[0] / validated[1] - 1:+.2%} on validation "
                f"rows. {short.choice.of_model} and {long.choice.of_model}",
                flush=True,
            )


if __name__ == "__main__":
    main()

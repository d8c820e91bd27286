"""The default `compare` on real logs and published splits, beside the best simple list and any published figure.

    python -m benchmarks.accuracy [RUN]...

Each run is the command as a user would give it, with no option but those that define the test.
"""

import csv
import json
import resource
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import shared_data

_DESKDROP = (
    "deskdrop/users_interactions.csv.gz --items deskdrop/titles.csv.gz --horizon 7d --windows 16 --until 2017-02-27 "
    "--columns user=personId,item=contentId,event=eventType,time=timestamp "
    "--target LIKE --target BOOKMARK --target COMMENT_CREATED --target FOLLOW"
)
_RETAIL = (
    "online-retail/online_retail.csv.gz --items online-retail/items.csv.gz --skip-empty "
    "--horizon 28d --windows 4 --until 2011-12-01 --serve batch"
)


@dataclass(frozen=True)
class Run:
    arguments: str
    targets: dict[str, float] = field(default_factory=dict)  # by metric
    over_simple_list: float = 0.0  # the target, as a ratio


RUNS = {
    "deskdrop": Run(f"{_DESKDROP} --serve batch", {"ndcg@10": 0.100}),
    "deskdrop-hourly": Run(f"{_DESKDROP} --serve live --exclude seen --refresh 1h", over_simple_list=1.12),
    "retail-new": Run(_RETAIL, {"ndcg@10": 0.140}),
    "retail-repeats": Run(f"{_RETAIL} --exclude none", {"ndcg@10": 0.365}),
    "tafeng": Run(
        "tafeng/train.csv.gz --test tafeng/test.csv.gz --exclude none --metric recall@10", {"recall@10": 0.160}
    ),
    "diginetica": Run(
        "diginetica/train.csv.gz --test diginetica/test.csv.gz --serve next --exclude none --metric mrr@20",
        {"mrr@20": 0.195, "hit_rate@20": 0.545},
    ),
    "taobao": Run("taobao/train.csv.gz --test taobao/test.csv.gz --target purchase", {"ndcg@10": 0.19}),
}


def measure(name: str, run: Run, folder: Path) -> None:
    words = [str(shared_data(word)) if "/" in word else word.replace("_C", " C") for word in run.arguments.split()]
    command = [str(Path(sys.executable).with_name("ratinglab")), "compare", *words, "--json", "--out", str(folder)]
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    answer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    after, best = resource.getrusage(resource.RUSAGE_CHILDREN), answer["best"]
    simple = max(answer["baselines"], key=lambda arm: arm["value"])
    print(
        f"{name}: {time.perf_counter() - start:.0f} s, {sum(after[:2]) - sum(before[:2]):.0f} CPU s, at most "
        f"{after.ru_maxrss / 1e6:.1f} GB; {answer['cases']:,} cases. {answer['answer']}"
    )
    [table] = folder.glob("*/metrics.csv")
    rows = [row for row in csv.DictReader(table.read_text().splitlines()) if row["protocol"] == "fair"]
    for metric, target in (run.targets or {answer["metric"]: run.over_simple_list * simple["value"]}).items():
        ours, theirs = (
            arm["value"]
            if metric == answer["metric"]
            else next(
                float(row["value"])
                for row in rows
                if (row["metric"], row["transform"], row["model"]) == (metric, arm["transform"], arm["model"])
            )
            for arm in (best, simple)
        )
        verdict = "met" if ours >= target else "MISSED"
        print(f"  {metric} {ours:.4f}; {simple['model']} {theirs:.4f}; the target, {target:.4f}, is {verdict}")
    print(f"  against {answer['against']}\n  refresh {answer['refresh']}\n  similar {answer['similar']}", flush=True)


def main(names: list[str]) -> None:
    if unknown := set(names) - RUNS.keys():
        sys.exit(f"{min(unknown)} is none of {', '.join(RUNS)}.")
    for name in names or RUNS:
        with TemporaryDirectory() as folder:
            measure(name, RUNS[name], Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])

"""The default `compare` on a synthetic log, and then `train` with its recipe.

python -m benchmarks.large [MILLIONS_OF_EVENTS ITEMS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import synthetic_shop
from benchmarks.common import cost_of, ratinglab


def measure(millions: float, items: float, folder: Path) -> None:
    synthetic_shop.write(log := folder / "synthetic.csv", round(millions * 10**6), round(items))
    cost = ratinglab("compare", log, "--target", "purchase", "--cores", 2, "--out", folder / "answer")
    told = ("Size", "Expect", "Limit", "Not tested")
    print(*(line for line in cost.messages.splitlines() if line.startswith(told)), sep="\n")
    timings = pd.read_csv(folder / "answer" / "timings.tsv", sep="\t")
    print(timings.groupby(timings["cell"].str.split("_").str[1]).sum(numeric_only=True).round())
    print(f"compare: {cost}, {cost.peak_gb:.1f} GB at the peak.", flush=True)
    print("train:", ratinglab("train", log, "--recipe", folder / "answer" / "recipe.json", "-o", folder / "model.npz"))


if __name__ == "__main__":
    cost_of("-m", "ratinglab.steps.compile")
    with TemporaryDirectory() as scratch:
        millions, items = map(float, sys.argv[1:] or (100, 10**6))
        measure(millions, items, Path(scratch))

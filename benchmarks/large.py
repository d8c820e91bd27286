"""The default `compare` on synthetic logs of 200,000 items, and what an event costs in each.

python -m benchmarks.large [MILLIONS ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import synthetic_shop
from benchmarks.common import cost_of, ratinglab

_ITEMS = 200_000


def measure(millions: float, folder: Path) -> None:
    synthetic_shop.write(log := folder / "synthetic.csv", round(millions * 10**6), _ITEMS)
    cost = ratinglab("compare", log, "--target", "purchase", "--cores", 2, "--out", folder / "answer")
    told = ("Size", "Expect", "Limit", "Not tested")
    print(*(line for line in cost.messages.splitlines() if line.startswith(told)), sep="\n")
    timings = pd.read_csv(folder / "answer" / "timings.tsv", sep="\t")
    print(timings.groupby(timings["cell"].str.split("_").str[1]).sum(numeric_only=True).round())
    each = cost.cpu_seconds / millions
    print(
        f"{millions:g} million events: {cost}, {each:.0f} µs an event, {cost.peak_gb:.1f} GB at the peak.", flush=True
    )


if __name__ == "__main__":
    cost_of("-m", "ratinglab.steps.compile")
    for size in sorted(map(float, sys.argv[1:] or (2, 20))):
        with TemporaryDirectory() as scratch:
            measure(size, Path(scratch))

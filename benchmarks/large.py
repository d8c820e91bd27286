"""The default `compare` on synthetic ratings of MovieLens 20M's size. They say nothing about real users.

python -m benchmarks.large [MILLIONS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import synthetic_netflix
from benchmarks.common import cost_of, ratinglab

_ITEMS = 27_000


def main(millions: float) -> None:
    cost_of("-m", "ratinglab.steps.compile")
    with TemporaryDirectory() as folder:
        synthetic_netflix.write(Path(folder, "synthetic"), round(millions * 10**6), _ITEMS)
        cost = ratinglab("compare", Path(folder, "synthetic"), "--cores", 2, "--out", Path(folder, "answer"))
        timings = pd.read_csv(Path(folder, "answer", "timings.tsv"), sep="\t")
    print(*(line for line in cost.messages.splitlines() if line.startswith(("Expect", "Limit"))), sep="\n")
    print(timings.groupby(timings["cell"].str.split("_").str[1]).sum(numeric_only=True).round())
    print(f"{millions:g} million ratings of {_ITEMS:,} items: {cost}, and {cost.peak_gb:.1f} GB at the peak.")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 20)

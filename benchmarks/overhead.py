"""The default run beside the last release's, and the share of its CPU time that goes to fits and scoring."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import cost_of, last_release, ratinglab


def main() -> None:
    cost_of("-m", "ratinglab.steps.compile")
    with TemporaryDirectory() as name:
        folder = Path(name)
        ours, again = (ratinglab("run", "--cores", 4, "--directory", folder / "new") for _ in range(2))
        work = pd.read_csv(folder / "new" / "results" / "timings.tsv", sep="\t").sum(numeric_only=True).sum()
        print(f"The default run: {ours}, of which {work / ours.cpu_seconds:.0%} in searches, fits and scoring.")
        print(f"When nothing has changed: {again.seconds:.1f} s.", flush=True)
        old = ratinglab("run", "--cores", 4, "--directory", folder / "old", package=last_release(folder / "release"))
        print(f"That is {ours.cpu_seconds / old.cpu_seconds:.2f} of the last release's CPU time ({old}).")


if __name__ == "__main__":
    main()

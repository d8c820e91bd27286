"""The default `compare`, report included, beside the first release's, and on two cores beside one.

python -m benchmarks.study [ml-100k] [ml-1m]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import ratinglab as library
from benchmarks.common import MOVIELENS, cost_of, first_release, ratinglab, shared_data


def measure(name: str, folder: Path, release: Path) -> None:
    ratings = library.read(shared_data(MOVIELENS[name]), columns="user,item,rating,time")
    timed, untimed = folder / "timed.csv", folder / "untimed.csv"
    ratings.to_csv(timed, index=False)
    ratings.drop(columns="time").to_csv(untimed, index=False)
    quick = ratinglab("compare", timed, "--quick", "--cores", 2, "--out", folder / "quick")
    print(f"{name}, --quick: {quick}.", flush=True)
    for file, kind in ((timed, "with times"), (untimed, "without times")):
        command = ("compare", file, "--cores", 2, "--out")
        ours = ratinglab(*command, folder / f"new {kind}")
        print(f"{name} {kind}: {ours}.", flush=True)
        old = ratinglab(*command, folder / f"old {kind}", package=release)
        print(f"  That is {ours.seconds / old.seconds:.2f} of the first release's time ({old}).", flush=True)
        if file is timed:
            alone = ratinglab("compare", file, "--cores", 1, "--out", folder / "one core")
            tables = {(folder / run / "timed" / "metrics.csv").read_bytes() for run in ("one core", f"new {kind}")}
            print(
                f"  Two cores are {alone.seconds / ours.seconds:.2f} times as fast as one; identical: "
                f"{len(tables) == 1}."
            )


def main(names: list[str]) -> None:
    cost_of("-m", "ratinglab.steps.compile")
    with TemporaryDirectory() as scratch:
        release = first_release(Path(scratch, "release"))
        for name in names:
            Path(scratch, name).mkdir()
            measure(name, Path(scratch, name), release)


if __name__ == "__main__":
    main(sys.argv[1:] or list(MOVIELENS))

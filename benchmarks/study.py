"""The default `compare`, report included, beside the time that it announces and beside other runs on the same data.

python -m benchmarks.study [NAME ...] [--beside [release] [quick] [keep-all]] [--cores N]
"""

import argparse
import json
import shlex
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import MOVIELENS, Cost, cost_of, last_release, ratinglab, shared_data

_RUNS = MOVIELENS | {
    "online-retail": "online-retail/online_retail.csv.gz --skip-empty",
    "deskdrop": "deskdrop/users_interactions.csv.gz --target LIKE --target BOOKMARK --target 'COMMENT CREATED' "
    "--target FOLLOW",
    "coat": "coat/coat.zip --member coat/train.ascii --layout wide --unrated 0",
    "filmtrust": "filmtrust/filmtrust.zip --member ratings.txt --duplicates last",
    "jester": "jester-1/jester-data-1.csv.gz --layout wide --unrated 99",
    "lastfm": "lastfm-2k/user_artists.dat.gz --signal counts",
    "movietweetings": "movietweetings-100k/ratings.dat.gz --core 5",
    "polis": "polis-vtaiwan/votes.csv.gz --scale -1 1 --like 1",
    "xwines": "xwines-slim/XWines_Slim_1K_wines_150K_ratings.zip --member XWines_Slim_150K_ratings.csv --core 5",
    "taobao": "taobao/train.csv.gz --test taobao/test.csv.gz --target purchase",
    "complete-journey": "complete-journey/transactions.parquet --exclude none",
}
_BESIDE = ["release", "quick", "keep-all"]


def summary(cost: Cost) -> str:
    announced = next(line for line in cost.messages.splitlines() if line.startswith("Expect"))
    answer = json.loads(cost.output)
    best, against = answer["best"], answer["against"]
    advice = f"{best['transform']} with {best['model']}, {best['value']:.4f}"
    return f"{cost}. {announced}\n    {advice}; {against['change']:+.1%} against {against['name']}"


def measure(name: str, beside: list[str], cores: int, folder: Path, release: Path | None) -> None:
    file, *options = shlex.split(_RUNS[name])
    options = [str(shared_data(word)) if before == "--test" else word for before, word in pairwise(["", *options])]
    command = ("compare", shared_data(file), *options, "--cores", cores, "--json", "--out")
    ours = ratinglab(*command, folder / "default")
    print(f"{name}: {summary(ours)}", flush=True)
    if release:
        old = ratinglab(*command, folder / "release", package=release)
        print(f"  That is {ours.seconds / old.seconds:.2f} of the last release's time ({old}).", flush=True)
    for option in (one for one in beside if one != "release"):
        print(f"  With --{option}: {summary(ratinglab(*command, folder / option, f'--{option}'))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(_RUNS))
    parser.add_argument("--beside", nargs="*", choices=_BESIDE, default=["release", "quick"])
    parser.add_argument("--cores", type=int, default=2)
    asked = parser.parse_args()
    cost_of("-m", "ratinglab.steps.compile")
    with TemporaryDirectory() as scratch:
        release = last_release(Path(scratch, "release")) if "release" in asked.beside else None
        for name in asked.names or list(_RUNS)[:4]:
            Path(scratch, name).mkdir()
            measure(name, asked.beside, asked.cores, Path(scratch, name), release)


if __name__ == "__main__":
    main()

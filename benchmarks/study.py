"""The default `compare`, report included, beside the last release's, and beside the time that it announces.

python -m benchmarks.study [ml-100k] [ml-1m] [online-retail] [deskdrop] [thin]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import MOVIELENS, cost_of, last_release, ratinglab, shared_data

_RUNS = {name: [file] for name, file in MOVIELENS.items()} | {
    "online-retail": ["online-retail/online_retail.csv.gz", "--skip-empty"],
    "deskdrop": [
        "deskdrop/users_interactions.csv.gz",
        *(f"--target={kind}" for kind in ("LIKE", "BOOKMARK", "COMMENT CREATED", "FOLLOW")),
    ],
}


def thin_ratings(rows: int = 60_000, side: int = 5000) -> pd.DataFrame:
    """Synthetic: few ratings for so many users and items. Each user keeps to a stretch of the catalogue."""
    rng = np.random.default_rng(0)
    users = rng.integers(side, size=rows)
    items = (users // 100 * 100 + rng.geometric(0.01, rows)) % side
    table = pd.DataFrame({"user": users, "item": items, "rating": rng.integers(1, 6, rows)})
    return table.assign(time=10**9 + rng.integers(10**7, size=rows)).drop_duplicates(["user", "item"])


def measure(name: str, folder: Path, release: Path) -> None:
    if name == "thin":
        thin_ratings().to_csv(folder / "ratings.csv", index=False)
    file, *options = [folder / "ratings.csv"] if name == "thin" else [shared_data(_RUNS[name][0]), *_RUNS[name][1:]]
    command = ("compare", file, *options, "--cores", 2, "--out")
    ours = ratinglab(*command, folder / "new")
    announced = next(line for line in ours.messages.splitlines() if line.startswith("Expect"))
    print(f"{name}: {ours}. {announced}", flush=True)
    old = ratinglab(*command, folder / "old", package=release)
    print(f"  That is {ours.seconds / old.seconds:.2f} of the last release's time ({old}).", flush=True)
    print(f"  With --quick: {ratinglab(*command, folder / 'quick', '--quick')}.", flush=True)


def main(names: list[str]) -> None:
    cost_of("-m", "ratinglab.steps.compile")
    with TemporaryDirectory() as scratch:
        release = last_release(Path(scratch, "release"))
        for name in names:
            Path(scratch, name).mkdir()
            measure(name, Path(scratch, name), release)


if __name__ == "__main__":
    main(sys.argv[1:] or [*_RUNS, "thin"])

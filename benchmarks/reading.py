"""Reading MovieLens 1M's `::` file beside pandas' C parser on plain CSV, and at ten times the rows.

Our time includes coding the ids, sorting the rows and looking for duplicates, none of which pandas does.
"""

import json
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import fastest, in_new_process, movielens_1m, peak_memory_mb
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.containers import streams
from ratinglab.data.readers.read import read_dataset


def measure(path: Path) -> None:
    before = peak_memory_mb()
    read_dataset(path, ReadOptions())
    megabytes = peak_memory_mb() - before
    print(json.dumps([fastest(lambda: len(read_dataset(path, ReadOptions()).events), runs=5)[0], megabytes]))


def main() -> None:
    content = b"".join(stream.read() for _, stream in streams(movielens_1m(), ReadOptions()))
    with TemporaryDirectory() as folder:
        colons, commas, tenfold = (Path(folder, name) for name in ("ratings.dat", "ratings.csv", "tenfold.dat"))
        colons.write_bytes(content)
        commas.write_bytes(content.replace(b"::", b","))
        with tenfold.open("wb") as file:  # each copy has users of its own
            file.writelines(b"%d%s" % (copy, line) for copy in range(10, 20) for line in content.splitlines(True))

        readers = {
            "ours": partial(read_dataset, colons, ReadOptions()),
            "ids as integers": partial(pd.read_csv, commas, header=None, engine="c"),
            "ids as text": partial(pd.read_csv, commas, header=None, engine="c", dtype={0: str, 1: str}),
        }
        turns = [[fastest(read, runs=1)[0] for read in readers.values()] for _ in range(15)]
        ours, *others = map(min, zip(*turns, strict=True))
        for name, theirs in zip(list(readers)[1:], others, strict=True):
            print(f"Reading: {ours / theirs:.2f} times pandas {pd.__version__}, {name} ({ours:.3f} s, {theirs:.3f} s).")
        small, large = (json.loads(in_new_process("benchmarks.reading", path)) for path in (colons, tenfold))
        print(
            f"Ten times the rows: {large[0] / small[0]:.1f} times the time ({small[0]:.3f} s, {large[0]:.3f} s) and "
            f"{large[1] / small[1]:.1f} times the memory beyond imports ({small[1]:.0f} MB, {large[1]:.0f} MB)."
        )


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if len(sys.argv) > 1 else main()

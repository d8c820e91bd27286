"""A results folder: one run at a time, and nothing removed but what a run wrote and nobody edited."""

import fcntl
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ratinglab.errors import RatinglabError
from ratinglab.files import check_format, checksum_of, read_json, write_json
from ratinglab.study.results import FOLDER_FORMAT

SHARED_RESULTS = (
    "report.html",
    "findings.txt",
    "claims.csv",
    "manifest.json",
    "timings.tsv",
    "recipe.json",
    "tables",
    "logs",
)


def lock(folder: Path) -> int:
    """Take the folder until the process ends, or the returned descriptor is closed."""
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder / ".snakemake" / "running", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise RatinglabError(
            f"{folder.resolve()} is locked: another run is using it. Wait for that one to end."
        ) from None
    except OSError:
        pass  # some cluster file systems have no locks, which leaves Snakemake's own
    return descriptor


def refuse_later_format(results: Path) -> None:
    """A run would replace a later release's results with older ones, piece by piece."""
    path, manifest = results / "manifest.json", None
    with suppress(OSError, ValueError):  # there is none, and the run makes one
        manifest = read_json(path)
    if isinstance(manifest, dict) and {"format", "config"} <= manifest.keys():
        check_format(path, manifest, FOLDER_FORMAT)


class Written:
    """The checksums of the figures, tables and recipes that runs have written to a folder."""

    def __init__(self, results: Path) -> None:
        self._results, self._file = results, results / ".ratinglab-written.json"
        self._checksums: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):  # without a record, nothing counts as ours
            self._checksums = dict(read_json(self._file))

    def is_unedited(self, name: str) -> bool:
        path = self._results / name
        return path.is_file() and self._checksums.get(name) == checksum_of(path)

    def add(self, names: Iterable[str]) -> None:
        self._checksums |= {name: checksum_of(path) for name in names if (path := self._results / name).is_file()}
        write_json(self._file, dict(sorted(self._checksums.items())))

    def remove_outdated(self, datasets: Iterable[str], current: Iterable[str]) -> None:
        """What earlier runs made for these datasets, and this one did not."""
        patterns = ["recipe.json"]
        for dataset in datasets:
            patterns += [
                f"{dataset}/recipe.json",
                f"{dataset}/recipes/*",
                f"{dataset}/figures/*",
                f"tables/{dataset}.*",
            ]
        found = {path.relative_to(self._results).as_posix() for one in patterns for path in self._results.glob(one)}
        for name in filter(self.is_unedited, found - set(current)):
            (self._results / name).unlink()

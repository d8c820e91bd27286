"""One run at a time in a folder.

Snakemake's own lock is a file, which outlives a killed run. The operating system's does not, so the two
together tell a live run from a stale lock.
"""

import fcntl
import os
from pathlib import Path

from ratinglab.errors import RatinglabError


def hold(folder: Path) -> int:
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


def is_locked_by_snakemake(folder: Path) -> bool:
    return any((folder / ".snakemake" / "locks").glob("*.lock"))

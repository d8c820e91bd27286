"""Each result's receipt: what it was made from. Whatever reads a result checks that first.

A job's stamp is a digest of its settings, its code, and the stamps of the jobs before it, back to the data's checksum.
So a result is current if its receipt has the stamp that the config now gives its job, whatever Snakemake remembers.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from ratinglab.files import write_text

_FOLDER = ".receipts"
_END = 2**20  # bytes at each end of a file that tell it from another. A zip's end holds its members' checksums


def stamp_of(job_argument: str) -> str:
    return hashlib.sha256(job_argument.encode()).hexdigest()[:16]


def record(result: Path, stamp: str) -> None:
    write_text(_receipt(result), f"{stamp} {_fingerprint(result)}\n")
    _announced(result).unlink(missing_ok=True)


def write_announced(result: Path, text: str) -> None:
    """Notes the content first, so that after a kill before its receipt the file is still known to be a job's."""
    write_text(_announced(result), text)
    write_text(result, text)


def revoke(result: Path) -> None:
    """It is no longer current, but still a job's to replace."""
    if fingerprint := _recorded(result)[1]:
        write_text(_receipt(result), f"revoked {fingerprint}\n")


def is_current(result: Path, stamp: str) -> bool:
    return result.is_file() and _recorded(result) == (stamp, _fingerprint(result))


def is_unedited(result: Path) -> bool:
    """A job wrote it, and nothing has changed it since."""
    announced = _announced(result)
    written = (_recorded(result)[1], announced.is_file() and _fingerprint(announced))
    return result.is_file() and _fingerprint(result) in written


def remove_if_unedited(result: Path) -> None:
    if is_unedited(result):
        for path in (result, _receipt(result), _announced(result)):
            path.unlink(missing_ok=True)


def keep(result: Path) -> None:
    """Snakemake deletes every output of a group of jobs when one fails. A second link to the file outlives that."""
    _kept(result).unlink(missing_ok=True)
    with suppress(OSError):  # a file system without hard links
        os.link(result, _kept(result))


def restore(result: Path, stamp: str) -> bool:
    """Puts a kept result back, if it is the current one."""
    kept = _kept(result)
    if result.exists() or not kept.is_file() or _recorded(result) != (stamp, _fingerprint(kept)):
        return False
    os.link(kept, result)
    return True


def drop_kept(result: Path) -> None:
    _kept(result).unlink(missing_ok=True)


def _receipt(result: Path) -> Path:
    return result.parent / _FOLDER / f"{result.name}.made"


def _announced(result: Path) -> Path:
    return result.parent / _FOLDER / f"{result.name}.next"


def _kept(result: Path) -> Path:
    return result.parent / _FOLDER / f"{result.name}.kept"


def _recorded(result: Path) -> tuple[str, str]:
    try:
        stamp, _, fingerprint = _receipt(result).read_text(encoding="utf-8", errors="replace").strip().partition(" ")
    except OSError:
        return "", ""
    return stamp, fingerprint


def _fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        size, digest = os.fstat(file.fileno()).st_size, hashlib.sha256(file.read(_END))
        file.seek(max(size - _END, min(size, _END)))
        digest.update(file.read())
    return f"{size}:{digest.hexdigest()[:16]}"

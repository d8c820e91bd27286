"""Where shared files live, and how any file is written."""

import hashlib
import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from platformdirs import user_cache_path

from ratinglab.errors import RatinglabError

_PACKAGE = Path(__file__).parent
# Of the workflow and its config: in the wheel, or in a checkout.
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
EMBEDDED_RATINGS = _PACKAGE / "data" / "embedded" / "ratings.csv.gz"


def cache_folder() -> Path:
    """Downloads and compiled kernels, shared by all of a user's projects."""
    return Path(os.environ.get("RATINGLAB_CACHE") or user_cache_path("ratinglab"))


def can_write_in(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """A path to write a file to. It takes the name `target` only once it is whole.

    A link is followed, a pipe or a device is written to in place, and a replaced file keeps its mode and owner.
    """
    refuse_write_protected(target)
    real = Path(os.path.realpath(target))
    with naming_failures(target):
        if target.exists() and not real.is_file():
            yield target
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        # Only its owner can enter this folder, so a private file's content is never open to others.
        with TemporaryDirectory(prefix=".partial-", dir=real.parent) as scratch:
            path = Path(scratch, target.name)
            yield path
            if real.exists():
                _copy_permissions(real, path)
            path.replace(real)


def refuse_write_protected(target: Path) -> None:
    """A rename would ignore the file's mode, and so would root."""
    if target.is_file() and not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
        raise RatinglabError(f"{target} is write-protected, and will not be overwritten.")


@contextmanager
def naming_failures(target: Path | str) -> Iterator[None]:
    """The system's error for a failed write names no file, or a temporary one."""
    try:
        yield
    except BrokenPipeError:  # the reader has had enough, as `head` does
        raise
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise RatinglabError(f"Cannot write {target}: {cause}.") from error


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    with suppress(OSError):  # only a group's members may give a file to it, and only root to another user
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)
    if new.stat().st_mode != status.st_mode:
        new.chmod(stat.S_IMODE(status.st_mode))


def write_text(target: Path, text: str) -> None:
    with atomic(target) as path:
        path.write_text(text, encoding="utf-8", newline="\n")


def write_json(target: Path, content: Any) -> None:
    write_text(target, json_text(content))


def json_text(content: Any) -> str:
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def checksum_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise RatinglabError(f"Cannot read {path}: {error.strerror}") from None


def check_format(path: Path, content: Any, latest: int) -> None:
    """Of a stored file whose `format` counts from 1. One of a later release could be misread without an error."""
    found = content.get("format") if isinstance(content, dict) else None
    if type(found) is not int or found < 1:
        raise RatinglabError(f"{path} has no format version that ratinglab ever wrote: {found!r}.")
    if found > latest:
        raise RatinglabError(f"{path} has format {found}, from a later ratinglab. Upgrade to read it.")

"""Finding the ratings inside folders, compressed files, and zip and tar archives. Nothing is unpacked to disk."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from io import BufferedReader
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any, cast

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers import foreign
from ratinglab.data.readers.chunks import past_limit
from ratinglab.errors import RatinglabError, advice

Stream = tuple[str, IO[bytes]]  # a name for messages, and the bytes
Warn = Callable[[str], object]

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_NETFLIX_PARTS = ("mv_*.txt", "combined_data_*.txt", "training_set.tar", "nf_prize_dataset.tar*")
_USUAL_NAMES = ("ratings.*", "u.data", "user_artists.dat", "*-ratings.csv", "*.inter", "*_ratings.csv")
_SERIAL = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|(?<==)[^/]*(?=/)|\d+")  # or a UUID, or a partition
_DEEPEST = 4  # Netflix needs three: a tar in a tar in gzip


def _unheard(warning: str) -> None:
    """For callers that only list the files."""


def files_in(path: Path, member: str | None, warn: Warn = _unheard) -> list[Path]:
    """The file itself, or the ratings files of a folder."""
    if not path.is_dir():
        return [path]
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    return [path / name for name in _choose(names, member, path.resolve().name, warn)]


def streams(path: Path, options: ReadOptions, warn: Warn = _unheard) -> Iterator[Stream]:
    files = files_in(path, options.member, warn)
    check_size(path.name, sum(file.stat().st_size for file in files), options)
    for file in files:
        with file.open("rb") as stream:
            name = file.name if file == path else file.relative_to(path).as_posix()
            yield from _unwrap(name, stream, options, warn, depth=0)


def check_size(name: str, size: int, options: ReadOptions) -> None:
    if size > options.max_bytes:
        raise past_limit(f"The unpacked size of {name}, in bytes,", "max-bytes", options.max_bytes)


def peek(stream: IO[bytes]) -> bytes:
    """The opening bytes. Reading and seeking back would unpack a gzipped tar anew for each member."""
    return cast(BufferedReader, stream).peek(512)


def _unwrap(name: str, stream: IO[bytes], options: ReadOptions, warn: Warn, depth: int) -> Iterator[Stream]:
    if depth > _DEEPEST:
        raise RatinglabError(f"{name} holds archives within archives. Unpack it first.")
    start = peek(stream)
    if unpack := next((one for magic, one in _COMPRESSIONS.items() if re.match(magic, start)), None):
        yield from _unwrap(name, unpack(stream), options, warn, depth + 1)
    elif start.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(stream)
        names = _listing(name, ((entry.filename, entry.file_size) for entry in archive.infolist()), options)
        if "xl/workbook.xml" in names:
            stream.seek(0)
            yield name, stream
            return
        for member in _choose(names, options.member, name, warn):
            yield from _unwrap(member, archive.open(member), options, warn, depth + 1)
    elif start[257:263] in (b"ustar\0", b"ustar "):
        with tarfile.open(fileobj=stream, mode="r:") as tar:
            names = _listing(name, ((entry.name, entry.size) for entry in tar if entry.isfile()), options)
            chosen = set(_choose(names, options.member, name, warn))
            for entry in tar:
                if entry.name in chosen and (content := tar.extractfile(entry)):
                    yield from _unwrap(entry.name, content, options, warn, depth + 1)
    else:
        yield name, stream


def _listing(archive: str, entries: Iterable[tuple[str, int]], options: ReadOptions) -> list[str]:
    names, total = [], 0
    for name, size in entries:
        path = PureWindowsPath(name)  # understands both kinds of slash
        if path.anchor or ".." in path.parts:
            raise RatinglabError(f"{archive} is not safe to use: its member {name!r} points outside its folder.")
        total += size
        check_size(archive, total, options)
        names.append(name)
    return names


def _choose(names: list[str], member: str | None, container: str, warn: Warn) -> list[str]:
    """One ratings file, or the many files that are one table."""
    foreign.refuse_container(container, names)
    names = [name for name in names if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")]

    def matching(pattern: str) -> list[str]:
        exact = [name for name in names if name == pattern]
        return exact or [name for name in names if fnmatch(f"/{name}".lower(), f"*/{pattern}".lower())]

    if len(names) == 1:
        return names
    if not names:
        raise RatinglabError(f"{container} is empty.")
    if member:
        found = matching(member)
        if len(found) == 1 or (found and set(member) & set("*?[")):
            if set(found) < set(parts := _parts(names)):
                warn(f"Read {len(found):,} of {len(parts):,} part files. Without --member, all are read.")
            return found
    else:
        for pattern in _NETFLIX_PARTS:
            if found := matching(pattern):
                return found
        for pattern in _USUAL_NAMES:
            if len(found := matching(pattern)) == 1 and found[0] not in _parts(names):
                return found
        if parts := _parts(names):
            return parts
    choices = " or ".join(advice("--member", name) for name in names[:12])
    problem = f"{member!r} is not one file of {container}. " if member else ""
    raise RatinglabError(
        f"{problem}Name the ratings file in {container}: {choices}. A pattern with * reads several as one table."
    )


def _parts(names: list[str]) -> list[str]:
    """The files that Spark, Dask or an export cut one table into: alike but for their numbers."""
    names = [name for name in names if not re.search(r"(^|/)(_[^/=]*(/|$)|\.[^./]|readme[^/]*$)", name, re.IGNORECASE)]
    parts = [name for name in names if re.match(r"part[-._]?(r-|m-)?\d", PurePosixPath(name).name)]
    shapes = {_SERIAL.sub("#", str(PurePosixPath(name).parent) + "/") for name in parts}
    if not parts:
        parts, shapes = names, {_SERIAL.sub("#", name) for name in names}
    # Folds, and sizes of one dataset such as ml-10m and ml-20m, overlap.
    overlap = any(re.search(r"fold|split|(^|[\W_])(v|u)#|#[km]([\W_]|$)", shape.lower()) for shape in shapes)
    return sorted(parts) if len(shapes) == 1 and not overlap else []

"""Finding the ratings inside folders, gzip files, and zip and tar archives. Nothing is unpacked to disk."""

import gzip
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from io import BufferedReader
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, cast

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import past_limit
from ratinglab.errors import RatinglabError

Stream = tuple[str, IO[bytes]]  # a name for messages, and the bytes

_NETFLIX_PARTS = ("mv_*.txt", "combined_data_*.txt", "training_set.tar", "nf_prize_dataset.tar*")
_USUAL_NAMES = ("ratings.*", "u.data", "user_artists.dat", "*-ratings.csv", "*.inter")
_DEEPEST = 4  # Netflix needs three: a tar in a tar in gzip


def files_in(path: Path, member: str | None) -> list[Path]:
    """The file itself, or the ratings files of a folder."""
    if not path.is_dir():
        return [path]
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    return [path / name for name in _choose(names, member, path.name)]


def streams(path: Path, options: ReadOptions) -> Iterator[Stream]:
    files = files_in(path, options.member)
    check_size(path.name, sum(file.stat().st_size for file in files), options)
    for file in files:
        with file.open("rb") as stream:
            yield from _unwrap(file.name, stream, options, depth=0)


def check_size(name: str, size: int, options: ReadOptions) -> None:
    if size > options.max_bytes:
        raise past_limit(f"The unpacked size of {name}, in bytes,", "max-bytes", options.max_bytes)


def peek(stream: IO[bytes]) -> bytes:
    """The opening bytes. Reading and seeking back would unpack a gzipped tar anew for each member."""
    return cast(BufferedReader, stream).peek(512)


def _unwrap(name: str, stream: IO[bytes], options: ReadOptions, depth: int) -> Iterator[Stream]:
    if depth > _DEEPEST:
        raise RatinglabError(f"{name} holds archives within archives. Unpack it first.")
    start = peek(stream)
    if start.startswith(b"\x1f\x8b"):
        yield from _unwrap(name, cast(IO[bytes], gzip.GzipFile(fileobj=stream)), options, depth + 1)
    elif start.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(stream)
        names = _listing(name, ((entry.filename, entry.file_size) for entry in archive.infolist()), options)
        if "xl/workbook.xml" in names:
            stream.seek(0)
            yield name, stream
            return
        for member in _choose(names, options.member, name):
            yield from _unwrap(member, archive.open(member), options, depth + 1)
    elif start[257:263] in (b"ustar\0", b"ustar "):
        with tarfile.open(fileobj=stream, mode="r:") as tar:
            names = _listing(name, ((entry.name, entry.size) for entry in tar if entry.isfile()), options)
            chosen = set(_choose(names, options.member, name))
            for entry in tar:
                if entry.name in chosen and (content := tar.extractfile(entry)):
                    yield from _unwrap(entry.name, content, options, depth + 1)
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


def _choose(names: list[str], member: str | None, container: str) -> list[str]:
    """One ratings file, or the many files of Netflix's layout."""
    names = [name for name in names if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")]

    def matching(pattern: str) -> list[str]:
        return [name for name in names if name == pattern or fnmatch(PurePosixPath(name).name.lower(), pattern)]

    if len(names) == 1:
        return names
    for pattern in () if member else _NETFLIX_PARTS:
        if found := matching(pattern):
            return found
    for pattern in (member, member.lower()) if member else _USUAL_NAMES:
        if len(found := matching(pattern)) == 1:
            return found
    if not names:
        raise RatinglabError(f"{container} is empty.")
    raise RatinglabError(f"Name the ratings file in {container} with --member. It holds: {', '.join(names[:12])}")

"""From a path or a table in memory to its tables: through folders, compression, and zip and tar archives.

Nothing is unpacked to disk. A format that is not read is named for what it is, with the way to bring it in.
"""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from io import BufferedReader
from os import PathLike
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any, cast

import pyarrow as pa

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.tables import ArrowFile, Request, Sheet, Table, TypedTable, check_size, in_memory
from ratinglab.data.readers.text import text_table
from ratinglab.errors import RatinglabError, advice
from ratinglab.machine import naming_lack_of_memory

Stream = tuple[str, IO[bytes]]  # a name for messages, and the bytes
Warn = Callable[[str], object]

_DAMAGE = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    tarfile.TarError,
    pa.ArrowException,
)
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_NETFLIX_PARTS = ("mv_*.txt", "combined_data_*.txt", "training_set.tar", "nf_prize_dataset.tar*")
_USUAL_NAMES = ("ratings.*", "u.data", "user_artists.dat", "*-ratings.csv", "*.inter", "*_ratings.csv")
_SERIAL = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|(?<==)[^/]*(?=/)|\d+")  # or a UUID, or a partition
_DEEPEST = 4  # Netflix needs three: a tar in a tar in gzip

_AS_CSV = "save it as CSV or Parquet"
_BY_OPENING = {
    rb"SQLite format 3\x00": (
        "an SQLite database",
        "Export its table of ratings as CSV: sqlite3 -header -csv FILE 'SELECT * FROM ratings' > ratings.csv",
    ),
    rb"(?s).{8}DUCK[^ -~]": ("a DuckDB database", "Export its table of ratings: COPY ratings TO 'ratings.parquet'"),
    rb"\xd0\xcf\x11\xe0": ("an old or protected Excel workbook", "Save it as xlsx or CSV."),
    rb"\x28\xb5\x2f\xfd": ("compressed with Zstandard", "Unpack it first: zstd -d FILE"),
    rb"\x04\x22\x4d\x18": ("compressed with LZ4", "Unpack it first: lz4 -d FILE"),
    rb"7z\xbc\xaf": ("a 7-Zip archive", "Unpack it first."),
    rb"Rar!\x1a": ("a RAR archive", "Unpack it first."),
    rb"\x93NUMPY": ("a NumPy array", "Load it with numpy.load, and write it with numpy.savetxt."),
    rb"\x80[\x02-\x05]": ("a Python pickle", f"If you trust it, load it with pandas.read_pickle, and {_AS_CSV}."),
    rb"\x89HDF": ("an HDF5 file", f"Load it with pandas.read_hdf or h5py, and {_AS_CSV}."),
    rb"ORC[^ -~]": ("an ORC file", f"Load it with pandas.read_orc, and {_AS_CSV}."),
    rb"Obj\x01": ("an Avro file", f"Load it with polars.read_avro, and {_AS_CSV}."),
    rb"FEA1": ("a Feather file of version 1", f"Load it with pandas.read_feather, and {_AS_CSV}."),
    rb"RD[AX]\d\n|X\n\x00\x00\x00": ("an R data file", "Load it in R, and write it with write.csv."),
    rb"MATLAB \d\.\d MAT": ("a MATLAB file", f"Load it with scipy.io.loadmat, and {_AS_CSV}."),
    rb"\$FL[23]@": ("an SPSS file", f"Load it with pandas.read_spss, and {_AS_CSV}."),
    rb"<stata_dta>": ("a Stata file", f"Load it with pandas.read_stata, and {_AS_CSV}."),
    rb"%%MatrixMarket": ("a Matrix Market file", "Load it with scipy.io.mmread, and pass it to the Python API."),
    rb"%PDF-": ("a PDF document", "Get the table from its source as CSV."),
    rb"(?i)\s*<(!doctype html|html)": ("a web page", "If it came from a download, fetch the raw file instead."),
    rb"\s*<\?xml": ("an XML file", f"Load it with pandas.read_xml, and {_AS_CSV}."),
    rb"-- MySQL dump|--\r?\n-- PostgreSQL|PGDMP": ("a database dump", "Restore it, and export the ratings as CSV."),
    rb"version https://git-lfs": ("a Git LFS pointer, not the data", "Fetch the file: git lfs pull"),
}
_BY_MEMBER = {
    r"META-INF/manifest\.xml": ("an OpenDocument file", "Save it as xlsx or CSV."),
    r"xl/workbook\.bin": ("a binary Excel workbook", "Save it as xlsx or CSV."),
    r"Index/Document\.iwa": ("a Numbers document", "Export it as xlsx or CSV."),
    r"format\.npy": ("a SciPy sparse matrix", "Load it with scipy.sparse.load_npz, and pass it to the Python API."),
    r"_delta_log/.*": ("a Delta table, whose part files may hold deleted rows", f"Load it, and {_AS_CSV}."),
}


def is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def tables_in(source: Any, request: Request) -> Iterator[tuple[str, Table]]:
    """Each part of the one table that a source holds, with its file's name. Read each before asking for the next."""
    if not is_path(source):
        yield "", TypedTable(in_memory(source, request), request, "the DataFrame, position", first_line=0)
        return
    if source == "" or "\0" in str(source):
        raise RatinglabError(f"{source!r} is not the name of a file.")
    for name, stream in streams(Path(source), request.options, request.warn):
        if start := _peek(stream):  # a job with no rows leaves an empty part
            yield name, _table(name, stream, start, request)


@contextmanager
def naming_damage(source: Any) -> Iterator[None]:
    """Around the reading of a source's tables."""
    name = source if is_path(source) else "the DataFrame"
    try:
        with naming_lack_of_memory(f"to read {name}"):
            yield
    except _DAMAGE as error:
        raise RatinglabError(f"{name} is cut off or damaged: {error}") from None
    except OSError as error:
        raise RatinglabError(f"Cannot read {name}: {error.strerror or error}") from None
    except (UnicodeError, RuntimeError) as error:  # half a character in JSON; a zip with a password
        raise RatinglabError(f"Cannot read {name}: {error}") from None


def files_in(path: Path, member: str | None, warn: Warn = lambda _: None) -> list[Path]:
    """The file itself, or the ratings files of a folder."""
    if not path.is_dir():
        return [path]
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    return [path / name for name in _choose(names, member, path.resolve().name, warn)]


def streams(path: Path, options: ReadOptions, warn: Warn = lambda _: None) -> Iterator[Stream]:
    files = files_in(path, options.member, warn)
    check_size(path.name, sum(file.stat().st_size for file in files), options)
    for file in files:
        with file.open("rb") as stream:
            name = file.name if file == path else file.relative_to(path).as_posix()
            yield from _unwrap(name, stream, options, warn, depth=0)


def _table(name: str, stream: IO[bytes], start: bytes, request: Request) -> Table:
    if start.startswith((b"PAR1", b"ARROW1\0", b"\xff\xff\xff\xff")):
        return ArrowFile(name, stream, start, request)
    for column in re.findall(r"([^/=]+)=[^/]*/", name):
        request.warn(f"Ignored {column!r}, which is only in the names of folders.")
    if start.startswith(b"PK\x03\x04"):
        return Sheet(name, stream, request)
    for pattern, (kind, remedy) in _BY_OPENING.items():
        if re.match(pattern, start):
            raise RatinglabError(f"{name} is {kind}. {remedy}")
    return text_table(name, stream, start, request)


def _peek(stream: IO[bytes]) -> bytes:
    """The opening bytes. Reading and seeking back would unpack a gzipped tar anew for each member."""
    return cast(BufferedReader, stream).peek(512)


def _unwrap(name: str, stream: IO[bytes], options: ReadOptions, warn: Warn, depth: int) -> Iterator[Stream]:
    if depth > _DEEPEST:
        raise RatinglabError(f"{name} holds archives within archives. Unpack it first.")
    start = _peek(stream)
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
    for pattern, (kind, remedy) in _BY_MEMBER.items():
        if any(map(re.compile(pattern).fullmatch, names)):
            raise RatinglabError(f"{container} is {kind}. {remedy}")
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

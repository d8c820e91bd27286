"""The way in: a dataset from files or tables."""

import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from ratinglab.data.dataset import Dataset
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers import (
    containers,
    delimited,
    foreign,
    idle_options,
    json_records,
    netflix,
    text,
    typed,
    xlsx,
)
from ratinglab.data.readers.assemble import assemble
from ratinglab.data.readers.chunks import Chunk
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.rows import Rows, collect
from ratinglab.errors import RatinglabError
from ratinglab.machine import naming_lack_of_memory

DAMAGE = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    tarfile.TarError,
    pa.ArrowException,
)
_PARTITION = re.compile(r"([^/=]+)=[^/]*/")  # a folder such as year=2024


def read_dataset(source: Any, options: ReadOptions, test: Any = None) -> Dataset:
    """`source` and `test` are each a path or a table. Without `test`, a `test_member` is looked for in `source`."""
    sources = [(source, options)]
    if test is not None or options.test_member:
        test_options = options.model_copy(update={"member": options.test_member or options.member})
        sources.append((source if test is None else test, test_options))
    readings = [Reading(Path(one).name if is_path(one) else "the DataFrame") for one, _ in sources]
    try:
        files = [read_rows(*one, reading) for one, reading in zip(sources, readings, strict=True)]
        if test is None and options.test_member:
            _refuse_same_member(readings, options.test_member)
        idle_options.check(readings, options)
        return assemble(files, options)
    except RatinglabError as error:
        earlier = [f"Warning: {reading.file}: {warning}" for reading in readings for warning in reading.warnings]
        raise RatinglabError("\n".join([str(error), *dict.fromkeys(earlier)])) from None


def is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def read_rows(source: Any, options: ReadOptions, reading: Reading) -> Rows:
    if not is_path(source):
        return collect(typed.read_table(source, options, reading), options, reading)
    if source == "" or "\0" in str(source):
        raise RatinglabError(f"{source!r} is not the name of a file.")
    path = Path(source)
    try:
        with naming_lack_of_memory(f"to read {path}"):
            return collect(_chunks_of_parts(path, options, reading), options, reading)
    except DAMAGE as error:
        raise RatinglabError(f"{path} is cut off or damaged: {error}") from None
    except OSError as error:
        raise RatinglabError(f"Cannot read {path}: {error.strerror or error}") from None
    except (UnicodeError, RuntimeError) as error:  # half a character in JSON; a zip with a password
        raise RatinglabError(f"Cannot read {path}: {error}") from None


def _refuse_same_member(readings: list[Reading], test_member: str) -> None:
    main, test = readings
    if main.format == test.format and (not main.members or set(main.members) & set(test.members)):
        raise RatinglabError(
            f"{main.file} has no test ratings {test_member!r} apart from its training ratings. "
            "In an archive, folder or workbook, name the two with --member and --test-member."
        )


def _chunks_of_parts(path: Path, options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    if path.is_dir():
        names = [file.relative_to(path).as_posix() for file in containers.files_in(path, options.member)]
        if all(_PARTITION.match(name) and name.endswith(".parquet") for name in names):
            reading.members = names
            yield from typed.read_partitions(path, options, reading)
            return
    for name, stream in containers.streams(path, options, reading.warn):
        if start := containers.peek(stream):  # a job with no rows leaves an empty part
            reading.members.append(name)
            for column in _PARTITION.findall(name):
                reading.warn(f"Ignored {column!r}, which is only in the names of folders.")
            yield from _chunks(name, stream, start, options, reading)
    if not reading.members:
        raise RatinglabError(f"{reading.file} is empty.")


def _chunks(name: str, stream: IO[bytes], start: bytes, options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    if start.startswith(b"PAR1"):
        return typed.read_parquet(name, stream, options, reading)
    if start.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return typed.read_arrow(name, stream, options, reading)
    if start.startswith(b"PK\x03\x04"):
        return xlsx.read(name, stream, options, reading)
    foreign.refuse_file(name, start)
    if json_records.DOCUMENT.match(start[:512].decode(options.encoding, "ignore")):
        return json_records.read_document(name, stream, options, reading)
    blocks = text.blocks(name, stream, options)
    first = next(blocks, (1, b""))
    if netflix.OPENING.match(first[1]):
        return netflix.read(name, chain([first], blocks), options, reading)
    if re.search(rb'^\s*(\[\s*)?\{\s*"', first[1][:200], re.MULTILINE):
        return json_records.read_lines(name, chain([first], blocks), options, reading)
    return delimited.read(name, first[1], blocks, options, reading)

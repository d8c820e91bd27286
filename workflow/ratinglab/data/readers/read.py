"""The way in: a dataset from files or DataFrames."""

import gzip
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
from ratinglab.data.readers import containers, delimited, jsonlines, netflix, text, typed, xlsx
from ratinglab.data.readers.assemble import assemble
from ratinglab.data.readers.chunks import Chunk, Reading
from ratinglab.data.readers.rows import Rows, collect
from ratinglab.errors import RatinglabError

_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, tarfile.TarError, pa.ArrowException)


def read_dataset(source: Any, options: ReadOptions, test: Any = None) -> Dataset:
    """`source` and `test` are each a path or a DataFrame."""
    return assemble([_rows(one, options) for one in (source, test) if one is not None], options)


def _rows(source: Any, options: ReadOptions) -> Rows:
    if not isinstance(source, str | PathLike):
        reading = Reading("the DataFrame")
        return collect(typed.read_frame(source, options, reading), options, reading)
    path = Path(source)
    reading = Reading(path.name)
    try:
        streams = containers.streams(path, options)
        return collect(chain.from_iterable(_chunks(*one, options, reading) for one in streams), options, reading)
    except _DAMAGE as error:
        raise RatinglabError(f"{path} is cut off or damaged: {error}") from None
    except OSError as error:
        raise RatinglabError(f"Cannot read {path}: {error.strerror or error}") from None
    except (UnicodeError, RuntimeError) as error:  # half a character in JSON; a zip with a password
        raise RatinglabError(f"Cannot read {path}: {error}") from None


def _chunks(name: str, stream: IO[bytes], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    start = containers.peek(stream)
    if start.startswith(b"PAR1"):
        return typed.read_parquet(name, stream, options, reading)
    if start.startswith(b"PK\x03\x04"):
        return xlsx.read(name, stream, options, reading)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise RatinglabError(f"{name} is an old or protected Excel workbook. Save it as xlsx or CSV.")
    blocks = text.blocks(name, stream, options)
    first = next(blocks, (1, b""))
    if netflix.OPENING.match(first[1]):
        return netflix.read(name, chain([first], blocks), options, reading)
    if re.search(rb'^\s*(\[\s*)?\{\s*"', first[1][:200], re.MULTILINE):
        return jsonlines.read(name, chain([first], blocks), options, reading)
    return delimited.read(name, first[1], blocks, options, reading)

"""A recommender's file: an .npz of arrays of numbers, one of which holds JSON. Reading it runs no code."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ratinglab.errors import RatinglabError
from ratinglab.files import atomic, check_format
from ratinglab.models.scorers.base import Arrays

FORMAT = 1
_FACTS = "ratinglab-recommender"
_HOW = "`ratinglab train` writes one, as does `Recipe.fit(...).save(...)`."
_DAMAGE = (zipfile.BadZipFile, EOFError, TokenError, SyntaxError, ValueError, LookupError, TypeError, AttributeError)


def write_archive(target: Path, facts: dict[str, Any], arrays: Arrays) -> None:
    text = json.dumps({"format": FORMAT} | facts, allow_nan=False).encode()
    members: dict[str, Any] = {_FACTS: np.frombuffer(text, dtype=np.uint8)} | arrays
    with atomic(target) as path, path.open("wb") as file:
        np.savez(file, **members)


def read_archive(path: Path) -> tuple[dict[str, Any], Arrays]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise RatinglabError(f"Cannot read {path}: {error.strerror}.") from None
    with file, naming_damage(path):
        if (start := file.read(2)) != b"PK":
            what = "JSON, perhaps a recipe" if start.startswith(b"{") else "no .npz file" if start else "empty"
            raise RatinglabError(f"{path} is no recommender: it is {what}. {_HOW}")
        with zipfile.ZipFile(file) as archive:
            if f"{_FACTS}.npy" not in archive.namelist():
                raise RatinglabError(f"{path} is no recommender: it is an archive of something else. {_HOW}")
            facts = json.loads(_array(archive, _FACTS).tobytes())
            check_format(path, facts, FORMAT)
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            return facts, {name: _array(archive, name) for name in names if name != _FACTS}


def _array(archive: zipfile.ZipFile, name: str) -> Any:
    entry = archive.getinfo(f"{name}.npy")
    if entry.compress_type != zipfile.ZIP_STORED:  # so a small file cannot fill the memory
        raise ValueError(f"{name} is compressed")
    with archive.open(entry) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1) or array.dtype.kind not in "biuf":  # the checksum is tested at the end
            raise ValueError(f"{name} is no array of numbers")
    return array


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except RatinglabError:
        raise
    except (*_DAMAGE, OSError, RuntimeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise RatinglabError(f"{path} is cut off or damaged: {cause}. Copy it again, or train anew.") from None

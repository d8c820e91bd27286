"""Where shared files live, and how any file is written."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """Downloads and compiled kernels, shared by all of a user's projects."""
    return Path(os.environ.get("RATINGLAB_CACHE") or user_cache_path("ratinglab"))


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """A path to write a file or folder to. It takes the name `target` only once it is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield scratch / target.name
        (scratch / target.name).replace(target)
    finally:
        shutil.rmtree(scratch)


def write_text(target: Path, text: str) -> None:
    with atomic(target) as path:
        path.write_text(text, encoding="utf-8", newline="\n")


def write_json(target: Path, content: Any) -> None:
    write_text(target, json.dumps(content, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())

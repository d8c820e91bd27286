"""A path as a caller gives it."""

from os import PathLike
from pathlib import Path
from typing import Any

from ratinglab.errors import RatinglabError


def as_path(path: Any) -> Path:
    if not isinstance(path, str | PathLike):
        raise RatinglabError(f"Expected a path, not {type(path).__name__}.")
    return Path(path).expanduser()

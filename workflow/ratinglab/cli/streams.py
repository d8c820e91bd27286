"""A command's input and output. Results go to stdout, and everything else to stderr."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from ratinglab.data.dataset import Dataset
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Ratings
from ratinglab.data.readers.format import Format
from ratinglab.data.readers.later import read_as_before
from ratinglab.data.readers.read import read_dataset
from ratinglab.errors import RatinglabError
from ratinglab.files import atomic, naming_failures, refuse_write_protected


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def warn(message: str) -> None:
    tell(f"Warning: {message}")


def aligned(lines: Iterable[tuple[str, str]], width: int = 10) -> str:
    return "\n".join(f"{label:<{width}}{text}" for label, text in lines)


def read(
    file: Path,
    reading: dict[str, Any],
    test: Path | None = None,
    earlier: Format | None = None,
    items: Path | None = None,
) -> Dataset:
    dataset = read_dataset(file, ReadOptions.checked(reading, "Reading options"), test, earlier, items)
    for one in dataset.readings:
        for warning in one["warnings"]:
            tell(f"Warning: {one['file']}: {warning}")
    return dataset


def read_later(
    file: Path, before: dict[str, Any], earlier: Format, counts: bool, given: dict[str, Any], items: Path | None = None
) -> tuple[Dataset, dict[str, Any]]:
    """As a recipe's data was read `before`. With the options that it took."""
    return read_as_before(partial(read, file, earlier=earlier, items=items), before, counts, given, warn)


def refuse_overwriting(source: Path, target: Path | None) -> None:
    if target and target.exists() and source.exists():
        if target.samefile(source) or target.resolve().is_relative_to(source.resolve()):
            raise RatinglabError(f"{target} is the input, and will not be overwritten. Choose another --out.")
        if target.is_dir():
            raise RatinglabError(f"{target} is a folder. Give --out the name of a file.")
        refuse_write_protected(target)


def rating_rows(ratings: Ratings, user_ids: list[str], item_ids: list[str]) -> Iterator[tuple[str, str, str]]:
    for user, name in enumerate(user_ids):
        own = slice(ratings.offsets[user], ratings.offsets[user + 1])
        for item, value in zip(ratings.items[own].tolist(), ratings.values[own].tolist(), strict=True):
            yield name, item_ids[item], spell_number(value)


def spell_number(value: float) -> str:
    return repr(value).removesuffix(".0")


def write_rows(target: Path | None, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with _opened(target) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


@contextmanager
def _opened(target: Path | None) -> Iterator[IO[str]]:
    if target is None:
        with naming_failures("to stdout"):
            try:
                yield sys.stdout
                sys.stdout.flush()
            except OSError:
                sys.stdout.close()  # or Python would try the rest again as it exits, and report that too
                raise
    else:
        with atomic(target) as path, path.open("w", encoding="utf-8", newline="") as file:
            yield file

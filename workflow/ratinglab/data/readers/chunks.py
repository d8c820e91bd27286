"""What every format hands on: chunks of raw fields, and an account of how the file was read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from typing import Any

import pyarrow as pa

from ratinglab.errors import RatinglabError

Record = tuple[int, Sequence[Any]]  # a line number, and that line's fields


@dataclass
class Reading:
    file: str
    format: str = ""
    separator: str | None = None
    header: bool = True
    columns: dict[str, str] = field(default_factory=dict)  # each role's column
    signal: str = "ratings"
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Chunk:
    fields: dict[str, pa.Array | pa.ChunkedArray]  # by role, as text
    lines: Sequence[int]
    place: str  # how to name a line, such as "ratings.csv, line"
    every_field: Sequence[
        pa.Array | pa.ChunkedArray
    ] = ()  # for the limit on length, if the file has more than `fields`


def past_limit(what: str, option: str, limit: int) -> RatinglabError:
    return RatinglabError(f"{what} is over the limit of {limit:,}. If that is intended, raise --{option}.")


def chunks_of(records: Iterable[Record], positions: dict[str, int], place: str) -> Iterator[Chunk]:
    """Chunks from a format that is read one record at a time."""
    remaining = iter(records)
    while batch := list(islice(remaining, 50_000)):
        fields = {
            role: pa.array([as_text(row[at]) if at < len(row) else "" for _, row in batch], pa.string())
            for role, at in positions.items()
        }
        longest = [max((cell for cell in row if isinstance(cell, str)), key=len, default="") for _, row in batch]
        yield Chunk(fields, [line for line, _ in batch], place, every_field=[pa.array(longest, pa.string())])


def as_text(value: Any) -> str:
    """A typed cell as a text file would spell it, so that 7, 7.0 and "7" are one id in any format."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how pandas writes an empty cell
        return ""
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)

"""JSON Lines: one object a line."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import Chunk, Chunker, Reading, Record
from ratinglab.data.readers.columns import HEAD_ROWS, find_layout, plain
from ratinglab.data.readers.text import Block
from ratinglab.errors import RatinglabError

_key = lru_cache(maxsize=1024)(plain)


def read(name: str, blocks: Iterable[Block], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    reading.format = "JSON Lines"
    place = f"{name}, line"
    objects = _objects(blocks, place)
    head = list(islice(objects, HEAD_ROWS))
    names = {_key(key): key for _, entry in head for key in entry}
    layout = find_layout([list(names.values())], options, reading, named=True)

    def records() -> Iterator[Record]:
        for line, entry in chain(head, objects):
            by_key = {_key(key): value for key, value in entry.items()}
            row = [by_key.get(key) for key in names]
            for role, at in layout.positions.items():
                if isinstance(row[at], list | dict):
                    raise RatinglabError(f"{place} {line}: the {role} is {row[at]}, not a single value.")
            yield line, row

    yield from Chunker(layout.positions, place, options).of_records(records())


def _objects(blocks: Iterable[Block], place: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for first, text in blocks:
        for line, source in enumerate(text.decode().split("\n"), first):
            if not source.strip():
                continue
            try:
                entry = json.loads(source)
            except (ValueError, RecursionError):
                entry = None
            if not isinstance(entry, dict):
                raise RatinglabError(
                    f"{place} {line}: {source[:60]!r} is not one whole JSON object. "
                    "Is the file cut off? JSON Lines has one object on each line."
                )
            yield line, entry

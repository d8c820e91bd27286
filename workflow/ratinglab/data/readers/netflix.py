"""The Netflix Prize layout: a line `movie:`, then that movie's `user,rating,date` lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from ratinglab.data.readers.chunks import Chunk, Reading
from ratinglab.data.readers.columns import Layout
from ratinglab.data.readers.delimited import parse
from ratinglab.data.readers.text import Block
from ratinglab.errors import RatinglabError

OPENING = re.compile(r"\s*\d+:\n(?:\d+,|\s*$)")
_LAYOUT = Layout(first=0, width=3, positions={"user": 0, "rating": 1, "time": 2})


def read(name: str, blocks: Iterable[Block], reading: Reading) -> Iterator[Chunk]:
    reading.format = "Netflix Prize"
    reading.columns = {"user": "column 1", "item": "movie lines", "rating": "column 2", "time": "column 3"}
    place, movie = f"{name}, line", ""
    for line, text in blocks:
        for piece in text.split(":\n"):
            end = piece.rfind("\n") + 1
            rows, next_movie = piece[:end], piece[end:]
            for chunk in parse((line, rows), ",", _LAYOUT, place):
                yield replace(chunk, fields=chunk.fields | {"item": pa.repeat(movie, len(chunk.lines))})
            line += rows.count("\n")
            if next_movie and not next_movie.isdecimal():
                raise RatinglabError(f"{place} {line}: {next_movie!r} is no movie number.")
            movie = next_movie or movie
            line += 1

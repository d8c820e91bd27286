"""The Netflix Prize layout: a line `movie:`, then that movie's `user,rating,date` lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import Chunk, Chunker
from ratinglab.data.readers.delimited import parse
from ratinglab.data.readers.layout import Layout, Reading
from ratinglab.data.readers.text import Block, parse_ahead
from ratinglab.errors import RatinglabError

OPENING = re.compile(rb"\s*\d+:\n(?:\d+,|\d+:|\s*$)")
_MOVIE = ":"


def read(name: str, blocks: Iterable[Block], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    if options.where or options.layout == "wide":
        raise RatinglabError(f"{name} has the Netflix Prize's layout, to which --where and --layout do not apply.")
    reading.format = "Netflix Prize"
    reading.columns = {"user": "column 1", "item": "movie lines", "rating": "column 2", "time": "column 3"}
    chunker = Chunker(Layout(0, 3, {"user": 0, "rating": 1, "time": 2}), f"{name}, line", options)

    def as_table(block: Block) -> list[Chunk]:
        """A movie's line becomes a row, with the movie as its user and a mark as its rating."""
        return parse((block[0], block[1].replace(b":\n", f",{_MOVIE},\n".encode())), ",", 3, chunker)

    movie = ""
    for chunk in chain.from_iterable(parse_ahead(as_table, blocks)):
        ratings, movie = _without_movie_rows(chunk, movie)
        yield ratings


def _without_movie_rows(chunk: Chunk, movie: str) -> tuple[Chunk, str]:
    """The ratings with their movies, starting with `movie`, and the movie that the chunk ends in."""
    users, ratings = chunk.fields["user"], chunk.fields["rating"]
    is_movie = np.from_dlpack(ratings.indices) == pc.index(ratings.dictionary, _MOVIE).as_py()
    movie_rows = np.flatnonzero(is_movie)
    movies = [movie, *users.take(movie_rows).to_pylist()]
    items = pa.DictionaryArray.from_arrays(np.cumsum(is_movie, dtype=np.int32), movies)
    rated, place_of = pa.array(~is_movie), chunk.place_of
    fields = {role: _without_unused(column.filter(rated)) for role, column in (chunk.fields | {"item": items}).items()}
    before = movie_rows - np.arange(len(movie_rows))  # how many ratings precede each movie's line
    return Chunk(fields, lambda row: place_of(row + int(np.searchsorted(before, row, side="right")))), movies[-1]


def _without_unused(column: pa.Array) -> pa.Array:
    """A movie's number must not linger among the users' spellings, nor the mark among the ratings'."""
    if not pa.types.is_dictionary(column.type):
        return column
    recoded = column.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(recoded.indices, column.dictionary.take(recoded.dictionary))

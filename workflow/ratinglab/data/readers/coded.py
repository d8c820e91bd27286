"""A column of text kept as codes, so that a large file fits in memory and each spelling is parsed once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.ratings import Bools, Ints

_ROWS_MERGED_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Coded:
    codes: Ints  # each row's place in `spellings`
    spellings: pa.Array

    def is_empty(self) -> Bools:
        empty = np.from_dlpack(pc.binary_length(self.spellings)) == 0
        return empty[self.codes] if empty.any() else np.zeros(len(self.codes), dtype=np.bool_)

    def tally(self) -> Ints:
        """How many rows have each spelling. In pieces, since `bincount` copies its input to 64 bits."""
        pieces = np.array_split(self.codes, 1 + len(self.codes) // _ROWS_MERGED_AT_ONCE)
        return np.sum([np.bincount(piece, minlength=len(self.spellings)) for piece in pieces], axis=0)

    def blanked(self, rows: Bools) -> "Coded":
        """With those rows empty, and without the spellings that only they had."""
        codes = np.where(rows, np.int32(len(self.spellings)), self.codes)
        return Coded(codes, pa.concat_arrays([self.spellings, pa.array([""])])).select(np.ones_like(rows))

    def select(self, keep: Bools) -> "Coded":
        """Those rows, and only the spellings that they use."""
        codes, used = self.codes[keep], np.zeros(len(self.spellings), dtype=np.bool_)
        used[codes] = True
        return Coded((np.cumsum(used, dtype=np.int32) - 1)[codes], self.spellings.filter(used))


class Column:
    """Gathers one field of the chunks. Taking the result empties it."""

    def __init__(self) -> None:
        self._merged: list[pa.Array] = []
        self._pieces: list[pa.Array] = []
        self._rows = 0

    def add(self, piece: pa.Array) -> None:
        self._pieces.append(piece)
        self._rows += len(piece)
        if self._rows >= _ROWS_MERGED_AT_ONCE:  # until merged, each piece has a copy of the spellings
            self._merged.append(_joined(self._pieces))
            self._pieces, self._rows = [], 0

    def take(self) -> Any:
        """The column as `Coded`, as floats if every piece came as numbers, or None if there was none."""
        pieces, self._merged, self._pieces = self._merged + self._pieces, [], []
        if _are_numbers(pieces):
            return np.concatenate(list(map(np.from_dlpack, pieces)), dtype=np.float64) if pieces else None
        whole = _joined(pieces)
        return Coded(np.from_dlpack(whole.indices), pc.utf8_trim_whitespace(whole.dictionary))


def _are_numbers(pieces: list[pa.Array]) -> bool:
    return all(pa.types.is_integer(piece.type) for piece in pieces)


def _joined(pieces: list[pa.Array]) -> pa.Array:
    if not _are_numbers(pieces):
        pieces = [piece.cast(pa.string()).dictionary_encode() if _are_numbers([piece]) else piece for piece in pieces]
    return pa.concat_arrays(pa.chunked_array(pieces).unify_dictionaries().chunks)

"""The line that each row came from."""

from bisect import bisect_right
from collections.abc import Callable

from ratinglab.data.ratings import Bools
from ratinglab.data.readers.chunks import Chunk
from ratinglab.data.readers.coded import Coded
from ratinglab.data.readers.numbers import BadSpelling


class Places:
    def __init__(self) -> None:
        self.rows = 0
        self._starts: list[int] = []
        self._namers: list[Callable[[int], str]] = []

    def add(self, chunk: Chunk) -> None:
        self._starts.append(self.rows)
        self._namers.append(chunk.place_of)
        self.rows += len(chunk)

    def of_first(self, marked: Bools) -> str:
        row = int(marked.argmax())
        k = bisect_right(self._starts, row) - 1
        return self._namers[k](row - self._starts[k])

    def explain(self, bad: BadSpelling, column: Coded, what: str) -> str:
        spelling = column.spellings[bad.index].as_py()[:60]
        return f"{self.of_first(column.codes == bad.index)}: the {what} {spelling!r} {bad.reason}."

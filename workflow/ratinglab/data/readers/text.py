"""Text files as tables: delimited text, the Netflix Prize's layout, JSON and JSON Lines.

Text comes in blocks of whole lines, which several threads parse.
"""

import codecs
import csv
import io
import json
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, product
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Ints
from ratinglab.data.readers.tables import (
    Batch,
    Objects,
    Record,
    Request,
    Result,
    Span,
    Table,
    check_size,
    in_batches,
    past_limit,
)
from ratinglab.errors import RatinglabError
from ratinglab.machine import available_cores

Block = tuple[int, bytes]  # the number of its first line, and its text as UTF-8 with plain newlines

NO_SEPARATOR = "\x1f"  # no text holds it. It also stands in for one of several characters, which `csv` does not take
_BLOCK_CHARACTERS = 2**21
_LONGEST_LINE_IN_FIELDS = 64
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SEPARATORS = ("::", "\t", ";", "|", ",")  # a comma comes last, since it may be a decimal mark
_QUOTED = r'"[^"]*"'
_SPARE_SPACES = re.compile(rf"({_QUOTED})|(?<= ) +|^ +| +$".encode(), re.MULTILINE)
# An array; an object over several lines; an object that opens with an array of objects, or with pandas' columns.
_JSON = re.compile(r'\s*(\[\s*[\[{\]]|\{\s*\n|\{\s*"[^"]*"\s*:\s*(\[\s*\{|\{\s*"0"\s*:)[^\n]*\n?$)')
_JSON_LINES = re.compile(rb'^\s*(\[\s*)?\{\s*"', re.MULTILINE)
_NETFLIX = re.compile(rb"\s*\d+:\n(?:\d+,|\d+:|\s*$)")


class NotText(RatinglabError):
    def __init__(self, name: str, encoding: str) -> None:
        super().__init__(
            f"{name} is not {encoding} text. Name its encoding, such as `--encoding cp1252` for a CSV from Excel."
        )


def text_table(name: str, stream: IO[bytes], start: bytes, request: Request) -> Table:
    """A byte-order mark at the `start` names the encoding. Without one, the options do."""
    options = request.options
    encoding = next((own for mark, own in _MARKS.items() if start.startswith(mark)), options.encoding)
    pieces = _decoded(name, stream, encoding, options)
    opening = next(pieces, "")
    if _JSON.match(opening[:512]):
        return _json_document(name, opening + "".join(pieces), request)
    blocks = _blocks(name, chain([opening], pieces), options.max_field)
    first = next(blocks, (1, b"\n"))
    if _JSON_LINES.search(first[1][:200]):
        return _json_lines(name, chain([first], blocks), request)
    if request.head_rows is None:
        first = (1, b"".join(text for _, text in (first, *blocks)))
    if _NETFLIX.match(first[1]):
        return Netflix(name, first, blocks)
    return Delimited(name, first[1], blocks, request)


class Delimited(Table):
    kind = "text"
    separator: str

    def __init__(self, name: str, first: bytes, rest: Iterable[Block], request: Request) -> None:
        self.place, self._first, self._rest, self._blank_lines = f"{name}, line", first, rest, list[int]()
        self.separator = request.options.sep or _separator(first[: _end_of_line(first, 40)].decode(), request)
        opening = first[: _end_of_line(first, 5 * request.head_rows)] if request.head_rows else first
        records = _records((1, _single_spaced(opening, self.separator)), self.separator, self.place, strict=False)
        self._opening = list(islice(records, request.head_rows))

    @property
    def head(self) -> list[list[str]]:
        return [list(row) for _, row in self._opening]

    def map(self, work: Callable[[Batch], Result], span: Span) -> Iterator[Result]:
        if span.first == len(self._opening):
            return iter(())
        line = self._opening[span.first][0]
        blocks: Iterable[Block] = chain([(line, self._first[_end_of_line(self._first, line - 1) :])], self._rest)
        if span.is_matrix:
            blocks = self._noting_blank_lines(blocks)
        return _on_threads(lambda block: list(map(work, _parse(block, self.separator, span, self.place))), blocks)

    def row_numbers(self, lines: Ints, span: Span) -> Ints:
        return lines - self._opening[span.first][0] + 1 - np.searchsorted(self._blank_lines[:], lines)

    def _noting_blank_lines(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """A line with no separator is no row of a matrix."""
        for first, text in blocks:
            lines = _single_spaced(text, self.separator).split(b"\n")[:-1]
            self._blank_lines += [k for k, line in enumerate(lines, first) if self.separator.encode() not in line]
            yield first, text


class Netflix(Table):
    """A line `movie:`, then that movie's `user,rating,date` lines."""

    kind = "Netflix Prize"

    def __init__(self, name: str, first: Block, rest: Iterable[Block]) -> None:
        self.place, self.names, self._blocks = (
            f"{name}, line",
            ["user", "movie", "rating", "date"],
            chain([first], rest),
        )

    @property
    def head(self) -> list[list[str]]:
        return [self.names or []]

    def map(self, work: Callable[[Batch], Result], span: Span) -> Iterator[Result]:
        return _on_threads(lambda block: [work(self._batch(block))], self._opening_with_movies())

    def _opening_with_movies(self) -> Iterator[Block]:
        """Each block repeats the line of the movie that the one before it ended in."""
        movie = b""
        for line, text in self._blocks:
            text = movie + text
            yield line - bool(movie), text
            end = text.rfind(b":\n")
            movie = text[text.rfind(b"\n", 0, end) + 1 : end + 2]

    def _batch(self, block: Block) -> Batch:
        """A movie's line is parsed as a row, with the movie as its user and a colon as its rating."""
        parts = _parse((block[0], block[1].replace(b":\n", b",:,\n")), ",", Span(0, 3, [0, 1, 2]), self.place)
        users, ratings, dates = (pa.concat_arrays([part.columns[at] for part in parts]) for at in range(3))
        is_movie = np.array(pc.equal(ratings, ":"))
        movies = pa.DictionaryArray.from_arrays(
            (np.cumsum(is_movie, dtype=np.int32) - 1).clip(0), users.filter(is_movie)
        )
        lines = np.concatenate([part.line_numbers() for part in parts])
        return Batch({0: users, 1: movies, 2: ratings, 3: dates}, lines).take(np.flatnonzero(~is_movie))


def _decoded(name: str, stream: IO[bytes], encoding: str, options: ReadOptions) -> Iterator[str]:
    text = io.TextIOWrapper(stream, encoding)
    try:
        while piece := text.read(_BLOCK_CHARACTERS):
            check_size(name, stream.tell(), options)
            if "\0" in piece:
                raise NotText(name, encoding)
            yield piece
    except UnicodeError:
        raise NotText(name, encoding) from None


def _blocks(name: str, pieces: Iterable[str], max_field: int) -> Iterator[Block]:
    line, rest = 1, b""
    for piece in pieces:
        text = rest + piece.encode()
        end = _end_of_records(text, max_field) if len(piece) == _BLOCK_CHARACTERS else 0
        block, rest = text[:end], text[end:]
        if end:
            yield line, block
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # faster than bytes.count
        if len(piece) == _BLOCK_CHARACTERS and len(rest) > max_field * _LONGEST_LINE_IN_FIELDS:
            raise past_limit(f"{name}: the length of a field", "max-field", max_field)
    if rest:
        yield line, rest if rest.endswith(b"\n") else rest + b"\n"


def _end_of_records(text: bytes, max_field: int) -> int:
    """The last end of a line that lies in no quoted field. A quote further back than a field is long opens none."""
    last = end = text.rfind(b"\n") + 1
    quotes = text.count(b'"', 0, end) if b'"' in text else 0
    while quotes % 2 and last - end <= max_field:
        before = text.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - text.count(b'"', before, end), before
    return last if quotes % 2 else end


def _on_threads(parse: Callable[[Block], list[Result]], blocks: Iterable[Block]) -> Iterator[Result]:
    """Unlike `Executor.map`, it reads only a few blocks ahead."""
    threads = min(available_cores(), 4)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[list[Result]]] = deque()
        for block in blocks:
            pending.append(pool.submit(parse, block))
            if len(pending) > 2 * threads:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _separator(opening: str, request: Request) -> str:
    """The one that makes a header of some line, or else the one that cuts most lines into as many fields."""
    for line, sep in product(reversed(opening.split("\n")), _SEPARATORS):
        if sep in line and request.is_header(line.replace('"', "").split(sep)):
            return sep
    lines = [line for line in re.sub(_QUOTED, "x", opening).split("\n") if line.strip()]
    sample = lines[len(lines) // 2 - 1 :] if len(lines) > 3 else lines  # titles come first
    counts = {sep: [line.count(sep) for line in sample if sep in line] for sep in _SEPARATORS}
    agreeing = {sep: max(Counter(own).values()) for sep, own in counts.items() if own and 2 * len(own) >= len(sample)}
    return max(agreeing, key=agreeing.__getitem__, default=" ")


def _end_of_line(text: bytes, lines: int) -> int:
    end = 0
    for _ in range(lines):
        end = text.find(b"\n", end) + 1 or len(text)
    return end


def _single_spaced(text: bytes, sep: str) -> bytes:
    uneven = sep == " " and (text.startswith(b" ") or any(spare in text for spare in (b"  ", b" \n", b"\n ")))
    return _SPARE_SPACES.sub(rb"\1", text) if uneven else text


def _parse(block: Block, sep: str, span: Span, place: str) -> list[Batch]:
    """Arrow parses a block of one record a line. The slower `csv` takes any other, and knows its line numbers."""
    line, text = block[0], _single_spaced(block[1], sep)
    if text.isspace():
        return []
    if columns := _regular_columns(text, sep, span.width):
        return [Batch(dict(enumerate(columns)), range(line, line + len(columns[0])))]
    return list(in_batches(_of_width(_records((line, text), sep, place), span.width, place), span))


def _regular_columns(text: bytes, sep: str, width: int) -> list[pa.Array]:
    """Arrow splits on one character, so `a::b` is read as three columns, of which the second must be null."""
    quote = b'"' in text and '"'
    if not sep.isascii() or len(set(sep)) > 1 or (quote and (f'{sep} "'.encode() in text or text.count(b'"') % 2)):
        return []
    types = {str(k): pa.null() if k % len(sep) else pa.string() for k in range((width - 1) * len(sep) + 1)}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=len(text) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=sep[0], quote_char=quote, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False),
        )
    except pa.ArrowInvalid:
        return []
    if quote and len(table) != text.count(b"\n"):
        return []
    return [column.chunk(0) for column in table.combine_chunks().columns[:: len(sep)]]


def _records(block: Block, sep: str, place: str, strict: bool = True) -> Iterator[Record]:
    first, text = block[0], block[1].decode()
    delimiter = sep if len(sep) == 1 else NO_SEPARATOR
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # the user's own limit is checked later
    reader = csv.reader(
        io.StringIO(text.replace(sep, delimiter)), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = first
    try:
        for row in reader:
            yield line, row if delimiter == sep else [cell.replace(delimiter, sep) for cell in row]
            line = first + reader.line_num
    except csv.Error as error:
        raise RatinglabError(f"{place} {line}: a quote is not closed, or the file is cut off ({error}).") from None


def _of_width(records: Iterable[Record], width: int, place: str) -> Iterator[Record]:
    for line, row in records:
        if not "".join(row).strip():
            continue
        if len(row) < width or "".join(row[width:]).strip():
            cause = "Is the file cut off?" if len(row) < width else "Does a field hold the separator?"
            raise RatinglabError(f"{place} {line}: found {len(row)} fields, not {width}, in {row[:8]}. {cause}")
        yield line, row


def _json_document(name: str, content: str, request: Request) -> Table:
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        if content.lstrip().startswith("{") and content[: error.pos].rstrip(" ").endswith("}\n") and error.colno == 1:
            return _json_lines(name, [(1, content.encode())], request)
        raise RatinglabError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}). Is it cut off?") from None
    if isinstance(document, dict):  # as a web service wraps its rows
        arrays = [value for value in document.values() if isinstance(value, list)]
        document = arrays[0] if len(arrays) == 1 else None
    if not isinstance(document, list) or not all(isinstance(entry, dict) for entry in document):
        raise RatinglabError(
            f"{name} is JSON, but not an array with an object for each rating. "
            "pandas writes one with to_json(orient='records')."
        )
    return Objects("JSON", f"{name}, object", enumerate(document, 1), request)


def _json_lines(name: str, blocks: Iterable[Block], request: Request) -> Table:
    return Objects("JSON Lines", f"{name}, line", _objects(blocks, f"{name}, line"), request)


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

"""Delimited text: comma, semicolon, tab, bar, `::` or spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, product

import pyarrow as pa
import pyarrow.csv

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import Chunk, Chunker, Record
from ratinglab.data.readers.header import find_header, find_layout
from ratinglab.data.readers.layout import HEAD_ROWS, Reading
from ratinglab.data.readers.text import Block, parse_ahead
from ratinglab.errors import RatinglabError

_UNIT = "\x1f"  # stands in for a separator of several characters, which `csv` does not take
_SNIFFED = ("\t", ";", "|", ",")  # a comma comes last, since it may be a decimal mark
_QUOTED = r'"[^"]*"'
_SPARE_SPACES = re.compile(rf"({_QUOTED})|(?<= ) +|^ +| +$".encode(), re.MULTILINE)


def read(name: str, first: bytes, rest: Iterable[Block], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    sep = options.sep or _separator(first[: _end_of_line(first, 40)].decode(), options)
    reading.format, reading.separator = "text", sep
    place = f"{name}, line"
    opening = _single_spaced(first[: _end_of_line(first, 5 * HEAD_ROWS)], sep)
    head = list(islice(_records((1, opening), sep, place, strict=False), HEAD_ROWS))
    layout = find_layout([list(row) for _, row in head], options, reading)
    if layout.first == len(head):
        return
    line = head[layout.first][0]
    chunker = Chunker(layout, place, options, line)
    blocks: Iterable[Block] = chain([(line, first[_end_of_line(first, line - 1) :])], rest)
    if layout.matrix:
        blocks = _noting_blank_lines(blocks, sep, chunker.blank_lines)
    yield from chain.from_iterable(parse_ahead(lambda block: parse(block, sep, layout.width, chunker), blocks))


def rows_of(name: str, text: str) -> list[list[str]]:
    """All of a small table that holds no events."""
    lines = [line for line in text.split("\n", 40)[:40] if line.strip()]
    # Titles are full of commas and spaces, so the separator is the one that ends the first field of most lines.
    ends = Counter(found[1] for line in lines if (found := re.match(rf"(?:{_QUOTED}|.*?)(::|[\t;|,])", line)))
    sep, plain = max(ends, key=ends.__getitem__, default=","), re.sub(r"\r\n?", "\n", text)
    return [list(row) for _, row in _records((1, plain.encode()), sep, f"{name}, line", strict=False) if any(row)]


def _noting_blank_lines(blocks: Iterable[Block], sep: str, noted: list[int]) -> Iterator[Block]:
    """A line with no separator is no row of a matrix."""
    for first, text in blocks:
        lines = _single_spaced(text, sep).split(b"\n")[:-1]
        noted += [k for k, line in enumerate(lines, first) if sep.encode() not in line]
        yield first, text


def _end_of_line(text: bytes, lines: int) -> int:
    end = 0
    for _ in range(lines):
        end = text.find(b"\n", end) + 1 or len(text)
    return end


def _separator(opening: str, options: ReadOptions) -> str:
    """The one that makes a known header of some line. Without such a header, the sniffer's."""
    lines = opening.split("\n")
    for line, sep in product(reversed(lines), (*_SNIFFED, "::")):
        if sep in line and find_header([line.replace('"', "").split(sep)], options) is not None:
            return sep
    unquoted = [line for line in re.sub("[\"']", "", re.sub(_QUOTED, "x", opening)).split("\n") if line.strip()]
    sample = unquoted[len(unquoted) // 2 :]  # titles come first
    if sum("::" in line for line in sample) > len(sample) / 2:
        return "::"
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SNIFFED)
    separated = [line for line in sample if any(sep in line for sep in _SNIFFED)]
    # Ragged lines defeat the sniffer. One line then gives the separator, so that the error can name them.
    for attempt in (separated, separated[:1]) if len(separated) >= len(sample) / 2 else ():
        with suppress(csv.Error):
            return sniffer.sniff("\n".join(attempt), "".join(_SNIFFED)).delimiter
    return " "


def _single_spaced(text: bytes, sep: str) -> bytes:
    uneven = sep == " " and (text.startswith(b" ") or any(spare in text for spare in (b"  ", b" \n", b"\n ")))
    return _SPARE_SPACES.sub(rb"\1", text) if uneven else text


def parse(block: Block, sep: str, width: int, chunker: Chunker) -> list[Chunk]:
    """Arrow parses a block of one record a line. The slower `csv` takes any other, and knows its line numbers."""
    line, text = block[0], _single_spaced(block[1], sep)
    if text.isspace():
        return []
    if columns := _regular_columns(text, sep, width):
        return [chunker.of_columns(dict(enumerate(columns)), range(line, line + len(columns[0])))]
    return list(chunker.of_records(_of_width(_records((line, text), sep, chunker.place), width, chunker.place)))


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
    delimiter = sep if len(sep) == 1 else _UNIT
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

"""Delimited text: comma, semicolon, tab, bar, `::` or spaces."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import Chunk, Reading, Record, chunks_of
from ratinglab.data.readers.columns import HEAD_ROWS, Layout, find_layout
from ratinglab.data.readers.text import Block
from ratinglab.errors import RatinglabError

_UNIT = "\x1f"  # stands in for a separator of several characters, which `csv` does not take
_QUOTED = r'"[^"]*"'
_SPARE_SPACES = re.compile(rf"({_QUOTED})|(?<= ) +|^ +| +$", re.MULTILINE)


def read(name: str, first: str, rest: Iterable[Block], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    sep = options.sep or _sniff(first)
    reading.format, reading.separator = "text", sep
    place = f"{name}, line"
    opening = first[: _end_of_line(first, 20 * HEAD_ROWS)]
    head = list(islice(_records((1, _single_spaced(opening, sep)), sep, place, strict=False), HEAD_ROWS))
    layout = find_layout([list(row) for _, row in head], options, reading)
    if layout.first == len(head):
        return
    line = head[layout.first][0]
    for start, text in chain([(line, first[_end_of_line(first, line - 1) :])], rest):
        yield from parse((start, _single_spaced(text, sep)), sep, layout, place)


def _end_of_line(text: str, lines: int) -> int:
    end = 0
    for _ in range(lines):
        end = text.find("\n", end) + 1 or len(text)
    return end


def _sniff(text: str) -> str:
    """Titles come first, so the sniffer is shown the later half of the opening lines, without quoted text."""
    opening = re.sub(_QUOTED, "x", text[: _end_of_line(text, 40)])
    lines = [line for line in re.sub("[\"']", "", opening).split("\n") if line.strip()]
    sample = lines[len(lines) // 2 :]
    if sum("::" in line for line in sample) > len(sample) / 2:
        fallback = "::"
        if "::" in lines[0]:
            return fallback
    else:
        fallback = " "
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", "|", ","]
    # Ragged lines defeat the sniffer. Single lines then find the separator, so that the error can name them.
    for attempt in (sample, *([line] for line in sample if fallback == " ")):
        try:
            return sniffer.sniff("\n".join(attempt), "".join(sniffer.preferred)).delimiter
        except csv.Error:
            if not all(re.search("[\t;|,]", line) for line in sample[:-1] or sample):
                break
    return fallback


def _single_spaced(text: str, sep: str) -> str:
    uneven = sep == " " and (text.startswith(" ") or any(spare in text for spare in ("  ", " \n", "\n ")))
    return _SPARE_SPACES.sub(r"\1", text) if uneven else text


def parse(block: Block, sep: str, layout: Layout, place: str) -> Iterator[Chunk]:
    """Arrow parses a block of one record a line. The slower `csv` takes any other, and knows its line numbers."""
    line, text = block
    if columns := _regular_columns(text, sep, layout.width):
        fields = {role: columns[at] for role, at in layout.positions.items()}
        yield Chunk(fields, range(line, line + len(columns[0])), place, every_field=columns)
    elif not text.isspace():
        yield from chunks_of(_of_width(_records(block, sep, place), layout.width, place), layout.positions, place)


def _regular_columns(text: str, sep: str, width: int) -> list[pa.ChunkedArray]:
    """Arrow splits on one character, so `a::b` is read as three columns, of which the second must be null."""
    has_quotes = '"' in text
    if not sep.isascii() or len(set(sep)) > 1 or (has_quotes and (f'{sep} "' in text or text.count('"') % 2)):
        return []
    types = {str(k): pa.null() if k % len(sep) else pa.string() for k in range((width - 1) * len(sep) + 1)}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=2**19),
            pyarrow.csv.ParseOptions(delimiter=sep[0], newlines_in_values=has_quotes, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False),
        )
    except pa.ArrowInvalid:
        return []
    return [] if has_quotes and len(table) != text.count("\n") else table.columns[:: len(sep)]


def _records(block: Block, sep: str, place: str, strict: bool = True) -> Iterator[Record]:
    first, text = block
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

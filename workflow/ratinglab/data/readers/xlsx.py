"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import Chunk, Chunker, as_text
from ratinglab.data.readers.header import find_header, find_layout
from ratinglab.data.readers.layout import HEAD_ROWS, Reading
from ratinglab.errors import RatinglabError, advice


def read(name: str, stream: IO[bytes], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    import openpyxl  # slow to import, and few files need it

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        heads = {sheet.title: _head(sheet) for sheet in workbook.worksheets}
        title = _choose_sheet(name, heads, options)
        reading.format = f"xlsx, sheet {title!r}"
        layout = find_layout(heads[title], options, reading)
        records = islice(enumerate(workbook[title].values, 1), layout.first, None)
        yield from Chunker(layout, f"{name}, row", options, layout.first + 1).of_records(records)
    except (KeyError, ParseError) as error:
        raise RatinglabError(f"{name} is a damaged workbook: {error}") from None


def _head(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would cut the sheet short
    return [[as_text(cell) for cell in row] for row in islice(sheet.values, HEAD_ROWS)]


def _choose_sheet(name: str, heads: dict[str, list[list[str]]], options: ReadOptions) -> str:
    if options.member in heads:
        return options.member
    filled = [title for title, head in heads.items() if any(map(any, head))]
    candidates = [title for title in filled if find_header(heads[title], options) is not None] or filled
    if not candidates:
        raise RatinglabError(f"{name} is empty.")
    if len(candidates) > 1 or (options.member and len(heads) > 1):
        choices = " or ".join(advice("--member", title) for title in filled)
        raise RatinglabError(f"Name the sheet of {name} that holds the ratings: {choices}.")
    return candidates[0]

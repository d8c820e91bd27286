"""JSON: one object a line, or one array of objects."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import IO, Any

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import Chunk, Chunker, Record, as_text
from ratinglab.data.readers.containers import check_size
from ratinglab.data.readers.header import find_layout
from ratinglab.data.readers.layout import HEAD_ROWS, Reading
from ratinglab.data.readers.names import EVENT_KINDS, QUANTITIES, plain
from ratinglab.data.readers.nested import dotted, paths_in, value_at
from ratinglab.data.readers.text import Block
from ratinglab.errors import RatinglabError

Numbered = tuple[int, dict[str, Any]]

# An array; an object over several lines; an object that opens with an array of objects, or with pandas' columns.
DOCUMENT = re.compile(r'\ufeff?\s*(\[\s*[\[{\]]|\{\s*\n|\{\s*"[^"]*"\s*:\s*(\[\s*\{|\{\s*"0"\s*:)[^\n]*\n?$)')
_WORTH_A_WARNING = set(f"{EVENT_KINDS} {QUANTITIES} amount rating timestamp".split())
_key = lru_cache(maxsize=1024)(plain)


def read_lines(name: str, blocks: Iterable[Block], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    reading.format = "JSON Lines"
    return _chunks(_objects(blocks, f"{name}, line"), f"{name}, line", options, reading)


def read_document(name: str, stream: IO[bytes], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    reading.format = "JSON"
    content = bytearray()
    while piece := stream.read(2**22):
        content += piece
        check_size(name, len(content), options)
    try:
        document = json.loads(content.decode(options.encoding).removeprefix("\ufeff"))
    except UnicodeError:
        raise RatinglabError(f"{name} is not {options.encoding} text. Name its encoding with --encoding.") from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and error.doc.lstrip().startswith("{") and error.lineno > 1:
            return read_lines(name, [(1, error.doc.encode())], options, reading)
        raise RatinglabError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}). Is it cut off?") from None
    if isinstance(document, dict):  # as a web service wraps its rows
        arrays = [value for value in document.values() if isinstance(value, list)]
        document = arrays[0] if len(arrays) == 1 else None
    if not isinstance(document, list) or not all(isinstance(entry, dict) for entry in document):
        raise RatinglabError(
            f"{name} is JSON, but not an array with an object for each rating. "
            "pandas writes one with to_json(orient='records')."
        )
    return _chunks(enumerate(document, 1), f"{name}, object", options, reading)


def _chunks(objects: Iterator[Numbered], place: str, options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    head = list(islice(objects, HEAD_ROWS))
    paths = dict.fromkeys(path for _, entry in head for path in paths_in(entry))
    inner = {dotted(path): path for path in paths if len(path) > 1}
    parents = {_key(path[0]) for path in inner.values()}
    names = {_key(path[0]): path[0] for path in paths if _key(path[0]) not in parents}
    # A field that only some kinds of event have may first come late.
    asked = [entry.partition("=")[2] for entry in options.columns or ()] + [c.partition("=")[0] for c in options.where]
    known = set(map(plain, [*names, *inner]))
    late = {name: tuple(name.split(".")) for name in map(str.strip, asked) if plain(name) not in known}
    late = {
        name: path for name, path in late.items() if len(head) == HEAD_ROWS and plain(name) and not name.isdecimal()
    }
    inner |= late

    def row_of(entry: dict[str, Any]) -> list[Any]:
        by_key = {_key(key): value for key, value in entry.items()}
        for key in (by_key.keys() - names.keys()) & _WORTH_A_WARNING:
            if key not in parents and key not in map(plain, late):
                reading.warn(
                    f"Ignored {key!r}, which the first {HEAD_ROWS} objects lack. To use it, name it in --columns."
                )
        return [by_key.get(key) for key in names] + [value_at(entry, path) for path in inner.values()]

    labels, rows = [*names.values(), *inner], [row_of(entry) for _, entry in head]
    opening = [labels, *(list(map(as_text, row)) for row in rows)]
    layout = find_layout(opening, options, reading, named=True, nested=len(inner))
    reading.clues.has_typed_numbers = {type(row[at]) for row in rows for at in layout.values_at} - {
        type(None),
        int,
    } == {float}

    def records() -> Iterator[Record]:
        unseen = {labels.index(name) for name in late}
        for line, entry in chain(head, objects):
            row = row_of(entry)
            for role, at in layout.positions.items():
                if isinstance(row[at], list | dict):
                    raise RatinglabError(f"{place} {line}: the {role} is {row[at]}, not a single value.")
            unseen = unseen and {at for at in unseen if row[at] is None}
            yield line, row
        if unseen:
            raise RatinglabError(f"There is no field {labels[min(unseen)]!r} among {labels[: -len(late)][:30]}.")

    yield from Chunker(layout, place, options).of_records(records())


def _objects(blocks: Iterable[Block], place: str) -> Iterator[Numbered]:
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

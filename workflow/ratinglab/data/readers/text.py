"""Text files as blocks of whole lines, which several threads parse."""

import codecs
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, TypeVar

import numpy as np

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import past_limit
from ratinglab.data.readers.containers import check_size
from ratinglab.errors import RatinglabError
from ratinglab.machine import available_cores

Block = tuple[int, bytes]  # the number of its first line, and its text as UTF-8 with plain newlines
Parsed = TypeVar("Parsed")

_BLOCK_CHARACTERS = 2**21
_LONGEST_LINE_IN_FIELDS = 64


def blocks(name: str, stream: IO[bytes], options: ReadOptions) -> Iterator[Block]:
    encoding = "utf-8-sig" if codecs.lookup(options.encoding).name == "utf-8" else options.encoding
    text = io.TextIOWrapper(stream, encoding)
    advice = "Name its encoding: Excel saves CSV as `--encoding cp1252`, and Unicode text as `--encoding utf-16`."
    line = 1
    try:
        while start := text.read(_BLOCK_CHARACTERS):
            block = (start + _rest_of_record(name, start, text, options.max_field)).encode()
            check_size(name, stream.tell(), options)
            if b"\0" in block:
                raise RatinglabError(f"{name} holds NUL bytes, so it is not {options.encoding} text. {advice}")
            yield line, block if block.endswith(b"\n") else block + b"\n"
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # faster than bytes.count
    except UnicodeError:
        raise RatinglabError(f"{name} is not {options.encoding} text. {advice}") from None


def _rest_of_record(name: str, block: str, text: IO[str], max_field: int) -> str:
    """Up to the end of the line, and on while a quoted field is open."""
    longest = max_field * _LONGEST_LINE_IN_FIELDS
    rest = text.readline(longest)
    if len(rest) == longest:
        raise past_limit(f"{name}: the length of a field", "max-field", max_field)
    quotes = rest.count('"') + (block.count('"') if '"' in block else 0)
    while quotes % 2 and len(rest) < max_field and (more := text.readline(longest)):
        quotes += more.count('"')
        rest += more
    return rest


def parse_ahead(parse: Callable[[Block], Parsed], blocks: Iterable[Block]) -> Iterator[Parsed]:
    """`map` on several threads. Unlike `Executor.map`, it reads only a few blocks ahead."""
    threads = min(available_cores(), 4)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Parsed]] = deque()
        for block in blocks:
            pending.append(pool.submit(parse, block))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

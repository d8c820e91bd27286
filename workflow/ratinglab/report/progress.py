"""Progress: a bar in a terminal or a notebook, and a few lines in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from tqdm import tqdm

_LINES = 5
_BAR = "{desc} {percentage:3.0f}% |{bar:30}| {elapsed}"


@contextmanager
def progress(label: str, shown: bool = True, stream: TextIO | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share of the work which has just been done."""
    stream = stream or sys.stderr
    if shown and (stream.isatty() or "ipykernel" in sys.modules):
        with tqdm(total=100, desc=label, leave=False, bar_format=_BAR, file=stream, miniters=0) as bar:
            yield lambda share: bar.update(min(100 * share, 100 - bar.n))
        return
    done = 1e-9

    def advance(share: float) -> None:
        nonlocal done
        if shown and int((done + share) * _LINES) > int(done * _LINES):
            print(f"{label}: {done + share:.0%} done", file=stream)
        done += share

    yield advance

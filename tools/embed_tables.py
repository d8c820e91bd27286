"""Copies a run's Markdown tables into a document, between `<!-- table RUN NAME -->` and `<!-- end -->`.

python -m tools.embed_tables DOCUMENT RUN TABLES
"""

import re
import sys
from pathlib import Path


def with_tables(document: Path, run: str, tables: Path) -> str:
    def filled(slot: re.Match[str]) -> str:
        return slot[1] + (tables / f"{slot[2]}.md").read_text(encoding="utf-8") + slot[3]

    slots = re.compile(rf"(<!-- table {run} (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
    return slots.sub(filled, document.read_text(encoding="utf-8"))


def embed(document: Path, run: str, tables: Path) -> None:
    document.write_text(with_tables(document, run, tables), encoding="utf-8")


if __name__ == "__main__":
    embed(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))

"""Copies generated Markdown tables into a document, between `<!-- table NAME -->` and `<!-- end -->`."""

import re
import sys
from pathlib import Path

_SLOT = re.compile(r"(<!-- table (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_tables(document: Path, tables: Path) -> str:
    def filled(slot: re.Match[str]) -> str:
        return slot[1] + (tables / f"{slot[2]}.md").read_text(encoding="utf-8") + slot[3]

    return _SLOT.sub(filled, document.read_text(encoding="utf-8"))


def embed(document: Path, tables: Path) -> None:
    document.write_text(with_tables(document, tables), encoding="utf-8")


if __name__ == "__main__":
    embed(Path(sys.argv[1]), Path(sys.argv[2]))

"""Sections as one HTML file that needs no network."""

import base64
import hashlib
import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ratinglab.report.blocks import Block, Card, Figure, Section, TableBlock, walk
from ratinglab.report.table_formats import WRITERS

_TEMPLATES = Path(__file__).parent / "templates"
_DOTS_AN_INCH, _NARROW_INCHES = 200, 5
_INTERVAL = re.compile(r"(.*?)(\[[+−\d.%]+, [+−\d.%]+\],?)(.*)")
_CODE = re.compile(r"`((?:--[a-z]|[a-z_]+=)[^`]*)`")  # an option or a keyword, as messages quote it
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)")
_MEDIA_TYPES = {"png": "image/png", "pdf": "application/pdf", "csv": "text/csv", "json": "application/json"}


@dataclass(frozen=True)
class Page:
    subject: str  # what the report is about, for the browser's tab
    opening: Sequence[Block]
    sections: Sequence[Section]
    question: str = "What should count as a like?"
    lead: Card | None = None  # the answer, where there is just one. It stands above all else


def html(page: Page, reword: Callable[[str], str] = str) -> str:
    """`reword` is given the prose, and may spell its flags as keywords."""
    sections = [section for section in page.sections if section.blocks]
    script, style = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "reword": reword, "data_url": _data_url}
    environment.filters |= {
        "around_interval": _around_interval,
        "around_code": _CODE.split,
        "around_dates": _DATE.split,
    }
    return environment.get_template("page.html").render(
        page=page,
        sections=sections,
        numbers=_numbers(sections),
        writers=WRITERS,
        size_of=_size_of,
        narrow=_NARROW_INCHES * _DOTS_AN_INCH,
        style=style,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _numbers(sections: list[Section]) -> dict[str, str]:
    numbers: dict[str, str] = {}
    for kind, word in ((Figure, "Figure"), (TableBlock, "Table")):
        ids = [block.id for block in walk(sections) if isinstance(block, Figure | TableBlock) and type(block) is kind]
        numbers |= {one: f"{word} {place}" for place, one in enumerate(ids, 1)}
    return numbers


def _data_url(content: str | bytes, file_name: str) -> str:
    encoded = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
    # A browser adds .txt to the name of any file that is said to be plain text.
    return f"data:{_MEDIA_TYPES.get(file_name.rpartition('.')[2], 'application/octet-stream')};base64,{encoded}"


def _around_interval(text: str) -> tuple[str, ...]:
    found = _INTERVAL.fullmatch(text)
    return found.groups() if found else (text, "", "")


def _size_of(png: bytes) -> tuple[int, int]:
    """The page keeps room for a picture, so that a link lands where it should."""
    return struct.unpack(">II", png[16:24])

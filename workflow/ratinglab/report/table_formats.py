"""A table as CSV and as Markdown, in which text stays text."""

import csv
import io
import re
from collections.abc import Callable

from ratinglab.csv_files import spell
from ratinglab.report.table import Plain, Table, TableCell
from ratinglab.report.table_latex import latex

_EMPTY = "No rows"


def plain_csv(table: Table) -> str:
    """Each field is one number or one text, and a share is a fraction: 0.03 is 3%."""
    rows: list[dict[str, Plain]] = [{} for _ in table.rows]
    for column in table.every_column:
        entries = [TableCell.of(row.get(column, "")) for row in table.rows]
        if any(row.get(column) for row in table.rows):  # a `TableCell` keeps its column, even without a value
            for row, entry in zip(rows, entries, strict=True):
                row[column] = entry.value
                row |= {f"{column}: {key}": entry.more.get(key) for other in entries for key in other.more}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(spell, rows[0]) if rows else [_EMPTY])
    writer.writerows(map(spell, row.values()) for row in rows)
    return text.getvalue()


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_<>|$&~#]|\](?=[(\[:])|^[-+=](?!\d)", r"\\\g<0>", " ".join(text.split()))

    def shown(entry: TableCell) -> str:
        text = f"**{escaped(entry.text)}**" if entry.bold and entry.text else escaped(entry.text)
        return f"{text} {escaped(entry.mark)}".rstrip()

    header = list(map(escaped, table.columns or [_EMPTY]))
    header_line, *rows = (f"| {' | '.join(row)} |" for row in [header, *(map(shown, row) for row in table.grid)])
    note = ["", escaped(table.notes)] if table.notes else []
    return "\n".join([escaped(table.caption), "", header_line, "|" + "---|" * len(header), *rows, *note, ""])


WRITERS: dict[str, Callable[[Table], str]] = {"csv": plain_csv, "md": markdown, "tex": latex}

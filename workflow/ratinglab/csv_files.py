"""Result tables as CSV."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ratinglab.files import atomic

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def write_csv(target: Path, columns: Sequence[str], rows: Iterable[dict[str, Any]], sep: str = ",") -> None:
    """A value that does not apply or does not exist is left empty."""
    with atomic(target) as path, path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=sep, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([spell(row.get(column)) for column in columns] for row in rows)


def spell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.7g}" if math.isfinite(value) else ""
    return "" if value is None else neutralised(str(value))


def neutralised(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. A number such as -123 is no formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text

"""A table that is made once, and then shown on the page or written as CSV, Markdown or LaTeX.

The LaTeX stays legible: it is wrapped, widened or cut into parts, and never shrunk.
"""

import csv
import io
import math
import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from ratinglab.csv_files import spell
from ratinglab.study.comparison import ArmResult, Change
from ratinglab.study.statistics import Verdict

Plain = float | str | bool | None
NOT_DEFINED = "n/a"
_EMPTY = "No rows"

# The marks of every table. Each means one thing, wherever it stands.
BETTER, WORSE = "*", "†"  # shown to be, by the interval
TWIN = "="  # the same training data as another rule
MOSTLY_POPULARITY = "‡"
TIED_WITH_BEST = "≈"  # not shown to be worse than the best score
COUNTS = "§"  # a dataset without a scale
MARKS: dict[str, str] = {Verdict.BETTER: BETTER, Verdict.WORSE: WORSE}
LEGEND = f"{BETTER} is shown to be better, and {WORSE} worse."

# Widths in LaTeX are in digits of \footnotesize, and hold for a two-column article.
_COLUMN, _PAGE = 52, 108
_GAP = 2  # between columns
_LINES = 44  # that fit on a page under a caption
_USUAL_CAPTION, _CAPTION_LINE = 300, 40  # letters; and those that take a row's height in one column
_NARROWEST_TEXT = 16
_PERCENTAGE = re.compile(r"[+−]?[\d.,]+%")
_BREAKS = re.compile("[-_]")  # a heading may wrap after these
_ESCAPES = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would be read as an argument
    "]": "{]}",
    "*": "{*}",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "→": r"$\to$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "≈": r"$\approx$",
    "§": r"\S{}",
    "θ": r"$\theta$",
    "λ": r"$\lambda$",
    "δ": r"$\delta$",
    "ρ": r"$\rho$",
    "τ": r"$\tau$",
}


class Tone(StrEnum):
    """How the page tints an entry. Its text must say the same."""

    PLAIN = ""
    GOOD = "good"
    BAD = "bad"


@dataclass(frozen=True)
class TableCell:
    """People read `text`. A CSV holds `value` in its place, and each of `more` in a column of its own."""

    text: str
    value: Plain = None
    more: dict[str, Plain] = field(default_factory=dict)  # `low` in the column `Change` becomes `Change: low`
    bold: bool = False
    mark: str = ""  # such as * or †, which the table's note explains
    tone: Tone = Tone.PLAIN

    @classmethod
    def of(cls, given: "TableCell | str") -> "TableCell":
        return given if isinstance(given, TableCell) else cls(given, given)


Row = dict[str, TableCell | str]


@dataclass(frozen=True)
class Table:
    caption: str
    rows: list[Row]
    note: str = ""  # how to read it
    names: int = 1  # how many of the first columns say which row it is
    footer: int = 0  # how many of the last rows sum up the others
    protocol: str = ""  # how its numbers were made, for a reader who has only the table

    @property
    def notes(self) -> str:
        return f"{self.note} {self.protocol}".strip()

    @cached_property
    def columns(self) -> list[str]:
        """Those in which anything is shown."""
        shown = {key for row in self.rows for key, given in row.items() if TableCell.of(given).text}
        return [key for key in self.every_column if key in shown]

    @property
    def every_column(self) -> list[str]:
        """With those that only the CSV has, whose entries have a value and no text."""
        return list(dict.fromkeys(key for row in self.rows for key in row))

    @cached_property
    def grid(self) -> list[list[TableCell]]:
        return [[TableCell.of(row.get(column, "")) for column in self.columns] for row in self.rows]

    def is_numeric(self, column: str) -> bool:
        entries = (TableCell.of(row.get(column, "")) for row in self.rows)
        shown = (entry for entry in entries if entry.text not in ("", NOT_DEFINED))
        return all(entry.text[0] in "+−0123456789" and not isinstance(entry.value, str) for entry in shown)


def spelled(value: float | None, spec: str) -> str:
    """With a real minus sign. A value that does not exist is left empty."""
    return "" if value is None or not math.isfinite(value) else format(value, spec).replace("-", "−")


def number(value: float | None, spec: str, bold: bool = False, mark: str = "") -> TableCell:
    return TableCell(spelled(value, spec), value, bold=bold, mark=mark)


def with_interval(
    estimate: float | None, low: float | None, high: float | None, spec: str, tone: Tone = Tone.PLAIN
) -> TableCell:
    """As in +0.046 [+0.036, +0.055]."""
    text = spelled(estimate, spec)
    if text and spelled(low, spec):
        text += f" [{spelled(low, spec)}, {spelled(high, spec)}]"
    return TableCell(text, estimate, {"low": low, "high": high}, tone=tone)


def tone_of(verdict: str) -> Tone:
    return Tone.GOOD if verdict == Verdict.BETTER else Tone.BAD if verdict == Verdict.WORSE else Tone.PLAIN


def marks_of(arm: ArmResult, verdict: str) -> str:
    return MARKS.get(verdict, "") + TWIN * bool(arm.same_as) + MOSTLY_POPULARITY * arm.mostly_popularity


def marked_change(change: Change | None) -> TableCell:
    """As in +4.6% [+3.6%, +5.5%]*, and empty without a change."""
    if change is None:
        return TableCell("", None, dict.fromkeys(("low", "high", "verdict")))
    shown = with_interval(change.estimate, change.low, change.high, "+.1%")
    more: dict[str, Plain] = {**shown.more, "verdict": str(change.verdict)}
    mark, tone = MARKS.get(change.verdict, ""), tone_of(change.verdict)
    text = "0" if change.low == change.high == 0 else shown.text
    return TableCell(text, shown.value, more, mark=mark, tone=tone)


def table_file(table: Table, name: str, suffix: str) -> str:
    """The text of the file `name.suffix`. In each format, a user's text stays text."""
    return latex(table, f"tab:{name}") if suffix == "tex" else {"csv": plain_csv, "md": markdown}[suffix](table)


def file_as_shown(table: Table, name: str, suffix: str) -> str:
    """What the page saves. Its CSV has only the page's columns, and a percentage stays one."""

    def as_shown(column: str) -> tuple[str, list[TableCell]]:
        entries = [TableCell.of(row.get(column, "")) for row in table.rows]
        numbers = [one.text for one in entries if isinstance(one.value, float) and one.value and one.text]
        is_share = bool(numbers) and all(map(_PERCENTAGE.match, numbers))
        extras = ["low", "high"] * any("[" in one.text and "low" in one.more for one in entries)

        def scaled(value: Plain) -> Plain:
            return 100 * value if is_share and isinstance(value, float) else value

        return column + " (%)" * is_share, [
            TableCell(one.text, scaled(one.value), {key: scaled(one.more.get(key)) for key in extras})
            for one in entries
        ]

    if suffix == "csv":
        columns = dict(map(as_shown, table.columns))
        table = replace(
            table, rows=[dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        )
    return table_file(table, name, suffix)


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
    def plain(text: str) -> str:
        return re.sub(r"[\\`*_<>|$&~#]|\](?=[(\[:])|^[-+=](?!\d)", r"\\\g<0>", " ".join(text.split()))

    def shown(entry: TableCell) -> str:
        text = f"**{plain(entry.text)}**" if entry.bold and entry.text else plain(entry.text)
        return f"{text} {plain(entry.mark)}".rstrip()

    header = list(map(plain, table.columns or [_EMPTY]))
    header_line, *rows = (f"| {' | '.join(row)} |" for row in [header, *(map(shown, row) for row in table.grid)])
    note = ["", plain(table.notes)] if table.notes else []
    return "\n".join([plain(table.caption), "", header_line, "|" + "---|" * len(header), *rows, *note, ""])


def latex(table: Table, label: str = "") -> str:
    table = table if table.columns else replace(table, rows=[{"Result": "none"}])
    floats: list[str] = []
    taken = max(len(table.caption + table.notes) - _USUAL_CAPTION, 0) // _CAPTION_LINE
    for places in _column_parts(table):
        widths = _widths(table, places)
        for rows in _row_parts([[row[k] for k in places] for row in table.grid], widths, taken):
            caption = f"{table.caption.removesuffix('.')} (continued)." if floats else f"{table.caption} {table.notes}"
            anchor = rf"\label{{{label}}}" if label and not floats else ""
            floats.append(_float(table, places, widths, rows, rf"\caption{{{escaped(caption)}}}{anchor}"))
    return "\n".join([r"% Needs \usepackage{booktabs}", *floats, ""])


def escaped(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in " ".join(text.split()))


def _shown(entry: TableCell) -> str:
    text = rf"\textbf{{{escaped(entry.text)}}}" if entry.bold else escaped(entry.text)
    return rf"{text}\rlap{{\textsuperscript{{{escaped(entry.mark)}}}}}" if entry.mark else text


def _length(entry: TableCell) -> int:
    return round(len(entry.text) * (1.15 if entry.bold else 1))


def _span(table: Table, place: int) -> tuple[int, int]:
    """The least width that a column can be wrapped to, and the width at which only its heading is."""
    entries = [row[place] for row in table.grid]
    texts = (_BREAKS.sub(r"\g<0> ", table.columns[place]), *(entry.text for entry in entries))
    words = [word for text in texts for word in text.split()]
    # A long word in lower case is narrower than as many digits. Any other may be wider.
    longest_word = max(len(word) if word.islower() and len(word) > 7 else len(word) + 1 for word in words)
    whole = max(longest_word, *map(_length, entries))
    return min(whole, max(longest_word, _NARROWEST_TEXT)), whole


def _column_parts(table: Table) -> list[list[int]]:
    """Each part repeats the columns that name the rows."""
    least = [_span(table, place)[0] + _GAP for place in range(len(table.columns))]
    names = list(range(len(least)))[: table.names]
    parts = [list(names)]
    for place in range(len(names), len(least)):
        if parts[-1] != names and sum(least[k] for k in parts[-1]) + least[place] > _PAGE:
            parts.append(list(names))
        parts[-1].append(place)
    return parts


def _widths(table: Table, places: list[int]) -> list[int]:
    """The widest column gives way first."""
    spans = [_span(table, place) for place in places]
    widths = [whole for _, whole in spans]
    while sum(widths) + _GAP * len(widths) > _PAGE:
        if not (loose := [k for k, (least, _) in enumerate(spans) if widths[k] > least]):
            break
        widths[max(loose, key=widths.__getitem__)] -= 1
    return widths


def _height(row: list[TableCell], widths: list[int]) -> int:
    return max(-(-_length(entry) // width) for entry, width in zip(row, widths, strict=True))


def _row_parts(rows: list[list[TableCell]], widths: list[int], taken: int) -> list[list[list[TableCell]]]:
    """A float cannot break across pages, and `longtable` does not work in two columns.

    A long caption has `taken` some lines of the first part.
    """
    parts: list[list[list[TableCell]]] = [[]]
    lines = float(taken)
    for row in rows:
        height = _height(row, widths) + (0.25 if _height(row, widths) > 1 else 0)
        if parts[-1] and lines + height > _LINES:
            parts.append([])
            lines = 0
        parts[-1].append(row)
        lines += height
    return parts


def _float(table: Table, places: list[int], widths: list[int], rows: list[list[TableCell]], caption: str) -> str:
    total = sum(widths) + _GAP * len(widths)
    kind = "table" if total <= _COLUMN else "table*"
    aligns = [r"\raggedleft" if table.is_numeric(table.columns[k]) else r"\raggedright" for k in places]
    columns = "".join(rf"p{{\dimexpr{(width + _GAP) / total - 0.0005:.3f}\linewidth-2\tabcolsep}}" for width in widths)

    def line(texts: list[str]) -> str:
        return " & ".join(f"{align} {text}" for align, text in zip(aligns, texts, strict=True)) + r" \tabularnewline"

    apart = r" \addlinespace[2pt]"  # after a row that wraps
    body = [line(list(map(_shown, row))) + (apart if _height(row, widths) > 1 else "") for row in rows]
    if 0 < table.footer < len(rows) == len(table.rows):
        body.insert(-table.footer, r"\midrule")
    return "\n".join(
        [
            rf"\begin{{{kind}}}[tp]",
            caption,
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\smallskip",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            line([_BREAKS.sub(r"\g<0>\\allowbreak{}", escaped(table.columns[k])) for k in places]),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\end{{{kind}}}",
        ]
    )

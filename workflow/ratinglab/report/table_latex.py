"""A table as LaTeX that stays legible: it is wrapped, widened or cut into parts, and never shrunk.

Widths are in digits of \\footnotesize, and hold for a two-column article.
"""

import re
from dataclasses import replace

from ratinglab.report.table import Table, TableCell

_COLUMN, _PAGE = 52, 108
_GAP = 2  # between columns
_LINES = 44  # that fit on a page under a caption
_USUAL_CAPTION, _CAPTION_LINE = 300, 40  # letters; and those that take a row's height in one column
_NARROWEST_TEXT = 16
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


def latex(table: Table) -> str:
    table = table if table.columns else replace(table, rows=[{"Result": "none"}])
    floats: list[str] = []
    taken = max(len(table.caption + table.notes) - _USUAL_CAPTION, 0) // _CAPTION_LINE
    for places in _column_parts(table):
        widths = _widths(table, places)
        for rows in _row_parts([[row[k] for k in places] for row in table.grid], widths, taken):
            caption = f"{table.caption.removesuffix('.')} (continued)." if floats else f"{table.caption} {table.notes}"
            label = rf"\label{{{table.label}}}" if table.label and not floats else ""
            floats.append(_float(table, places, widths, rows, rf"\caption{{{escaped(caption)}}}{label}"))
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

"""A table as Markdown and as LaTeX, in which text stays text."""

import re

from ratinglab.report.tables import Table

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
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
    "θ": r"$\theta$",
    "λ": r"$\lambda$",
    "δ": r"$\delta$",
}


def _grid(table: Table) -> list[list[str]]:
    columns = table.columns or ["No rows"]
    return [columns, *([row.get(column, "") for column in columns] for row in table.rows)]


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_<>|$&~#]|\](?=[(\[:])|^[-+=](?!\d)", r"\\\g<0>", " ".join(text.split()))

    header, *rows = ("| " + " | ".join(map(escaped, row)) + " |" for row in _grid(table))
    return "\n".join([escaped(table.caption), "", header, "|" + "---|" * len(_grid(table)[0]), *rows, ""])


def latex(table: Table) -> str:
    def escaped(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in _grid(table))
    lines = [
        r"% Needs \usepackage{booktabs} and \usepackage{graphicx}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(table.caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * len(_grid(table)[0])}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])

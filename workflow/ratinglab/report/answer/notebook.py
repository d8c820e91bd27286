"""A decision as a notebook shows it. It sets no colours, so it suits any theme."""

from html import escape

from ratinglab.report.answer.tables import scores_table
from ratinglab.report.answer.words import Answer
from ratinglab.report.table import TableCell
from ratinglab.study.comparison import Decision


def notebook_view(answer: Answer, decision: Decision) -> str:
    details = "".join(f"<li>{escape(detail)}</li>" for detail in answer.details)
    view, table = f"<p><b>{escape(answer.headline)}</b></p><ul>{details}</ul>", scores_table("", decision)
    if not table.rows:
        return view
    header = "".join(f"<th>{escape(column)}</th>" for column in table.columns)
    rows = "".join(f"<tr>{''.join(map(_shown, row))}</tr>" for row in table.grid)
    return f"{view}<table><tr>{header}</tr>{rows}</table><p><small>{escape(table.note)}</small></p>"


def _shown(entry: TableCell) -> str:
    text = escape(f"{entry.text} {entry.mark}".strip())
    return f"<td><b>{text}</b></td>" if entry.bold else f"<td>{text}</td>"

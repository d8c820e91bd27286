"""A decision as a notebook shows it."""

from html import escape

from ratinglab.report.answer import Answer, percent, rule_name
from ratinglab.study.comparison import ArmResult, Decision
from ratinglab.study.statistics import Verdict


def notebook_view(answer: Answer, decision: Decision) -> str:
    header = ("Rule", "Model", decision.measure.label, "Change", "95% interval", "Verdict")
    rows = [f"<tr>{''.join(f'<th>{escape(title)}</th>' for title in header)}</tr>"]
    for arm in (*decision.arms, *decision.baselines):
        style = ' style="font-weight: bold"' if arm.cell == decision.best.cell else ""
        rows.append(f"<tr{style}>{''.join(f'<td>{escape(text)}</td>' for text in _cells(arm))}</tr>")
    details = "".join(f"<li>{escape(detail)}</li>" for detail in answer.details)
    return f"<p><b>{escape(answer.headline)}</b></p><ul>{details}</ul><table>{''.join(rows)}</table>"


def _cells(arm: ArmResult) -> tuple[str, ...]:
    change, start = arm.change, (rule_name(arm), arm.model, f"{arm.value:.4f}")
    if change.verdict in (Verdict.REFERENCE, Verdict.NO_REFERENCE):
        return (*start, "", "", "reference" if change.verdict is Verdict.REFERENCE else "baseline")
    interval = "" if change.low is None else f"{percent(change.low)} to {percent(change.high)}"
    return (*start, percent(change.estimate), interval, f"same as {arm.same_as}" if arm.same_as else change.verdict)

"""The errors behind the audit: a panel for each condition, and one for the controls."""

from matplotlib.figure import Figure

from ratinglab.report.figures.style import Subject
from ratinglab.report.papers.figures.by_features import draw_panels
from ratinglab.report.papers.figures.parts import PROTOCOLS
from ratinglab.report.papers.figures.wcc_conditions import audit_rows, conditions, first_protocol

_PAIR = ("none", "wcc")


def draw(subject: Subject) -> Figure:
    rows = first_protocol(audit_rows(subject))
    found = [(name[0].upper() + name[1:], own) for name, own in conditions(rows)]
    pairs = [(name, own[own["transform"].isin(_PAIR)]) for name, own in found]
    controls = [(f"{name}, with controls", own) for name, own in found if not own["transform"].isin(_PAIR).all()]
    note = " ".join([*(f"{PROTOCOLS[protocol]}." for protocol in rows["protocol"].unique()), "Lower is better."])
    return draw_panels(f"{subject.title}: rating error under each condition", note, pairs + controls, len(pairs))

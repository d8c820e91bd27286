"""Which tables a run writes."""

from enum import StrEnum

FORMATS = ("csv", "md", "tex")
REFERENCES = "references.bib"


class TableKind(StrEnum):
    # Of a study that gives an answer.
    SCORES = "scores"
    LISTS = "lists"
    RATINGS = "ratings"
    TUNING = "tuning"
    PAIRS = "pairs"
    MODELS = "models"
    # Of any other.
    AUDIT = "audit"
    CONTRASTS = "contrasts"
    CURVES = "curves"  # every point, where the main table has only some


def has_curves(figures: list[str]) -> bool:
    return any(name.startswith(("wcc_audit", "precision_recall")) for name in figures)


def methods_name(dataset: str, study: str) -> str:
    return f"{dataset}.{study}.methods.tex"


def table_name(dataset: str, study: str, kind: TableKind) -> str:
    is_main = kind in (TableKind.SCORES, TableKind.AUDIT, TableKind.CONTRASTS)
    return f"{dataset}.{study}" if is_main else f"{dataset}.{study}.{kind}"

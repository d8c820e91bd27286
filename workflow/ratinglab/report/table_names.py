"""Which tables a run writes."""

from enum import StrEnum

FORMATS = ("csv", "md", "tex")


class TableKind(StrEnum):
    # Of a study that gives an answer.
    SCORES = "scores"
    LISTS = "lists"
    RATINGS = "ratings"
    TUNING = "tuning"
    PAIRS = "pairs"
    # Of any other.
    AUDIT = "audit"
    CONTRASTS = "contrasts"


def table_name(dataset: str, study: str, kind: TableKind) -> str:
    is_main = kind in (TableKind.SCORES, TableKind.AUDIT, TableKind.CONTRASTS)
    return f"{dataset}.{study}" if is_main else f"{dataset}.{study}.{kind}"

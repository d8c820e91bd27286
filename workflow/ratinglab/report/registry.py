"""The figures and tables that a run can make, and what their files are called.

A figure of the data is drawn by `draw_summary`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

Grids = dict[str, set[str]]  # the transforms in each of a study's grids
# Where their study gives an answer, these are drawn from its decision instead, by `draw_comparison`.
COMPARISON_FIGURES = ("worth", "fading", "parts", "windows", "intervals", "threshold_sweep", "who_gains")
COMPARISON_INPUTS = ("comparisons.json",)
FORMATS = ("csv", "md", "tex")
REFERENCES = "references.bib"
WCC, LEARNED = "wcc", "learned"  # the rules that have a figure of their own
SCORES, PROTOCOLS, RIVALS = "scores", "protocols", "rivals"
EFFECTS, PARTS, PAPERS, SIMPLE_LISTS, SPLITS = "effects", "parts", "papers-rules", "simple-lists", "splits"


@dataclass(frozen=True)
class FigureKind:
    inputs: tuple[str, ...]
    can_draw: Callable[[Grids], bool] = lambda grids: any(grids.values())
    detail: bool = False  # it stands behind another figure, for a reader who wants more
    sweeps: bool = False  # it needs a rule at several thresholds


def _compares_rules(grids: Grids) -> bool:
    return any(len(arms) > 1 for arms in grids.values())


def _compares_wcc(grids: Grids) -> bool:
    return any({"none", "wcc"} <= arms for arms in grids.values())


DATA_FIGURES = dict.fromkeys(("rating_ranges", "vote_distribution", "item_statistics"), FigureKind(("summary.json",)))
STUDY_FIGURES = {
    "rmse_by_features": FigureKind(("verdicts.csv",)),
    "rmse_by_features_detail": FigureKind(("verdicts.csv",), detail=True),
    "ratings_kept": FigureKind(("metrics.csv",), detail=True),
    "precision_recall": FigureKind(("metrics.csv", "work/claims.json")),
    "precision_recall_fair": FigureKind(("metrics.csv", "work/claims.json")),
    "precision_recall_detail": FigureKind(("metrics.csv",), detail=True),
    "precision_recall_neighbors": FigureKind(("metrics.csv",), detail=True),
    "ranking_by_features": FigureKind(("verdicts.csv",)),
    "wcc_audit": FigureKind(("verdicts.csv",), _compares_wcc),
    "wcc_audit_detail": FigureKind(("verdicts.csv",), _compares_wcc, detail=True),
    "wcc_audit_leak": FigureKind(("verdicts.csv",), _compares_wcc, detail=True),
    "intervals": FigureKind(("verdicts.csv",), _compares_rules),
    "threshold_sweep": FigureKind(("verdicts.csv",), _compares_rules, sweeps=True),
    "sweep": FigureKind(("verdicts.csv",), lambda grids: all("=" in name for name in grids)),
    "who_gains": FigureKind(("breakdown.csv",), _compares_rules),
}
FIGURES = dict.fromkeys(COMPARISON_FIGURES, FigureKind(COMPARISON_INPUTS)) | DATA_FIGURES | STUDY_FIGURES


def figure_module(name: str) -> str:
    page = "" if name in DATA_FIGURES else "answer." if name in COMPARISON_FIGURES else "papers."
    return f"ratinglab.report.{page}figures.{name}"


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


def across_name(study: str, part: str) -> str:
    return f"across.{study}.{part}"


def model_part(model: str, is_primary: bool) -> str:
    return f"with-{model}" if is_primary else f"rmse-with-{model}"


def second_test_part(dataset: str) -> str:
    return f"test-{dataset}"

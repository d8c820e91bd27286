"""The figures. Each is drawn by `draw` in the module of its name, from the files that it lists here.

A figure of the data is drawn by `draw_summary`.
"""

from collections.abc import Callable
from dataclasses import dataclass

Grids = dict[str, set[str]]  # the transforms in each of a study's grids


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
# Where their study gives an answer, these are drawn from its decision instead, by `draw_comparison`.
COMPARISON_FIGURES = ("worth", "fading", "parts", "windows", "intervals", "threshold_sweep", "who_gains")
COMPARISON_INPUTS = ("comparisons.json",)
FIGURES = dict.fromkeys(COMPARISON_FIGURES, FigureKind(COMPARISON_INPUTS)) | DATA_FIGURES | STUDY_FIGURES


def figure_module(name: str) -> str:
    page = "" if name in DATA_FIGURES else "answer." if name in COMPARISON_FIGURES else "papers."
    return f"ratinglab.report.{page}figures.{name}"

"""The figures. Each is drawn by `draw` in the module of its name, from the files that it lists here."""

from collections.abc import Callable
from dataclasses import dataclass

Grids = dict[str, set[str]]  # the transforms in each of a study's grids


@dataclass(frozen=True)
class FigureKind:
    inputs: tuple[str, ...]
    can_draw: Callable[[Grids], bool] = lambda grids: any(grids.values())
    detail: bool = False  # it stands behind another figure, for a reader who wants more


DATA_FIGURES = dict.fromkeys(("rating_ranges", "vote_distribution", "item_statistics"), FigureKind(("summary.json",)))
STUDY_FIGURES = {
    "rmse_by_features": FigureKind(("verdicts.csv",)),
    "precision_recall": FigureKind(("metrics.csv",)),
    "ranking_by_features": FigureKind(("verdicts.csv",)),
    "wcc_audit": FigureKind(("verdicts.csv",), lambda grids: "train-only" in grids),
    "intervals": FigureKind(("verdicts.csv",), lambda grids: any(len(arms) > 1 for arms in grids.values())),
    "threshold_sweep": FigureKind(("verdicts.csv",), lambda grids: "threshold" in grids.get("sweep", ())),
    "who_gains": FigureKind(("breakdown.csv",), lambda grids: any("wcc" in arms for arms in grids.values())),
}
FIGURES = DATA_FIGURES | STUDY_FIGURES

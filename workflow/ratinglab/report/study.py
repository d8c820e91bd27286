"""A study's cells, arranged for comparison."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ratinglab.evaluation.contrasts import has
from ratinglab.evaluation.results import CellResult


@dataclass(frozen=True)
class Group:
    """The cells of one grid that differ in their transform alone."""

    grid: str
    cells: list[CellResult]
    reference: CellResult | None


@dataclass(frozen=True)
class Study:
    name: str
    groups: list[Group]
    protocols: list[str]
    metrics: list[str]  # the primary ones; empty for each model's own
    top: list[int]
    delta: float

    @classmethod
    def of(cls, name: str, declared: dict[str, Any], results: list[CellResult], delta: float) -> "Study":
        groups = []
        for grid, content in declared["grids"].items():
            alike: dict[str, list[CellResult]] = defaultdict(list)
            for result in (results[k] for k in content["cells"]):
                alike[str((result.cell["dataset"], result.cell["split"], result.settings))].append(result)
            for cells in alike.values():
                reference = next((cell for cell in cells if cell.transform == content["reference"]), None)
                groups.append(Group(grid, cells, reference))
        return cls(name, groups, declared["protocols"], declared["metrics"], declared["top"], delta)

    def cells(self) -> list[CellResult]:
        return list({cell.path: cell for group in self.groups for cell in group.cells}.values())

    def comparisons(self, protocol: str) -> Iterator[tuple[Group, str]]:
        """Each group with each of its primary metrics, narrowed to the cells that have that metric."""
        n = 10 if 10 in self.top else max(self.top)
        for group in self.groups:
            own = [f"ndcg@{n}", f"ndcg_own_mean@{n}", f"ndcg_graded@{n}"]
            if any(cell.cell["arm"]["predicts_ratings"] for cell in group.cells):
                own = ["rmse"]
            for metric in self.metrics or own:
                if cells := [cell for cell in group.cells if has(cell, protocol, metric)]:
                    yield Group(group.grid, cells, group.reference if group.reference in cells else None), metric

    def contrasts(self, protocol: str) -> int:
        """How many intervals must hold at once. Two grids may declare the same contrast."""
        return len(
            {
                (cell.path, group.reference.path, metric)
                for group, metric in self.comparisons(protocol)
                for cell in group.cells
                if group.reference and cell is not group.reference
            }
        )

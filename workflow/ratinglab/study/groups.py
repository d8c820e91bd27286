"""A study's results, arranged for comparison."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ratinglab.study.contrasts import has
from ratinglab.study.results import CellInfo, CellResult


@dataclass(frozen=True)
class Group:
    """The cells of one grid that differ in their transform alone."""

    grid: str
    cells: list[CellResult]
    reference: CellResult | None


@dataclass(frozen=True)
class StudyResults:
    name: str
    groups: list[Group]
    protocols: list[str]
    metrics: list[str]  # the primary ones; empty for each arm's own
    top: list[int]
    delta: float
    gives_answer: bool = False
    skipped: dict[str, str] = field(default_factory=dict)  # arms without results, with the reason
    dropped: list[CellInfo] = field(default_factory=list)  # those of them that were found to be clearly behind

    def cells(self) -> list[CellResult]:
        return list(dict.fromkeys(cell for group in self.groups for cell in group.cells))

    def comparisons(self, protocol: str) -> Iterator[tuple[Group, str]]:
        """Each group with each of its primary metrics, narrowed to the cells that have that metric."""
        for group in self.groups:
            for metric in self.metrics or _own_metrics(group):
                if cells := [cell for cell in group.cells if has(cell, protocol, metric)]:
                    yield Group(group.grid, cells, group.reference if group.reference in cells else None), metric

    def contrasts(self, protocol: str) -> int:
        """How many intervals must hold at once. Two grids may declare the same contrast."""
        return len(
            {
                (cell, group.reference, metric)
                for group, metric in self.comparisons(protocol)
                for cell in group.cells
                if group.reference and cell is not group.reference
            }
        )


@dataclass(frozen=True)
class StudyOutline:
    """A study without its results, as plain data. A grid names its cells by their place among the results."""

    name: str
    grids: dict[str, list[int]]
    references: dict[str, str]  # by grid
    protocols: list[str]
    metrics: list[str]
    top: list[int]
    delta: float
    gives_answer: bool = False
    skipped: dict[str, str] = field(default_factory=dict)

    def filled(self, results: list[CellResult]) -> StudyResults:
        groups, skipped, dropped = [], dict(self.skipped), list[CellInfo]()
        for grid, places in self.grids.items():
            alike: dict[str, list[CellResult]] = defaultdict(list)
            for cell in (results[place] for place in places):
                if cell.info.skipped:
                    skipped[f"{cell.transform} with {cell.model}"] = cell.info.skipped
                    dropped += [cell.info] if cell.info.drop else []
                else:
                    alike[str((cell.info.dataset, cell.info.split, cell.model, cell.settings))].append(cell)
            for cells in alike.values():
                reference = next((cell for cell in cells if cell.transform == self.references[grid]), None)
                groups.append(Group(grid, cells, reference))
        return StudyResults(
            self.name, groups, self.protocols, self.metrics, self.top, self.delta, self.gives_answer, skipped, dropped
        )


def _own_metrics(group: Group) -> list[str]:
    """The arms' own metric, and after it nDCG under each meaning of relevant."""
    if any(cell.info.measure.top is None for cell in group.cells):
        return ["rmse"]
    measure = group.cells[0].info.measure
    return list(dict.fromkeys([measure.key, *(f"ndcg{kind}@{measure.top}" for kind in ("", "_own_mean", "_graded"))]))

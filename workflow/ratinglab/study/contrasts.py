"""A study's cells, arranged in groups that differ in their rule alone, and the per-user values that compare them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ratinglab.data.ratings import Bools, Floats
from ratinglab.study.results import CellInfo, CellResult, arm_key
from ratinglab.study.statistics import Family, linearised_rmse, mean, over_all_cases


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
    users_reference: str = ""  # the rule, simple list or lists that the user gave as theirs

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
    users_reference: str = ""

    def filled(self, results: list[CellResult]) -> StudyResults:
        groups, skipped, dropped = [], dict(self.skipped), list[CellInfo]()
        for grid, places in self.grids.items():
            alike: dict[str, list[CellResult]] = defaultdict(list)
            for cell in (results[place] for place in places):
                if cell.info.skipped:
                    skipped[arm_key(cell.transform, cell.model)] = cell.info.skipped
                    dropped += [cell.info] if cell.info.drop else []
                else:
                    alike[str((cell.info.dataset, cell.info.split, cell.model, cell.settings))].append(cell)
            for cells in alike.values():
                reference = next((cell for cell in cells if cell.transform == self.references[grid]), None)
                groups.append(Group(grid, cells, reference))
        judging = (self.protocols, self.metrics, self.top, self.delta, self.gives_answer)
        return StudyResults(self.name, groups, *judging, skipped, dropped, self.users_reference)


def _own_metrics(group: Group) -> list[str]:
    """The arms' own metric, and after it nDCG under each meaning of relevant."""
    if any(cell.info.measure.top is None for cell in group.cells):
        return ["rmse"]
    measure = group.cells[0].info.measure
    return list(dict.fromkeys([measure.key, *(f"ndcg{kind}@{measure.top}" for kind in ("", "_own_mean", "_graded"))]))


def has(result: CellResult, protocol: str, metric: str) -> bool:
    return len(result.overall(protocol, metric)) > 0


def lower_is_better(result: CellResult, metric: str) -> bool:
    if metric == result.info.measure.key:
        return result.info.measure.lower_is_better
    return metric == "rmse" or metric.startswith("disliked")


def by_user(result: CellResult, protocol: str, metric: str, among: Bools | bool = True) -> Floats:
    """repeats × users values whose mean over users is the metric, for the users `among`."""
    names = ("squared_error", "scored") if metric == "rmse" else (metric,)
    arrays = [np.where(among, array, np.nan) for array in result.arrays(*(f"{protocol}/{name}" for name in names))]
    if metric == "rmse":
        return linearised_rmse(*arrays)
    return over_all_cases(arrays[0]) if result.info.windows else arrays[0]


def overall_value(result: CellResult, protocol: str, metric: str) -> float:
    """The mean over the folds or, on windows, over all cases."""
    if result.info.windows and metric != "rmse" and "@" in metric and f"{protocol}/{metric}" in result.array_names:
        return mean(by_user(result, protocol, metric))
    return float(values.mean()) if len(values := result.overall(protocol, metric)) else np.nan


def family_for(results: Sequence[CellResult], contrasts: float | Sequence[Floats]) -> Family:
    """For intervals between these cells. Given only a number of contrasts, they hold together by Bonferroni's rule."""
    noise = results[0].info.dependence, search_luck(results)
    family = Family.of(contrasts, *noise) if isinstance(contrasts, Sequence) else Family(contrasts, *noise)
    return replace(family, is_one_test=results[0].info.is_one_test)


def search_luck(results: Sequence[CellResult]) -> float:
    """Folds that share a search share the luck of its choice, so their spread does not show it.

    In A/A studies on real ratings, that of one search varies about as much as all else does, and searches average out.
    Each window has a search of its own, and one test speaks of the settings that it tested.
    """
    if results[0].info.is_one_test or results[0].info.windows:
        return 0.0
    searches = [(sum(len(one.attempts) > 1 for one in cell.repeats), len(cell.repeats)) for cell in results]
    return max((1 / count for count, folds in searches if 0 < count < folds), default=0.0)


def rmse_on_common_rows(results: Sequence[CellResult], protocol: str) -> Floats:
    """cells × repeats: the RMSE on the test rows that every one of these cells predicts itself."""
    by_repeat = []
    for repeat in range(len(results[0].repeats)):
        name = f"{protocol}/errors/{repeat}"
        common = np.logical_and.reduce([~np.isnan(result.arrays(name)[0]) for result in results])
        if common.any():
            by_repeat.append([np.sqrt(np.mean(result.arrays(name)[0][common] ** 2)) for result in results])
    return np.array(by_repeat).reshape(-1, len(results)).T


def rows_disagree(difference: float, common: Floats, common_reference: Floats) -> bool:
    """All rows and the common rows point different ways, so the difference comes from what an arm forgot."""
    return len(common) > 0 and difference * float(np.mean(common - common_reference)) < 0

"""Comparing cells user by user."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ratinglab.data.ratings import Bools, Floats
from ratinglab.study.results import CellResult
from ratinglab.study.statistics import Family, linearised_rmse, mean, over_all_cases


def lower_is_better(result: CellResult, metric: str) -> bool:
    if metric == result.info.measure.key:
        return result.info.measure.lower_is_better
    return metric == "rmse" or metric.startswith("disliked")


def has(result: CellResult, protocol: str, metric: str) -> bool:
    return len(result.overall(protocol, metric)) > 0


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

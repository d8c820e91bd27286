"""The rows of verdicts.csv: each arm against its study's reference arm."""

from collections.abc import Iterator
from functools import cache, partial
from math import comb
from typing import Any

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.study.contrasts import (
    by_user,
    family_for,
    lower_is_better,
    overall_value,
    rmse_on_common_rows,
    rows_disagree,
)
from ratinglab.study.groups import Group, StudyResults
from ratinglab.study.pool import PROTOCOL, Pool
from ratinglab.study.results import LABELS, CellResult
from ratinglab.study.statistics import Verdict, mean

COLUMNS = (
    *("study", "grid", *LABELS, "protocol", "metric", "value", "value_sd", "reference", "reference_value"),
    *("estimate", "low", "high", "verdict", "withheld", "best", "tied_with_best", "common_value", "common_sd"),
)


def verdict_rows(study: StudyResults) -> Iterator[dict[str, Any]]:
    pools = _Pools(study)
    for protocol in study.protocols:
        contrasts = study.contrasts(protocol)
        for group, metric in study.comparisons(protocol):
            for cell, row in zip(group.cells, _group_rows(study, group, protocol, metric, contrasts), strict=True):
                yield _as_decided(row, cell, pools) if study.gives_answer and protocol == PROTOCOL else row


class _Pools:
    def __init__(self, study: StudyResults) -> None:
        self.of = cache(partial(Pool.of, study))
        self.changes = cache(
            lambda split, measure, metric: (pool := self.of(split, measure)).changes(metric, pool.arms)
        )


def _as_decided(row: dict[str, Any], cell: CellResult, pools: _Pools) -> dict[str, Any]:
    """In a study that gives an answer, each metric is a family of its own, and the rows say what the answer does."""
    info, pool = cell.info, pools.of(cell.info.split, cell.info.measure)
    if cell not in (*pool.arms, *pool.baselines) or not pool.arms:
        return row
    if row["metric"] == info.measure.key:
        row |= {"best": info.name == pool.top, "tied_with_best": pool.is_tied_with_best(cell)}
    if "estimate" in row and (change := pools.changes(info.split, info.measure, row["metric"]).get(info.name)):
        bounds = {"low": change.low, "high": change.high}
        row |= {end: np.nan if share is None else share * abs(row["reference_value"]) for end, share in bounds.items()}
        row["verdict"] = change.verdict
    return row


def _group_rows(
    study: StudyResults, group: Group, protocol: str, metric: str, contrasts: int
) -> Iterator[dict[str, Any]]:
    lower = lower_is_better(group.cells[0], metric)
    values = [by_user(cell, protocol, metric) for cell in group.cells]
    means = [mean(one) for one in values]
    best = int(np.argmin(means) if lower else np.argmax(means))
    common = rmse_on_common_rows(group.cells, protocol) if metric == "rmse" else np.empty((len(values), 0))
    reference = group.cells.index(group.reference) if group.reference else None
    delta = study.delta * abs(means[best if reference is None else reference])
    # The best arm is known only afterwards, so its intervals must hold over every pair of arms.
    pairs, changes = (family_for(group.cells, count) for count in (max(comb(len(values), 2), 1), contrasts))

    for k, cell in enumerate(group.cells):
        row = {"study": study.name, "grid": group.grid, **cell.labels(), "protocol": protocol, "metric": metric}
        row["value"] = overall_value(cell, protocol, metric)
        row["value_sd"] = _mean_and_deviation(cell.overall(protocol, metric))[1]
        row["common_value"], row["common_sd"] = _mean_and_deviation(common[k])
        row["best"] = k == best
        row["tied_with_best"] = pairs.interval(values[k] - values[best]).verdict(delta, lower) is not Verdict.WORSE
        row["verdict"], row["withheld"] = Verdict.REFERENCE if k == reference else Verdict.NO_REFERENCE, False
        if reference is not None:
            row |= {"reference": group.cells[reference].transform, "reference_value": means[reference]}
        if reference is not None and k != reference:
            found = changes.interval(values[k] - values[reference])
            row["withheld"] = protocol == "fair" and rows_disagree(found.estimate, common[k], common[reference])
            row |= vars(found) | {"verdict": Verdict.UNDECIDED if row["withheld"] else found.verdict(delta, lower)}
        yield row


def _mean_and_deviation(by_repeat: Floats) -> tuple[float, float]:
    return by_repeat.mean() if len(by_repeat) else np.nan, by_repeat.std(ddof=1) if len(by_repeat) > 1 else np.nan

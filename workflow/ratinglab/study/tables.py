"""The rows of a study's tables: verdicts, groups of users, the search's trials and each user's values."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from math import comb
from typing import Any

import numpy as np

from ratinglab.data.ratings import Bools, Floats
from ratinglab.evaluation.records import Measure
from ratinglab.study.comparison import Change, GroupChange
from ratinglab.study.contrasts import (
    Group,
    StudyResults,
    by_user,
    family_for,
    lower_is_better,
    overall_value,
    rmse_on_common_rows,
    rows_disagree,
)
from ratinglab.study.differences import PROTOCOL, Differences
from ratinglab.study.results import LABELS, CellResult, spell_settings
from ratinglab.study.statistics import FEWEST_USERS, Verdict, between_groups, mean, user_count

VERDICT_COLUMNS = (
    *("study", "grid", *LABELS, "protocol", "metric", "value", "value_sd", "reference", "reference_value"),
    *("estimate", "low", "high", "verdict", "withheld", "best", "tied_with_best", "common_value", "common_sd"),
)
BREAKDOWN_COLUMNS = (
    *("study", "grid", *LABELS, "protocol", "metric"),
    *("by", "group", "users", "estimate", "low", "high", "verdict", "exploratory", "reference_value"),
)
CHOICE_COLUMNS = (*LABELS, "repeat", "chosen", "on_edge", "chosen_for_transform")
TRIAL_COLUMNS = (*LABELS, "repeat", "trial", "tried", "tried_for_transform", "metric", "value", "failure")
PER_USER_COLUMNS = ("user", "split", "fold", "transform", "model", "cell", "metric", "value", "weight")
WHOLE, PART, HALF, PART_LESS_WHOLE = "whole scale", "part of the scale", "half the scale or less", "part less whole"
GROUPS_DIFFER = "the groups differ"  # and not "better", since both may lose


def verdict_rows(study: StudyResults) -> Iterator[dict[str, Any]]:
    """In a study that gives an answer, each metric is a family of its own, and the rows say what the answer does."""
    differences_of = cache(partial(Differences.of, study))

    @cache
    def changes_of(split: str, measure: Measure, metric: str) -> dict[str, Change]:
        differences = differences_of(split, measure)
        return differences.changes(metric, differences.arms)

    def as_decided(row: dict[str, Any], cell: CellResult) -> dict[str, Any]:
        info, differences = cell.info, differences_of(cell.info.split, cell.info.measure)
        if cell not in (*differences.arms, *differences.baselines) or not differences.arms:
            return row
        if row["metric"] == info.measure.key:
            row |= {"best": info.name == differences.top, "tied_with_best": differences.is_tied_with_best(cell)}
        if "estimate" in row and (change := changes_of(info.split, info.measure, row["metric"]).get(info.name)):
            base, bounds = abs(row["reference_value"]), {"low": change.low, "high": change.high}
            row |= {end: np.nan if share is None else share * base for end, share in bounds.items()}
            row["verdict"] = change.verdict
        return row

    for protocol in study.protocols:
        contrasts = study.contrasts(protocol)
        for group, metric in study.comparisons(protocol):
            for cell, row in zip(group.cells, _group_rows(study, group, protocol, metric, contrasts), strict=True):
                yield as_decided(row, cell) if study.gives_answer and protocol == PROTOCOL else row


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


def breakdown_rows(study: StudyResults) -> Iterator[dict[str, Any]]:
    if "fair" not in study.protocols:
        return
    for group, metric in study.comparisons("fair"):
        if not group.reference:
            continue
        groups = _user_groups(*group.reference.arrays("range_used", "train_rows"))
        before = {key: by_user(group.reference, "fair", metric, among) for key, among in groups.items()}
        deltas = {key: study.delta * abs(mean(values)) for key, values in before.items()}
        for cell in group.cells:
            if cell is group.reference:
                continue
            effects = {key: by_user(cell, "fair", metric, among) - before[key] for key, among in groups.items()}
            # The first paper's argument: those who use only part of the scale should gain most.
            sides = effects["range", PART], effects["range", WHOLE]
            if min(map(user_count, sides)) >= FEWEST_USERS:
                effects["range", PART_LESS_WHOLE] = between_groups(*sides)
            shared = {"study": study.name, "grid": group.grid, **cell.labels(), "protocol": "fair", "metric": metric}
            shared["exploratory"] = True
            family = family_for(group.cells, len(effects))
            for (by, name), effect in effects.items():
                found = family.interval(effect)
                if not np.isnan(found.estimate):
                    verdict: str = found.verdict(
                        deltas.get((by, name), deltas["range", WHOLE]), lower_is_better(cell, metric)
                    )
                    if name == PART_LESS_WHOLE and verdict in (Verdict.BETTER, Verdict.WORSE):
                        verdict = GROUPS_DIFFER
                    yield (
                        shared
                        | vars(found)
                        | {"by": by, "group": name, "users": user_count(effect), "verdict": verdict}
                        | {"reference_value": mean(before[by, name]) if (by, name) in before else None}
                    )


def changes_by_group(cell: CellResult, other: CellResult, metric: str) -> list[GroupChange]:
    """Any arm against any other. A user is in one group of each `by`, by their history when they were first scored."""
    is_scored = ~np.isnan(by_user(other, "fair", metric))
    first = is_scored.argmax(axis=0), np.arange(is_scored.shape[1])
    profile = (np.where(is_scored[first], one[first], np.nan) for one in other.arrays("range_used", "train_rows"))
    groups = {key: among for key, among in _user_groups(*profile).items() if key[1] != HALF}
    family, changes = family_for([cell, other], len(groups)), []
    for (by, name), among in groups.items():
        before = by_user(other, "fair", metric, among)
        effect = by_user(cell, "fair", metric, among) - before
        if user_count(effect) >= FEWEST_USERS and (base := abs(mean(before))):
            found = family.interval(effect)
            is_never_negative = min(np.nanmin(before), np.nanmin(before + effect)) >= 0
            least = -base if is_never_negative else -np.inf  # all that can be lost
            estimate, low, high = (
                float(max(end, least) / base) if np.isfinite(end) else None
                for end in (found.estimate, found.low, found.high)
            )
            changes.append(GroupChange(by, name, user_count(effect), Change(estimate, low, high, Verdict.UNDECIDED)))
    return changes


def _user_groups(used: Floats, counts: Floats) -> dict[tuple[str, str], Bools]:
    """From untransformed training ratings, so the groups are the same in every arm."""
    few, many = np.nanquantile(counts, [1 / 3, 2 / 3], method="lower")
    return {
        ("range", WHOLE): used >= 1,
        ("range", PART): used < 1,
        ("range", HALF): used <= 0.5,
        ("ratings", f"up to {few:.0f} ratings"): counts <= few,
        ("ratings", f"{few + 1:.0f} to {many:.0f} ratings"): (counts > few) & (counts <= many),
        ("ratings", f"over {many:.0f} ratings"): counts > many,
    }


def choice_rows(results: list[CellResult]) -> Iterator[dict[str, Any]]:
    for result in results:
        for k, repeat in enumerate(result.repeats if result.info.tuned else ()):
            yield result.labels() | {
                "threshold": repeat.threshold,
                "repeat": k,
                "chosen": spell_settings(repeat.chosen),
                "on_edge": bool(repeat.on_edge),
                "chosen_for_transform": spell_settings(repeat.chosen_for_transform),
            }


def trial_rows(results: list[CellResult]) -> Iterator[dict[str, Any]]:
    """Values are on the validation rows. A repeat that took an earlier one's settings has no trials."""
    for result in results:
        for k, repeat in enumerate(result.repeats):
            for trial, attempt in enumerate(repeat.attempts):
                yield result.labels() | {
                    "repeat": k,
                    "trial": trial,
                    "tried": spell_settings(attempt.of_model),
                    "tried_for_transform": spell_settings(attempt.of_transform),
                    "metric": result.info.measure.key,
                    "value": attempt.value,
                    "failure": attempt.failure,
                }


def per_user_rows(cells: Iterable[CellResult], user_ids: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """An arm's score is the sum of its values times their weights. A fold's RMSE is the root of its own sum."""
    for cell in (cell for cell in cells if cell.repeats):
        info, users = cell.info, cell.read_array("users")
        if info.measure.top is None:
            if f"{PROTOCOL}/scored" not in cell.array_names:
                continue
            squares, rows = cell.arrays(f"{PROTOCOL}/squared_error", f"{PROTOCOL}/scored")
            metric, values = "mean_squared_error", squares / np.where(rows > 0, rows, np.nan)
            weights = rows / np.nansum(rows, axis=1, keepdims=True)
        else:
            metric = info.measure.key
            values, weights = cell.arrays(f"{PROTOCOL}/{metric}", "weight")
        names = {"split": info.split, "transform": cell.transform, "model": cell.model, "cell": info.name}
        for fold, place in np.argwhere(~np.isnan(values)).tolist():
            numbers = {"value": float(values[fold, place]), "weight": float(weights[fold, place])}
            yield {"user": user_ids[users[place]], "fold": fold, "metric": metric} | names | numbers

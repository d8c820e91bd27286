"""Who gains? Each effect by the user's rating range and number of ratings. These are exploratory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ratinglab.data.ratings import Bools, Floats
from ratinglab.study.comparison import Change, GroupChange
from ratinglab.study.contrasts import by_user, family_for, lower_is_better
from ratinglab.study.groups import StudyResults
from ratinglab.study.results import LABELS, CellResult
from ratinglab.study.statistics import FEWEST_USERS, Verdict, between_groups, mean, user_count

COLUMNS = (
    *("study", "grid", *LABELS, "protocol", "metric"),
    *("by", "group", "users", "estimate", "low", "high", "verdict", "exploratory", "reference_value"),
)
WHOLE, PART, HALF, PART_LESS_WHOLE = "whole scale", "part of the scale", "half the scale or less", "part less whole"
GROUPS_DIFFER = "the groups differ"  # and not "better", since both may lose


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
            least = (
                -base if min(np.nanmin(before), np.nanmin(before + effect)) >= 0 else -np.inf
            )  # all that can be lost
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

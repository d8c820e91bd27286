"""Who gains? Each effect by the user's rating range and number of ratings. These are exploratory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ratinglab.data.ratings import Bools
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
        groups = _user_groups(group.reference)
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


def _user_groups(cell: CellResult) -> dict[tuple[str, str], Bools]:
    """From untransformed training ratings, so the groups are the same in every arm."""
    used, counts = cell.arrays("range_used", "train_rows")
    few, many = np.nanquantile(counts, [1 / 3, 2 / 3], method="lower")
    return {
        ("range", WHOLE): used >= 1,
        ("range", PART): used < 1,
        ("range", HALF): used <= 0.5,
        ("ratings", f"up to {few:.0f} ratings"): counts <= few,
        ("ratings", f"{few + 1:.0f} to {many:.0f} ratings"): (counts > few) & (counts <= many),
        ("ratings", f"over {many:.0f} ratings"): counts > many,
    }

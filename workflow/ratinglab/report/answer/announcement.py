"""What a comparison is about to do, and roughly what that takes."""

import math

from ratinglab.files import cache_folder
from ratinglab.models.base import Size
from ratinglab.study.cell import Cell
from ratinglab.study.cost import cell_bytes, cell_seconds, slowness
from ratinglab.study.sizing import Sizing

_TRAINED_ON = 0.65  # the share of the ratings in a fit, on average


def announcement(cells: list[Cell], size: Size, sizing: Sizing, cores: int, quick: bool) -> list[tuple[str, str]]:
    primary = [cell.arm for cell in cells if cell.arm.metric == cells[0].arm.metric and cell.arm.search]
    users = f"a seeded sample of {sizing.scored_users:,} users" if sizing.scored_users else "all users"
    kind = "quick, smaller" if quick else "full"
    fitted = Size(round(_TRAINED_ON * size.rows), sizing.scored_users or size.users, size.items)
    seconds = sum(cell_seconds(cell.arm, fitted, cell.split, sizing.repeats) for cell in cells) / min(cores, len(cells))
    memory = sum(sorted(cell_bytes(cell.arm, size) for cell in cells)[-cores:])
    duration = f"about {math.ceil(seconds * slowness() / 60)} min"
    if not any((cache_folder() / "kernels").rglob("*.nbi")):
        duration += ", after half a minute to compile, once,"
    expected = (
        f"{duration} on {cores} {'core' if cores == 1 else 'cores'}, and up to {1 + memory / 1e9:.0f} GB of memory"
    )
    if any("features" in cell.arm.model_space() for cell in cells):
        expected += "; longer if many features score best"
    return [
        (
            "Study",
            f"{kind} comparison by {cells[0].arm.metric.measure().label}; {cells[0].split} split, {sizing.repeats} "
            f"folds, scoring {users}",
        ),
        ("Rules", ", ".join(dict.fromkeys(arm.transform.name for arm in primary))),
        ("Models", ", ".join(dict.fromkeys(arm.model.name for arm in primary))),
        *(("Limit", limit) for limit in dict.fromkeys(arm.model.limit(size) for arm in primary) if limit),
        ("Expect", expected),
    ]

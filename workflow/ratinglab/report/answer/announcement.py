"""What a comparison is about to do, and roughly what that takes."""

from ratinglab.data.durations import DAY, spell_moment
from ratinglab.data.folds import Window
from ratinglab.data.splitters.windows import most_validation_windows
from ratinglab.files import cache_folder
from ratinglab.machine import available_memory, spell_bytes
from ratinglab.models.base import Size
from ratinglab.study.cell import Cell
from ratinglab.study.cost import cell_bytes, cell_seconds, search_seconds, slowness
from ratinglab.study.sizing import Sizing

_TRAINED_ON = 0.65  # the share of the ratings in a fit, on average
_BESIDE_THE_FITS = 1.5  # weighing events, and trials on more than one validation window
_BYTES_BESIDE_THE_FITS = 10**9  # the libraries, the file and the report
_SECONDS_TO_REPORT, _SECONDS_TO_READ_A_ROW = 8, 3e-6  # on one core, while the others wait


def announcement(cells: list[Cell], size: Size, sizing: Sizing, cores: int, quick: bool) -> list[tuple[str, str]]:
    primary = [cell.arm for cell in cells if cell.arm.metric == cells[0].arm.metric and cell.arm.search]
    users = f"a seeded sample of {sizing.scored_users:,} users" if sizing.scored_users else "all users"
    kind = "quick, smaller" if quick else "full"
    memory = spell_bytes(expected_bytes(cells, size, sizing, cores))
    least, most = (max(round(seconds / 60), 1) for seconds in expected_seconds(cells, size, sizing, cores))
    duration = f"about {most} min" if least == most else f"{least} to {most} min, by how many arms are dropped,"
    if not any((cache_folder() / "kernels").rglob("*.nbi")):
        duration = f"{duration.rstrip(',')}, after half a minute to compile, once,"
    expected = f"{duration} on {cores} {'core' if cores == 1 else 'cores'}, and up to {memory} of memory"
    if any("features" in cell.arm.model_space() for cell in cells):
        expected += "; longer if many features score best"
    return [
        (
            "Study",
            f"{kind} comparison by {cells[0].arm.metric.measure().label}; {cells[0].split} split, scoring {users}",
        ),
        *_windows(sizing.windows),
        ("Rules", ", ".join(dict.fromkeys(arm.transform.name for arm in primary))),
        (
            "Models",
            ", ".join(dict.fromkeys(cell.arm.model.name for cell in cells if cell.arm.metric == cells[0].arm.metric)),
        ),
        *(("Limit", limit) for limit in dict.fromkeys(arm.model.limit(size) for arm in primary) if limit),
        ("Expect", expected),
    ]


def expected_seconds(cells: list[Cell], size: Size, sizing: Sizing, cores: int) -> tuple[float, float]:
    """If every arm that may be dropped is, and if none is."""
    fitted = Size(round(_TRAINED_ON * size.rows), size.users, size.items)
    work = (fitted, sizing.splitter, sizing.repeats, sizing.scored_users)
    whole = [cell_seconds(cell.arm, *work) for cell in cells]
    shortest = [
        seconds if cell.leader is None else 0 if cell.leader.leader else search_seconds(cell.arm, *work)
        for cell, seconds in zip(cells, whole, strict=True)
    ]
    alone, factor = _SECONDS_TO_REPORT + _SECONDS_TO_READ_A_ROW * size.rows, slowness()
    least, most = (factor * (alone + _BESIDE_THE_FITS * max(sum(each) / cores, *each)) for each in (shortest, whole))
    return least, most


def expected_bytes(cells: list[Cell], size: Size, sizing: Sizing, cores: int) -> int:
    """A search keeps a fit for each of its validation windows, unless memory is short."""
    fits = most_validation_windows(sizing.windows)
    each = sorted(cell_bytes(cell.arm, size, fits) for cell in cells)
    return min(_BYTES_BESIDE_THE_FITS + sum(each[-cores:]), available_memory())


def _windows(windows: list[Window]) -> list[tuple[str, str]]:
    if not windows:
        return []
    with_clock = min(window.end - window.start for window in windows) < DAY
    spans = (
        f"{spell_moment(one.start, with_clock)} to {spell_moment(one.end, with_clock)}: {one.cases:,} cases"
        for one in windows
    )
    served = "in batch" if windows[0].serve == "batch" else "live"
    return [("Served", served), *(("" if place else "Windows", span) for place, span in enumerate(spans))]

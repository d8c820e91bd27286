"""Was the search enough? It is judged on validation rows alone."""

from ratinglab.study.comparison import SearchCheck
from ratinglab.study.results import CellResult


def check_search(cell: CellResult, delta: float) -> SearchCheck | None:
    """The late gain is of the first fold's search, which is the only one that starts from nothing on windows.

    A rule with parts is climbed until no step gains, so its late gains are no sign of a search cut short.
    """
    info, first = cell.info, cell.repeats[0]
    sign = -1 if info.measure.lower_is_better else 1
    values = [sign * attempt.value for attempt in first.attempts if attempt.value is not None]
    if not info.searched or not values:
        return None
    early = max(values[: -(len(values) // 3) or None])
    late_gain = (max(values) - early) / abs(early) if early and len(values) >= 3 and not first.parts else None
    is_short = info.budget < (usual := 4 + 4 * len(info.searched))
    is_rising = late_gain is not None and late_gain > delta
    on_edge = list(dict.fromkeys(key for repeat in cell.repeats for key in repeat.on_edge))
    return SearchCheck(info.name, info.budget, max(2 * info.budget, usual), late_gain, is_short, is_rising, on_edge)

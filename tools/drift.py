"""Naming each value in which a run's tables differ from the reference's."""

import csv
import gzip
import math
from collections.abc import Iterator, Set
from pathlib import Path

Row = dict[str, str]

# Every other column identifies its row.
_NUMBERS = {"value", "value_sd", "reference_value", "common_value", "common_sd", "count", "estimate", "low", "high"}
_NUMBERS |= {"other_estimate", "other_low", "other_high", "other_value", "other_reference_value"}
_NUMBERS |= {"control_value", "control_low", "control_high"}
_VERDICTS = {"verdict", "other_verdict", "control_verdict", "withheld"}
_FOLLOW_FROM_NUMBERS = {"best", "tied_with_best", "measure"}  # and may flip on a near tie
_FOLLOW_FROM_NUMBERS |= {"shown", "other_shown", "control_shown", "arm", "reference_arm", "users"}

_ROUNDING = 1e-4
# Factors and item weights are float32, so on another processor items that nearly tie change places.
# One list of 671 is 0.0015.
_LIST_ROUNDING = 0.004
# That can also turn a search, which then ends at other settings, about as good. Its score is held to this share.
_OTHER_SETTINGS = 0.1
_SEARCHED_FOR = {"ndcg@10", "rmse"}


def searched_apart(reference: Path, run: Path) -> set[str]:
    """The cells for which two tuning.csv files give other settings."""
    old, new = _rows(reference), _rows(run)
    return {(old | new)[key]["cell"] for key in old.keys() ^ new.keys()}


def drifts(reference: Path, run: Path, apart: Set[str] = frozenset()) -> Iterator[str]:
    """`apart` holds the cells whose search chose other settings than the reference's."""
    old, new = _rows(reference), _rows(run)
    for key in sorted(old.keys() ^ new.keys()):
        yield f"{run.name}: {key}: this row is {'missing' if key in old else 'new'}"
    for key in (key for key in old if key in new):
        for column, before in old[key].items():
            if not _agrees(column, old[key], new[key]) and not _follows_a_search(column, old[key], new[key], apart):
                yield f"{run.name}: {key}: {column} was {before!r} and is {new[key].get(column)!r}"


def _rows(path: Path) -> dict[str, Row]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    results = _NUMBERS | _VERDICTS | _FOLLOW_FROM_NUMBERS
    rows = csv.DictReader(content.decode().splitlines())
    return {", ".join(text for column, text in row.items() if column not in results and text): row for row in rows}


def _follows_a_search(column: str, old: Row, new: Row, apart: Set[str]) -> bool:
    judged = "verdict" in old
    if old.get("cell") not in apart:
        # A study's intervals hold together, so one cell moves them all.
        return bool(apart) and judged and column != "value" and old.get("tuned") == "True"
    if judged and column == "value" and old["metric"] in _SEARCHED_FOR:
        return math.isclose(float(old[column]), float(new[column] or "nan"), rel_tol=_OTHER_SETTINGS)
    return True


def _agrees(column: str, old: Row, new: Row) -> bool:
    before, after = old[column], new.get(column, "")
    if before == after or column in _FOLLOW_FROM_NUMBERS:
        return True
    in_float32 = old.get("features") or old.get("tuned") == "True"
    is_of_lists = "@" in (metric := old.get("metric", "")) or metric == "similar_hits"
    tolerance = _LIST_ROUNDING if in_float32 and is_of_lists else _ROUNDING
    if column in _NUMBERS:
        return bool(before and after) and math.isclose(float(before), float(after), rel_tol=0, abs_tol=tolerance)
    # A bound that moved across 0 within the tolerance changes the verdict, and is no drift.
    bounds = [(float(old[end]), float(new[end])) for end in ("low", "high") if old.get(end) and new.get(end)]
    return column == "verdict" and any(one * other < 0 for one, other in bounds)

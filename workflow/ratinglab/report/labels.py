"""Metrics and arms in words."""

import math
from collections.abc import Sequence
from typing import Any

_METRICS = {"rmse": "RMSE", "ndcg": "nDCG", "precision": "Precision", "recall": "Recall", "disliked": "Disliked"}
_MEANINGS = {"": "relevant = liked", "own_mean": "relevant = own mean or above", "graded": "graded by rating"}
_SETTINGS = {
    "pairing=mahout": "Mahout's pairing",
    "pairing=correct": "correct pairing",
    "init=mahout": "Mahout's starting values",
    "aggregation=count": "likes counted",
    "aggregation=deviation": "ratings averaged",
    "thresholded=True": "lists cut at the like threshold",
    "thresholded=False": "whole lists",
    "neighbors": "{} neighbours",
    "min_overlap": "at least {} in common",
    "features": "{} features",
    "iterations": "{} iterations",
}


def metric_name(metric: str) -> str:
    """`ndcg_own_mean@10` is nDCG@10."""
    stem, at, n = metric.partition("@")
    name = stem.removesuffix("_own_mean").removesuffix("_graded")
    return _METRICS.get(name, name) + at + n


def metric_meaning(metric: str) -> str:
    stem = metric.partition("@")[0]
    return _MEANINGS[next((kind for kind in ("own_mean", "graded") if stem.endswith(f"_{kind}")), "")]


def metric_title(metric: str, among: Any) -> str:
    """The metric's name, with its meaning of "relevant" if the metrics `among` have more than one."""
    several = metric != "rmse" and len({metric_meaning(other) for other in among}) > 1
    return f"{metric_name(metric)}, {metric_meaning(metric)}" if several else metric_name(metric)


def arm_name(row: Any) -> str:
    return row.transform if math.isnan(row.threshold) else f"{row.transform} ≥ {row.threshold:g}"


def differing_settings(settings: Any) -> dict[str, str]:
    """For each `key=value …` string, the part of it that not all of them share."""
    parts = {text: text.split() for text in settings}
    return {
        text: " ".join(part for part in own if any(part not in other for other in parts.values()))
        for text, own in parts.items()
    }


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return "".join(names) if len(names) < 2 else f"{', '.join(names[:-1])} and {names[-1]}"


def short(value: Any) -> str:
    """A number to three digits or as a whole number, and anything else as it is."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return format(value, ".3g" if abs(value) < 100 else ".0f").replace("-", "−")


def settings_in_words(settings: str) -> str:
    """From the `key=value …` of the result files."""
    parts = ((part, *part.partition("=")[::2]) for part in settings.split())
    return ", ".join(
        _SETTINGS.get(part) or _SETTINGS.get(key, key + " {}").replace("{}", value) for part, key, value in parts
    )

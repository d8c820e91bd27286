"""Metrics and arms in words."""

import math
from typing import Any

_METRICS = {"rmse": "RMSE", "ndcg": "nDCG", "precision": "Precision", "recall": "Recall", "disliked": "Disliked"}
_MEANINGS = {"": "relevant = liked", "own_mean": "relevant = own mean or above", "graded": "graded by rating"}


def metric_name(metric: str) -> str:
    """`ndcg_own_mean@10` is nDCG@10."""
    stem, at, n = metric.partition("@")
    return _METRICS[stem.partition("_")[0]] + at + n


def metric_meaning(metric: str) -> str:
    return _MEANINGS[metric.partition("@")[0].partition("_")[2]]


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

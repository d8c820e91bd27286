"""From a name, or a user's object, to a component. A job never imports this, so a new built-in reruns no cell."""

import re
from pathlib import Path
from typing import Any

from ratinglab.components import Settings
from ratinglab.data.splitters.base import Splitter, adopt_splitter
from ratinglab.errors import RatinglabError, unknown
from ratinglab.evaluation.arm import Arm, MeaninglessArm
from ratinglab.evaluation.metrics import Metric, Ndcg, Rmse, adopt_metric
from ratinglab.models.base import Model
from ratinglab.models.custom import adopt_model
from ratinglab.recommender.own_signals import CustomSignal, adopt_signal
from ratinglab.registry import METRICS, MODELS, SPLITTERS, TRANSFORMS
from ratinglab.transforms.base import Transform
from ratinglab.transforms.custom import adopt_transform
from ratinglab.user_code import find

HERE = Path()
_METRIC = re.compile(r"(?P<name>.*?)(_(?P<relevant>own_mean|graded))?(?P<rated>_rated)?")
_RELEVANTS = ("liked", "own-mean", "graded")


def find_transform(given: Any, threshold: float | str | None = None, folder: Path = HERE) -> Transform:
    transform = find(given, TRANSFORMS, adopt_transform, "transform", folder)
    if threshold is None:
        return transform
    if "threshold" not in transform.settings:
        raise MeaninglessArm(f"The transform {transform.name!r} takes no threshold.")
    return transform.with_settings({"threshold": threshold})


def find_model(given: Any, settings: Settings | None = None, folder: Path = HERE) -> Model:
    return find(given, MODELS, adopt_model, "model", folder).with_settings(settings or {})


def find_signal(given: Any, folder: Path = HERE) -> CustomSignal:
    if isinstance(given, str) and ":" not in given:
        raise RatinglabError(
            f"The built-in signals need no naming. Name one of your own as file.py:name, not {given!r}."
        )
    return find(given, {}, adopt_signal, "signal", folder)


def find_splitter(given: Any, folder: Path = HERE) -> Splitter:
    return find(given, SPLITTERS, adopt_splitter, "split", folder)


def find_metric(given: Any, relevant: str | None = None, folder: Path = HERE, top: int | None = None) -> Metric:
    """By a name such as `recall@20`, `ndcg_own_mean@10` or `file.py:name@5`. Without a length, lists hold 10."""
    settings: Settings = {} if top is None else {"top": top}
    if isinstance(given, str):
        if length := re.fullmatch(r"(.*)@([^@:]*)", given):
            given, settings["top"] = length.groups()
        if ":" not in given and (parts := _METRIC.fullmatch(given.lower().replace("-", "_"))):
            given, relevant = parts["name"], (parts["relevant"] or "").replace("_", "-") or relevant
            settings |= {"rated_only": True} if parts["rated"] else {}
    metric = find(given, METRICS, adopt_metric, "metric", folder)
    if relevant not in (None, *_RELEVANTS):
        raise unknown("meaning of relevant", str(relevant), _RELEVANTS)
    if relevant not in (None, *metric.relevants):
        raise RatinglabError(f"With {metric.name}, relevant is {' or '.join(metric.relevants)}, not {relevant}.")
    if isinstance(metric, Rmse):
        return metric
    return metric.with_settings(settings if relevant in (None, "liked") else settings | {"relevant": relevant})


def usual_metric(transform: Transform, model: Model, counts: bool, top: int = 10) -> Metric:
    """RMSE where ratings are predicted, and else nDCG."""
    return Rmse() if Arm(transform, model, Rmse()).predicts_ratings(counts) else Ndcg(top=top)

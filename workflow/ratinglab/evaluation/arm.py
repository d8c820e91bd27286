"""An arm: a transform and a model with its settings. It is plain data, so that a job can be handed it as JSON."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

from ratinglab.data.ratings import Ratings
from ratinglab.data.scale import Scale
from ratinglab.models.base import Context, Fitted
from ratinglab.transforms import Training, apply_transform


@dataclass(frozen=True)
class Arm:
    model: str
    module: str
    settings: dict[str, Any]  # complete, defaults included
    transform: str
    threshold: float | str | None  # the training threshold: a value, a way up the scale such as "50%", or θ
    as_likes: bool  # the model only ranks
    predicts_ratings: bool
    candidates: list[dict[str, Any]] = field(default_factory=list)  # what tuning tries; empty if untuned

    def training(self, train: Ratings, scale: Scale, context: Context) -> Training:
        scale = with_threshold(scale, self.threshold)
        return apply_transform(self.transform, train, scale, context.seed, context.repeat, self.as_likes)

    def fit(self, training: Training, context: Context, chosen: dict[str, Any]) -> Fitted:
        return import_module(self.module).fit(training, context, **self.settings | chosen)


def with_threshold(scale: Scale, threshold: float | str | None) -> Scale:
    if isinstance(threshold, str):
        threshold = scale.up(float(threshold.removesuffix("%")) / 100)
    return scale if threshold is None else replace(scale, like=threshold)

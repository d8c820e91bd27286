"""From names and settings to an arm, refusing what means nothing."""

from collections.abc import Sequence
from typing import Any

from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm
from ratinglab.models.table import find_model
from ratinglab.transforms import find_transform


class MeaninglessArm(RatinglabError):
    """The names exist, but not together. A generated grid leaves such an arm out."""


def check_threshold(transform: str, threshold: float | str | None) -> None:
    if not find_transform(transform).uses_threshold and threshold is not None:
        raise MeaninglessArm(f"The transform {transform!r} takes no threshold.")


def make_arm(
    model_name: str,
    transform_name: str,
    settings: dict[str, Any],
    *,
    counts: bool,
    threshold: float | str | None = None,
    tuned: bool = False,
    candidates: Sequence[dict[str, Any]] = (),
) -> Arm:
    model, transform = find_model(model_name), find_transform(transform_name)

    def complete(given: dict[str, Any]) -> dict[str, Any]:
        return model.settings.checked(given, f"Settings of {model_name}").model_dump()

    settings = complete(settings)
    as_likes = model.reads == "likes" or settings.get("aggregation") == "count"
    predicts_ratings = not as_likes and transform.on_scale and not counts
    if transform_name == "presence" and model.reads == "ratings":
        raise MeaninglessArm(f"'presence' makes every rating 1, which leaves {model_name} nothing to learn.")
    if settings.get("thresholded") and (transform_name != "none" or as_likes or counts):
        raise MeaninglessArm("'thresholded' applies only to untransformed ratings with aggregation=deviation.")
    check_threshold(transform_name, threshold)
    tried = [{key: complete(settings | one)[key] for key in one} for one in candidates or model.candidates]
    if tuned and not tried:
        raise RatinglabError(f"{model_name} has no settings to tune.")
    if tuned and not (as_likes or predicts_ratings):
        raise MeaninglessArm(f"{model_name} is tuned for RMSE, which {'counts' if counts else transform_name} lacks.")
    module = f"ratinglab.models.{model.module}"
    return Arm(
        model_name, module, settings, transform_name, threshold, as_likes, predicts_ratings, tried if tuned else []
    )

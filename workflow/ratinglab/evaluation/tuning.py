"""Choosing an arm's settings. Nothing here is given a test rating."""

from typing import Any

from ratinglab.data.ratings import Ratings
from ratinglab.data.scale import Scale
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.protocols import Exam
from ratinglab.models.base import Context


def tune(arm: Arm, fit: Ratings, validation: Ratings, scale: Scale, context: Context) -> dict[str, Any]:
    """The candidate with the lowest fair RMSE on the validation rows, or else the highest nDCG@10."""
    metric, sign = ("rmse", 1) if arm.predicts_ratings else ("ndcg@10", -1)
    too_few = RatinglabError(f"There are too few ratings to tune {arm.model}: the validation rows give no {metric}.")
    if not len(validation):
        raise too_few
    training, exam = arm.training(fit, scale, context), Exam(fit, validation, scale, context, top=[10])

    def loss(candidate: dict[str, Any]) -> float:
        overall = exam.score(arm.fit(training, context, candidate), training, arm.predicts_ratings)["fair"].overall
        if metric not in overall:
            raise too_few
        return sign * overall[metric]

    return min(arm.candidates, key=loss)


def on_edge(chosen: dict[str, Any], candidates: list[dict[str, Any]]) -> bool:
    """Some chosen number is the lowest or highest that was tried, so a better one may lie beyond."""
    tried = {key: {one[key] for one in candidates if key in one} for key in chosen}
    return any(len(values) > 1 and chosen[key] in (min(values), max(values)) for key, values in tried.items())

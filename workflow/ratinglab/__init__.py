"""What should count as a like? `compare` finds out, and its `Recipe` applies the answer."""

from typing import TYPE_CHECKING, Any

from ratinglab.errors import RatinglabError

if TYPE_CHECKING:
    from ratinglab.api.comparing import Comparison, compare
    from ratinglab.api.recipe import Matrices, Recipe
    from ratinglab.api.recommender import Recommender
    from ratinglab.api.single import evaluate, read, read_events, split, transform
    from ratinglab.components import Range
    from ratinglab.data.splitters.custom import CustomSplitter as Splitter
    from ratinglab.evaluation.metrics.custom import CustomMetric as Metric
    from ratinglab.models.custom import CustomModel as Model
    from ratinglab.recommender.asking import Recommendation
    from ratinglab.transforms.custom import CustomTransform as Transform

__all__ = [
    "Comparison",
    "Matrices",
    "Metric",
    "Model",
    "Range",
    "RatinglabError",
    "Recipe",
    "Recommendation",
    "Recommender",
    "Splitter",
    "Transform",
    "compare",
    "evaluate",
    "read",
    "read_events",
    "split",
    "transform",
]


def __getattr__(name: str) -> Any:
    """Every job imports this package, so pandas is loaded only when the API is used."""
    if name not in __all__:
        raise AttributeError(f"module 'ratinglab' has no attribute {name!r}")
    from ratinglab import api

    return getattr(api, name)

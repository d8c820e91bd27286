"""What should count as a like? `compare` finds out, and its `Recipe` applies the answer."""

from typing import TYPE_CHECKING, Any

from ratinglab.errors import RatinglabError

if TYPE_CHECKING:
    from ratinglab.api.bases import Metric, Model, Range, Splitter, Transform
    from ratinglab.api.comparing import Comparison, compare
    from ratinglab.api.recipe import Matrices, Recipe
    from ratinglab.api.recommender import Recommendation, Recommender
    from ratinglab.api.single import evaluate, read, read_events, split, transform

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

"""What should count as a like? `compare` finds out, and its `Recipe` applies the answer."""

from typing import TYPE_CHECKING, Any

from ratinglab.errors import RatinglabError

if TYPE_CHECKING:
    from ratinglab.api import (
        Comparison,
        Matrices,
        Metric,
        Model,
        Range,
        Recipe,
        Splitter,
        Transform,
        compare,
        evaluate,
        read,
        read_events,
        split,
        transform,
    )

__all__ = [
    "Comparison",
    "Matrices",
    "Metric",
    "Model",
    "Range",
    "RatinglabError",
    "Recipe",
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

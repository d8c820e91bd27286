"""What should count as a like? Read, transform, split and evaluate ratings as DataFrames."""

from typing import TYPE_CHECKING, Any

from ratinglab.errors import RatinglabError

if TYPE_CHECKING:
    from ratinglab.api import evaluate, read, split, transform

__all__ = ["RatinglabError", "evaluate", "read", "split", "transform"]


def __getattr__(name: str) -> Any:
    """Every job imports this package, so pandas is loaded only when the API is used."""
    if name not in __all__:
        raise AttributeError(f"module 'ratinglab' has no attribute {name!r}")
    from ratinglab import api

    return getattr(api, name)

"""The Python API.

Ratings are a path, a pandas, polars or Arrow table, or a SciPy sparse matrix. A table's columns are recognised as a
file's are. `options` are the reading options of docs/data.md, such as `scale=(1, 5)`, `unrated=0` or `signal="counts"`.
Results are pandas DataFrames with the columns user, item and rating (or count), and ids keep the type that they came
with.
"""

from pkgutil import resolve_name
from typing import Any

# They are named and not imported, so that a server which only loads a `Recommender` starts at once.
_HOMES = {
    "Comparison": "ratinglab.api.comparing:Comparison",
    "Matrices": "ratinglab.api.recipe:Matrices",
    "Metric": "ratinglab.evaluation.metrics.custom:CustomMetric",
    "Model": "ratinglab.models.custom:CustomModel",
    "Range": "ratinglab.components:Range",
    "Recipe": "ratinglab.api.recipe:Recipe",
    "Recommendation": "ratinglab.recommender.asking:Recommendation",
    "Recommender": "ratinglab.api.recommender:Recommender",
    "Splitter": "ratinglab.data.splitters.custom:CustomSplitter",
    "Transform": "ratinglab.transforms.custom:CustomTransform",
    "compare": "ratinglab.api.comparing:compare",
    "evaluate": "ratinglab.api.single:evaluate",
    "read": "ratinglab.api.single:read",
    "read_events": "ratinglab.api.single:read_events",
    "split": "ratinglab.api.single:split",
    "transform": "ratinglab.api.single:transform",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ratinglab.api' has no attribute {name!r}")
    return resolve_name(_HOMES[name])

"""What should count as a like? `compare` finds out, and its `Recipe` applies the answer.

Ratings are a path, a pandas, polars or Arrow table, or a SciPy sparse matrix. A table's columns are recognised as a
file's are. `options` are the reading options of docs/data.md, such as `scale=(1, 5)`, `unrated=0` or `signal="counts"`.
Results are pandas DataFrames with the columns user, item and rating (or count), and ids keep the type that they came
with.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ratinglab.errors import RatinglabError

if TYPE_CHECKING:
    from ratinglab.api.comparing import Comparison, compare
    from ratinglab.api.recipe import Matrices, Recipe
    from ratinglab.api.recommender import Recommendation, Recommender
    from ratinglab.api.single import evaluate, read, read_events, split, transform
    from ratinglab.components import Range
    from ratinglab.data.splitters.base import CustomSplitter as Splitter
    from ratinglab.evaluation.metrics import CustomMetric as Metric
    from ratinglab.models.custom import CustomModel as Model
    from ratinglab.recommender.own_signals import CustomSignal as Signal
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
    "Signal",
    "Splitter",
    "Transform",
    "compare",
    "evaluate",
    "read",
    "read_events",
    "split",
    "transform",
]
# Each is imported at its first use, so that a server which only loads a `Recommender` starts at once.
_HOMES = {
    **{name: f"api.comparing:{name}" for name in ("Comparison", "compare")},
    **{name: f"api.recipe:{name}" for name in ("Matrices", "Recipe")},
    **{name: f"api.recommender:{name}" for name in ("Recommendation", "Recommender")},
    **{name: f"api.single:{name}" for name in ("evaluate", "read", "read_events", "split", "transform")},
    "Metric": "evaluation.metrics:CustomMetric",
    "Model": "models.custom:CustomModel",
    "Range": "components:Range",
    "Signal": "recommender.own_signals:CustomSignal",
    "Splitter": "data.splitters.base:CustomSplitter",
    "Transform": "transforms.custom:CustomTransform",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ratinglab' has no attribute {name!r}")
    return resolve_name(f"ratinglab.{_HOMES[name]}")

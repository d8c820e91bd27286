"""The Python API.

Ratings are a path, a pandas, polars or Arrow table, or a SciPy sparse matrix. A table's columns are recognised as a
file's are. `options` are the reading options of docs/data.md, such as `scale=(1, 5)`, `unrated=0` or `signal="counts"`.
Results are pandas DataFrames with the columns user, item and rating (or count), and ids keep the type that they came
with.
"""

from pkgutil import resolve_name
from typing import Any

# They are named and not imported, so that a server which only loads a `Recommender` starts at once.
_NAMES = {
    "bases": ("Metric", "Model", "Range", "Splitter", "Transform"),
    "comparing": ("Comparison", "compare"),
    "recipe": ("Matrices", "Recipe"),
    "recommender": ("Recommendation", "Recommender"),
    "single": ("evaluate", "read", "read_events", "split", "transform"),
}
_HOMES = {name: f"ratinglab.api.{module}:{name}" for module, names in _NAMES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ratinglab.api' has no attribute {name!r}")
    return resolve_name(_HOMES[name])

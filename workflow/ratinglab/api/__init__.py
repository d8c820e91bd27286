"""The Python API.

Ratings are a path, a pandas, polars or Arrow table, or a SciPy sparse matrix. A table's columns are recognised as a
file's are. `options` are the reading options of docs/data.md, such as `scale=(1, 5)`, `unrated=0` or `signal="counts"`.
Results are pandas DataFrames with the columns user, item and rating (or count), and ids keep the type that they came
with.
"""

from ratinglab.api.comparing import Comparison, compare
from ratinglab.api.recipe import Matrices, Recipe
from ratinglab.api.single import evaluate, read, read_events, split, transform
from ratinglab.components import Range
from ratinglab.data.splitters.custom import CustomSplitter as Splitter
from ratinglab.evaluation.metrics.custom import CustomMetric as Metric
from ratinglab.models.custom import CustomModel as Model
from ratinglab.transforms.custom import CustomTransform as Transform

__all__ = [
    "Comparison",
    "Matrices",
    "Metric",
    "Model",
    "Range",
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

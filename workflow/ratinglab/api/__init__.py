"""The Python API.

Ratings are a path, a pandas, polars or Arrow table, or a SciPy sparse matrix. A table's columns are recognised as a
file's are. `options` are the reading options of docs/data.md, such as `scale=(1, 5)`, `unrated=0` or `signal="counts"`.
Results are pandas DataFrames with the columns user, item and rating (or count), and ids keep the type that they came
with.
"""

from ratinglab.api.single import evaluate, read, split, transform

__all__ = ["evaluate", "read", "split", "transform"]

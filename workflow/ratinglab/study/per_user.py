"""Each user's value of the metric that decides, as the rows of a table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ratinglab.study.pool import PROTOCOL
from ratinglab.study.results import CellResult

COLUMNS = ("user", "split", "fold", "transform", "model", "cell", "metric", "value", "weight")


def per_user_rows(cells: Iterable[CellResult], user_ids: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """An arm's score is the sum of its values times their weights. A fold's RMSE is the root of its own sum."""
    for cell in (cell for cell in cells if cell.repeats):
        info, users = cell.info, cell.read_array("users")
        if info.measure.top is None:
            if f"{PROTOCOL}/scored" not in cell.array_names:
                continue
            squares, rows = cell.arrays(f"{PROTOCOL}/squared_error", f"{PROTOCOL}/scored")
            metric, values = "mean_squared_error", squares / np.where(rows > 0, rows, np.nan)
            weights = rows / np.nansum(rows, axis=1, keepdims=True)
        else:
            metric = info.measure.key
            values, weights = cell.arrays(f"{PROTOCOL}/{metric}", "weight")
        names = {"split": info.split, "transform": cell.transform, "model": cell.model, "cell": info.name}
        for fold, place in np.argwhere(~np.isnan(values)).tolist():
            numbers = {"value": float(values[fold, place]), "weight": float(weights[fold, place])}
            yield {"user": user_ids[users[place]], "fold": fold, "metric": metric} | names | numbers

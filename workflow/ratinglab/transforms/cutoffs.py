"""The cut-offs that are worth trying on some ratings."""

import numpy as np

from ratinglab.data.history import History


def cutoffs_to_try(history: History, most: int) -> list[float]:
    """The lowest rating that is a like, and then the ratings that drop equal shares of the data, from none up."""
    values, like = history.ratings.values, history.scale.like
    levels = np.unique(values)
    likes = [] if like is None else levels[levels >= like][:1].tolist()
    if len(levels) > most:
        levels = np.quantile(values, np.arange(most) / most, method="lower")
    return list(dict.fromkeys([*likes, *levels.tolist()]))

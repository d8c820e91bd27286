"""The measures of a list, for each user. NaN marks a user for whom one is not defined.

`gains` has a row for each user and a column for each rank: what the item there is worth, or 0.
"""

import numpy as np

from ratinglab.data.ratings import Floats, Ints, ratio


def precision(gains: Floats, n: int, lengths: Ints | None = None) -> Floats:
    """hits / N, or with `lengths`, hits / the length of the list."""
    hits = gains[:, :n].sum(axis=1)
    return hits / n if lengths is None else ratio(hits, np.minimum(lengths, n))


def recall(gains: Floats, n: int, relevant: Floats) -> Floats:
    """hits / the user's relevant test items."""
    return ratio(gains[:, :n].sum(axis=1), relevant)


def ndcg(gains: Floats, n: int, ideal: Floats) -> Floats:
    """Σ gain_k / log₂(k + 1), over the same sum for the user's test items in the best order."""
    discounts = 1 / np.log2(np.arange(min(n, gains.shape[1])) + 2)
    return ratio((gains[:, :n] * discounts).sum(axis=1), (ideal[:, :n] * discounts).sum(axis=1))

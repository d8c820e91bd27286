"""The items nearest to one item or to a basket."""

import numpy as np

from ratinglab.data.items import Catalogue
from ratinglab.data.ratings import Floats, Ints
from ratinglab.models.scorers.base import Scorer
from ratinglab.recommender.model_scores import scaled_block
from ratinglab.recommender.signals import Follows

_OF_MODEL, _OF_CONTENT = 0.5, 0.25  # beside what users went on to


def nearness(items: Ints, scorer: Scorer, follows: Follows | None, catalogue: Catalogue) -> Floats:
    """Of every item: what users went on to from these, plus the model's likeness, plus that of their content.

    Each is scaled to a largest size of 1. So a new item, which has only content, is placed by that.
    """
    count, vectors, terms = len(catalogue.since), catalogue.vectors, []
    if follows:
        rows, _ = follows.rows_of(items)
        terms.append((1.0, np.bincount(follows.items[rows], follows.counts[2, rows], count)))
    if scorer.relates_items:
        terms.append((_OF_MODEL, np.nansum([scorer.similarities(item) for item in items.tolist()], axis=0)))
    if vectors is not None and len(vectors):
        rows, _ = vectors.rows_of(items)
        profile = np.bincount(vectors.items[rows], vectors.values[rows], vectors.n_items)
        terms.append((_OF_CONTENT, vectors.user_sums(profile[vectors.items] * vectors.values)))
    if len(terms) == 1:
        return terms[0][1].astype(np.float32)
    block = np.array([term for _, term in terms], dtype=np.float32).reshape(-1, count)
    block[:, items] = 0
    return np.einsum("i,ij->j", np.array([weight for weight, _ in terms], dtype=np.float32), scaled_block(block))

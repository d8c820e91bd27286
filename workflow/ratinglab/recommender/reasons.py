"""Why each item of a list scored what it did."""

from typing import Any

import numpy as np

from ratinglab.data.ratings import Floats, Ints
from ratinglab.models.scorers.base import SameForAll, Scorer
from ratinglab.recommender.blending import largest_sizes
from ratinglab.recommender.lister import Listed, Query
from ratinglab.recommender.ranker import Ranker

TRENDING, CONVERSION, MODEL = "trending", "conversion", "model"

Reasons = dict[Any, float]  # what each cause adds to a score, the most first


def reasons(ranker: Ranker, query: Query, listed: Listed, ids: list[Any]) -> list[Reasons]:
    """A cause is an item of the history, a term of the blend, or a model that cannot tell its parts."""
    filled: list[Reasons] = [{TRENDING: score} for score in listed.scores[listed.ranked :].tolist()]
    if not listed.ranked:
        return filled
    known, ranked, blending = query.items < len(ids), listed.items[: listed.ranked], ranker.blending
    items, weights = query.items[known], query.weights[known]
    scores = ranker.scorer.scores(items, weights)
    parts, unexplained = _parts(ranker.scorer, items, weights, ranked, np.nan_to_num(scores[ranked]))
    of_all = {TRENDING if isinstance(ranker.scorer, SameForAll) else MODEL: unexplained}
    if blending:
        largest = largest_sizes(scores)
        parts, of_all = parts / largest, {cause: adds / largest for cause, adds in of_all.items()}
        if blending.own and len(items):
            own = blending.own_terms(query.weights, np.zeros(len(query.weights), dtype=np.intp), 1)[known]
            parts += own[:, None] * (items[:, None] == ranked)
        of_all |= {TRENDING: of_all.get(TRENDING, 0) + blending.trend[ranked], CONVERSION: blending.conversion[ranked]}
    causes = [*(ids[item] for item in items.tolist()), *of_all]
    return [_most_first(causes, column) for column in np.vstack([parts, *of_all.values()]).T] + filled


def _parts(scorer: Scorer, items: Ints, weights: Floats, ranked: Ints, scores: Floats) -> tuple[Floats, Floats]:
    """items × ranked, and what is left of each score."""
    parts = scorer.parts(items, weights, ranked)
    if parts is not None:
        return parts, np.zeros_like(scores)
    is_own = (items[:, None] == ranked) & (scorer.kind == "own-first")
    return is_own * scores, np.where(is_own.any(axis=0), np.float32(0), scores)


def _most_first(causes: list[Any], adds: Floats) -> Reasons:
    order = np.argsort(-adds, kind="stable")
    return {causes[k]: one for k, one in zip(order.tolist(), adds[order].tolist(), strict=True) if one}

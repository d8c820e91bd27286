"""A test of `similar`: given an item of one step, do its ten nearest hold an item of the user's next step?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import TEST, UNUSED, Fold
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.models.scorers.base import OneUser, Scorer
from ratinglab.recommender.lists import TopItems
from ratinglab.recommender.signals import Follows, Signal
from ratinglab.recommender.similar import nearness
from ratinglab.transforms.weights import as_matrix

_TOP, _PAIRS, _SCORES = 10, (300, 2000), 4_000_000  # a larger catalogue gets fewer pairs


@dataclass(frozen=True)
class SimilarTest:
    evaluator: Evaluator
    pairs: list[tuple[int, Ints]]  # an item, and the other items of the next step
    follows: Follows
    by_co_views: float  # the share of hits of the items that share most users with the item

    @classmethod
    def of(cls, dataset: Dataset, fold: Fold, evaluator: Evaluator, signals: Sequence[Signal] = ()) -> Self | None:
        """`signals` have been fitted on this holdout already."""
        past, events = evaluator.holdout.past, dataset.events
        rows, owners = events.rows_of(evaluator.truth.users)
        rows, owners = [one[fold.labels[rows] != UNUSED] for one in (rows, owners)]
        steps, is_test = owners << 32 | dataset.steps_back[rows], fold.labels[rows] == TEST
        order = np.argsort(steps[is_test])
        tested, wanted = steps[is_test][order], events.items[rows][is_test][order]
        firsts, ends = (tested.searchsorted(steps - 1, side) for side in ("left", "right"))
        asked = np.flatnonzero((ends > firsts) & evaluator.candidates[events.items[rows]])
        most = int(np.clip(_SCORES // events.n_items, *_PAIRS))
        pairs = []
        for place in evaluator.context.rng("similar").permutation(asked)[:most]:
            item, following = int(events.items[rows[place]]), wanted[firsts[place] : ends[place]]
            pairs += [(item, following)] if (following != item).any() else []
        if not pairs:
            return None
        co_views = _hit_rate(pairs, _co_views(past.ratings), evaluator)
        follows = next((one for one in signals if isinstance(one, Follows)), None)
        return cls(evaluator, pairs, follows or Follows.fit(past, evaluator.holdout.target), co_views)

    def scores(self, scorer: Scorer) -> dict[str, float]:
        catalogue = self.evaluator.holdout.past.catalogue
        ours = _hit_rate(
            self.pairs, lambda item: nearness(np.array([item]), scorer, self.follows, catalogue), self.evaluator
        )
        return {"similar_pairs": len(self.pairs), "similar_hits": ours, "co_view_hits": self.by_co_views}


def _co_views(ratings: Ratings) -> Callable[[int], Floats]:
    met = as_matrix(replace(ratings, values=np.ones(len(ratings), dtype=np.float32)))
    by_item = met.T.tocsr()
    return lambda item: (by_item[item] @ met).toarray()[0]


def _hit_rate(pairs: list[tuple[int, Ints]], near: Callable[[int], Floats], evaluator: Evaluator) -> float:
    select, first = TopItems(), np.arange(1)

    @cache
    def nearest(item: int) -> set[int]:
        scores, itself = near(item), OneUser.of(np.array([item]), np.ones(1), len(evaluator.ties))
        block = np.where(scores > 0, scores, np.nan).astype(np.float32)[None]
        return set(select(lambda _: block, first, itself, evaluator.candidates, _TOP, evaluator.ties).items[0].tolist())

    return float(np.mean([not nearest(item).isdisjoint(following.tolist()) for item, following in pairs]))

"""From histories to lists, in codes and with NumPy alone. The lists are those that a study scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.target import Target
from ratinglab.recommender.ranker import Ranker

_OUT = np.float32(-np.inf)  # the score of an item that a list may not hold
_NO_DRAWS = np.random.default_rng(0)  # for the rules that draw nothing. A new generator takes longer than their work


class Query(NamedTuple):
    """One user's."""

    items: Ints  # ascending
    weights: Floats
    hidden: Ints


class Allowed(NamedTuple):
    """What a caller allows in a list."""

    only: Ints | None = None
    without: Ints | None = None


class Listed(NamedTuple):
    items: Ints  # the best first
    scores: Floats
    ranked: int  # so many are the model's, and the rest are from the trending list


@dataclass(frozen=True)
class Lister:
    ranker: Ranker
    target: Target
    ties: Ints  # of two items with one score, the lower here wins
    trending: Floats  # NaN for an item that training lacks

    @cached_property
    def _untrained(self) -> Ints:
        return np.flatnonzero(np.isnan(self.trending))

    def queries(self, history: History, codes: Ints) -> tuple[Ratings, Ratings]:
        """Each user's weights and hidden items. `codes` has the model's code for each of the history's."""
        weighing, size = self.ranker.weighing, len(self.trending)
        if weighing.item_factors is not None:
            weighing = replace(weighing, item_factors=weighing.item_factors.take(codes, mode="clip"))
        draws = weighing.rule.is_control or weighing.rule.users_source is not None
        query = weighing.query(history, np.random.default_rng(0) if draws else _NO_DRAWS)
        hidden = self.target.hidden(history)
        return (
            Ratings(query.offsets, codes[query.items], query.values, size),
            Ratings(hidden.offsets, codes[hidden.items], hidden.values, size),
        )

    def listed_for(self, query: Query, top: int, allowed: Allowed) -> Listed:
        """For a history that is not empty. On a large catalogue, a sparse model reads little more than it reaches."""
        ranker = self.ranker
        if ranker.rest is not None and allowed.only is None:
            if (reached := ranker.reached_by_one(query.items, query.weights)) is None:
                return self.listed(None, query.hidden, top, allowed)
            barred = query.hidden if allowed.without is None else np.append(query.hidden, allowed.without)
            items, scores = self._best_reached(*reached, ranker.rest, barred, top)
            if len(items) == top:
                return Listed(items, scores, top)
        return self.listed(ranker.scores_of_one(query.items, query.weights), query.hidden, top, allowed)

    @cached_property
    def _by_rest(self) -> Ints:
        """The items that may be listed, in their order where none is reached."""
        rest = self.ranker.rest
        assert rest is not None
        items = np.flatnonzero(~np.isnan(self.trending) & (rest > _OUT))
        return items[np.lexsort((self.ties[items], -rest[items]))]

    def _best_reached(self, items: Ints, scores: Floats, rest: Floats, barred: Ints, top: int) -> tuple[Ints, Floats]:
        is_out = np.zeros(len(rest) + 1, dtype=np.bool_)  # its last place takes the unknown items
        is_out[barred] = True
        kept = ~is_out[items] & (scores > _OUT) & ~np.isnan(self.trending[items])
        is_out[items] = True
        first = self._by_rest[: top + len(items) + len(barred)]
        others = first[~is_out[first]][:top]
        items, scores = np.append(items[kept], others), np.append(scores[kept], rest[others])
        if top < len(items):
            high = scores >= np.partition(scores, len(items) - top)[len(items) - top]
            items, scores = items[high], scores[high]
        order = np.lexsort((self.ties[items], -scores))[:top]
        return items[order], scores[order]

    def listed(self, scores: Floats | None, hidden: Ints, top: int, allowed: Allowed) -> Listed:
        """`scores` is None for an empty history. A list with no item is the trending list.

        Where the caller's choice leaves too few that the model can score, that list fills the rest.
        """
        if scores is None:
            return Listed(*self.best(self.trending, hidden, top, allowed), 0)
        items, best = self.best(scores, hidden, top, allowed)
        if len(items) == top or (len(items) and allowed.only is None and allowed.without is None):
            return Listed(items, best, len(items))
        more, theirs = self.best(self.trending, np.append(hidden, items), top - len(items), allowed)
        return Listed(np.append(items, more), np.append(best, theirs), len(items))

    def best(self, scores: Floats, hidden: Ints, top: int, allowed: Allowed) -> tuple[Ints, Floats]:
        size = len(scores)
        spare = np.empty(size + 1, dtype=np.float32)  # its last place takes the unknown items
        scores = np.fmax(scores, _OUT, out=spare[:size])
        spare[hidden] = _OUT
        if len(self._untrained):
            spare[self._untrained] = _OUT
        if allowed.without is not None:
            spare[allowed.without] = _OUT
        if allowed.only is not None:
            barred: Bools = np.ones(size + 1, dtype=np.bool_)
            barred[allowed.only] = False
            spare[barred] = _OUT
        bar = _OUT
        if top < size:
            ordered = scores.copy()
            ordered.partition(size - top)
            bar = ordered[size - top]
        items = (scores >= bar if bar > _OUT else scores > _OUT).nonzero()[0]
        best = scores[items]
        order = np.lexsort((self.ties[items], -best))[:top]
        return items[order], best[order]

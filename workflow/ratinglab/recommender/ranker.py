"""The one way to make lists: score, hide, filter, break ties and fall back. It needs NumPy alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.models.scorers.base import TRENDING, OneUser, row_of
from ratinglab.models.scorers.reached import SameScores
from ratinglab.recommender.lists import NO_ITEM, Batch, Filter, Lists, Select, TopItems, merged
from ratinglab.recommender.model_scores import ModelScores
from ratinglab.recommender.ranking import Reranker
from ratinglab.threads import cached_property

Reasons = dict[Any, float]  # what each cause adds to a score, the most first


class Ranked(NamedTuple):
    """A batch's lists, with what is needed to explain them."""

    lists: Lists
    fallback_from: dict[int, int]  # by a list's place, the rank from which its items are the fallback's
    batch: Batch
    ranker: "Ranker"

    def reasons(self, ids: Sequence[Any]) -> Iterator[Reasons]:
        """For each listed item of each user in turn. A cause is the id of an item of the history, or a signal."""
        for place, user in enumerate(self.batch.users.tolist()):
            items, scores = self.lists.items[place], self.lists.scores[place]
            length = int(np.count_nonzero(items != NO_ITEM))
            if ranked := self.fallback_from.get(place, length):
                yield from self.ranker.explain(self.batch, user, items[:ranked], scores[:ranked], ids)
            yield from ({TRENDING: score} for score in scores[ranked:length].tolist())


@dataclass(frozen=True, eq=False)
class Ranker:
    """A model, and any ranking that reorders its candidates. A study scores this object, and a recommender saves it."""

    model: ModelScores
    candidates: Bools  # the items that a list may hold
    ties: Ints  # of two items with one score, the lower here wins
    fallback: Floats | None = None  # each item's score for a user who cannot be ranked for
    select: Select = field(default_factory=TopItems)
    max_repeats: int | None = None  # the most items of a list that its user has met before
    reranker: Reranker | None = None

    def rank(self, batch: Batch, top: int, allowed: Filter | None = None) -> Ranked:
        """Each user's `top` items. No list depends on who else is in the batch."""
        if self.max_repeats is None or self.max_repeats >= top:
            return self._rank(batch, top, allowed)
        assert batch.met is not None
        new, best = self._rank(batch._replace(hidden=batch.met), top, allowed), self._rank(batch, top, allowed)
        lists, ranks = merged(best.lists, new.lists, batch.users, batch.met, self.max_repeats)
        length, starts = ranks.shape[1], {}
        for place in best.fallback_from.keys() | new.fallback_from.keys():
            of_best, of_new = (one.fallback_from.get(place, length) for one in (best, new))
            is_ranked = np.where(ranks[place] < length, ranks[place] < of_best, ranks[place] - length < of_new)
            starts[place] = int(np.count_nonzero(is_ranked & (lists.items[place] != NO_ITEM)))
        return Ranked(lists, starts, batch, self)

    def _rank(self, batch: Batch, top: int, allowed: Filter | None) -> Ranked:
        users, length = batch.users, min(top, len(self.ties))
        candidates = self.candidates if allowed is None else allowed.among(self.candidates)
        if self.fallback is not None and len(batch.new_users) == len(users):
            lists = self._fallback_lists(self.fallback, users, batch.hidden, candidates, length)
            return Ranked(lists, dict.fromkeys(batch.new_users, 0), batch, self)
        if self.reranker:
            lists = self.reranker.lists(self.model, batch, candidates, length, self.ties)
        else:
            lists = self.select(self.model.scores(batch.queries), users, batch.hidden, candidates, length, self.ties)
        # A filter may leave too few items that the model can score. Without one, only an empty list is filled.
        ends = lists.items[:, 0 if allowed is None else -1].tolist()
        if self.fallback is None or not (NO_ITEM in ends or batch.new_users):
            return Ranked(lists, {}, batch, self)
        counts = np.count_nonzero(lists.items != NO_ITEM, axis=1).tolist()
        starts = {place: counts[place] for place, item in enumerate(ends) if item == NO_ITEM}
        starts |= dict.fromkeys(batch.new_users, 0)
        more = self._fallback_lists(self.fallback, users[list(starts)], batch.hidden, candidates, length)
        for (place, start), items, scores in zip(starts.items(), more.items, more.scores, strict=True):
            is_new = np.isin(items, lists.items[place, :start], invert=True) if start else slice(None)
            lists.items[place, start:] = items[is_new][: length - start]
            lists.scores[place, start:] = scores[is_new][: length - start]
        return Ranked(lists, starts, batch, self)

    def _fallback_lists(self, scores: Floats, users: Ints, hidden: Ratings, candidates: Bools, length: int) -> Lists:
        return self._top_items(SameScores(scores), users, hidden, candidates, length, self.ties)

    @cached_property
    def _top_items(self) -> TopItems:
        return TopItems()

    def explain(self, batch: Batch, user: int, listed: Ints, scores: Floats, ids: Sequence[Any]) -> list[Reasons]:
        """Why each of one user's `listed` items has its score. A score's causes add up to it."""
        query = OneUser.of(*row_of(batch.queries, user), batch.queries.n_items)
        if self.reranker:
            by_history, by_name = self.reranker.causes(self.model, batch, query, user, listed)
        else:
            by_history, by_name = self.model.causes(query, user, listed, scores)
        adds = np.vstack([by_history, *by_name.values()], dtype=scores.dtype)
        causes = [*(ids[item] for item in query.items.tolist()), *by_name]
        order = np.argsort(-adds, axis=0, kind="stable")
        return [
            {causes[cause]: amount for cause, amount in zip(places, amounts, strict=True) if amount}
            for places, amounts in zip(order.T.tolist(), np.take_along_axis(adds, order, 0).T.tolist(), strict=True)
        ]

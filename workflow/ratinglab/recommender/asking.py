"""Asking a trained recommender about one history, or about one item."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import SameForAll
from ratinglab.recommender.event_format import Worth
from ratinglab.recommender.lister import Allowed, Listed, Query
from ratinglab.recommender.reasons import Reasons, reasons
from ratinglab.recommender.trained import Trained
from ratinglab.recommender.visit import Visit, VisitReader

_MOST_REMEMBERED = 10_000
_NOTHING = Query(np.zeros(0, dtype=np.int32), np.zeros(0, dtype=np.float32), np.zeros(0, dtype=np.int32))


class Recommendation(NamedTuple):
    item: Any
    score: float
    because: Reasons | None = None


class Asking:
    """A call changes nothing but remembered weights, which are the same whoever adds them. So it needs no lock."""

    def __init__(self, trained: Trained) -> None:
        self._trained, self._lister, self._ids = trained, trained.lister, trained.ids
        self._reader, rule = VisitReader(trained.form, trained.ids), trained.lister.ranker.weighing.rule
        self._weighs_events_apart = not rule.needs_history() and not rule.has_own_query()
        self._fates: dict[Worth, tuple[float | None, bool]] = {}  # its weight unless dropped, and if it hides its item

    def allowed(self, only: Iterable[Any] | None, without: Iterable[Any] | None) -> Allowed:
        codes_of = self._ids.codes_of
        return Allowed(None if only is None else codes_of(only), None if without is None else codes_of(without))

    def recommend(
        self, history: Any, top: int, allowed: Allowed, now: float | None, explain: bool
    ) -> list[Recommendation]:
        visit, lister = self._reader.read(history, now), self._lister
        query = self._query(visit) if visit.events else _NOTHING
        listed = (
            lister.listed_for(query, top, allowed) if visit.events else lister.listed(None, query.hidden, top, allowed)
        )
        return self.with_ids(listed, query if explain else None)

    def with_ids(self, listed: Listed, explained: Query | None = None) -> list[Recommendation]:
        ids, make = self._ids.typed, tuple.__new__  # the class's own constructor takes twice as long
        why = [None] * len(listed.items) if explained is None else reasons(self._lister.ranker, explained, listed, ids)
        rows = zip([ids[item] for item in listed.items.tolist()], listed.scores.tolist(), why, strict=True)
        return [make(Recommendation, row) for row in rows]

    def similar(self, item: Any, top: int, allowed: Allowed) -> list[Recommendation]:
        scorer, code = self._lister.ranker.scorer, self._ids.code(item)
        if isinstance(scorer, SameForAll):
            name = self._trained.recipe["model"]["name"]
            raise RatinglabError(f"The model {name!r} relates no item to another. For that, train one such as ease.")
        if code is None:
            raise RatinglabError(f"The item {item!r:.80} was not among those that this recommender was trained on.")
        near = scorer.similarities(code)
        items, scores = self._lister.best(np.where(near > 0, near, np.nan), np.array([code]), top, allowed)
        return self.with_ids(Listed(items, scores, len(items)))

    def _query(self, visit: Visit) -> Query:
        """Most rules weigh an event by its own worth alone, and are asked only about a worth that is new."""
        events, codes = visit.events, visit.codes
        if not self._weighs_events_apart or len(events) > len(codes) or self._reader.changes_kinds(visit):
            return self._by_rule(visit, codes)
        try:
            fates = [self._fates[event[2]] for event in events]
        except KeyError:
            self._remember(visit)
            return self._by_rule(visit, codes)
        weights, hides = zip(*fates, strict=True)
        items = np.array(codes)
        hidden = items if all(hides) else items[list(hides)]
        if None not in weights:
            return Query(items, np.array(weights, dtype=np.float32), hidden)
        kept = [weight for weight in weights if weight is not None]
        return Query(items[[weight is not None for weight in weights]], np.array(kept, dtype=np.float32), hidden)

    def _by_rule(self, visit: Visit, codes: list[int]) -> Query:
        query, hidden = self._lister.queries(self._reader.history(visit), np.array(codes))
        return Query(query.items, query.values, hidden.items)

    def _remember(self, visit: Visit) -> None:
        if len(self._fates) < _MOST_REMEMBERED:
            query = self._by_rule(visit, list(range(len(visit.events))))
            weights, hidden = (
                dict(zip(query.items.tolist(), query.weights.tolist(), strict=True)),
                set(query.hidden.tolist()),
            )
            self._fates.update({event[2]: (weights.get(k), k in hidden) for k, event in enumerate(visit.events)})

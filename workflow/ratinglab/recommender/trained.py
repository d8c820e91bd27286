"""A trained recommender: a parsed history in, and a list out."""

from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from ratinglab.data.ratings import Floats, Ints
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import OneUser, Scorer
from ratinglab.recommender.histories import EventFormat
from ratinglab.recommender.ids import ItemIds
from ratinglab.recommender.queries import Batcher, ParsedHistory, ParsedLog, Weighing
from ratinglab.recommender.ranking import NO_ITEM, Batch, Filter, Ranked, Ranker, Reasons
from ratinglab.recommender.signals import KnownUsers, ModelSignal, Signal
from ratinglab.threads import cached_property


class Recommendation(NamedTuple):
    item: Any
    score: float
    because: Reasons | None = None


@dataclass(frozen=True, eq=False)
class Trained:
    weighing: Weighing
    scorer: Scorer
    blend: list[Signal]
    target: Target
    ties: Ints
    trending: Floats  # NaN for an item that training lacks
    ids: ItemIds
    form: EventFormat
    recipe: dict[str, Any]  # as in recipe.json, with the reading options of this training
    latest: float | None  # the time of the last event that it was trained on

    @cached_property
    def ranker(self) -> Ranker:
        model, candidates = ModelSignal(self.scorer), ~np.isnan(self.trending) & self.target.allowed(self.ids.texts)
        return Ranker(model, self.blend, candidates, self.ties, self.trending, max_repeats=self.target.max_repeats)

    @cached_property
    def _batcher(self) -> Batcher:
        return Batcher(self.weighing, self.target, len(self.ids))

    def moment(self, now: Any) -> float | None:
        """`now` in seconds since 1970. It may be spelled as the training data's times were."""
        return None if now is None else self.form.fields.time.seconds(now)

    def recommend(
        self, history: ParsedHistory, top: int, allowed: Filter | None, explain: bool
    ) -> list[Recommendation]:
        return self._with_ids(self.ranker.rank(self._batcher.of_one(history), top, allowed), explain)

    def recommend_all(self, log: ParsedLog, top: int, allowed: Filter | None) -> Ranked:
        return self.ranker.rank(self._batcher.of_log(log), top, allowed)

    def similar(self, item: Any, top: int, allowed: Filter | None) -> list[Recommendation]:
        if not self.scorer.relates_items:
            name = self.recipe["model"]["name"]
            raise RatinglabError(f"The model {name!r} relates no item to another. For that, train one such as ease.")
        if (code := self.ids.code(item)) is None:
            raise RatinglabError(f"The item {item!r:.80} was not among those that this recommender was trained on.")
        near, itself = self.scorer.similarities(code), OneUser.of(np.array([code]), np.ones(1), len(self.ids))
        ranker = Ranker(
            KnownUsers(lambda _: np.where(near > 0, near, np.nan)[None]), [], self.ranker.candidates, self.ties
        )
        return self._with_ids(ranker.rank(Batch(itself, itself, np.arange(1)), top, allowed), explain=False)

    def _with_ids(self, ranked: Ranked, explain: bool) -> list[Recommendation]:
        ids, make = self.ids.typed, tuple.__new__  # the class's own constructor takes twice as long
        items, scores = ranked.lists.items.tolist()[0], ranked.lists.scores.tolist()[0]
        listed = items[: items.index(NO_ITEM)] if NO_ITEM in items else items
        rows = zip(map(ids.__getitem__, listed), scores, ranked.reasons(ids) if explain else repeat(None), strict=False)
        return list(map(make, repeat(Recommendation), rows))

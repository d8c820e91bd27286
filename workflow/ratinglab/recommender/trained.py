"""A trained recommender: a parsed history in, and a list out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple, cast

import numpy as np

from ratinglab.data.items import Catalogue
from ratinglab.data.ratings import Floats, Ints
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import OneUser, Scorer
from ratinglab.recommender.counters import Counters, Journal
from ratinglab.recommender.histories import EventFormat
from ratinglab.recommender.ids import ItemIds
from ratinglab.recommender.lists import NO_ITEM, Batch, Filter, Select, TopItems
from ratinglab.recommender.model_scores import AnyHistory, FixedBlend, KnownUsers, blended
from ratinglab.recommender.queries import Batcher, ParsedHistory, ParsedLog, Weighing
from ratinglab.recommender.ranker import Ranked, Ranker, Reasons
from ratinglab.recommender.ranking import Describer, Ranking, Reranker
from ratinglab.recommender.signals import Follows, Signal
from ratinglab.recommender.similar import nearness
from ratinglab.schema import from_plain
from ratinglab.threads import cached_property


class Recommendation(NamedTuple):
    item: Any
    score: float
    because: Reasons | None = None


@dataclass(frozen=True, eq=False)
class Trained:
    weighing: Weighing
    scorer: Scorer
    blend: FixedBlend | None
    target: Target
    ties: Ints
    trending: Floats  # NaN for an item with no event
    ids: ItemIds
    form: EventFormat
    recipe: dict[str, Any]  # as in recipe.json, with the reading options of this training
    latest: float | None  # the time of the last event that it was trained on
    catalogue: Catalogue
    signals: dict[str, Signal]  # the ranking's, and `Follows` for `similar`
    counters: Counters | None  # of the trending list and of a simple list. An earlier release's file has none
    journal: Journal = field(default_factory=Journal.empty)
    make_select: Callable[[], Select] = TopItems

    @cached_property
    def ranking(self) -> Ranking | None:
        return from_plain(Ranking, self.recipe["ranking"]) if self.recipe.get("ranking") else None

    @cached_property
    def ranker(self) -> Ranker:
        model, known, ranking, reranker = AnyHistory(self.scorer), self.catalogue.known, self.ranking, None
        if ranking:
            signals = [self.signals[name] for name in ranking.signals]
            reranker = Reranker(Describer(signals, ranking.design, self.catalogue), ranking)
        return Ranker(
            blended(model, self.blend),
            known & self.target.allowed(self.ids.texts),
            self.ties,
            np.where(known, np.nan_to_num(self.trending), self.trending),
            select=self.make_select(),
            max_repeats=self.target.max_repeats,
            reranker=reranker,
        )

    @cached_property
    def history_ids(self) -> ItemIds:
        """Of the items that count in a history. A log that was cut at `now` also names items that came later."""
        table, known = self.catalogue.table, self.catalogue.known
        counts = known | table.in_table if table else known
        return self.ids if counts.all() or not self.ranking else self.ids.among(counts)

    @property
    def seen_until(self) -> float | None:
        """The time of the latest event of its training and its updates."""
        return None if self.latest is None else max(self.latest, self.catalogue.time)

    @cached_property
    def _batcher(self) -> Batcher:
        return Batcher(self.weighing, self.target, len(self.ids), self.ranking.design.kinds if self.ranking else None)

    def moment(self, now: Any) -> float | None:
        """`now` in seconds since 1970. It may be spelled as the training data's times were."""
        return None if now is None else self.form.fields.time.seconds(now)

    def recommend(
        self, history: ParsedHistory, top: int, allowed: Filter | None, explain: bool
    ) -> list[Recommendation]:
        return self._with_ids(self.ranker.rank(self._batcher.of_one(history), top, allowed), explain)

    def recommend_all(self, log: ParsedLog, top: int, allowed: Filter | None) -> Ranked:
        return self.ranker.rank(self._batcher.of_log(log), top, allowed)

    def similar(self, items: Sequence[Any], top: int, allowed: Filter | None) -> list[Recommendation]:
        """An item of a basket that is unknown counts for nothing."""
        follows, codes = self.signals.get(Follows.name), np.unique(self.ids.codes_of(items))
        if not (self.scorer.relates_items or follows or self.catalogue.table):
            name = self.recipe["model"]["name"]
            raise RatinglabError(f"The model {name!r} relates no item to another. For that, train one such as ease.")
        if not len(codes := codes[codes < len(self.ids)]):
            asked = f"The item {items[0]!r:.80} was not" if len(items) == 1 else "No item of this basket was"
            raise RatinglabError(f"{asked} among those that this recommender was trained on or updated with.")
        near = nearness(codes, self.scorer, cast(Follows | None, follows), self.catalogue)
        ranker = Ranker(KnownUsers(lambda _: np.where(near > 0, near, np.nan)[None]), self.ranker.candidates, self.ties)
        itself = OneUser.of(codes, np.ones(len(codes)), len(self.ids))
        return self._with_ids(ranker.rank(Batch(itself, itself, np.arange(1)), top, allowed), explain=False)

    def _with_ids(self, ranked: Ranked, explain: bool) -> list[Recommendation]:
        ids, make = self.ids.typed, tuple.__new__  # the class's own constructor takes twice as long
        items, scores = ranked.lists.items.tolist()[0], ranked.lists.scores.tolist()[0]
        listed = items[: items.index(NO_ITEM)] if items[-1] == NO_ITEM else items
        rows = zip(map(ids.__getitem__, listed), scores, ranked.reasons(ids) if explain else repeat(None), strict=False)
        return list(map(make, repeat(Recommendation), rows))

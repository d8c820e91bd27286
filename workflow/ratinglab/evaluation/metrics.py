"""The metrics: the built-in ones, and a user's own."""

import inspect
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveInt

from ratinglab import user_code
from ratinglab.components import Component
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ratings, ratio
from ratinglab.evaluation.ranking import NO_ITEM
from ratinglab.evaluation.records import Measure
from ratinglab.evaluation.truth import Hits, Relevant


class Metric(Component):
    """A built-in is a subclass with `by_user`, and a line in `registry.METRICS`."""

    kind = "metric"
    label: ClassVar[str] = ""
    lower_is_better: ClassVar[bool] = False
    relevants: ClassVar[tuple[Relevant, ...]] = ("liked", "own-mean")  # the meanings of relevant that it can have
    needs_relevant: ClassVar[bool] = True  # it is not defined for a user without a relevant test item
    weighs_gain: ClassVar[bool] = False  # a hit counts by its worth, where the target has a gain

    top: PositiveInt = 10
    relevant: Relevant = "liked"
    rated_only: bool = False  # it ranks each user's held-out items, not the catalogue

    def by_user(self, hits: Hits) -> Floats:
        """A value for each list. NaN marks a user for whom it is not defined."""
        raise NotImplementedError

    @property
    def key(self) -> str:
        meaning = "" if self.relevant == "liked" else f"_{self.relevant.replace('-', '_')}"
        return f"{self.name}{meaning}{'_rated' if self.rated_only else ''}@{self.top}"

    def measure(self) -> Measure:
        return Measure(self.key, f"{self.label or self.name}@{self.top}", self.meaning, self.lower_is_better, self.top)


class Rmse(Metric):
    """It is pooled over rows, so the evaluator keeps each user's squared error and number of rows."""

    name = "rmse"
    label = "RMSE"
    meaning = "the typical error of a predicted rating"
    lower_is_better = True
    relevants = ("liked",)

    @property
    def key(self) -> str:
        return self.name

    def measure(self) -> Measure:
        return Measure(self.key, self.label, self.meaning, self.lower_is_better)


class Precision(Metric):
    """hits / N, or under the published protocol, hits / the length of the list."""

    name = "precision"
    label = "Precision"
    meaning = "the share of a list that is relevant"

    def by_user(self, hits: Hits) -> Floats:
        found = hits.gains(self.relevant, self.top).sum(axis=1)
        return ratio(found, np.minimum(hits.lengths, self.top)) if hits.as_published else found / self.top


class Recall(Metric):
    """hits / the user's relevant test items."""

    name = "recall"
    label = "Recall"
    meaning = "the share of a user's relevant items that the list finds"
    weighs_gain = True

    def by_user(self, hits: Hits) -> Floats:
        found = hits.gains(self.relevant, self.top, by_worth=True).sum(axis=1)
        return ratio(found, hits.truth.wanted(self.relevant, by_worth=True))


class Ndcg(Metric):
    """Σ gain_k / log₂(k + 1), over the same sum for the user's test items in the best order."""

    name = "ndcg"
    label = "nDCG"
    meaning = "how near the top of a list the relevant items are, from 0 to 1"
    relevants = ("liked", "own-mean", "graded")
    weighs_gain = True

    def by_user(self, hits: Hits) -> Floats:
        gains = hits.gains(self.relevant, self.top, by_worth=True)
        discounts = 1 / np.log2(np.arange(gains.shape[1]) + 2)
        ideal = hits.truth.ideal(self.relevant)[:, : self.top]
        return ratio((gains * discounts).sum(axis=1), (ideal * discounts).sum(axis=1))


class Mrr(Metric):
    """1 / the rank of the first hit, or 0."""

    name = "mrr"
    label = "MRR"
    meaning = "one over the rank of a list's first relevant item"

    def by_user(self, hits: Hits) -> Floats:
        gains = hits.gains(self.relevant, self.top)
        return (gains / np.arange(1, gains.shape[1] + 1)).max(axis=1)


class Map(Metric):
    """Σ precision@k over the ranks k of hits, over min(N, the user's relevant test items)."""

    name = "map"
    label = "MAP"
    meaning = "a list's precision at each of its relevant items, averaged"

    def by_user(self, hits: Hits) -> Floats:
        gains = hits.gains(self.relevant, self.top)
        precisions = gains.cumsum(axis=1) / np.arange(1, gains.shape[1] + 1)
        return ratio((gains * precisions).sum(axis=1), np.minimum(hits.truth.wanted(self.relevant), self.top))


class HitRate(Metric):
    name = "hit_rate"
    label = "Hit rate"
    meaning = "the share of lists that hold a relevant item"

    def by_user(self, hits: Hits) -> Floats:
        return hits.gains(self.relevant, self.top).max(axis=1)


class CatalogueCoverage(Metric):
    """Each listed item is shared among the lists that hold it, so that the users' mean is the share covered."""

    name = "catalogue_coverage"
    label = "Catalogue coverage"
    meaning = "the share of items that are in somebody's list"
    relevants = ("liked",)
    needs_relevant = False

    def by_user(self, hits: Hits) -> Floats:
        truth = hits.truth
        counts = truth.known & (np.arange(len(truth.known)) < len(truth.users))  # one list of each user
        listed = np.where(counts[:, None], hits.lists.items[:, : self.top] + 1, 0)  # 0 is no item
        shares = 1 / np.maximum(np.bincount(listed.ravel()), 1)
        shares[0] = 0
        return np.where(counts, shares[listed].sum(axis=1) * np.count_nonzero(counts) / truth.catalogue, np.nan)


class Disliked(Metric):
    name = "disliked"
    label = "Lists with a known dislike"
    meaning = "the share of lists that hold an item which the user went on to rate below the middle of the scale"
    lower_is_better = True
    relevants = ("liked",)
    needs_relevant = False

    def by_user(self, hits: Hits) -> Floats:
        truth = hits.truth
        return hits.at(truth.history.scale.is_low(truth.test.values))[:, : self.top].max(axis=1)


class TrainingData:
    """What the model was fitted on, before any rule. It holds no test row."""

    def __init__(self, past: History) -> None:
        self._past = past

    @cached_property
    def users(self) -> int:
        return int(np.count_nonzero(self._past.ratings.user_counts()))

    @cached_property
    def item_users(self) -> dict[Any, int]:
        """How many users have each item. One that none has is left out."""
        counts = self._past.ratings.item_counts().tolist()
        return {item: count for item, count in zip(self._past.item_ids, counts, strict=True) if count}

    @cached_property
    def frame(self) -> Any:
        """A DataFrame, as a rule gets it."""
        return self._past.frame()


class CustomMetric(Metric):
    """The class form of a metric. Set `lower_is_better = True` where it is."""

    relevants = ("liked",)
    needs_relevant = False

    def score(self, ranked: list[Any], held_out: dict[Any, float]) -> float | None:
        """One user's list of item ids, best first, and their held-out ratings by item. None leaves the user out.

        A further parameter named `training` gets the `TrainingData`, and one named `history` the user's earlier
        ratings by item.
        """
        raise NotImplementedError("a Metric needs a method `score`")

    def by_user(self, hits: Hits) -> Floats:
        truth, values = hits.truth, np.full(len(hits.lists.items), np.nan)
        holdout = truth.holdout
        counted = holdout.may_be_listed & holdout.is_target if truth.history.scale.counts else holdout.may_be_listed
        ids, test = list(truth.history.item_ids), truth.test.select(counted)
        training, wanted = TrainingData(holdout.past), self._further_parameters()
        with user_code.blamed(f"The metric {self.name!r}"):
            for k in np.flatnonzero(truth.known):
                moment = truth.moments[k]
                ranked = [ids[item] for item in hits.lists.items[k, : self.top] if item != NO_ITEM]
                more = (training if one == "training" else _by_item(holdout.met, moment, ids) for one in wanted)
                value = self.score(ranked, _by_item(test, moment, ids), *more)
                values[k] = np.nan if value is None else float(value)
                if np.isinf(values[k]):
                    raise ValueError("its value is infinite")
        return values

    def _further_parameters(self) -> list[str]:
        """One with a default is a setting, whatever its name."""
        given: Any = self.users_object[0] if self.users_object else self
        function = getattr(given, "score", given.__call__ if isinstance(given, type) else given)
        every = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
        return [one.name for one in every[2:] if one.default is one.empty and one.name in ("training", "history")]


def _by_item(ratings: Ratings, user: int, ids: list[Any]) -> dict[Any, float]:
    own = slice(*ratings.offsets[user : user + 2])
    return dict(zip((ids[item] for item in ratings.items[own]), ratings.values[own].tolist(), strict=True))


def adopt_metric(given: Any) -> Metric:
    return user_code.adopted(given, CustomMetric, "score")

"""A user's own metric, of one list at a time."""

import inspect
from functools import cached_property
from typing import Any

import numpy as np

from ratinglab import user_code
from ratinglab.data.history import History
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.evaluation.hits import Hits
from ratinglab.evaluation.metrics.base import Metric
from ratinglab.evaluation.ranking import NO_ITEM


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
                user = truth.users[k]
                ranked = [ids[item] for item in hits.lists.items[k, : self.top] if item != NO_ITEM]
                more = (training if one == "training" else _by_item(truth.history.ratings, user, ids) for one in wanted)
                value = self.score(ranked, _by_item(test, user, ids), *more)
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

"""A user's own metric, of one list at a time."""

from typing import Any

import numpy as np

from ratinglab import user_code
from ratinglab.data.ratings import Floats
from ratinglab.evaluation.hits import Hits
from ratinglab.evaluation.metrics.base import Metric
from ratinglab.evaluation.ranking import NO_ITEM


class CustomMetric(Metric):
    """The class form of a metric. Set `lower_is_better = True` where it is."""

    relevants = ("liked",)
    needs_relevant = False

    def score(self, ranked: list[Any], held_out: dict[Any, float]) -> float | None:
        """One user's list of item ids, best first, and their held-out ratings by item. None leaves the user out."""
        raise NotImplementedError("a Metric needs a method `score`")

    def by_user(self, hits: Hits) -> Floats:
        truth, values = hits.truth, np.full(len(hits.lists.items), np.nan)
        holdout = truth.holdout
        counted = holdout.may_be_listed & holdout.is_target if truth.history.scale.counts else holdout.may_be_listed
        ids, test = list(truth.history.item_ids), truth.test.select(counted)
        with user_code.blamed(f"The metric {self.name!r}"):
            for k in np.flatnonzero(truth.known):
                own = slice(*test.offsets[truth.users[k] : truth.users[k] + 2])
                ranked = [ids[item] for item in hits.lists.items[k, : self.top] if item != NO_ITEM]
                held_out = dict(zip((ids[item] for item in test.items[own]), test.values[own].tolist(), strict=True))
                value = self.score(ranked, held_out)
                values[k] = np.nan if value is None else float(value)
                if np.isinf(values[k]):
                    raise ValueError("its value is infinite")
        return values


def adopt_metric(given: Any) -> Metric:
    return user_code.adopted(given, CustomMetric, "score")

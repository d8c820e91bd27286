"""Scoring one fit under both protocols: `published`, as the papers did, and `fair`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ratinglab.data.history import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.evaluation.hits import Hits, Truth
from ratinglab.evaluation.metrics.base import Metric, Rmse
from ratinglab.evaluation.metrics.lists import CatalogueCoverage, Disliked, Ndcg, Precision, Recall
from ratinglab.evaluation.ranking import NO_ITEM, Lists, popular_items, rank_rated, sweep, tie_order
from ratinglab.models.base import Context, Fitted
from ratinglab.models.bias import offsets_from_mean
from ratinglab.transforms.base import Training

PROTOCOLS = ("published", "fair")


@dataclass
class Scores:
    """One protocol's results. `by_user` lines up with the users that have a test row."""

    overall: dict[str, float] = field(default_factory=dict)
    by_user: dict[str, Floats] = field(default_factory=dict)
    errors: Floats | None = None  # for each test row; NaN where the arm itself could not predict

    def add_mean(self, name: str, values: Floats) -> None:
        self.by_user[name] = values
        if not np.isnan(values).all():
            self.overall[name] = float(np.nanmean(values))


class Evaluator:
    """Untransformed training and test ratings, and what scoring any fit on them needs."""

    def __init__(
        self,
        history: History,
        test: Ratings,
        context: Context,
        top: Sequence[int],
        rated_only: bool = False,
        rankable: Bools | None = None,
    ) -> None:
        self.train, self.test, self.scale, self.context = history.ratings, test, history.scale, context
        self.top, self.rated_only, self.rankable = top, rated_only, rankable
        self.truth = Truth(history, test, min(max(top), test.n_items), rankable)
        self.ties = tie_order(self.train, context.rng("ties"))

    def score(
        self, fitted: Fitted, training: Training, predicts_ratings: bool, more: Sequence[Metric] = ()
    ) -> dict[str, Scores]:
        """The usual metrics at each list length, and under the fair protocol `more` too."""
        truth, (catalogue, scores) = self.truth, self._sweep(fitted, self.truth.users)
        predicted, published, fair = ~np.isnan(scores), Scores(), Scores()
        as_published = Hits(truth, self._rank_rated(scores, truth.users, fitted.floor), as_published=True)
        for usual in (kind(top=n) for n in self.top for kind in (Precision, Recall, Ndcg)):
            published.add_mean(usual.key, self._by_user(usual, as_published))

        hits: dict[bool, Hits] = {}
        for metric in {metric.key: metric for metric in (*self._usual_metrics, *more)}.values():
            rated = self.rated_only or metric.rated_only
            if rated not in hits:
                lists = self._rank_rated(scores, truth.users, fitted.floor) if rated else catalogue
                fair.overall.setdefault("fallback_users", self._fill_with_popular(lists, rated))
                hits[rated] = Hits(truth, lists)
            fair.add_mean(metric.key, self._by_user(metric, hits[rated]))
        fair.overall["ranked_users"] = int(np.count_nonzero(truth.known & (truth.wanted("liked") > 0)))
        if repeated := int(np.count_nonzero(~truth.is_new)):
            fair.overall["repeated_rows"] = repeated

        for result, scored in ((published, int(predicted.sum())), (fair, len(scores))):
            result.overall |= {
                "test_rows": len(scores),
                "scored": scored,
                "coverage": float(predicted.mean()),
                "test_users": len(truth.users),
                "new_users": int(np.count_nonzero(~truth.known)),
            }
        if predicts_ratings and not training.off_scale:
            ratings = self._as_ratings(scores, training)
            self._add_errors(published, ratings, predicted)
            self._add_errors(fair, self._completed(ratings), predicted)
            fair.overall["fallback_rows"] = int(np.count_nonzero(~predicted))
        return {"published": published, "fair": fair}

    def value(self, fitted: Fitted, training: Training, metric: Metric) -> float:
        """One metric under the fair protocol, and nothing else, for the search. NaN if no user has it."""
        lists, scores = self._sweep(fitted, self.truth.users)
        if isinstance(metric, Rmse):
            errors = self._completed(self._as_ratings(scores, training)) - self.test.values
            return np.nan if training.off_scale else float(np.sqrt(np.mean(errors**2)))
        if rated := self.rated_only or metric.rated_only:
            lists = self._rank_rated(scores, self.truth.users, fitted.floor)
        self._fill_with_popular(lists, rated)
        values = self._by_user(metric, Hits(self.truth, lists))
        return np.nan if np.isnan(values).all() else float(np.nanmean(values))

    @cached_property
    def _usual_metrics(self) -> list[Metric]:
        usual: list[Metric] = []
        for n in self.top:
            usual += [Precision(top=n), Recall(top=n), Ndcg(top=n), CatalogueCoverage(top=n)]
            if not self.scale.counts:
                usual += [kind(top=n, relevant="own-mean") for kind in (Precision, Recall, Ndcg)]
                usual += [Ndcg(top=n, relevant="graded"), Disliked(top=n)]
        return usual

    def _by_user(self, metric: Metric, hits: Hits) -> Floats:
        among = self.truth.known
        if metric.needs_relevant and not hits.as_published:
            among = among & (self.truth.wanted(metric.relevant) > 0)
        return np.where(among, metric.by_user(hits), np.nan)

    def _sweep(self, fitted: Fitted, users: Ints) -> tuple[Lists, Floats]:
        length, threads = self.truth.length, self.context.threads
        return sweep(fitted, users, self.train, self.test, length, self.ties, threads, self.rankable)

    def _rank_rated(self, scores: Floats, users: Ints, floor: float) -> Lists:
        new_scores = np.where(self.truth.is_new, scores, np.nan)
        return rank_rated(self.test, new_scores, users, self.truth.length, self.ties, floor)

    def _fill_with_popular(self, lists: Lists, rated: bool) -> int:
        """Users whom the arm cannot rank for get the most rated items. Returns how many they are."""
        unranked = self.truth.known & (lists.items[:, 0] == NO_ITEM)
        if unranked.any():
            users = self.truth.users[unranked]
            popular, scores = self._sweep(popular_items(self.train), users)
            lists.items[unranked] = (self._rank_rated(scores, users, -np.inf) if rated else popular).items
        return int(np.count_nonzero(unranked))

    def _as_ratings(self, scores: Floats, training: Training) -> Floats:
        ratings = scores.astype(np.float64)
        return training.restore(self.test.users(), ratings) if training.restore else ratings

    def _completed(self, ratings: Floats) -> Floats:
        """Clipped to the scale, with the bias baseline wherever the arm has no prediction."""
        if (missing := np.isnan(ratings)).any():
            ratings = np.where(missing, self._baseline, ratings)
        return ratings.clip(self.scale.low, self.scale.high)

    @cached_property
    def _baseline(self) -> Floats:
        by_user, by_item = offsets_from_mean(self.train)
        return self.test.for_rows(by_user) + by_item[self.test.items]

    def _add_errors(self, result: Scores, ratings: Floats, predicted: Bools) -> None:
        errors = ratings - self.test.values
        scored = ~np.isnan(errors)
        result.errors = np.where(predicted, errors, np.nan).astype(np.float32)
        result.by_user["scored"] = self.truth.by_user(scored)
        result.by_user["squared_error"] = self.truth.by_user(np.where(scored, errors**2, 0))
        result.by_user["absolute_error"] = self.truth.by_user(np.where(scored, np.abs(errors), 0))
        if scored.any():
            result.overall["rmse"] = float(np.sqrt(result.by_user["squared_error"].sum() / scored.sum()))
            result.overall["mae"] = float(result.by_user["absolute_error"].sum() / scored.sum())

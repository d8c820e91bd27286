"""Scoring one fit under both protocols: `published`, as the papers did, and `fair`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ratinglab.data.folds import Holdout
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.evaluation.metrics import CatalogueCoverage, Disliked, Metric, Ndcg, Precision, Recall, Rmse
from ratinglab.evaluation.ranking import NO_ITEM, CompiledTopItems, Lists, popular_items, rank_rated, sweep, tie_order
from ratinglab.evaluation.truth import Hits, Truth, typical_users
from ratinglab.models.base import Context, Fitted
from ratinglab.models.means import offsets_from_mean
from ratinglab.models.scorers import reached
from ratinglab.recommender.ranking import Batch, Ranker
from ratinglab.recommender.signals import KnownUsers, QuerySignal, Signal
from ratinglab.transforms.base import Training

PROTOCOLS = ("published", "fair")


@dataclass
class Scores:
    """One protocol's results. `by_user` lines up with the users that have a test row."""

    overall: dict[str, float] = field(default_factory=dict)
    by_user: dict[str, Floats] = field(default_factory=dict)
    errors: Floats | None = None  # for each test row; NaN where the arm itself could not predict
    typical_lists: Ints | None = None  # of the `typical_users`, as the first of the further metrics scored them

    def add_mean(self, name: str, values: Floats) -> None:
        self.by_user[name] = values
        if not np.isnan(values).all():
            self.overall[name] = float(np.nanmean(values))


@dataclass(frozen=True)
class Predictions:
    """All that scoring needs of a fit."""

    lists: Lists  # over the catalogue, for each user who has a test row
    scores: Floats  # for each test row; NaN where the model cannot say
    floor: float  # an item that scores less is never recommended


class Evaluator:
    """A holdout, and what scoring any fit on it needs."""

    def __init__(self, holdout: Holdout, context: Context, top: Sequence[int], rated_only: bool = False) -> None:
        self.holdout, self.context, self.top, self.rated_only = holdout, context, top, rated_only
        self.train, self.test, self.scale = holdout.past.ratings, holdout.held_out, holdout.past.scale
        self.truth = Truth(holdout, min(max(top), self.test.n_items))
        self.ties = tie_order(self.train, context.rng("ties"))
        known = self.train.item_counts() > 0
        self.candidates = known if holdout.rankable is None else known & holdout.rankable

    def of_trained_users(self, scores: reached.Scores) -> reached.Scores:
        """A fit's own scores, which go by user, for the holdout's lists."""
        return scores

    def predict(self, fitted: Fitted) -> Predictions:
        """From a fit's own scores of the users that it was trained on."""
        return self.rank(fitted, KnownUsers(fitted.scores), [], self.train)

    def rank(self, fitted: Fitted, model: QuerySignal, blend: Sequence[Signal], queries: Ratings) -> Predictions:
        """As a recommender ranks. The fallback is left to `score`, since the published protocol has none."""
        select = CompiledTopItems(fitted, self.test, self.context.threads)
        ranker = Ranker(model, blend, self.candidates, self.ties, select=select)
        ranked = ranker.rank(Batch(queries, self.holdout.hidden, self.truth.users), self.truth.length)
        return Predictions(ranked.lists, select.predictions, fitted.floor)

    def score(
        self,
        made: Predictions,
        training: Training,
        predicts_ratings: bool,
        more: Sequence[Metric] = (),
        fallback: Fitted | None = None,
    ) -> dict[str, Scores]:
        """The usual metrics at each list length, and under the fair protocol `more` too.

        A user whom the fit cannot rank for gets the `fallback`'s list, by default the most rated items.
        """
        truth, catalogue, scores = self.truth, made.lists, made.scores
        predicted, published, fair = ~np.isnan(scores), Scores(), Scores()
        as_published = Hits(truth, self._rank_rated(scores, truth.users, made.floor), as_published=True)
        for usual in (kind(top=n) for n in self.top for kind in (Precision, Recall, Ndcg)):
            published.add_mean(usual.key, self._by_user(usual, as_published))

        hits: dict[bool, Hits] = {}
        for metric in {metric.key: metric for metric in (*self._usual_metrics, *more)}.values():
            rated = self.rated_only or metric.rated_only
            if rated not in hits:
                lists = self._rank_rated(scores, truth.users, made.floor) if rated else catalogue
                fair.overall.setdefault("fallback_users", self._fill(lists, rated, truth.known, fallback))
                hits[rated] = Hits(truth, lists)
            fair.add_mean(metric.key, self._by_user(metric, hits[rated]))
        for first in more[:1]:
            scored_lists = hits[self.rated_only or first.rated_only].lists.items
            fair.typical_lists = scored_lists[typical_users(truth, first.relevant), : first.top]
        fair.overall["ranked_users"] = int(np.count_nonzero(truth.known & (truth.wanted("liked") > 0)))
        if repeated := int(np.count_nonzero(~self.holdout.may_be_listed)):
            fair.overall["repeated_rows"] = repeated
        if self.holdout.is_forecast or self.holdout.history.kinds:
            fair.overall |= self.holdout.unseen()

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

    def values(self, fitted: Fitted, training: Training, metric: Metric, fallback: Fitted | None = None) -> Floats:
        """One metric under the fair protocol, and nothing else, for the search: each user's, or the one RMSE."""
        truth = self.truth
        if isinstance(metric, Rmse):
            scores = self._sweep(fitted, truth.users, with_lists=False)[1]
            errors = self._completed(self._as_ratings(scores, training)) - self.test.values
            return np.array([np.nan if training.off_scale else np.sqrt(np.mean(errors**2))])
        return self.list_values(fitted, metric, fallback)

    def list_values(self, fitted: Fitted, metric: Metric, fallback: Fitted | None = None) -> Floats:
        truth = self.truth
        among, lists = self._among(metric), Lists.empty(len(truth.users), truth.length)
        theirs, scores = self._sweep(fitted, truth.users[among])
        lists.items[among] = theirs.items
        if rated := self.rated_only or metric.rated_only:
            lists = self._rank_rated(scores, truth.users, fitted.floor)
        self._fill(lists, rated, among, fallback)
        return self._by_user(metric, Hits(truth, lists))

    @cached_property
    def _usual_metrics(self) -> list[Metric]:
        usual: list[Metric] = []
        for n in self.top:
            usual += [Precision(top=n), Recall(top=n), Ndcg(top=n), CatalogueCoverage(top=n)]
            if not self.scale.counts:
                usual += [kind(top=n, relevant="own-mean") for kind in (Precision, Recall, Ndcg)]
                usual += [Ndcg(top=n, relevant="graded"), Disliked(top=n)]
            if self.holdout.target.exclude != "seen":
                usual += [Ndcg(top=n, relevant="visited"), Ndcg(top=n, relevant="unvisited")]
        return usual

    def _among(self, metric: Metric) -> Bools:
        """The users who have the metric under the fair protocol."""
        known = self.truth.known
        return known & (self.truth.wanted(metric.relevant) > 0) if metric.needs_relevant else known

    def _by_user(self, metric: Metric, hits: Hits) -> Floats:
        return np.where(self.truth.known if hits.as_published else self._among(metric), metric.by_user(hits), np.nan)

    def _sweep(self, fitted: Fitted, users: Ints, with_lists: bool = True) -> tuple[Lists, Floats]:
        length, threads = self.truth.length if with_lists else 0, self.context.threads
        return sweep(fitted, users, self.holdout.hidden, self.candidates, self.test, length, self.ties, threads)

    def _rank_rated(self, scores: Floats, users: Ints, floor: float) -> Lists:
        new_scores = np.where(self.holdout.may_be_listed, scores, np.nan)
        return rank_rated(self.test, new_scores, users, self.truth.length, self.ties, floor)

    def _fill(self, lists: Lists, rated: bool, among: Bools, fallback: Fitted | None) -> int:
        """Gives a list to the users whom the arm cannot rank for, and returns how many they are."""
        has_no_known_item = self.holdout.known_history.ratings.user_counts()[self.truth.users] == 0
        unranked = among & ((lists.items[:, 0] == NO_ITEM) | has_no_known_item)
        if unranked.any():
            users = self.truth.users[unranked]
            popular, scores = self._sweep(fallback or popular_items(self.train), users)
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

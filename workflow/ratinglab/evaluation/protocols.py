"""Scoring one fit under both protocols: `published`, as the papers did, and `fair`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ratinglab.data.folds import Holdout
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.evaluation.logged import LoggedFit
from ratinglab.evaluation.metrics import CatalogueCoverage, Disliked, Metric, Ndcg, Precision, Recall, Rmse
from ratinglab.evaluation.ranking import (
    NO_ITEM,
    CompiledTopItems,
    Lists,
    popular_items,
    rank_rated,
    rows_of,
    sweep,
    tie_order,
)
from ratinglab.evaluation.truth import Hits, Truth, typical_users
from ratinglab.models.base import Context, Fitted
from ratinglab.models.means import offsets_from_mean
from ratinglab.models.scorers import reached
from ratinglab.recommender.counters import Changes, Journal
from ratinglab.recommender.lists import Batch, with_few_repeats
from ratinglab.recommender.model_scores import FixedBlend, KnownUsers, ModelScores, blended
from ratinglab.recommender.ranker import Ranker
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


@dataclass(frozen=True, eq=False)
class Predictions:
    """All that scoring needs of a fit."""

    holdout: Holdout
    lists: Lists  # over the catalogue, for each moment that has a test row
    scores: Floats  # for each test row; NaN where the model cannot say
    floor: float  # an item that scores less is never recommended
    covered: Bools | None = None  # of another system's lists: the moments for which it had one


@dataclass(frozen=True)
class Period:
    """From one renewal of the counters to the next, with the events that came since the one before."""

    places: Ints  # of its moments among the truth's
    start: float
    items: Ints
    times: Floats
    changes: Changes


Fallback = Fitted | Predictions | None  # for the moments that an arm has no list for. By default, the most rated items


class Evaluator:
    """A holdout, and what scoring any fit on it needs."""

    def __init__(self, holdout: Holdout, context: Context, top: Sequence[int], rated_only: bool = False) -> None:
        self.holdout, self.context, self.top, self.rated_only = holdout, context, top, rated_only
        self.train, self.test, self.scale = holdout.past.ratings, holdout.held_out, holdout.past.scale
        self.truth = Truth(holdout, min(max(top), self.test.n_items))
        self.ties = tie_order(self.train, context.rng("ties"))
        self.allowed = np.ones(self.test.n_items, dtype=np.bool_) if holdout.rankable is None else holdout.rankable
        self.candidates = self.allowed & (self.train.item_counts() > 0)  # of a model

    @property
    def is_renewed(self) -> bool:
        return bool(self.holdout.window and self.holdout.window.refresh)

    @cached_property
    def periods(self) -> list[Period]:
        """Those that have a moment. Without renewals there is one."""
        holdout, journal, periods, taken = self.holdout, Journal.empty(), [], -np.inf
        log, as_of = holdout.during, holdout.as_of[self.truth.moments]
        events = [np.empty(0, dtype=np.int64)] * 2 + [np.empty(0), np.empty(0, dtype=np.bool_)]
        if log and log.times is not None and self.is_renewed:
            order = np.argsort(log.times)
            events = [
                one[order]
                for one in (log.events.users(), log.events.items, log.times, holdout.target.marks(log, self.scale))
            ]
        for start in np.unique(as_of).tolist():
            users, items, times, is_target = (one[slice(*events[2].searchsorted([taken, start]))] for one in events)
            (journal, changes), taken = journal.with_events(users, items, times, is_target), start
            periods.append(Period(np.flatnonzero(as_of == start), start, items, times, changes))
        return periods

    def of_trained_users(self, scores: reached.Scores) -> reached.Scores:
        """A fit's own scores, which go by user, for the holdout's moments."""
        owners = self.holdout.owners
        return (lambda moments: scores(owners[moments])) if self.holdout.further else scores

    def by_moment(self, model: ModelScores) -> ModelScores:
        return replace(model, by_user=self.of_trained_users(model.by_user)) if isinstance(model, KnownUsers) else model

    def predict(self, fitted: Fitted) -> Predictions:
        """From a fit's own scores of the users that it was trained on."""
        return self.rank(fitted, KnownUsers(fitted.scores), None, self.train)

    def rank(self, fitted: Fitted, model: ModelScores, blend: FixedBlend | None, queries: Ratings) -> Predictions:
        """As a recommender ranks. The fallback is left to `score`, since the published protocol has none."""
        if isinstance(fitted, LoggedFit):
            return self._logged(fitted)
        model = blended(self.by_moment(model), blend)
        holdout, select = self.holdout, CompiledTopItems(fitted, self.test, self.context.threads)
        ranker = Ranker(model, self.candidates, self.ties, select=select, max_repeats=holdout.target.max_repeats)
        ranked = ranker.rank(Batch(queries, holdout.hidden, self.truth.moments, met=holdout.met), self.truth.length)
        return Predictions(holdout, ranked.lists, select.predictions, fitted.floor)

    def _logged(self, fitted: LoggedFit) -> Predictions:
        lists, covered = fitted.shown.at(self.holdout, self.truth.moments, self.truth.length)
        scores = np.full(len(self.test) + 1, np.nan, dtype=np.float32)  # the last is for the items with no test row
        scores[rows_of(lists, self.truth.moments, self.test)] = lists.scores
        return Predictions(self.holdout, lists, scores[:-1], fitted.floor, covered)

    def score(
        self,
        made: Predictions,
        training: Training,
        predicts_ratings: bool,
        more: Sequence[Metric] = (),
        fallback: Fallback = None,
    ) -> dict[str, Scores]:
        """The usual metrics at each list length, and under the fair protocol `more` too."""
        truth, scores, own_rows = self.truth, made.scores, self.holdout.own_rows
        predicted, published, fair = ~np.isnan(scores), Scores(), Scores()
        as_published = Hits(truth, self._rank_rated(scores, truth.moments, made.floor), as_published=True)
        for usual in (kind(top=n) for n in self.top for kind in (Precision, Recall, Ndcg)):
            published.add_mean(usual.key, self._by_user(usual, as_published))

        hits: dict[bool, Hits] = {}
        for metric in {metric.key: metric for metric in (*self._usual_metrics, *more)}.values():
            rated = self.rated_only or metric.rated_only
            if rated not in hits:
                lists = self._rank_rated(scores, truth.moments, made.floor) if rated else made.lists
                unranked = self._fill(lists, rated, truth.known, fallback, made.covered)
                fair.overall.setdefault("fallback_users", truth.count_users(unranked, truth.known))
                hits[rated] = Hits(truth, lists)
            fair.add_mean(metric.key, self._by_user(metric, hits[rated]))
        for first in more[:1]:
            scored_lists = hits[self.rated_only or first.rated_only].lists.items
            fair.typical_lists = scored_lists[typical_users(truth, first.relevant), : first.top]
        is_case = truth.known & (truth.wanted("liked") > 0)
        fair.overall["ranked_users"] = truth.count_users(is_case, is_case)
        if self.holdout.by_step:
            fair.overall["steps"] = int(np.count_nonzero(self._among(more[0]) if more else is_case))
        if made.covered is not None:
            fair.overall["covered_cases"] = truth.count_cases(made.covered, self._among(more[0]) if more else is_case)
        if repeated := int(np.count_nonzero(self.holdout.is_hidden[own_rows])):
            fair.overall["repeated_rows"] = repeated
        if self.holdout.is_forecast or self.holdout.history.kinds:
            fair.overall |= self.holdout.unseen()

        predicted = predicted[own_rows]
        for result, scored in ((published, int(predicted.sum())), (fair, len(predicted))):
            result.overall |= {
                "test_rows": len(predicted),
                "scored": scored,
                "coverage": float(predicted.mean()),
                "test_users": len(truth.users),
                "new_users": int(np.count_nonzero(~truth.known[: len(truth.users)])),
            }
        if predicts_ratings and not training.off_scale:
            ratings = self._as_ratings(scores, training)
            self._add_errors(published, ratings, predicted)
            self._add_errors(fair, self._completed(ratings), predicted)
            fair.overall["fallback_rows"] = int(np.count_nonzero(~predicted))
        return {"published": published, "fair": fair}

    def values(self, fitted: Fitted, training: Training, metric: Metric, fallback: Fallback = None) -> Floats:
        """One metric under the fair protocol, and nothing else, for the search: each user's, or the one RMSE."""
        if isinstance(metric, Rmse):
            scores = self.sweep(fitted, self.truth.users, with_lists=False)[1]
            errors = self._completed(self._as_ratings(scores, training)) - self._rated.values
            return np.array([np.nan if training.off_scale else np.sqrt(np.mean(errors**2))])
        return self.list_values(fitted, metric, fallback)

    def list_values(self, fitted: Fitted, metric: Metric, fallback: Fallback = None) -> Floats:
        """`fitted` scores the holdout's moments."""
        truth, among = self.truth, self._among(metric)
        if isinstance(fitted, LoggedFit):
            made = self._logged(fitted)
        else:
            theirs, scores = self.sweep(fitted, truth.moments[among])
            made = Predictions(self.holdout, Lists.empty(len(truth.moments), truth.length), scores, fitted.floor)
            made.lists.items[among] = theirs.items
        return self.values_of(made, metric, fallback)

    def values_of(self, made: Predictions, metric: Metric, fallback: Fallback = None) -> Floats:
        truth, among = self.truth, self._among(metric)
        rated = self.rated_only or metric.rated_only
        lists = self._rank_rated(made.scores, truth.moments, made.floor) if rated else made.lists
        self._fill(lists, rated, among, fallback, made.covered)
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
        """The moments that have the metric under the fair protocol."""
        known = self.truth.known
        return known & (self.truth.wanted(metric.relevant) > 0) if metric.needs_relevant else known

    def _by_user(self, metric: Metric, hits: Hits) -> Floats:
        among = self.truth.known if hits.as_published else self._among(metric)
        return self.truth.by_case(np.where(among, metric.by_user(hits), np.nan))

    def sweep(
        self, fitted: Fitted, moments: Ints, with_lists: bool = True, candidates: Bools | None = None
    ) -> tuple[Lists, Floats]:
        listable = self.candidates if candidates is None else candidates
        holdout, length, most = self.holdout, self.truth.length if with_lists else 0, self.holdout.target.max_repeats

        def without(hidden: Ratings) -> tuple[Lists, Floats]:
            return sweep(fitted, moments, hidden, listable, self.test, length, self.ties, self.context.threads)

        lists, scores = without(holdout.hidden)
        if most is not None and most < length:
            lists = with_few_repeats(lists, without(holdout.met)[0], moments, holdout.met, most)
        return lists, scores

    def _rank_rated(self, scores: Floats, moments: Ints, floor: float) -> Lists:
        new_scores = np.where(self.holdout.may_be_listed, scores, np.nan)
        return rank_rated(self.test, new_scores, moments, self.truth.length, self.ties, floor)

    def _fill(self, lists: Lists, rated: bool, among: Bools, fallback: Fallback, covered: Bools | None) -> Bools:
        """Gives a list to the moments that the arm has none for, and marks them."""
        if covered is None:
            covered = (lists.items[:, 0] != NO_ITEM) & self.holdout.has_known_item[self.truth.moments]
        if (unranked := among & ~covered).any():
            moments = self.truth.moments[unranked]
            if isinstance(fallback, Predictions):
                popular, scores = (
                    Lists(fallback.lists.items[unranked], fallback.lists.scores[unranked]),
                    fallback.scores,
                )
            else:
                popular, scores = self.sweep(fallback or popular_items(self.train), moments)
            lists.items[unranked] = (self._rank_rated(scores, moments, -np.inf) if rated else popular).items
        return unranked

    @cached_property
    def _rated(self) -> Ratings:
        """The rows whose ratings are predicted. No history changes a prediction, so one moment a user is enough."""
        test, rows = self.test, self.holdout.own_rows
        return Ratings(test.offsets[: self.train.n_users + 1], test.items[rows], test.values[rows], test.n_items)

    def _as_ratings(self, scores: Floats, training: Training) -> Floats:
        ratings = scores[self.holdout.own_rows].astype(np.float64)
        return training.restore(self._rated.users(), ratings) if training.restore else ratings

    def _completed(self, ratings: Floats) -> Floats:
        """Clipped to the scale, with the bias baseline wherever the arm has no prediction."""
        if (missing := np.isnan(ratings)).any():
            ratings = np.where(missing, self._baseline, ratings)
        return ratings.clip(self.scale.low, self.scale.high)

    @cached_property
    def _baseline(self) -> Floats:
        by_user, by_item = offsets_from_mean(self.train)
        return self._rated.for_rows(by_user) + by_item[self._rated.items]

    def _add_errors(self, result: Scores, ratings: Floats, predicted: Bools) -> None:
        errors = ratings - self._rated.values
        scored = ~np.isnan(errors)
        result.errors = np.where(predicted, errors, np.nan).astype(np.float32)
        for name, by_row in (("scored", scored), ("squared_error", errors**2), ("absolute_error", np.abs(errors))):
            result.by_user[name] = self._rated.user_sums(np.where(scored, by_row, 0))[self.truth.users]
        if scored.any():
            result.overall["rmse"] = float(np.sqrt(result.by_user["squared_error"].sum() / scored.sum()))
            result.overall["mae"] = float(result.by_user["absolute_error"].sum() / scored.sum())

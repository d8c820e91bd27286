"""Scoring one fit under both protocols: `published`, as the papers did, and `fair`."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings, at_least
from ratinglab.data.scale import Scale
from ratinglab.evaluation import metrics
from ratinglab.evaluation.ranking import NO_ITEM, Lists, popular_items, rank_rated, rows_of, sweep, tie_order
from ratinglab.models.base import Context, Fitted
from ratinglab.models.bias import offsets_from_mean
from ratinglab.transforms import Training

PROTOCOLS = ("published", "fair")


@dataclass
class Scores:
    """One protocol's results. `by_user` lines up with the users that have a test row."""

    overall: dict[str, float] = field(default_factory=dict)
    by_user: dict[str, Floats] = field(default_factory=dict)
    errors: Floats | None = None  # for each test row; NaN where the arm itself could not predict

    def add_mean(self, name: str, values: Floats, among: Bools) -> None:
        self.by_user[name] = values = np.where(among, values, np.nan)
        if not np.isnan(values).all():
            self.overall[name] = float(np.nanmean(values))


class Exam:
    """Untransformed training and test ratings, and what scoring any fit on them needs."""

    def __init__(
        self, train: Ratings, test: Ratings, scale: Scale, context: Context, top: list[int], rated_only: bool = False
    ) -> None:
        self.train, self.test, self.scale, self.context = train, test, scale, context
        self.top, self.rated_only = top, rated_only
        self.length = min(max(top), train.n_items)
        self.users = np.flatnonzero(test.user_counts())
        self.known = train.user_counts()[self.users] > 0
        self.ties = tie_order(train, context.rng("ties"))

    def score(self, fitted: Fitted, training: Training, predicts_ratings: bool) -> dict[str, Scores]:
        catalogue, scores = self._sweep(fitted, self.users)
        rated = rank_rated(self.test, scores, self.users, self.length, self.ties, fitted.floor)
        predicted = ~np.isnan(scores)
        results = {"published": self._published(rated), "fair": self._fair(rated if self.rated_only else catalogue)}
        for protocol, result in results.items():
            result.overall |= {
                "test_rows": len(scores),
                "scored": len(scores) if protocol == "fair" else int(predicted.sum()),
                "coverage": float(predicted.mean()),
                "test_users": len(self.users),
                "new_users": int(np.count_nonzero(~self.known)),
            }
        if predicts_ratings:
            ratings = scores.astype(np.float64)
            ratings = training.restore(self.test.users(), ratings) if training.restore else ratings
            self._add_errors(results["published"], ratings, predicted)
            self._add_errors(results["fair"], self._completed(ratings, predicted), predicted)
            results["fair"].overall["fallback_rows"] = int(np.count_nonzero(~predicted))
        return results

    def _sweep(self, fitted: Fitted, users: Ints) -> tuple[Lists, Floats]:
        return sweep(fitted, users, self.train, self.test, self.length, self.ties, self.context.threads)

    def _completed(self, ratings: Floats, predicted: Bools) -> Floats:
        """Clipped to the scale, with the bias baseline wherever the arm has no prediction."""
        if not predicted.all():
            ratings = np.where(predicted, ratings, self._baseline)
        return ratings.clip(self.scale.low, self.scale.high)

    @cached_property
    def _baseline(self) -> Floats:
        by_user, by_item = offsets_from_mean(self.train)
        return self.test.for_rows(by_user) + by_item[self.test.items]

    def _add_errors(self, result: Scores, ratings: Floats, predicted: Bools) -> None:
        errors = ratings - self.test.values
        scored = ~np.isnan(errors)
        result.errors = np.where(predicted, errors, np.nan).astype(np.float32)
        result.by_user["scored"] = self._by_user(scored)
        result.by_user["squared_error"] = self._by_user(np.where(scored, errors**2, 0))
        result.by_user["absolute_error"] = self._by_user(np.where(scored, np.abs(errors), 0))
        if scored.any():
            result.overall["rmse"] = float(np.sqrt(result.by_user["squared_error"].sum() / scored.sum()))
            result.overall["mae"] = float(result.by_user["absolute_error"].sum() / scored.sum())

    def _published(self, lists: Lists) -> Scores:
        result = Scores()
        lengths = (lists.items != NO_ITEM).sum(axis=1)
        self._add_list_metrics(result, "", self._test_rows_of(lists), self._relevant, lengths)
        return result

    def _fair(self, lists: Lists) -> Scores:
        result = Scores()
        unranked = self.known & (lists.items[:, 0] == NO_ITEM)
        if unranked.any():
            lists.items[unranked] = self._popular(self.users[unranked]).items
        rows = self._test_rows_of(lists)
        self._add_list_metrics(result, "", rows, self._relevant)
        if not self.scale.counts:
            self._add_other_meanings(result, rows)
        catalogue = np.count_nonzero(self.train.item_counts())
        for n in self.top:
            listed = np.bincount(lists.items[self.known, :n].ravel() + 1)[1:]
            result.overall[f"catalogue_coverage@{n}"] = float(np.count_nonzero(listed) / catalogue)
        result.overall["fallback_users"] = int(np.count_nonzero(unranked))
        result.overall["ranked_users"] = int(np.count_nonzero(self.known & (self._by_user(self._relevant) > 0)))
        return result

    def _add_other_meanings(self, result: Scores, rows: Ints) -> None:
        """Relevant as at or above the user's own mean, relevant by degree, and known to be disliked."""
        values = self.test.values
        self._add_list_metrics(result, "_own_mean", rows, self.test.reach(self.train.user_means()))
        grades = np.maximum(values - self.scale.low, 0)
        ideal = _at(grades, self._test_rows_of(rank_rated(self.test, grades, self.users, self.length, self.ties, 0.0)))
        gains, disliked = _at(grades, rows), _at(self.scale.is_low(values), rows)
        for n in self.top:
            result.add_mean(f"ndcg_graded@{n}", metrics.ndcg(gains, n, ideal), self.known)
            result.add_mean(f"disliked@{n}", disliked[:, :n].max(axis=1), self.known)

    def _add_list_metrics(
        self, result: Scores, meaning: str, rows: Ints, relevant: Bools, lengths: Ints | None = None
    ) -> None:
        gains, wanted = _at(relevant, rows), self._by_user(relevant)
        ideal = (np.arange(self.length) < wanted[:, None]).astype(np.float64)
        among = self.known & (wanted > 0) if lengths is None else self.known
        for n in self.top:
            result.add_mean(f"precision{meaning}@{n}", metrics.precision(gains, n, lengths), among)
            result.add_mean(f"recall{meaning}@{n}", metrics.recall(gains, n, wanted), among)
            result.add_mean(f"ndcg{meaning}@{n}", metrics.ndcg(gains, n, ideal), among)

    @cached_property
    def _relevant(self) -> Bools:
        if self.scale.counts or self.scale.like is None:
            return np.ones(len(self.test), dtype=np.bool_)
        return at_least(self.test.values, self.scale.like)

    def _popular(self, users: Ints) -> Lists:
        lists, scores = self._sweep(popular_items(self.train), users)
        return rank_rated(self.test, scores, users, self.length, self.ties, -np.inf) if self.rated_only else lists

    def _by_user(self, by_row: Any) -> Floats:
        return self.test.user_sums(by_row)[self.users]

    def _test_rows_of(self, lists: Lists) -> Ints:
        return rows_of(lists, self.users, self.test)


def _at(by_row: Any, rows: Ints) -> Floats:
    """The value of each listed item's test row, or 0 if it has none."""
    return np.append(by_row, 0.0)[rows]

"""A learned ranking on a holdout, and lists whose counters are renewed within a window, as `update` renews them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ratinglab.data.durations import DAY
from ratinglab.data.fading import trending
from ratinglab.data.folds import Holdout, Window
from ratinglab.data.log import REVERSAL, History
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.sampling import draw_among
from ratinglab.data.target import Target, kind_counts
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.learning import Examples, learn
from ratinglab.evaluation.metrics import Metric
from ratinglab.evaluation.protocols import Evaluator, Predictions
from ratinglab.evaluation.ranking import scores_of
from ratinglab.models.base import Fitted, from_item_scores
from ratinglab.models.scorers.base import SameForAll
from ratinglab.recommender.candidates import Design
from ratinglab.recommender.counters import Counters, ladder
from ratinglab.recommender.lists import Batch, Events, Lists, with_few_repeats
from ratinglab.recommender.model_scores import ModelScores
from ratinglab.recommender.own_signals import CustomSignal, OwnSignal
from ratinglab.recommender.ranking import Described, Describer, Network, Ranking
from ratinglab.recommender.signals import SIGNALS, Signal
from ratinglab.threads import Memo

_MOST_KINDS = 4
_MOST_WINDOWS, _ENOUGH_LISTS = 20, 5000  # to learn from
_NEW_ENOUGH = 0.25  # of those lists, for the ranking to be learned again between two windows
_EXAMPLES_A_WINDOW, _EXAMPLES = 2500, 15_000  # lists
_WEIGHED_A_WINDOW, _WEIGHED = 600, 5000  # lists on which each signal's worth is measured


def design_for(holdout: Holdout) -> Design:
    past, target, times = holdout.past, holdout.target, holdout.past.log.times
    kinds = [kind.casefold() for kind in kind_counts(past.log)][:_MOST_KINDS] if past.scale.counts else []
    span = 0.0 if times is None else float(np.ptp(times))
    length = holdout.window.end - holdout.window.start if holdout.window else span / 8
    is_timed = holdout.is_forecast and span > 0
    return Design(
        "time" if is_timed else "steps" if holdout.is_later else "none",
        float(f"{length / DAY:.2g}") if is_timed else 1.0,
        tuple(kinds if len(kinds) > 1 else ()),
        not past.scale.counts or bool(target.kinds and {*past.kinds} - {*target.kinds, REVERSAL}),
        target.exclude != "seen",
    )


def fit_signals(
    names: Iterable[str], own: Sequence[CustomSignal], past: History, target: Target, design: Design
) -> list[Signal]:
    built_in = [SIGNALS[name].fit(past, target, design) for name in names if name in SIGNALS]
    return [*built_in, *(OwnSignal.fit_own(one, past) for one in own)]


@dataclass(frozen=True)
class Reranked:
    made: Predictions
    examples: list[Examples]
    without: dict[str, Lists]  # by signal, for the `weighed` moments
    weighed: Floats  # for each user: 1, or NaN


class Reranking:
    """One fit's candidates at the moments of a holdout."""

    def __init__(
        self, evaluator: Evaluator, signals: Sequence[Signal], design: Design, model: ModelScores, queries: Ratings
    ) -> None:
        holdout, self._evaluator, self._model = evaluator.holdout, evaluator, evaluator.by_moment(model)
        events = Events.stacked([Events.of(one, holdout.target, design.kinds) for one in holdout.known_histories])
        self._batch = Batch(queries, holdout.hidden, evaluator.truth.moments, events=events)
        self._describer = Describer(signals, design, holdout.past.catalogue)
        self.signals, self.widths = signals, list[int]()

    def examples(self, metric: Metric) -> list[Examples]:
        shares, rng = self._shares(metric), self._evaluator.context.rng("examples")
        described = self._described(np.flatnonzero(shares), self._batch.hidden)
        return [self._sampled(places, some, metric, shares, rng) for places, some in described]

    def lists(self, ranking: Ranking, metric: Metric | None = None, relearned: Mapping[str, Ranking] = {}) -> Reranked:
        """With a `metric`, the lists are also kept as examples, and some are made again without each signal.

        That is by the ranking that was `relearned` without it, or else with its columns at their means.
        """
        evaluator, network = self._evaluator, Network(ranking)
        others = {name: Network(one) for name, one in relearned.items()}
        holdout, truth, rng = evaluator.holdout, evaluator.truth, evaluator.context.rng("examples")
        shares, is_weighed = np.zeros(len(truth.moments)), np.zeros(len(truth.moments), dtype=np.bool_)
        if metric:
            shares = self._shares(metric)
            is_weighed = self._shares(metric, _WEIGHED_A_WINDOW if holdout.window else _WEIGHED) > 0
        scores, examples = np.full(len(evaluator.test), np.nan, dtype=np.float32), []

        def made(hidden: Ratings, is_first: bool) -> dict[str, Lists]:
            lists = {name: Lists.empty(len(shares), truth.length) for name in ("", *(network.rows if metric else ()))}
            for group in (is_weighed, truth.known & ~is_weighed):
                for places, some in self._described(np.flatnonzero(group), hidden, evaluator.test):
                    inputs = network.inputs(some.columns)
                    each = {"": network.scores(inputs)}
                    if group is is_weighed:
                        each |= network.without_each(inputs)
                        each |= {name: one.scores(one.inputs(some.columns)) for name, one in others.items()}
                    for name, values in each.items():
                        best = some.best(values, truth.length, evaluator.ties)
                        lists[name].items[places], lists[name].scores[places] = best.items, best.scores
                    if is_first:
                        rows, at = self._test_rows(places, some)
                        scores[rows] = each[""][at]
                    if is_first and metric and holdout.window:
                        examples.append(self._sampled(places, some, metric, shares, rng))
            return lists

        lists, most = made(holdout.hidden, True), holdout.target.max_repeats
        if most is not None and most < truth.length:
            new = made(holdout.met, False)
            lists = {
                name: with_few_repeats(one, new[name], truth.moments, holdout.met, most) for name, one in lists.items()
            }
        weighed = truth.by_user(np.where(is_weighed, 1, np.nan))
        return Reranked(Predictions(holdout, lists.pop(""), scores, -np.inf), examples, lists, weighed)

    def _described(
        self, places: Ints, hidden: Ratings, wanted: Ratings | None = None
    ) -> Iterator[tuple[Ints, Described]]:
        """For those places among the truth's moments, as of the last renewal before each."""
        evaluator, describer = self._evaluator, self._describer
        for period in evaluator.periods:
            catalogue = describer.catalogue.meeting(period.items, period.times).offering(period.start)
            describer, theirs = describer.renewed(period.changes, catalogue), np.intersect1d(places, period.places)
            batch = self._batch._replace(users=evaluator.truth.moments[theirs], hidden=hidden)
            candidates = catalogue.known & evaluator.allowed
            for some in describer.described(self._model, batch, candidates, evaluator.truth.length, wanted):
                self.widths = some.widths
                yield theirs[some.places], some

    def _shares(self, metric: Metric, most: int = 0) -> Floats:
        """Each moment's share of its case, for a sample of users who have about `most` moments. 0 for the others."""
        holdout, truth = self._evaluator.holdout, self._evaluator.truth
        owners, counts = holdout.owners[truth.moments], truth.known & (truth.wanted(metric.relevant) > 0)
        moments, most = np.bincount(owners, counts), most or (_EXAMPLES_A_WINDOW if holdout.window else _EXAMPLES)
        size = int(np.count_nonzero(moments)) * most // max(int(moments.sum()), 1)
        is_drawn = draw_among(moments > 0, size, self._evaluator.context.rng("learned cases"))[owners] & counts
        return is_drawn / (1.0 if holdout.by_step else moments[owners].clip(1))

    def _test_rows(self, places: Ints, some: Described) -> tuple[Ints, Ints]:
        """Those that the pool has, and where."""
        test = self._evaluator.test
        rows, owners = test.rows_of(self._evaluator.truth.moments[places])
        at, found = some.pool.places(owners * test.n_items + test.items[rows])
        return rows[found], at[found]

    def _sampled(
        self, places: Ints, some: Described, metric: Metric, shares: Floats, rng: np.random.Generator
    ) -> Examples:
        """A candidate's gain is a share of the most that its list could gain."""
        truth, (rows, at), gains = self._evaluator.truth, self._test_rows(places, some), np.zeros(len(some.pool))
        ideal = truth.ideal(metric.relevant)[places, : metric.top]
        most = (ideal / np.log2(2 + np.arange(ideal.shape[1]))).sum(axis=1)
        gains[at] = truth.gains(metric.relevant, by_worth=True)[rows] / most[some.pool.owners[at]].clip(1e-30)
        return Examples.sampled(some, gains, shares[places], truth.holdout.owners[truth.moments[places]], rng)


class Learner:
    """An arm's ranking, learned from the lists of the latest holdouts that it has been shown."""

    def __init__(self, arm: Arm, memo: Memo) -> None:
        self._arm, self._memo, self._examples = arm, memo, list[Examples]()
        self._design: Design | None = None
        self._widths: dict[str, int] = {}
        self._latest: Ranking | None = None
        self._unlearned = 0  # lists
        self.relearned: dict[str, Ranking] = {}  # the latest ranking, learned without each of the user's own signals

    def on(self, evaluator: Evaluator, fitted: Fitted, queries: Ratings, ranking: Ranking | None = None) -> Reranking:
        """Without a `ranking`, the first holdout settles the design and the signals."""
        past, target, own = evaluator.holdout.past, evaluator.holdout.target, self._arm.signals
        if ranking:
            self._design, self._widths = ranking.design, ranking.signals
        elif self._design is None:
            self._design = design_for(evaluator.holdout)
            suited = [name for name, signal in SIGNALS.items() if signal.suits(past, self._design)]
            self._widths = dict.fromkeys([*suited, *(one.name for one in own)], 0)
        design, names = self._design, tuple(self._widths)
        signals = self._memo.get(
            lambda: (evaluator, design, names), partial(fit_signals, names, own, past, target, design)
        )
        return Reranking(evaluator, signals, design, scores_of(fitted, is_served=True), queries)

    def add(self, reranking: Reranking, examples: list[Examples] | None = None) -> None:
        """Of a holdout that is later than all before it."""
        if examples := reranking.examples(self._arm.metric) if examples is None else examples:
            self._widths = dict(zip(self._widths, reranking.widths, strict=True))
            self._examples.append(Examples.joined(examples))
            self._unlearned += len(self._examples[-1])
        while len(self._examples) > _MOST_WINDOWS or sum(map(len, self._examples[1:])) >= _ENOUGH_LISTS:
            del self._examples[0]

    def ranking(self, rng: np.random.Generator) -> Ranking | None:
        """None if no list had a relevant candidate."""
        if self._design is None or not any(map(len, self._examples)):
            return None
        examples, signals = Examples.joined(self._examples), np.repeat([*self._widths], [*self._widths.values()])
        for own in self._arm.signals:  # with the same draws, so that little but the signal differs
            fewer = replace(examples, columns=examples.columns * (signals != own.name))
            self.relearned[own.name] = learn(fewer, self._design, self._widths, deepcopy(rng))
        self._latest, self._unlearned = learn(examples, self._design, self._widths, rng), 0
        return self._latest

    def for_next_window(self, window: Window, rng: np.random.Generator) -> Ranking | None:
        """Where items are renewed within a window, the ranking makes nearly all of the score, so it never waits."""
        is_due = window.refresh or self._unlearned >= _NEW_ENOUGH * sum(map(len, self._examples))
        return self.ranking(rng) if is_due else self._latest


def renewed_lists(
    evaluator: Evaluator, half_life: float | None, kind: type[SameForAll] = SameForAll, queries: Ratings | None = None
) -> Predictions:
    """Of a simple list, whose scorer is of that `kind`."""
    holdout, truth, count = evaluator.holdout, evaluator.truth, evaluator.test.n_items
    counters, lists = (
        Counters.of(holdout.past, holdout.target, ladder(half_life)),
        Lists.empty(len(truth.moments), truth.length),
    )
    scores = np.full(len(evaluator.test), np.nan, dtype=np.float32)
    for period in evaluator.periods:
        counters = counters.after(period.changes, count)
        for_query = kind(counters.trending(half_life)).for_query(holdout.met if queries is None else queries)
        dense = Fitted(partial(for_query))  # a period has few moments, for which sorting all items would not pay
        best, found = evaluator.sweep(dense, truth.moments[period.places], candidates=evaluator.allowed)
        lists.items[period.places], lists.scores[period.places] = best.items, best.scores
        np.fmax(scores, found, out=scores)
    return Predictions(holdout, lists, scores, -np.inf)


def trending_lists(evaluator: Evaluator, half_life: float | None) -> Fitted | Predictions:
    if evaluator.is_renewed:
        return renewed_lists(evaluator, half_life)
    return from_item_scores(trending(evaluator.holdout.past.log, half_life))


def at_other_refresh(evaluator: Evaluator, refresh: float | None) -> Evaluator:
    holdout = evaluator.holdout
    assert holdout.window
    other = replace(holdout, window=replace(holdout.window, refresh=refresh))
    return Evaluator(other, evaluator.context, evaluator.top, evaluator.rated_only)

"""Windows of calendar time. Each is a forecast: the model is fitted on all that came before it."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np
from pydantic import PositiveInt

from ratinglab.data.dataset import Dataset
from ratinglab.data.derive import core_members
from ratinglab.data.durations import DAY, Days, as_option, in_words, spell_moment
from ratinglab.data.folds import (
    FIT,
    RECENT,
    TEST,
    UNUSED,
    VALIDATION,
    Dependence,
    Fold,
    Holdout,
    Moments,
    Serve,
    Split,
    Window,
)
from ratinglab.data.log import MOMENT, Log, opens_pair
from ratinglab.data.ratings import Floats, Ints
from ratinglab.data.sampling import generator
from ratinglab.data.scale import Scale
from ratinglab.data.splitters.base import FoldRequest, Splitter, beside_test_file
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError, advice

MOST_VALIDATION_WINDOWS = 4
_ENOUGH_CASES = 1000  # to choose settings with
_TESTED_SHARE = 0.4  # of the events, where no horizon is given
_LEAST_VALIDATION_SHARE = 0.07  # of the events, in each window before the test, where no horizon is given
_LEAST_PAST = 0.5  # of a validation window, as a share of the first test window's
_LEAD_IN_SEEDS = 1000  # the first index of the windows before the test, apart from those of the test windows
_WINDOWS_TO_CHOOSE_SERVE = 5  # whatever the number that is tested
_MOMENTS_A_CASE, _LISTS_A_WINDOW = 8, 16_000  # at most. Over very many cases, fewer moments give as good a mean
_SERVED = {
    "batch": "lists are made at each window's start",
    "live": "lists are made at moments when their user is active, from all that the user has done until then",
    "next": "each step is foretold from its user's steps before it",
}


class Untestable(RatinglabError):
    """The times allow no window with a case."""


class Windows(Splitter):
    name = "windows"
    meaning = "the latest windows of calendar time are tested in turn, training on all that came before each"
    dependence = Dependence.PERIODS
    needs_times = True
    is_forecast = True

    horizon: Days | None = None  # each window's length; by default they hold equal numbers of events
    windows: PositiveInt | None = None  # by default the study's number of folds, or as many as the log has room for
    until: float | None = None  # in seconds, not included; by default just after the last event
    serve: Serve | None = None  # by default batch, unless that would score under half of the users with a target
    refresh: Days | None = None

    def usual_folds(self, rows: int, quick: bool) -> int:
        """Ten show a gain far more often than five. A tiny log would leave them empty, and a large one takes long."""
        return self.windows or (10 if 10_000 <= rows < 500_000 and not quick else 5 if rows < 5_000_000 else 3)

    def searches(self, folds: int) -> float:
        return 1 + folds / 5  # a later window's search starts where the last one ended

    def fold(self, dataset: Dataset, request: FoldRequest) -> Fold:
        folds = self.split(dataset, request.seed, request.count, request.target).folds
        if request.index >= len(folds):
            raise RatinglabError(f"There are {len(folds)} windows, so --repeat is at most {len(folds) - 1}.")
        return folds[request.index]

    def split(self, dataset: Dataset, seed: int, count: int, target: Target | None = None) -> Split:
        self.check_times(dataset)
        log, target = dataset.without_test_file(), (target or Target()).on(dataset)
        cutter = _Cutter(log, _moment_times(log), target, seed, self.training_core, self.refresh)
        times = np.sort(np.floor(cutter.times))  # whole seconds, so that no edge parts events a hair apart
        edges = self._edges(times, count)
        if self.refresh and self.serve == "batch":
            raise RatinglabError(
                "--refresh renews lists within a window, and --serve batch makes none there. Give live."
            )
        serve = self.serve or ("live" if self.refresh else None)
        serve = serve or cutter.usual_serve(
            self.model_copy(update={"windows": None})._edges(times, _WINDOWS_TO_CHOOSE_SERVE)
        )
        tested, left_out = list[Fold](), list[Window]()
        for place, (start, end) in enumerate(pairwise(edges)):
            fold, window = cutter.fold(start, end, serve, place)
            if window.cases and not (tested and self.horizon and _is_short(window, times)):
                tested.append(fold)
            else:
                left_out.append(window)
        if not tested:
            raise Untestable(_why_no_cases(cutter, edges, serve))
        lead_in = list[Fold]()
        for place, (end, start) in enumerate(pairwise(self._earlier_edges(times, edges))):
            if not have_enough_cases(lead_in):
                fold, window = cutter.fold(start, end, serve, _LEAD_IN_SEEDS + place)
                lead_in[:0] = [fold] if window.cases else []
        folds = [replace(fold, index=place, searched_on=place) for place, fold in enumerate(tested)]
        for before, fold in pairwise([*lead_in[-1:], *folds]):
            assert before.window
            fold.labels[fold.train & (cutter.times >= before.window.start)] = VALIDATION  # for an export
        folds, lead_in = ([beside_test_file(fold, dataset) for fold in some] for some in (folds, lead_in))
        later = int(np.count_nonzero(cutter.times >= edges[-1]))
        renewed = f"; counters and items are renewed every {in_words(self.refresh)}" if self.refresh else ""
        meaning = f"{self.meaning}; {_SERVED[serve]}{renewed}"
        return Split(self.name, meaning, self.dependence, folds, "", target, lead_in, left_out, later)

    def _edges(self, times: Floats, count: int) -> list[float]:
        """The first window's start, and each window's end."""
        first, last = float(times[0]), float(times[-1])
        until = last + 1 if self.until is None else self.until
        covered = f"it runs from {spell_moment(first, True)} to {spell_moment(last, True)}"
        if first == last:
            raise Untestable(f"The times give no order: every event is at {spell_moment(first, True)}.")
        if until <= first:
            raise RatinglabError(f"--until lies before the log: {covered}. Give a later date, or leave it out.")
        if self.horizon is None:
            known = times[times < until]
            shares = 1 - _TESTED_SHARE * np.arange(self.windows or count, 0, -1) / (self.windows or count)
            starts = np.unique(known[(shares * len(known)).astype(np.int64)])
            if not len(starts := starts[starts > first]) and known[-1] == first:
                raise Untestable(f"The times give no order before {spell_moment(until, True)}.")
            return [*(starts.tolist() or [float(known[known > first][0])]), until]
        span, length = (until - first) / DAY, self.horizon * DAY
        windows = self.windows or min(max(int(span / 2 / self.horizon), 1), count)
        if until - windows * length <= first:
            asked = f"{windows} windows of {in_words(self.horizon)} leave" if windows > 1 else "The horizon leaves"
            fitting = advice("--horizon", as_option(span / 2 / (self.windows or count)))
            raise RatinglabError(
                f"{asked} nothing to train on: the log is only {in_words(span)} long ({covered}). "
                f"Try {fitting}, or export a longer log."
            )
        if until - windows * length > last:
            raise RatinglabError(f"Every window lies after the log: {covered}. Give an earlier --until, or none.")
        return [until - k * length for k in range(windows, -1, -1)]

    def _earlier_edges(self, times: Floats, edges: list[float]) -> list[float]:
        """Back from the first test window's start, in windows like it. Failing those, the past's latest fifth."""
        rows, steps = int(np.searchsorted(times, edges[0])), np.arange(1, MOST_VALIDATION_WINDOWS + 1)
        if self.horizon is None:
            known = int(np.searchsorted(times, edges[-1]))
            each = max((known - rows) / (len(edges) - 1), _LEAST_VALIDATION_SHARE * known)
            starts = times[(rows - steps * each).clip(0).astype(np.int64)]
        else:
            starts = edges[0] - steps * self.horizon * DAY
        starts = starts[np.searchsorted(times, starts) >= _LEAST_PAST * rows]
        earlier = starts.tolist() or [float(times[int(0.8 * rows)])]
        return sorted({edges[0], *(start for start in earlier if start > times[0])}, reverse=True)


def validation_windows(earlier: list[Fold]) -> list[Fold]:
    """Of the windows before a test window, the latest few, latest first."""
    chosen: list[Fold] = []
    for fold in reversed(earlier[-MOST_VALIDATION_WINDOWS:]):
        if not have_enough_cases(chosen):
            chosen.append(fold)
    return chosen


def most_validation_windows(windows: list[Window]) -> int:
    """How many a search may use at once, if earlier windows are like these."""
    fewest = min((window.cases for window in windows), default=_ENOUGH_CASES)
    return min(ceil(_ENOUGH_CASES / fewest), MOST_VALIDATION_WINDOWS)


def have_enough_cases(folds: list[Fold]) -> bool:
    return _cases(folds) >= _ENOUGH_CASES


def _cases(folds: list[Fold]) -> int:
    return sum(fold.window.cases for fold in folds if fold.window)


def _moment_times(log: Log) -> Floats:
    """For each event, when its moment ended, to a tenth of a second. So a basket's lines always stay together."""
    times, users = log.times, log.events.users()
    assert times is not None
    if np.array_equal(times, np.floor(times)):
        return times
    order, ended = log.events.order_within_users(times), np.empty_like(times)
    is_last = np.append((np.diff(times[order]) >= MOMENT) | (np.diff(users) != 0), True)
    ended[order] = times[order][is_last][np.cumsum(is_last) - is_last]
    return np.round(ended, 1)


def _is_short(window: Window, times: Floats) -> bool:
    """The log ends in its first half. Where times are dates, the log ends a day after the last."""
    middle = (window.start + window.end) / 2
    return bool(times[-1] < middle and times[-1] + np.median(np.diff(np.unique(times))) < middle)


@dataclass(frozen=True)
class _Cutter:
    log: Dataset
    times: Floats  # of each event's moment
    target: Target
    seed: int
    core: int | None
    refresh: float | None

    def usual_serve(self, edges: list[float]) -> Serve:
        batch, live, with_target = self.users(edges)
        return "live" if batch < min(with_target / 2, live) else "batch"

    def users(self, edges: list[float]) -> tuple[int, int, int]:
        """Over those windows: the cases in batch, the cases live, and the users who have a target."""
        batch = live = with_target = 0
        for start, end in pairwise(edges):
            known_from, wants_until = self._spans(*self._labels(start, end))
            batch += int(np.count_nonzero((known_from < start) & (start <= wants_until)))
            live += int(np.count_nonzero((known_from < wants_until) & (start <= wants_until)))
            with_target += int(np.count_nonzero(wants_until > -np.inf))
        return batch, live, with_target

    def fold(self, start: float, end: float, serve: Serve, index: int) -> tuple[Fold, Window]:
        (labels, scale), events, moments = self._labels(start, end), self.log.events, None
        is_served = events.user_sums(labels == FIT) > 0
        if serve == "live":
            users, drawn = self._drawn_moments(labels, scale, index)
            own = np.full(events.n_users, -np.inf)
            own[users], is_served[users] = drawn[0], True
            labels[(labels == TEST) & (self.log.times < events.for_rows(own))] = RECENT
            moments = Moments(users, drawn[1:]) if len(drawn) > 1 else None
        if self.core and serve != "next":
            labels[~events.for_rows(is_served)] = UNUSED
        window = Window(start, end, serve, 0, self.refresh)
        fold = Fold(labels, index, index, window=window, moments=moments, by_step=serve == "next")
        if fold.train.any():
            window = replace(window, cases=Holdout.of(self.log, fold, self.target, scale).count_cases())
        return replace(fold, window=window), window

    def _labels(self, start: float, end: float) -> tuple[Ints, Scale]:
        """With the past's scale. A user outside its core keeps their history, since it may grow long enough."""
        log = self.log
        labels = np.where(self.times < start, FIT, np.where(self.times < end, TEST, UNUSED)).astype(np.int8)
        if log.declared.counts and not self.core:  # the range of the counts marks no target
            return labels, log.declared.completed_by(log.events)
        past = log.ratings(labels == FIT)
        if self.core:
            users, items = core_members(past, self.core)
            labels[(labels == FIT) & ~log.events.for_rows(users)] = RECENT
            labels[~items[log.events.items]] = UNUSED
            past = log.ratings(labels == FIT) if users.any() else past
        return labels, log.declared.completed_by(past)

    def _spans(self, labels: Ints, scale: Scale) -> tuple[Floats, Floats]:
        """For each user: the time after which they have a history, and the last at which an item is relevant."""
        events = self.log.events
        keep = (labels != UNUSED) & events.for_rows(events.user_sums(labels == TEST) > 0)
        log, times = self.log.select(keep), self.times.compress(keep)
        hides = self.target.marks(log, scale) if self.target.exclude == "target" else self.target.exclude == "seen"
        hidden_after = log.for_events(log.by_pair(np.minimum, np.where(hides, times, np.inf)))
        is_sought = self.target.sought(log, scale) & (labels.compress(keep) == TEST)
        until = np.where(is_sought, np.minimum(times, hidden_after), -np.inf)
        known_from = log.events.reduce_by_user(np.minimum, times, empty=np.inf)
        if self.core:
            pairs, met = log.ratings(), log.by_pair(np.minimum, times)
            enough, known_from = pairs.user_counts() >= self.core, np.full(events.n_users, np.inf)
            known_from[enough] = met[pairs.order_within_users(met)][pairs.offsets[:-1][enough] + self.core - 1]
        return known_from, log.events.reduce_by_user(np.maximum, until, empty=-np.inf)

    def _drawn_moments(self, labels: Ints, scale: Scale, index: int) -> tuple[Ints, Floats]:
        """The users who are cases, and turns × those users: when their moments began, in the order drawn."""
        events, began = self.log.events, self.log.times
        assert began is not None
        known_from, wants_until = map(events.for_rows, self._spans(labels, scale))
        rows = np.flatnonzero((labels == TEST) & (known_from < self.times) & (self.times <= wants_until))
        if not len(rows):
            return rows, np.empty((1, 0))
        owners = events.users()[rows]
        rows = rows[np.lexsort((began[rows], owners))]
        is_first = opens_pair(owners) | opens_pair(self.times[rows])
        rows, owners = rows[is_first], owners[is_first]
        rows = rows[np.lexsort((generator(self.seed, "moments", index).random(len(rows)), owners))]
        users, firsts, places = np.unique(owners, return_index=True, return_inverse=True)
        turns = np.arange(len(rows)) - firsts[places]
        is_drawn = turns < np.clip(_LISTS_A_WINDOW // len(users), 1, _MOMENTS_A_CASE)
        drawn = np.full((turns[is_drawn].max() + 1, len(users)), np.nan)
        drawn[turns[is_drawn], places[is_drawn]] = began[rows[is_drawn]]
        return users, drawn


def _why_no_cases(cutter: _Cutter, edges: list[float], serve: Serve) -> str:
    log, target, times = cutter.log, cutter.target, cutter.times
    period = f"from {spell_moment(edges[0], True)} to {spell_moment(edges[-1], True)}"
    scale = log.declared.completed_by(log.events)
    marks = target.sought(log, scale)
    if not marks.any():
        if target.marks(log, scale).any():
            return "No target event is left by --only, --without and --gain."
        return "No event is a target. Is the threshold, --like, too high?"
    if not (marks & (times >= edges[0]) & (times < edges[-1])).any():
        latest = spell_moment(float(times[marks].max()) + 1, True)
        return f"No target event lies in the windows, {period}. End them at the last: {advice('--until', latest)}."
    if serve == "batch" and cutter.users(edges)[1]:
        return f"Every user with a target in the windows, {period}, is new. Try {advice('--serve', 'live')}."
    if cutter.core and replace(cutter, core=None).users(edges)[1]:
        return f"No target in the windows, {period}, lies in the {cutter.core}-core of their past. Lower --core."
    if replace(cutter, target=replace(target, exclude="none")).users(edges)[1]:
        return (
            f"Every target in the windows, {period}, is an item that its user's list may not hold. "
            f"To count those, give {advice('--exclude', 'none')}."
        )
    return f"The times give no order within users: none with a target {period} has an earlier event."

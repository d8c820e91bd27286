"""Windows of calendar time. Each is a forecast: the model is fitted on all that came before it."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np
from pydantic import PositiveInt

from ratinglab.data.dataset import Dataset
from ratinglab.data.durations import DAY, Days, as_option, in_words, spell_moment
from ratinglab.data.folds import FIT, RECENT, TEST, UNUSED, VALIDATION, Dependence, Fold, Holdout, Serve, Split, Window
from ratinglab.data.ratings import Bools, Floats
from ratinglab.data.sampling import generator
from ratinglab.data.splitters.base import FoldRequest, Splitter, beside_test_file
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError, advice

MOST_VALIDATION_WINDOWS = 4
_ENOUGH_CASES = 1000  # to choose settings with
_TESTED_SHARE = 0.4  # of the events, where no horizon is given
_LEAST_PAST = 0.5  # of a validation window, as a share of the first test window's
_LEAD_IN_SEEDS = 1000  # the first index of the windows before the test, apart from those of the test windows
_SERVED = {
    "batch": "lists are made at each window's start",
    "live": "each list is made at a moment within the window, from all that its user has done until then",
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

    def usual_folds(self, rows: int, quick: bool) -> int:
        return self.windows or (5 if rows < 5_000_000 else 3)

    def searches(self, folds: int) -> float:
        return 1 + folds / 5  # a later window's search starts where the last one ended

    def fold(self, dataset: Dataset, request: FoldRequest) -> Fold:
        folds = self.split(dataset, request.seed, request.count, request.target).folds
        if request.index >= len(folds):
            raise RatinglabError(f"There are {len(folds)} windows, so --repeat is at most {len(folds) - 1}.")
        return folds[request.index]

    def split(self, dataset: Dataset, seed: int, count: int, target: Target | None = None) -> Split:
        """A window without a case is left out."""
        self.check_times(dataset)
        log, target = dataset.without_test_file(), (target or Target()).on(dataset)
        assert log.times is not None
        times = np.sort(log.times)
        edges, cutter = self._edges(times, count), _Cutter(log, target, seed)
        tested = cutter.served(edges, self.serve)
        if not tested:
            raise Untestable(self._why_no_cases(log, target, edges, cutter))
        assert tested[0].window
        serve, lead_in = tested[0].window.serve, list[Fold]()
        for place, (end, start) in enumerate(pairwise(self._earlier_edges(times, edges))):
            if not have_enough_cases(lead_in) and (fold := cutter.fold(start, end, serve, _LEAD_IN_SEEDS + place)[0]):
                lead_in.insert(0, fold)
        folds = [replace(fold, index=place, searched_on=place) for place, fold in enumerate(tested)]
        for before, fold in pairwise([*lead_in[-1:], *folds]):
            assert before.window
            fold.labels[fold.train & (log.times >= before.window.start)] = VALIDATION  # for an export
        folds, lead_in = ([beside_test_file(fold, dataset) for fold in some] for some in (folds, lead_in))
        return Split(self.name, f"{self.meaning}; {_SERVED[serve]}", self.dependence, folds, "", target, lead_in)

    def _edges(self, times: Floats, count: int) -> list[float]:
        """The first window's start, and each window's end."""
        first, last = float(times[0]), float(times[-1])
        until = float(np.nextafter(last, np.inf)) if self.until is None else self.until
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
            each = (np.searchsorted(times, edges[-1]) - rows) / (len(edges) - 1)
            starts = times[(rows - steps * each).clip(0).astype(np.int64)]
        else:
            starts = edges[0] - steps * self.horizon * DAY
        starts = starts[np.searchsorted(times, starts) >= _LEAST_PAST * rows]
        earlier = starts.tolist() or [float(times[int(0.8 * rows)])]
        return sorted({edges[0], *(start for start in earlier if start > times[0])}, reverse=True)

    def _why_no_cases(self, log: Dataset, target: Target, edges: list[float], cutter: "_Cutter") -> str:
        assert log.times is not None
        period = f"from {spell_moment(edges[0], True)} to {spell_moment(edges[-1], True)}"
        marks = target.marks(log, log.declared.completed_by(log.events))
        if not (marks & (log.times >= edges[0]) & (log.times < edges[-1])).any():
            if not marks.any():
                return "No event is a target. Is the threshold, --like, too high?"
            latest = spell_moment(float(log.times[marks].max()) + 1, True)
            return f"No target event lies in the windows, {period}. End them at the last: {advice('--until', latest)}."
        if target.exclude != "none" and replace(cutter, target=replace(target, exclude="none")).served(edges, None):
            return (
                f"Every target in the windows, {period}, is an item that its user's list may not hold. "
                f"To count those, give {advice('--exclude', 'none')}."
            )
        if self.serve == "batch" and cutter.served(edges, "live"):
            return f"Every user with a target in the windows, {period}, is new. Try {advice('--serve', 'live')}."
        return f"The times give no order within users: none with a target {period} has an earlier event."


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


@dataclass(frozen=True)
class _Cutter:
    log: Dataset
    target: Target
    seed: int

    def served(self, edges: list[float], serve: Serve | None) -> list[Fold]:
        """The windows that have a case."""
        cut = [self.fold(start, end, serve or "batch", place) for place, (start, end) in enumerate(pairwise(edges))]
        folds = [fold for fold, _ in cut if fold]
        if serve is None and _cases(folds) < sum(users for _, users in cut) / 2:
            return max(folds, self.served(edges, "live"), key=_cases)
        return folds

    def fold(self, start: float, end: float, serve: Serve, index: int) -> tuple[Fold | None, int]:
        """The window, if it has a case, and how many users have a target in it."""
        log, times = self.log, self.log.times
        assert times is not None
        labels = np.where(times < start, FIT, np.where(times < end, TEST, UNUSED)).astype(np.int8)
        scale = log.declared.completed_by(log.ratings(labels == FIT))
        targets = (labels == TEST) & self.target.marks(log, scale)
        if serve == "live":
            labels[(labels == TEST) & (times < log.events.for_rows(self._moments(targets, index)))] = RECENT
        fold = Fold(labels, index, index, window=Window(start, end, serve, cases=0))
        cases = int(np.count_nonzero(Holdout.of(log, fold, self.target, scale).cases()))
        with_target = int(np.count_nonzero(log.events.user_sums(targets)))
        return (replace(fold, window=Window(start, end, serve, cases)) if cases else None), with_target

    def _moments(self, targets: Bools, index: int) -> Floats:
        """For each user, one of their distinct target times that has an earlier event, or −∞."""
        events, times = self.log.events, self.log.times
        assert times is not None
        eligible = targets & (times > events.for_rows(events.reduce_by_user(np.minimum, times, empty=0)))
        distinct = np.unique(events.users()[eligible] + 1j * times[eligible])  # sorted by user, then time
        users, firsts, counts = np.unique(distinct.real.astype(np.int64), return_index=True, return_counts=True)
        draws = generator(self.seed, "moments", index).random(len(users))
        moments = np.full(events.n_users, -np.inf)
        moments[users] = distinct.imag[firsts + (draws * counts).astype(np.int64)]
        return moments

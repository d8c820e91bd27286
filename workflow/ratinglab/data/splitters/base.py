"""What every splitter does with the rows that it holds out, and a user's own split."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveInt

from ratinglab import user_code
from ratinglab.components import Component, Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.derive import core_members
from ratinglab.data.folds import FIT, TEST, UNUSED, VALIDATION, Dependence, Fold, Split, comes_later, follows_in_order
from ratinglab.data.ratings import Bools
from ratinglab.data.sampling import draw_among, draw_within_users, generator, share_of
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.125  # of train, which makes 70/10/20
_VALIDATION_SESSIONS = 4000  # at most
_NAME_THE_ORDER = "If a column numbers each user's steps, give `--columns order=NAME`."
_PARTS = ("train", "test", "unused")


@dataclass(frozen=True)
class FoldRequest:
    """Which fold of how many to cut, and what its lists should find."""

    seed: int = 0
    index: int = 0
    count: int = 5
    target: Target = field(default_factory=Target)

    def rng(self, purpose: str) -> np.random.Generator:
        return generator(self.seed, purpose, self.index)


def drawn(dataset: Dataset, target: Target, draw: Callable[[Dataset], Bools]) -> Bools:
    """The events that `draw` marks among those which can be held out.

    A draw takes a pair with all of its events, so a purchase would never follow a view. Where lists may hold what a
    user has met, it is therefore made among the target events alone, and where they may repeat, event by event.
    """
    if target.exclude == "seen" or not dataset.declared.counts:
        return draw(dataset)
    marks = target.marks(dataset, dataset.declared.completed_by(dataset.events))
    targets = dataset.select(marks)
    marks[marks] = draw(replace(targets, duplicates=None) if target.exclude == "none" else targets)
    return marks


def random_share(dataset: Dataset, target: Target, share: float, rng: np.random.Generator) -> Bools:
    """That share of each user's items."""

    def draw(part: Dataset) -> Bools:
        ratings = part.ratings()
        return part.for_events(draw_within_users(ratings, share_of(ratings.user_counts(), share), rng))

    return drawn(dataset, target, draw)


def latest_of_all(dataset: Dataset, share: float) -> Bools:
    """That share of all events, by the calendar."""
    assert dataset.times is not None
    return dataset.times > np.quantile(dataset.times, 1 - share, method="lower")


def last_step(dataset: Dataset) -> Bools:
    """Of each user who has an earlier one."""
    return (dataset.steps_back == 0) & dataset.events.for_rows(dataset.events.user_sums(dataset.steps_back) > 0)


class Splitter(Component):
    """A built-in is a subclass with `test_rows`, and a line in `registry.SPLITTERS`. It never looks at a rating."""

    kind = "split"
    dependence: ClassVar[Dependence] = Dependence.INDEPENDENT
    uses_test_file: ClassVar[bool] = False
    needs_times: ClassVar[bool] = False
    takes_order: ClassVar[bool] = False  # in place of times
    is_forecast: ClassVar[bool] = False  # it trains on nothing that came after a test event

    training_core: PositiveInt | None = None  # k: each fold keeps the users and items of its training rows' k-core

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        raise NotImplementedError

    def is_by_step(self) -> bool:
        return False

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools | None:
        """None leaves it to the test rows: the latest events if those are a forecast, and else a random share."""
        return None

    def test_and_unused_rows(self, dataset: Dataset, request: FoldRequest) -> tuple[Bools, Bools | None]:
        """For a split that leaves rows out, in place of `test_rows`."""
        return self.test_rows(dataset, request), None

    def rankable_items(self, dataset: Dataset, request: FoldRequest) -> Bools | None:
        """The only items that can be test items, if there is such a limit."""
        return None

    def searched_on(self, request: FoldRequest) -> int:
        """The fold whose search serves this one. Its fit and validation rows must hold none of this one's test rows."""
        return request.index

    def usual_folds(self, rows: int, quick: bool) -> int:
        """How many `compare` takes. Small data needs more test rows for a narrow interval."""
        return 5

    def searches(self, folds: int) -> float:
        """How many whole searches so many folds cost."""
        return len({self.searched_on(FoldRequest(index=index, count=folds)) for index in range(folds)})

    def fold(self, dataset: Dataset, request: FoldRequest) -> Fold:
        if dataset.held_out is not None and not self.uses_test_file:
            return beside_test_file(self.fold(dataset.without_test_file(), request), dataset)
        if self.dependence is Dependence.PARTITION and request.index >= request.count:
            raise RatinglabError(
                f"The split {self.name!r} has {request.count} folds, so --repeat is at most {request.count - 1}."
            )
        self.check_times(dataset)
        test, unused = self.test_and_unused_rows(dataset, request)
        train = ~test if unused is None else ~test & ~unused
        if self.training_core:
            users, items = core_members(dataset.ratings(train), self.training_core)
            inside = dataset.events.for_rows(users) & items[dataset.events.items]
            train, test = train & inside, test & inside
        if not test.any() or not train.any():
            part, core = "test" if train.any() else "training", f" in a {self.training_core}-core"
            raise Undefined(
                f"The split {self.name!r} leaves no {part} ratings{core if self.training_core else ''}, "
                f"out of {len(test):,}."
            )
        past = dataset.select(train)
        validation = self.validation_rows(past, request)
        if validation is None and comes_later(dataset, test, train):
            validation = latest if (latest := latest_of_all(past, VALIDATION_SHARE)).any() else None
        if validation is None and self.is_by_step():
            sessions = past.events.user_sums(past.steps_back) > 0
            size = min(round(np.count_nonzero(sessions) * VALIDATION_SHARE), _VALIDATION_SESSIONS)
            validation = past.events.for_rows(draw_among(sessions, size, request.rng("validation")))
        if validation is None and follows_in_order(dataset, test, train):
            validation = last_step(past)
        if validation is None:
            validation = random_share(past, request.target, VALIDATION_SHARE, request.rng("validation"))
        labels = np.where(test, TEST, UNUSED).astype(np.int8)
        labels[train] = np.where(validation, np.int8(VALIDATION), np.int8(FIT))
        rankable = self.rankable_items(dataset, request)
        return Fold(labels, request.index, self.searched_on(request), rankable, by_step=self.is_by_step())

    def split(self, dataset: Dataset, seed: int, count: int, target: Target | None = None) -> Split:
        target = (target or Target()).on(dataset)
        try:
            folds = [self.fold(dataset, FoldRequest(seed, index, count, target)) for index in range(count)]
        except Undefined as reason:
            return Split(self.name, self.meaning, self.dependence, [], str(reason), target)
        return Split(self.name, self.meaning, self.dependence, folds, target=target)

    def check_times(self, dataset: Dataset) -> None:
        if self.is_by_step() and not dataset.is_ordered:
            raise RatinglabError(f"--serve next needs times or an order. {dataset.why_no_times} {_NAME_THE_ORDER}")
        if self.needs_times and dataset.times is None and not (self.takes_order and dataset.is_ordered):
            raise RatinglabError(
                f"The split {self.name!r} needs times. {dataset.why_no_times} Or choose --split kfold."
            )


def beside_test_file(fold: Fold, dataset: Dataset) -> Fold:
    """A fold of the main file, with the events of the test file unused."""
    if dataset.held_out is None:
        return fold
    labels = np.full(len(dataset.events), UNUSED, np.int8)
    labels[~dataset.held_out] = fold.labels
    return replace(fold, labels=labels)


class CustomSplitter(Splitter):
    """The class form of a split. Validation rows are cut from the training rows by the same method, if it finds any."""

    def hold_out(self, events: Any, fold: int) -> Any:
        """A DataFrame of user, item, time and event, without the ratings, in.

        Out, for each row, True to hold it out and False to train on it; or "train", "test" or "unused".
        """
        raise NotImplementedError("a Splitter needs a method `hold_out`")

    def test_and_unused_rows(self, dataset: Dataset, request: FoldRequest) -> tuple[Bools, Bools | None]:
        with user_code.blamed(f"The split {self.name!r}"):
            marks = self.hold_out(dataset.history().events_frame(values=False), request.index)
            marks = np.asarray(marks.reindex(range(len(dataset.events))) if hasattr(marks, "reindex") else marks)
        if marks.shape == (len(dataset.events),):
            if marks.dtype == np.bool_:
                return marks, None
            if set(map(str, set(marks.tolist()))) <= set(_PARTS):
                return marks == "test", marks == "unused"
        raise RatinglabError(
            f"The split {self.name!r} must return True or False for each row that it is given, "
            f"or else one of {', '.join(map(repr, _PARTS))}."
        )

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools | None:
        held, unused = self.test_and_unused_rows(train, request)
        is_usable = held.any() and not held.all() and (unused is None or not unused.any())
        return held if is_usable else None


def adopt_splitter(given: Any) -> Splitter:
    return user_code.adopted(given, CustomSplitter, "hold_out")

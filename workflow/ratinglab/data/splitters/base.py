"""What every splitter does with the rows that it holds out."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ratinglab.components import Component, Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import FIT, TEST, UNUSED, VALIDATION, Dependence, Fold, Split
from ratinglab.data.ratings import Bools
from ratinglab.data.sampling import draw_within_users, generator, share_of
from ratinglab.errors import RatinglabError

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.125  # of train, which makes 70/10/20


@dataclass(frozen=True)
class FoldRequest:
    """Which fold of how many to request."""

    seed: int = 0
    index: int = 0
    count: int = 5

    def rng(self, purpose: str) -> np.random.Generator:
        return generator(self.seed, purpose, self.index)


def random_share(dataset: Dataset, share: float, rng: np.random.Generator) -> Bools:
    """That share of each user's items, with all of their events."""
    ratings = dataset.ratings()
    return dataset.for_events(draw_within_users(ratings, share_of(ratings.user_counts(), share), rng))


class Splitter(Component):
    """A built-in is a subclass with `test_rows`, and a line in `table.SPLITTERS`. It never looks at a value."""

    kind = "split"
    dependence: ClassVar[Dependence] = Dependence.INDEPENDENT
    uses_test_file: ClassVar[bool] = False
    needs_times: ClassVar[bool] = False

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        raise NotImplementedError

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools:
        return random_share(train, VALIDATION_SHARE, request.rng("validation"))

    def unused_rows(self, dataset: Dataset, request: FoldRequest) -> Bools | None:
        return None

    def rankable_items(self, dataset: Dataset, request: FoldRequest) -> Bools | None:
        """The only items that can be test items, if there is such a limit."""
        return None

    def searched_on(self, request: FoldRequest) -> int:
        """The fold whose search serves this one. Its fit and validation rows must hold none of this one's test rows."""
        return request.index

    def fold(self, dataset: Dataset, request: FoldRequest) -> Fold:
        if dataset.held_out is not None and not self.uses_test_file:
            fold, labels = (
                self.fold(dataset.without_test_file(), request),
                np.full(len(dataset.events), UNUSED, np.int8),
            )
            labels[~dataset.held_out] = fold.labels
            return replace(fold, labels=labels)
        if self.dependence is Dependence.PARTITION and request.index >= request.count:
            raise RatinglabError(
                f"The split {self.name!r} has {request.count} folds, so --repeat is at most {request.count - 1}."
            )
        if self.needs_times and dataset.times is None:
            raise RatinglabError(
                f"The split {self.name!r} needs times. {dataset.why_no_times} Or choose --split kfold."
            )
        test, unused = self.test_rows(dataset, request), self.unused_rows(dataset, request)
        train = ~test if unused is None else ~test & ~unused
        if not test.any() or not train.any():
            part = "training" if test.any() else "test"
            raise Undefined(f"The split {self.name!r} leaves no {part} ratings, out of {len(test):,}.")
        labels = np.where(test, TEST, UNUSED).astype(np.int8)
        labels[train] = np.where(
            self.validation_rows(dataset.select(train), request), np.int8(VALIDATION), np.int8(FIT)
        )
        return Fold(labels, request.index, self.searched_on(request), self.rankable_items(dataset, request))

    def split(self, dataset: Dataset, seed: int, count: int) -> Split:
        try:
            folds = [self.fold(dataset, FoldRequest(seed, index, count)) for index in range(count)]
        except Undefined as reason:
            return Split(self.name, self.meaning, self.dependence, [], str(reason))
        return Split(self.name, self.meaning, self.dependence, folds)
